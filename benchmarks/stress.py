"""Solve 2,000 hard random problems, and check each certificate against Clarabel and extended precision."""

import argparse
import sys
from pathlib import Path

from mtmk_verify import parallel

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import hard_problems

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "seeds", nargs="*", type=int, default=[2000], help="how many, or the first and the end"
    )
    parser.add_argument("--workers", type=int, default=-1)
    options = parser.parse_args()
    seeds = range(*options.seeds)
    results = dict(zip(seeds, parallel.run(hard_problems.faults, seeds, options.workers)))
    coarse = [seed for seed, found in results.items() if found == [hard_problems.TOO_COARSE]]
    bad = {seed: found for seed, found in results.items() if found and seed not in coarse}
    for seed, found in bad.items():
        print(f"seed {seed}: {'; '.join(found)}")
    print(f"{len(seeds) - len(bad)} of {len(seeds)} problems have sound certificates.")
    print(f"Of these, {len(coarse)} are {hard_problems.TOO_COARSE}. The others reach 1e-6 from both.")
    sys.exit(bool(bad))
