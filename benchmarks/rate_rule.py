"""How often the rule errs on synthetic curves: `python benchmarks/rate_rule.py [TRIALS]`.

Each trial draws a design at random: 4 to 8 sizes that double, 8 to 48 replicates, and log-normal noise of 5%
to 40%, independent between sizes. The rate is n^(−2/3) unless a family says otherwise.
"""

import sys
from collections import Counter

import numpy as np

from mtmk_verify.convergence_studies.curves import RateClaim, measure

RATE = "n^(-2/3)"


def power(n):
    return n ** (-2 / 3)


def transient(n, rng):
    """A factor that falls to 1 as a power of n, from between 1.5 and 4 at the first size."""
    return 1 + rng.uniform(0.5, 3) * (n / n[0]) ** -rng.uniform(0.25, 1)


def floor(n, rng):
    """A constant that is 1 to 4 times the power law at the last size."""
    return power(n) + power(n[-1]) * rng.uniform(1, 4)


# The claimed rate, the true mean error, and the verdicts that would be wrong.
FAMILIES = {
    "The rate itself": (RATE, lambda n, rng: power(n), {"below", "exceeds"}),
    "A log factor, claimed": (
        "log(n)^2 * n^(-2/3)",
        lambda n, rng: np.log(n) ** 2 * power(n),
        {"below", "exceeds"},
    ),
    "One term of a sum": ("n^(-2/3) + 4 / n", lambda n, rng: power(n), {"below", "exceeds"}),
    "A floor, claimed": ("n^(-2/3) + 0.005", lambda n, rng: power(n) + 0.005, {"below", "exceeds"}),
    "Slower by 1/6": (RATE, lambda n, rng: n ** (-1 / 2), {"matches", "below"}),
    "Slower by 1/3": (RATE, lambda n, rng: n ** (-1 / 3), {"matches", "below"}),
    "Faster by 1/6": (RATE, lambda n, rng: n ** (-5 / 6), {"matches", "exceeds"}),
    "Faster by 1/3": (RATE, lambda n, rng: 1 / n, {"matches", "exceeds"}),
    "A factor log n, not claimed": (RATE, lambda n, rng: np.log(n) * power(n), {"matches", "below"}),
    "A factor log² n, not claimed": (RATE, lambda n, rng: np.log(n) ** 2 * power(n), {"matches", "below"}),
    "A floor, not claimed": (RATE, floor, {"matches", "below"}),
    "n^(−0.71) against 1/n + 1e-6": ("1/n + 1e-6", lambda n, rng: n**-0.71, {"matches", "below"}),
    "n^(−0.71) against log(n)^5/n": ("log(n)^5 / n", lambda n, rng: n**-0.71, {"matches"}),
    "A slow transient from below": (RATE, lambda n, rng: power(n) / transient(n, rng), {"below", "exceeds"}),
    "A slow transient from above": (RATE, lambda n, rng: power(n) * transient(n, rng), {"below", "exceeds"}),
}


def trial(rate, mean, rng):
    n = 128 * 2 ** np.arange(rng.integers(4, 9))
    noise = rng.lognormal(0, rng.uniform(0.05, 0.4), (len(n), rng.integers(8, 49)))
    rows = mean(n.astype(float), rng)[:, None] * noise
    cells = [{(i, j): error for j, error in enumerate(row)} for i, row in enumerate(rows)]
    return measure(RateClaim(rate=rate, axis="n", values=n.tolist()), cells).verdict


def main(trials=1000, seed=1):
    print("| True error | Matches | Below | Exceeds | Inconclusive | Wrong |\n|---|---|---|---|---|---|")
    for index, (name, (rate, mean, wrong)) in enumerate(FAMILIES.items()):
        rng = np.random.default_rng([seed, index])
        counts = Counter(trial(rate, mean, rng) for _ in range(trials))
        shown = [counts[verdict] for verdict in ("matches", "below", "exceeds", "inconclusive")]
        shown.append(sum(counts[verdict] for verdict in wrong))
        print(f"| {name} |", " | ".join(f"{count / trials:.1%}" for count in shown), "|")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
