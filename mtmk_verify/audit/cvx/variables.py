"""The variables of a CVXPY problem as the keys of an answer."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import cvxpy as cp
import numpy as np

from mtmk_verify.audit.interface import Malformed, Unknowns, numbers
from mtmk_verify.audit.problems.shapes import listed
from mtmk_verify.errors import InputError
from mtmk_verify.solver.problem import Problem

SMALLEST_UNIT = 1e-3  # beside the largest; a smaller unit would make a kernel's penalty huge
DRIFT = 1e-6  # the most by which Kα, as the user would compute it, may differ from our value of it


class Expansion(cp.Variable):
    """The functions f_m = K_m α_m of one task, for some Gram matrices.

    Answers give α. Our solver sees β, with K = ΦΦ' and f = Φβ, which is far better conditioned.

    Attributes:
        functions: The values of each f_m.
        weights: Each β_m, whose Euclidean norm is the RKHS norm of f_m.
    """

    functions: list[cp.Expression]
    weights: list[cp.Expression]

    @classmethod
    def of(cls, grams: Sequence[np.ndarray], name: str) -> "Expansion":
        factors = Problem([grams], [np.ones(len(grams[0]))]).design().tasks[0].factors
        features = [factor.rows() if factor.rank else np.zeros((len(grams[0]), 1)) for factor in factors]
        units = np.array([np.sqrt(np.trace(K) / len(K)) for K in grams])
        units = np.maximum(units, SMALLEST_UNIT * (units.max() or 1))
        ends = np.cumsum([F.shape[1] for F in features])
        self = cls(int(ends[-1]), name=name)
        self._parts = list(zip(grams, factors, features, units, map(slice, [0, *ends], ends)))
        self.functions = [(F / unit) @ self[at] for _, _, F, unit, at in self._parts]
        self.weights = [self[at] / unit for *_, unit, at in self._parts]
        return self

    _parts: list[tuple[np.ndarray, Any, np.ndarray, float, slice]]

    @property
    def answer_shape(self) -> tuple[int, ...]:
        return len(self._parts), len(self._parts[0][0])

    def from_answer(self, alpha: np.ndarray) -> np.ndarray:
        return np.concatenate([unit * (a @ F) for a, (_, _, F, unit, _) in zip(alpha, self._parts)])

    def to_answer(self, value: np.ndarray) -> np.ndarray:
        return np.array(
            [f.alpha(value[at] / unit) if f.rank else np.zeros(len(K)) for K, f, _, unit, at in self._parts]
        )

    def drifts(self, alpha: np.ndarray) -> bool:
        """Whether α is so large that the rounding in K changes its function."""
        ours = sum(F @ (a @ F) for a, (_, _, F, _, _) in zip(alpha, self._parts))
        literal = sum(K @ a for a, (K, *_) in zip(alpha, self._parts))
        return not np.abs(ours - literal).max() <= DRIFT * max(1, np.abs(ours).max())


class Variables:
    """Variables named "alpha[0]", "alpha[1]", ... are answered as one list, "alpha"."""

    def __init__(self, variables: Sequence[cp.Variable]) -> None:
        self.all, names = variables, [variable.name() for variable in variables]
        unnamed = [name == f"var{variable.id}" for name, variable in zip(names, variables)]
        if not variables or len(set(names)) < len(names) or (any(unnamed) and len(names) > 1):
            raise InputError('give each variable a name of its own, as in cp.Variable(3, name="w").')
        self._names = ["x"] if any(unnamed) else names
        parts = [re.fullmatch(r"(.+)\[(\d+)\]", name) for name in self._names]
        self._places = [(m[1], int(m[2])) if m else (name, None) for name, m in zip(self._names, parts)]
        self.keys = list(dict.fromkeys(key for key, _ in self._places))

    def read(self, table: Mapping[str, Any]) -> Unknowns:
        arrays = []
        for variable, name, (key, index) in zip(self.all, self._names, self._places):
            value = table.get(name)
            if value is None and index is not None and table.get(key) is not None:
                value, count = table[key], sum(other == key for other, _ in self._places)
                if count > 1 and len(listed(value)) != count:
                    raise Malformed(f"{key} has {len(listed(value))} entries; it must have {count}.")
                value = value[index] if count > 1 else value
            shape = variable.answer_shape if isinstance(variable, Expansion) else variable.shape
            arrays.append(numbers(value, shape, name))
        return self._gathered(arrays)

    def answer(self, values: Sequence[np.ndarray]) -> Unknowns:
        """The answer that these values of the variables stand for."""
        pairs = zip(self.all, values)
        return self._gathered([v.to_answer(x) if isinstance(v, Expansion) else x for v, x in pairs])

    def values(self, unknowns: Unknowns) -> list[np.ndarray]:
        """The inverse of `answer`."""
        return [v.from_answer(x) if isinstance(v, Expansion) else x for v, x in self._pairs(unknowns)]

    def drift(self, unknowns: Unknowns) -> bool:
        return any(v.drifts(x) for v, x in self._pairs(unknowns) if isinstance(v, Expansion))

    def _pairs(self, unknowns: Unknowns) -> list[tuple[cp.Variable, np.ndarray]]:
        arrays = (unknowns[key] if index is None else unknowns[key][index] for key, index in self._places)
        return list(zip(self.all, arrays))

    def _gathered(self, arrays: Sequence[np.ndarray]) -> Unknowns:
        unknowns: Unknowns = {}
        for (key, index), array in sorted(zip(self._places, arrays), key=lambda pair: pair[0][1] or 0):
            unknowns[key] = array if index is None else [*unknowns.get(key, []), array]
        return unknowns
