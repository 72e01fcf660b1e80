"""Small random NumPy programs, with views, writes in place, integers and booleans among their floats."""

import linecache
from collections import Counter
from random import Random

import numpy as np
import scipy.linalg
import scipy.special
from flint import ctx

import mtmk_verify as mv
from mtmk_verify.properties import arguments
from mtmk_verify.properties.interpreter import Unsupported
from mtmk_verify.properties.rigorous.numbers import Real, Scalar
from mtmk_verify.properties.rigorous.run import Rigorous

# s is a number, v a vector, m a matrix, i a vector of integers and b one of booleans. All lengths are 3.
FORMS = {
    "s": """
        0.1; 3; 1 / 3; np.pi; {s} + {s}; {s} * {s}; {s} / (1 + {s} ** 2); {v}[1]; {m}[0, 2]; {v} @ {v};
        {v}.sum(); {m}.mean(); {v}.max(); min({v}); np.linalg.norm({m}, 2); np.linalg.det({m});
        np.trace({m}); {i}.sum(); {i}.mean(); {b}.sum(); {b}.mean(); float({i}[0]); abs({s}) ** 0.5;
        np.median({v}); {v}.std(); sum({v}); np.count_nonzero({v}); {v}.argmax(); np.tanh({s});
        max({s}, {s}); len({v}) / 7; ({s} if {b}[0] else {s}); np.average({v}, weights=[1, 2, 3]);
        {i}[1] / 3; 2.0 ** {i}[0]
    """,
    "v": """
        {v} + {v}; {v} * {s}; {v} - {i}; {v} * {b}; {i} / 3; {m} @ {v}; {m}[0]; {m}[:, 1]; {v}[::-1];
        np.diag({m}) + 0; {m}.sum(axis=0); {m}.max(axis=1); np.sort({v}); np.cumsum({v}); np.roll({v}, 1);
        np.asarray({v}, dtype=float); np.asarray({v}); np.array({v}); {v}.copy(); {v}.astype(float);
        {v}.ravel(); {i}.astype(float); {b}.astype(float); np.zeros_like({v}); np.zeros(3); np.ones(3) / 3;
        {v}[{i} % 3]; np.full(3, {s} + 0.5); np.where({b}, {v}, 0); np.where({b}, 1, 0.5);
        np.maximum({v}, 0); np.sin({v}); np.clip({v}, -1, 1); np.linalg.eigvalsh({m});
        np.linalg.solve({m} @ {m}.T * 0 + np.eye(3) * 2, {v}); np.linalg.svd({m})[1];
        scipy.special.softmax({v}); np.fft.ifft(np.fft.fft({v})).real; np.sign({v});
        np.array([{s}, {s}, 0.5]); np.linspace(0, {s}, 3); np.zeros_like({m}).sum(axis=0);
        np.abs({v}) ** 1.5; np.arange(3.0); np.full_like({v}, 2); np.sqrt({i} ** 2);
        np.einsum("ij,j", {m}, {v}); np.real({v})
    """,
    "m": """
        {m} + {m}; {m} @ {m}; {m}.T; np.outer({v}, {v}); np.diag({v}); np.eye(3); np.tril({m}); {m} * {v};
        {m}.reshape(3, 3); np.stack([{v}, {v}, {i}]); {v}[:, None] - {v}; np.zeros((3, 3)); np.cos({m});
        np.outer({i}, {b}) / 2; scipy.linalg.expm(np.tanh({m})); {m}[::-1]; np.cov({m}); np.ones_like({m})
    """,
    "i": """
        np.arange(3); np.argsort({v}); {i} + {i}; {i} * 2; {b}.astype(int); {b} * 1; {i} // 2; {i}[::-1];
        np.floor({v} + 0.123456).astype(int); np.cumsum({b}); np.zeros(3, dtype=int); np.maximum({i}, 1);
        np.zeros_like({i}); np.where({b}, {i}, 1); {m}.argmin(axis=0); np.sign({i}); np.sort({i})
    """,
    "b": """
        {v} > 0.123456; {i} == 1; ~({b}); ({b}) & ({b}); ({b}) + ({b}); np.logical_and({v}, {b}); {i} < 2;
        np.logical_not({i}); ({m} > 0.123456).any(axis=0); {i}.astype(bool); np.isclose({i}, 1)
    """,
}
WRITES = """
    {v} += {v}; {v} *= {s}; {v} /= 3; {v}[0] = {s}; {v}[:] = {i}; {v}[{b}] = 1; {m}[1] -= {v};
    {s} += {s}; {m}[:, 0] = {s}; {i}[0] += 1; {i}[1] = 2.5; np.fill_diagonal({m}, 1); {v}.sort();
    {v}.fill(2); {m} **= 2
"""
STRATEGIES = {"v0": mv.strategies.arrays(3, -2, 2), "m0": mv.strategies.arrays((3, 3))}


def _pick(forms, rng):
    return rng.choice(forms.split(";")).strip()


def source(seed, steps=10):
    """`program(v0, m0)` gives all its variables. `identity` claims that their sum survives a cancellation."""
    rng = Random(seed)
    names = {"s": ["s0"], "v": ["v0"], "m": ["m0"], "i": ["i0"], "b": ["b0"]}
    lines = ["s0, i0, b0 = v0[0], np.array([2, 0, 1]), v0 > 0.123456"]
    for _ in range(steps):
        kind = rng.choice("svvvmmib--")
        line = _pick(FORMS.get(kind, WRITES), rng)
        while "{" in line:
            at = line.index("{")
            line = line[:at] + rng.choice(names[line[at + 1]][-3:]) + line[at + 3 :]
        if kind in names:
            names[kind].append(f"{kind}{len(names[kind])}")
            line = f"{names[kind][-1]} = {line}"
        lines.append(line)
    return "\n    ".join(
        ["def program(v0, m0):", *lines, f"return [{', '.join(n for each in names.values() for n in each)}]"]
    ) + (
        "\ndef identity(v0, m0):"
        "\n    total = sum(np.sum(x) for x in program(v0, m0))"
        "\n    return mv.eq((total + 1e9 / 7) - 1e9 / 7, total)\n"
    )


def compiled(seed):
    text, name = source(seed), f"<program {seed}>"
    linecache.cache[name] = len(text), None, text.splitlines(True), name
    scope = {"np": np, "scipy": scipy, "mv": mv, "__name__": "program"}
    exec(compile(text, name, "exec"), scope)
    return scope


def compare(seed):
    """How the rigorous run stands to the run in floats: agrees, refused, rounding or differs."""
    program, rng = compiled(seed)["program"], np.random.default_rng(seed)
    inputs = rng.uniform(-2, 2, 3), rng.uniform(-1, 1, (3, 3))

    def in_floats(nudge):
        return program(*(x * (1 + nudge * rng.normal(size=x.shape)) for x in inputs))

    def same(ours, theirs):
        return all(np.allclose(a, b, rtol=1e-6, atol=1e-6) for a, b in zip(ours, theirs))

    expected = in_floats(0)
    try:
        with ctx.workprec(256):
            exact = Rigorous().call(program, *arguments.convert(inputs, Real.of))
    except Unsupported:
        return "refused"
    got = arguments.to_floats(exact)
    if not same(got, expected):
        return "differs" if all(same(in_floats(1e-13), expected) for _ in range(20)) else "rounding"
    kinds = [[np.asarray(x).dtype.kind for x in each if np.ndim(x)] for each in (got, expected)]
    arrays = [x for x in exact if isinstance(x, np.ndarray) and x.dtype == object]
    is_whole = all(isinstance(entry, Scalar) for x in arrays for entry in x.flat)
    return "agrees" if kinds[0] == kinds[1] and is_whole else "differs"


def verdict(seed, examples=40):
    return mv.check(mv.claim(str(seed), **STRATEGIES)(compiled(seed)["identity"]), examples=examples).verdict


def survey(programs, identities):
    """The counts of both kinds of outcome, and the seeds at fault."""
    found = {seed: compare(seed) for seed in programs}, {seed: verdict(seed) for seed in identities}
    faults = [
        seed for each in found for seed, word in each.items() if word in ("differs", "refuted", "suspect")
    ]
    return Counter(found[0].values()), Counter(found[1].values()), faults
