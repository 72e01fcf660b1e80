"""The ledger on many seeds: is each verdict the same, and is each sharp constant reached?

python benchmarks/seeds.py [ID or FILE.py ...] [--seeds 20] [--workers N]
"""

import argparse
import itertools
import statistics
import sys
import time

from mtmk_verify import parallel
from mtmk_verify.properties import ledger
from mtmk_verify.properties.testing import SHARP
from mtmk_verify.properties.verdicts import Result, check


def timed(job: tuple[ledger.Entry, int]) -> tuple[Result, float]:
    claim, start = job[0].claim, time.process_time()
    return check(claim, job[1]), time.process_time() - start


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*")
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--workers", type=int, default=-1)
    options = parser.parse_args()
    entries = ledger.select(options.targets)
    runs = parallel.run(timed, itertools.product(entries, range(options.seeds)), options.workers)
    faults, total = 0, 0.0
    print(f"{'claim':36}{'expected':10}{'as expected':>12}{'CPU s':>7}  tightest ratio over seeds")
    for entry in entries:
        results, seconds = zip(*itertools.islice(runs, options.seeds))
        claim, total = entry.claim, total + statistics.mean(seconds)
        ratios = [result.tightest_ratio for result in results if result.tightest_ratio is not None]
        remarks = [f"{min(ratios):.4g} to {max(ratios):.4g}"] if ratios else []
        if claim.sharp:
            remarks.append(f"sharp {claim.sharp:.4g}")
        if supplied := sum(bool(result.witness and result.witness.supplied) for result in results):
            remarks.append(f"supplied on {supplied} seeds")
        agreed = f"{sum(result.as_expected for result in results)}/{options.seeds}"
        print(
            f"{claim.id:36}{claim.expected:10}{agreed:>12}{statistics.mean(seconds):7.2f} ",
            "; ".join(remarks),
        )
        for seed, result in enumerate(results):
            if not result.as_expected or (claim.sharp and (result.tightest_ratio or 0) < SHARP * claim.sharp):
                faults += 1
                print(f"    FAULT on seed {seed}: {result.verdict}. {result.reason[:400]}", flush=True)
    print(f"{len(entries)} claims, {options.seeds} seeds, {faults} faults, {total:.1f} CPU seconds a seed")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
