"""Our search on the literature, beside four rivals and plain sampling: `python benchmarks/search.py [SEEDS]`.

A rival draws the sizes at random for each restart, and works on the box of continuous choices. Its cases are
evaluated and confirmed as ours are. It gets the CPU time that we took on that claim, shrinking included, and
a second column gives it at least two seconds.
"""

import contextlib
import statistics
import sys
import time
from pathlib import Path

import hypothesis
import numpy as np
import psutil
from cmaes import CMA
from scipy import optimize

import mtmk_verify as mv
from mtmk_verify import parallel
from mtmk_verify.properties import arguments, ledger, outcomes, witnesses
from mtmk_verify.properties.search.drawing import Player
from mtmk_verify.properties.search.trials import Found, Trials

FILES = [str(path) for path in sorted(Path(__file__).parent.glob("literature*.py"))]
GENEROUS = 2.0  # seconds
SAMPLES = 1000


class OutOfTime(BaseException):
    pass


def loss(outcome):
    """The gap between the sides, relative to their size unless one of them is zero."""
    if outcome.lhs is None:
        return 10.0
    sizes = [abs(side) for side in arguments.to_floats([outcome.lhs, outcome.rhs])]
    return -outcome.gap / (max(sizes) if all(sizes) else 1)


def restarts(method):
    def rival(claim, seed, tick):
        trials, rng = Trials(claim, seed, {}), np.random.default_rng(seed)
        while True:
            tick()
            tape = trials.probe(Player({}, trials.rng, style=["uniform"])).tape
            free = {place: choice for place, choice in tape.items() if choice.is_continuous}
            cuts = np.cumsum([np.size(choice.value) for choice in free.values()], dtype=int)

            def objective(u, tape=tape, free=free, cuts=cuts):
                tick()
                moved = {
                    place: c.at((c.low + (c.high - c.low) * part).reshape(np.shape(c.value))[()])
                    for (place, c), part in zip(free.items(), np.split(np.nan_to_num(u), cuts))
                }
                return loss(trials.probe(tape | moved, keep=False).outcome)

            if free:
                method(objective, int(cuts[-1]), rng)

    return rival


def lbfgs(objective, size, rng):
    optimize.minimize(objective, rng.random(size), method="L-BFGS-B", bounds=[(0, 1)] * size)


def differential(objective, size, rng):
    optimize.differential_evolution(objective, [(0, 1)] * size, maxiter=30, polish=False, seed=rng)


def cma(objective, size, rng):
    strategy = CMA(rng.random(max(size, 2)), 0.3, seed=int(rng.integers(2**32)))
    while not strategy.should_stop() and strategy.generation < 100 + 20 * size:
        points = [strategy.ask() for _ in range(strategy.population_size)]
        strategy.tell([(u, objective(np.clip(u[:size], 0, 1))) for u in points])


def targeted(claim, seed, tick):
    @hypothesis.seed(seed)
    @hypothesis.settings(
        database=None,
        deadline=None,
        max_examples=1000,
        suppress_health_check=list(hypothesis.HealthCheck),
        phases=[hypothesis.Phase.generate, hypothesis.Phase.target],
    )
    @hypothesis.given(hypothesis.strategies.fixed_dictionaries(dict(claim.strategies)))
    def test(inputs):
        tick()
        outcome = outcomes.estimate(claim.body, inputs)
        if outcome.status == "violated" and witnesses.judge(claim, inputs).status == "violated":
            hits.append(inputs)
            raise OutOfTime
        hypothesis.target(-loss(outcome))

    hits = []
    with contextlib.suppress(OutOfTime):
        test()
    if hits:
        raise Found(hits[0])
    tick()
    targeted(claim, seed + 1000, tick)


RIVALS = {
    "Hypothesis with target": targeted,
    "Differential evolution": restarts(differential),
    "CMA-ES": restarts(cma),
    "Multi-start L-BFGS": restarts(lbfgs),
}


def sampling(claim, seed, tick):
    trials = Trials(claim, seed, {})
    for _ in range(SAMPLES):
        trials.probe(Player({}, trials.rng, style=["uniform"]))


def seconds_to_refute(rival, claim, seed, limit):
    start = time.process_time()

    def tick():
        if time.process_time() - start > limit:
            raise OutOfTime

    try:
        with outcomes.quiet(), contextlib.suppress(OutOfTime):
            rival(claim, seed, tick)
    except Found:
        return time.process_time() - start
    return np.inf


def cpu_seconds():
    """Of this process and of Z3's, since our time includes the attempt at a proof."""
    process = psutil.Process()
    children = [
        *process.cpu_times()[2:4],
        *(t for child in process.children() for t in child.cpu_times()[:2]),
    ]
    return time.process_time() + sum(children)


def race(job):
    entry, seed = job
    claim, start = entry.claim, cpu_seconds()
    result = mv.check(claim, seed)
    row = {"id": claim.id, "seed": seed, "result": result, "ours": cpu_seconds() - start}
    if claim.expected == "refuted":
        row["sampled"] = seconds_to_refute(sampling, claim, seed, np.inf) < np.inf
        row |= {
            name: seconds_to_refute(f, claim, seed, max(row["ours"], GENEROUS)) for name, f in RIVALS.items()
        }
    return row


if __name__ == "__main__":
    seeds = range(int(sys.argv[1]) if sys.argv[1:] else 3)
    rows = list(parallel.run(race, [(e, seed) for e in ledger.select([*FILES, "F", "T"]) for seed in seeds]))
    false, true = ([row for row in rows if row["id"].startswith(kind)] for kind in "FT")
    hard = [row for row in false if not row["sampled"]]

    def line(name, *rules):
        cells = [f"{sum(map(rule, group))} of {len(group)}" for rule in rules for group in (false, hard)]
        print(f"| {name} | {' | '.join(cells)} |")

    print("| Runs that refute | All | Missed by sampling | All, in 2 s | Missed by sampling, in 2 s |")
    line("Ours", lambda row: row["result"].verdict == "refuted")
    for name in RIVALS:
        line(name, lambda row, name=name: row[name] <= row["ours"], lambda row, name=name: row[name] < np.inf)
    print("Not refuted:", [(row["id"], row["seed"]) for row in false if row["result"].verdict != "refuted"])
    print(
        "True ones that do not pass:",
        [(row["id"], row["seed"]) for row in true if not row["result"].as_expected],
    )
    short = [row for row in true if (row["result"].tightest_ratio or 0) < 0.99 * row["result"].sharp]
    print(f"Of {len(true)} runs, short of the supremum by 1%:", [(row["id"], row["seed"]) for row in short])
    for name, group in ("false", false), ("true", true):
        times = [row["ours"] for row in group]
        print(
            f"CPU seconds for a {name} one: median {statistics.median(times):.2f}, longest {max(times):.1f}"
        )
