"""What the audit needs of a model. `models/` has the shipped ones, and `convex.model` makes users' own."""

import re
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from mtmk_verify import arrays
from mtmk_verify.audit.problems.families import Supply, Values
from mtmk_verify.audit.rule import Judgement, Weighing, decide
from mtmk_verify.errors import InputError
from mtmk_verify.external.solvers import Contract

Unknowns = dict[str, Any]  # an answer that has been read: for each name an array, or a list of arrays
_OFFSET = re.compile(r"intercept|bias|offset|^(b|c0|[abw]_?0|beta_?0|rho|const(ant)?)s?_?$", re.IGNORECASE)


class Malformed(Exception):
    """An answer that cannot be scored."""


class Infeasible(Exception):
    """An answer that breaks a constraint."""


class Obstacle(StrEnum):
    """Why a search leaves a problem out. Each follows the words "left out because"."""

    NO_OPTIMUM = "they have no optimum"
    DOUBTFUL = "our own solution of them is not accurate enough"
    LOCAL_MINIMA = "a correct descent can end in a worse local minimum"


def numbers(value: object, shape: tuple[int, ...], name: str) -> np.ndarray:
    """`value` as a finite array of `shape`. Axes of length one may come and go, as in R's JSON."""
    if value is None:
        raise Malformed(f"{name} is missing; it must have shape {shape}.")
    try:
        array = arrays.finite(value, name)
    except InputError as error:
        raise Malformed(str(error)) from None
    if array.squeeze().shape != tuple(n for n in shape if n != 1):
        raise Malformed(f"{name} has shape {array.shape}; it must have shape {shape}.")
    return array.reshape(shape)


def entries(value: object) -> np.ndarray:
    """All the numbers in nested arrays, lists and tables, as one vector."""
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list | tuple) and not all(isinstance(item, Real) for item in value):
        return np.concatenate([entries(item) for item in value])
    array = np.asarray(value)
    return array.ravel().astype(float) if array.dtype.kind in "biuf" else np.empty(0)


def quietly() -> warnings.catch_warnings:
    """Our fits need not warn: any point that they reach is a rival, and any dual value is a bound."""
    return warnings.catch_warnings(action="ignore")


class Instance(ABC):
    """One problem of a model."""

    values: Values  # the solver's arguments, by name
    sizes: Mapping[str, int]
    keys: Sequence[str]  # the names in an answer

    @abstractmethod
    def read(self, table: Mapping[str, Any]) -> Unknowns:
        """The answer as arrays. Raises Malformed."""

    @abstractmethod
    def weigh(self, unknowns: Unknowns, tol: float) -> Weighing:
        """What is known about an answer. Raises Infeasible."""

    @abstractmethod
    def best(self, unknowns: Unknowns | None = None) -> Unknowns:
        """Our own answer: the one that `unknowns` is compared with."""

    @abstractmethod
    def misfit(self, unknowns: Unknowns, changes: Values) -> float:
        """Roughly the relative error of an answer, as a solution of the problem with some values changed."""

    def coordinates(self, unknowns: Unknowns) -> int:
        """How many numbers in an answer say something about the problem that it solves. Zeros do not."""
        sizes = np.abs(entries(unknowns))
        return int(np.sum(sizes > 1e-5 * max(sizes.max(), np.abs(entries(self.best())).max(initial=0))))

    def obstacle(self, tol: float) -> Obstacle | None:
        """Why a correct solver might not pass this problem, known before any solver sees it."""
        return None

    @property
    def arguments(self) -> tuple[Any, ...]:
        """What a solver is called with."""
        return tuple(self.values.values())

    @cached_property
    def bulk(self) -> int:
        """How many numbers the problem holds."""
        return len(entries(self.values))

    @property
    def parameters(self) -> dict[str, float]:
        """The arguments that are single real numbers."""
        return {name: float(value) for name, value in self.values.items() if isinstance(value, float)}

    def __str__(self) -> str:
        return ", ".join(f"{symbol(name)} = {x:g}" for name, x in {**self.sizes, **self.parameters}.items())

    def table(self, answer: object) -> Mapping[str, Any]:
        """An answer by name. A bare value stands for the only variable."""
        if isinstance(answer, Mapping):
            return answer
        if len(self.keys) > 1:
            raise Malformed(f"The answer must be a dictionary with the keys {', '.join(self.keys)}.")
        return {self.keys[0]: answer}

    def unused(self, answer: object) -> list[str]:
        """The keys of an answer that are no variable of the model."""
        known = {*self.keys, "format_version"}
        return [k for k in answer if k.partition("[")[0] not in known] if isinstance(answer, Mapping) else []

    def judge(self, answer: Any, tol: float) -> Judgement:
        """The verdict on whatever a solver gave."""
        try:
            judgement = decide(self.weigh(self.read(self.table(answer)), tol), tol)
        except Malformed as error:
            return Judgement("fail", str(error), "malformed")
        except Infeasible as error:
            return Judgement("fail", str(error), "infeasible")
        foreign = [key for key in self.unused(answer) if self._belongs_elsewhere(key, answer[key])]
        if not foreign:
            return judgement
        reason = (
            f"{judgement.reason} But that leaves out the answer's {' and '.join(map(repr, foreign))}, which "
            "belongs to another problem than the one judged. Choose a --model that has it, or remove the key."
        )
        verdict = "inconclusive" if judgement.verdict == "pass" else judgement.verdict
        return replace(judgement, verdict=verdict, reason=reason)

    def _belongs_elsewhere(self, key: str, value: object) -> bool:
        """Whether an unused key holds an intercept, or repeats a parameter with another value."""
        if key in self.parameters:
            return not np.allclose(entries(value), self.parameters[key], rtol=1e-3, atol=5e-5)
        return bool(_OFFSET.search(key) and entries(value).any())


def symbol(name: str) -> str:
    """An argument's name as the papers print it."""
    return re.sub(r"^lambda(?=\d?$)", "λ", name)


@dataclass(frozen=True, eq=False)
class Clue:
    """An answer that was scored, as evidence of which problem a solver really solves."""

    case: Instance
    unknowns: Unknowns

    def misfit(self, **changes: object) -> float:
        try:
            return float(np.nan_to_num(self.case.misfit(self.unknowns, changes), nan=np.inf))
        except InputError:  # the changed problem is no valid one
            return np.inf

    @cached_property
    def error(self) -> float:
        """The misfit of the right problem."""
        return self.misfit()

    @cached_property
    def coordinates(self) -> int:
        return self.case.coordinates(self.unknowns)


@dataclass(frozen=True)
class Explanation:
    """Another problem that a solver may be solving, and how well an answer solves it."""

    words: str  # they follow "It seems to"
    misfit: Callable[[Clue], float]
    vague: bool = False  # many causes look like this, so it is offered only if nothing else fits


@dataclass(frozen=True, kw_only=True, eq=False)
class Model:
    """A family of optimisation problems that solvers can be audited against."""

    name: str
    objective: str  # in words and symbols
    arguments: tuple[str, ...]
    supply: Supply
    pose: Callable[[Values], Instance]
    explain: Callable[[Sequence[Clue]], Iterable[Explanation]] = lambda wrong: ()  # beyond the general ones
    observe: Callable[[Sequence[Clue]], str | None] = lambda wrong: None  # where no explanation fits
    caveat: str | None = None
    function: Callable[..., Any] | None = None  # the CVXPY form, if the model was made from one
    origin: str | None = None  # "FILE.py:NAME", for a user's model

    @property
    def contract(self) -> Contract:
        return Contract(self.name, self.arguments, by_name=self.function is not None)

    def __call__(self, *args: object, **kwargs: object) -> Any:
        """The CVXPY problem, so that a decorated function can still be called."""
        if self.function is None:
            raise InputError(f"The model {self.name} has no CVXPY form.")
        return self.function(*args, **kwargs)
