"""One run of a claim on symbols: the branches that it takes, what it assumes, and what it leaves to prove."""

import contextlib
import dataclasses
import inspect
import linecache
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Literal

from mtmk_verify.properties.interpreter import Scope, Unsupported
from mtmk_verify.properties.proofs.logic.formulas import conjuncts, negation, truth
from mtmk_verify.properties.proofs.logic.problems import Context
from mtmk_verify.properties.proofs.logic.prover import Prover
from mtmk_verify.properties.proofs.logic.ranges import Bounds, assuming, decided
from mtmk_verify.properties.proofs.logic.terms import Node, Symbol, Term, variable

MOST_BRANCHES = 200  # along one path
Role = Literal["statement", "step", "definedness", "premise"]


class Excluded(BaseException):
    """No input that meets the hypotheses takes this path."""


class Restart(BaseException):
    """The plan has changed, so tracing must start again."""


@dataclass
class SizePlan:
    """How inputs become symbols.

    Args:
        sizes: Whether a size that is drawn may be any, any in its range, or each in turn.
        constants: The same for a size that is fixed.
        loose: Whether only the signs of numbers are kept from their ranges.
    """

    sizes: Literal["any", "range", "each"] = "any"
    constants: Literal["any", "range", "each"] = "any"
    loose: bool = False
    axes: set[str] = field(default_factory=set)  # the integers that turned out to be sizes
    enumerated: set[str] = field(default_factory=set)  # the integers whose values are taken in turn
    lengths: set[int] = field(default_factory=set)  # the fixed sizes of the inputs
    spectra: set[Term] = field(default_factory=set)  # the matrices whose eigenvalues are used

    def learn(self, known: set[Any], found: set[Any]) -> None:
        if not found <= known:
            known |= found
            raise Restart


@dataclass(frozen=True)
class Goal:
    context: Context
    formula: Node
    role: Role
    line: str  # the source that it comes from
    what: str = ""


def current_line() -> str:
    """The line of the claim's source that is running."""
    frame = inspect.currentframe()
    while frame and not isinstance(frame.f_globals, Scope):
        frame = frame.f_back
    return linecache.getline(frame.f_code.co_filename, frame.f_lineno).strip() if frame else ""


@dataclass
class Path:
    plan: SizePlan
    prover: Prover
    script: list[int]  # the choices to make; past its end, the first option
    bounds: Bounds
    choices: list[tuple[int, int]] = field(
        default_factory=list
    )  # each that was made, and the number of options
    context: Context = field(default_factory=Context)
    goals: list[Goal] = field(default_factory=list)
    trusts: list[str] = field(default_factory=list)
    inputs: dict[str, Any] = field(default_factory=dict)
    domain: tuple[Node, ...] | None = None  # what the strategies assume, if that is all that they impose
    made: dict[Any, Any] = field(default_factory=dict)  # so that the same call gives the same symbol
    symbols: dict[str, Symbol] = field(default_factory=dict)
    in_lemma: bool = False

    def choose(self, options: int) -> int:
        if len(self.choices) >= MOST_BRANCHES:
            raise Unsupported("it branches too often")
        choice = self.script[len(self.choices)] if len(self.choices) < len(self.script) else 0
        self.choices.append((choice, options))
        return choice

    def next_script(self) -> list[int] | None:
        """The choices of the path after this one."""
        for k, (choice, options) in reversed(list(enumerate(self.choices))):
            if choice + 1 < options:
                return [made for made, _ in self.choices[:k]] + [choice + 1]
        return None

    def branch(self, condition: Node) -> bool:
        if (value := decided(condition)) is None:
            value = self.choose(2) == 0
            self.know(condition if value else negation(condition))
        return value

    def know(self, *formulas: Node) -> None:
        for formula in conjuncts(*formulas):
            if formula == truth(False):
                raise Excluded
            self.context = self.context.given(formula)
            self.bounds.learn(formula)

    def need(self, formula: Node, role: Role, what: str = "", line: str = "") -> None:
        """Make a goal of the formula. From here on it is known."""
        if role == "definedness" and decided(formula):
            return
        if formula != truth(True) or role == "statement":
            self.goals.append(Goal(self.context, formula, role, line or current_line(), what))
        if role != "statement":
            self.know(formula)  # if it is plainly false the path ends here, and the goal stays

    def suppose(self, formula: Node) -> None:
        """A hypothesis of the claim. In a lemma that the claim uses, it has to be proved."""
        if self.in_lemma:
            self.need(formula, "premise")
        else:
            self.know(formula)

    def holds(self, formula: Node) -> bool:
        return self.prover.holds(self.context, formula)

    def _aside(self, build: Callable[[], Node]) -> tuple[Context, Node]:
        """A formula about new symbols. What is supposed of them is then forgotten."""
        before = self.context
        formula, context, self.context = build(), self.context, before
        return context, formula

    def holds_aside(self, build: Callable[[], Node]) -> bool:
        return self.prover.holds(*self._aside(build))

    def need_aside(self, build: Callable[[], Node], what: str) -> None:
        self.goals.append(Goal(*self._aside(build), "definedness", current_line(), what))

    def add(self, **more: tuple[Any, ...]) -> None:
        """Extend the lemmas, forms or vectors of the context."""
        fields = {name: tuple(dict.fromkeys(getattr(self.context, name) + new)) for name, new in more.items()}
        self.context = dataclasses.replace(self.context, **fields)

    def label(self, name: str) -> str:
        """The name of the next symbol. What follows # is not shown, and only a path writes #again."""
        name = name.replace("#", "♯")
        return f"{name}#again{len(self.symbols)}" if name in self.symbols else name

    def symbol(self, name: str, *ranges: Any, **flags: bool) -> Symbol:
        """A new symbol."""
        name = self.label(name)
        self.symbols[name] = Symbol(name, *ranges, **flags)
        return self.symbols[name]

    def number(self, name: str, *ranges: Any, **flags: bool) -> Term:
        return variable(self.symbol(name, *ranges, **flags))


_PATH: ContextVar[Path] = ContextVar("path")


def path() -> Path:
    return _PATH.get()


@contextlib.contextmanager
def following(plan: SizePlan, prover: Prover, script: list[int]) -> Iterator[Path]:
    with assuming(()) as bounds:
        token = _PATH.set(Path(plan, prover, script, bounds))
        try:
            yield path()
        finally:
            _PATH.reset(token)
