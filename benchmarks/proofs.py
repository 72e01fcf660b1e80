"""The tables of docs/proofs.md: everyday lemmas, and polynomial inequalities against Z3 alone."""

import statistics
import time

import z3
from hypothesis import strategies as st
from lemmas import SIZED, TRUE

import mtmk_verify as mv
from mtmk_verify.properties.proofs.attempt import prove

Z3_SECONDS = 5
# Each is at least zero: for all reals, and for positive ones.
REAL = {
    "squares": lambda a, b, c, d: a * a + b * b + c * c + d * d - a * b - b * c - c * d - d * a,
    "fourth powers": lambda a, b, c, d: a**4 + b**4 + c**4 + d**4 - 4 * a * b * c * d,
    "Cauchy": lambda a, b, c, d: (a * a + b * b) * (c * c + d * d) - (a * c + b * d) ** 2,
    "Motzkin": lambda a, b, c, d: a**4 * b**2 + a**2 * b**4 + c**6 - 3 * (a * b * c) ** 2,
    "Choi-Lam": lambda a, b, c, d: (a * b) ** 2 + (b * c) ** 2 + (c * a) ** 2 + d**4 - 4 * a * b * c * d,
    "Vasc": lambda a, b, c, d: (a * a + b * b + c * c) ** 2 - 3 * (a**3 * b + b**3 * c + c**3 * a),
    "sixth powers": lambda a, b, c, d: 32 * (a**6 + b**6) - (a + b) ** 6,
    "APMO 2004": lambda a, b, c, d: (a * a + 2) * (b * b + 2) * (c * c + 2) - 9 * (a * b + b * c + c * a),
    "quartic": lambda a, b, c, d: a**4 + b**4 + c**4 - a * b * c * (a + b + c),
    "power mean": lambda a, b, c, d: 27 * (a**4 + b**4 + c**4) - (a + b + c) ** 4,
}
POSITIVE = {
    "three means": lambda a, b, c, d: (a + b + c) ** 3 - 27 * a * b * c,
    "four means": lambda a, b, c, d: (a + b + c + d) ** 4 - 256 * a * b * c * d,
    "Schur": lambda a, b, c, d: a * (a - b) * (a - c) + b * (b - a) * (b - c) + c * (c - a) * (c - b),
    "Nesbitt": lambda a, b, c, d: 2 * (a / (b + c) + b / (c + a) + c / (a + b)) - 3,
    "Shapiro": lambda a, b, c, d: a / (b + c) + b / (c + d) + c / (d + a) + d / (a + b) - 2,
    "Cesàro": lambda a, b, c, d: (a + b) * (b + c) * (c + a) - 8 * a * b * c,
    "harmonic": lambda a, b, c, d: (a + b + c + d) * (1 / a + 1 / b + 1 / c + 1 / d) - 16,
    "Iran 1996": lambda a, b, c, d: (
        4 * (a * b + b * c + c * a) * sum(1 / (x * x) for x in (a + b, b + c, c + a)) - 9
    ),
    "cyclic": lambda a, b, c, d: a * a / b + b * b / c + c * c / a - a - b - c,
    "Chebyshev": lambda a, b, c, d: 3 * (a**3 + b**3 + c**3) - (a + b + c) * (a * a + b * b + c * c),
}


def timed(function, *args):
    start = time.perf_counter()
    return function(*args), time.perf_counter() - start


def ours(gap, positive):
    numbers = st.floats(min_value=0, exclude_min=True) if positive else st.floats()
    claim = mv.claim("gap", **dict.fromkeys("abcd", numbers))(lambda a, b, c, d: mv.geq(gap(a, b, c, d), 0))
    return prove(claim).proved


def alone(gap, positive):
    solver, unknowns = z3.Solver(), z3.Reals("a b c d")
    solver.set(timeout=1000 * Z3_SECONDS)
    solver.add(gap(*unknowns) < 0, *(x > 0 for x in unknowns if positive))
    return solver.check() == z3.unsat


def main():
    print("| Lemmas | Proved | For every size | Median time | Not proved |\n|---|---|---|---|---|")
    for title, sized in ("Of numbers", False), ("Of vectors and matrices", True):
        runs = {name: timed(prove, claim) for name, claim in TRUE.items() if (name in SIZED) == sized}
        missed = [name for name, (found, _) in runs.items() if not found.proved]
        every = sum(found.every_size for found, _ in runs.values())
        median = statistics.median(seconds for _, seconds in runs.values())
        proved = f"{len(runs) - len(missed)} of {len(runs)}"
        print(f"| {title} | {proved} | {every} | {median:.2f} s | {', '.join(missed)} |")

    cases = [(name, gap, table is POSITIVE) for table in (REAL, POSITIVE) for name, gap in table.items()]
    print("\n| Prover | Polynomial inequalities proved | Time | Not proved |\n|---|---|---|---|")
    for title, prover in ("mtmk-verify", ours), (f"Z3 alone, {Z3_SECONDS} s each", alone):
        runs = {name: timed(prover, gap, positive) for name, gap, positive in cases}
        missed, total = (
            [name for name, (proved, _) in runs.items() if not proved],
            sum(t for _, t in runs.values()),
        )
        print(
            f"| {title} | {len(runs) - len(missed)} of {len(runs)} | {total:.1f} s | {', '.join(missed)} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
