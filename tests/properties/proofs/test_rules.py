"""Each rule is checked against plain floats, by an evaluator that shares no code with it."""

import itertools
import math
import zlib

import numpy as np
import pytest
from scipy import special

import mtmk_verify as mv
from mtmk_verify.properties.proofs.logic import calculus, effort, factors, limits, prover, sums
from mtmk_verify.properties.proofs.logic.binders import opened
from mtmk_verify.properties.proofs.logic.formulas import ge
from mtmk_verify.properties.proofs.logic.problems import slots
from mtmk_verify.properties.proofs.logic.prover import Prover
from mtmk_verify.properties.proofs.logic.ranges import known
from mtmk_verify.properties.proofs.logic.terms import Term, inside, term
from mtmk_verify.properties.proofs.tracing.paths import Restart, SizePlan, following
from mtmk_verify.properties.proofs.tracing.tracer import Tracer
from mtmk_verify.properties.proofs.tracing.values import lift, unknowns

SIZES = {"n": 3, "d": 2}
SHAPES = {"a": "", "b": "", "c": "", "x": "n", "y": "n", "w": "n", "X": "nd", "A": "nn"}
POSITIVE = "bcw"
PLAIN = {
    "exp": math.exp,
    "abs": abs,
    "floor": math.floor,
    "sin": math.sin,
    "cos": math.cos,
    "atan": math.atan,
}
PLAIN |= {"erfc": math.erfc, "group": lambda x: x, "max": max, "pi": lambda: math.pi}
PLAIN |= {"log": lambda x: math.log(x) if x > 0 else 7.0}
norm, exp, log, sqrt = np.linalg.norm, np.exp, np.log, np.sqrt


class Evaluator:
    def __init__(self, seed):
        rng = np.random.default_rng(seed)
        self.inputs = {
            name: rng.uniform(0.1 if name in POSITIVE else -2, 2, [SIZES[axis] for axis in shape])
            for name, shape in SHAPES.items()
        }
        self.symbols = self.inputs | SIZES

    def position(self, i, at):
        size, role, number = i.args
        if i in at or role == "at":
            return at.get(i, number)
        if isinstance(number, tuple) and getattr(number[0], "kind", "") == "sup":
            body, indices = opened(number[0])
            return max(self.every(indices), key=lambda each: self(body, at | each))[indices[number[1]]]
        return zlib.crc32(str(int(i)).encode()) % round(self(size))

    def every(self, indices):
        ranges = (range(round(self(i.args[0]))) for i in indices)
        return [dict(zip(indices, each)) for each in itertools.product(*ranges)]

    def __call__(self, x, at={}):  # noqa: B006
        if isinstance(x, Term):
            return sum(float(c) * math.prod(self(a, at) ** float(e) for a, e in m) for m, c in x.items)
        kind, args = x.kind, x.args
        if kind == "var":
            name = args[0].name.partition("#")[0]
            return float(np.asarray(self.symbols[name])[tuple(self.position(i, at) for i in args[1:])])
        if kind in ("sum", "sup"):
            return (sum if kind == "sum" else max)(self(args[0], at | each) for each in self.every(args[1:]))
        if kind == "delta":
            return float(self.position(args[0], at) % 3 == self.position(args[1], at) % 3)
        if kind == "ind":
            return float(self.holds(args[0], at, 0))
        return PLAIN[kind](*(self(arg, at) for arg in args))

    def holds(self, formula, at={}, slack=1e-9):  # noqa: B006
        if formula.kind in ("and", "or"):
            return (all if formula.kind == "and" else any)(self.holds(f, at, slack) for f in formula.args)
        value = self(formula.args[0], at)
        slack *= sum(abs(self(Term({m: c}), at)) for m, c in formula.args[0].items)
        return {"ge": value >= -slack, "gt": value > -slack, "eq": abs(value) <= slack, "ne": value != 0}[
            formula.kind
        ]

    def always(self, formula):
        return all(self.holds(formula, at) for at in self.every(slots(formula)))


def traced(function, check):
    """Run `function` on symbols, and `check` on the path and the result."""
    plan = SizePlan()
    with effort.workspace(10**8):
        while True:
            try:
                with following(plan, Prover(), []) as path:
                    sizes = {name: path.number(name, 1, integer=True) for name in SIZES}
                    inputs = {
                        name: unknowns(name, [sizes[k] for k in shape], *[0, None, True] * (name in POSITIVE))
                        for name, shape in SHAPES.items()
                    }
                    names = function.__code__.co_varnames[: function.__code__.co_argcount]
                    return check(path, lift(Tracer(None).call(function, *(inputs[k] for k in names))), names)
            except Restart:
                continue


SCALARS = [
    lambda a, b: (
        sqrt(a * a * b / (1 + b) ** 2) + (8 * b**3) ** (2 / 3) / sqrt(12) + abs(a * (a - b) / b) ** 3
    ),
    lambda a, b, c: log(6 * b**2 * exp(a) / (b + c)) + exp(a / 3 - 2 * log(b)) + np.log2(1 + a * a),
    lambda b, c: b ** (c / (1 + c)) * b ** (1 / (1 + c)) + (b + c) ** c + (b * c) ** -1.5 + 2**c,
    lambda a, b: np.tanh(a) + np.cosh(a * b) + np.logaddexp(a, -b) + special.expit(-a) + np.arcsinh(a),
    lambda a, b: (
        np.sin(np.pi - a) + np.cos(-b + 3 * np.pi / 2) * np.cos(-a) + np.arctan(-a) + special.erf(-b)
    ),
    lambda a, b: special.ndtr(a) + special.xlogy(b, b) + special.rel_entr(b, 2 * b + 1) + np.hypot(a, b),
]
KINKED = [
    lambda a, b: (
        max(a, b, 0.5) - min(a * a, b) + np.clip(a, -1, b) + np.sign(a) * np.cbrt(a) + np.where(a >= b, a, 3)
    ),
    lambda a, b: math.floor(3 * a) + math.ceil(b / 0.3) + a % b + a // 0.7 + int(a * 2),
]
ARRAYS = [
    lambda x, y, w: norm(x - y) * norm(x + y) + abs(x @ y) + norm(x) * norm(y) + np.average(x**2, weights=w),
    lambda x, y: (
        norm(x, 1) * norm(y, np.inf) + np.var(x) + np.max(x * y - 1) + np.min(-2 * abs(y)) + x[0] * y[-1]
    ),
    lambda x, w: (
        special.logsumexp(x) + log(np.mean(w)) - np.mean(log(w)) + exp(x.mean()) + np.prod(w) + w @ log(w)
    ),
    lambda X, x, A: norm(x @ X) ** 2 + np.trace(X.T @ A @ X) + x @ A @ A.T @ x + np.sum(X**2) * (x @ x),
    lambda X, x: (
        np.sum(norm(X, axis=1))
        + np.max(np.sum(abs(X), axis=0))
        + np.sum((X - X.mean(axis=0)) ** 2)
        + norm(X, 1)
    ),
    lambda A, x, y: (
        np.trace((np.eye(len(x)) + np.outer(x, y)) @ A) + np.diag(A) @ y + np.einsum("ij,j,i", A, x, y)
    ),
    lambda x, y: (
        np.sum(x[x > y])
        + np.mean(np.any(x[:, None] > y, axis=1))
        + np.count_nonzero(x < 0)
        + np.std(x, ddof=0)
    ),
]


@pytest.mark.parametrize("function", SCALARS + KINKED + ARRAYS)
def test_a_traced_term_has_the_value_that_numpy_gives_and_lies_in_its_range(function):
    def check(path, result, names):
        for evaluate in map(Evaluator, range(6)):
            expected = function(*(evaluate.inputs[name][()] for name in names))
            assert evaluate(result.cell) == pytest.approx(expected, rel=1e-9)
            assert all(map(evaluate.always, path.context.hypotheses))
            for atom in inside(result.cell):
                if atom.kind not in ("ge", "gt", "eq", "ne", "and", "or"):
                    span = known(term(atom) if atom.kind != "group" else atom.args[0])
                    assert float(span.low) - 1e-12 <= evaluate(atom) <= float(span.high) + 1e-12

    traced(function, check)


@pytest.mark.parametrize("function", SCALARS + KINKED + ARRAYS)
def test_every_fact_that_z3_is_told_is_true(function):
    def check(path, result, _):
        given = [ge(result.cell), *path.context.hypotheses]
        found = {fact for formulas, _ in prover._tiers(path.context, given, True) for fact in formulas[1:]}
        assert len(found) > len(given)
        for evaluate in map(Evaluator, range(3)):
            assert all(map(evaluate.holds, found))

    traced(function, check)


@pytest.mark.parametrize("function", SCALARS[1:])
def test_derivatives_factors_and_signs(function):
    def check(_, result, names):
        p, evaluate, step = result.cell, Evaluator(0), 1e-6
        assert evaluate(factors.product(*factors.factor(p))) == pytest.approx(evaluate(p))
        assert evaluate(factors.reduced(p)) == pytest.approx(evaluate(p))
        for shift in -30, -3, 0:
            assert evaluate(factors.stripped(p + shift, True)) * evaluate(p + shift) > 0
        for x in calculus.leaves(p):
            slope, before = evaluate(calculus.derivative(p, x)), evaluate(p)
            evaluate.symbols[x.args[0].name] = evaluate.symbols[x.args[0].name] + step
            assert (evaluate(p) - before) / step == pytest.approx(slope, rel=1e-3, abs=1e-3)

    traced(function, check)


def test_changes_of_variables_keep_the_goal():
    def function(x, y, w):
        return norm(x - 2 * y) ** 2 + log(w.sum()) + w @ w / w.sum()

    def check(path, result, _):
        evaluate, goal = Evaluator(0), ge(result.cell)
        x, y, w = (evaluate.inputs[name] for name in "xyw")
        context, renamed, first = sums.rename_vectors(path.context, goal)
        context, normalised, second = sums.normalise_weights(context, renamed)
        new, old = first[0].parts
        evaluate.symbols |= {"Σw": w.sum(), "w′": w / w.sum()}
        evaluate.symbols["v1"] = [evaluate(old, at) for at in evaluate.every(sorted(new.free))]
        assert second and all(map(evaluate.always, context.hypotheses))
        scale = evaluate(normalised.args[0]) / function(x, y, w)
        assert any(scale == pytest.approx(1 / abs(float(c))) for c in (1, 2, 4, 0.25, 0.5))

    traced(function, check)


def test_what_the_spectral_reduction_states_is_true():
    def function(X, b, x):
        K = X @ X.T
        M = K + b * np.eye(len(K))
        return (
            np.trace(np.linalg.inv(M) @ K)
            + np.linalg.slogdet(M)[1]
            + mv.operator_norm(2 * np.eye(len(K)) - K)
            + x @ (M @ x)
        )

    def check(path, result, names):
        evaluate = Evaluator(1)
        X, b, x = (evaluate.inputs[name] for name in names)
        mu, U = np.linalg.eigh(X @ X.T)
        evaluate.symbols |= {"μ": np.maximum(mu, 0), "u": U}
        assert evaluate(result.cell) == pytest.approx(function(X, b, x))
        with np.errstate(all="ignore"):
            assert all(
                abs(evaluate(f.args[0], at)) < 1e-9 or evaluate.holds(f, at)
                for f in path.context.lemmas
                for at in evaluate.every(slots(f))
            )
        assert len(path.context.forms) >= 4
        for form in path.context.forms:
            entries = [evaluate(form.entry, at) for at in evaluate.every([form.row, form.column])]
            assert np.linalg.eigvalsh(np.reshape(entries, (3, 3)))[0] > -1e-9

    traced(function, check)


@pytest.mark.parametrize(
    ("function", "limit"),
    [
        (lambda b: b**3 * exp(-b) + np.sin(b) * exp(-b * b) + 2, 2),
        (lambda b: b / (1 + b) + np.arctan(b) - special.erf(-b), 2 + math.pi / 2),
        (lambda b: np.sin(b), None),
        (lambda b: exp(b) / b**9, None),
        (lambda b: log(b) / sqrt(log(1 + b)), None),
    ],
)
def test_limits_at_infinity(function, limit):
    def check(path, result, _):
        (b,) = calculus.leaves(result.cell)
        found = limits.at_infinity(result.cell, b, 1, path.holds)
        assert (found and Evaluator(0)(found)) == pytest.approx(limit)

    traced(function, check)
