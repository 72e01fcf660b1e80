"""Solve 2,000 hard random problems, and check each certificate against Clarabel and extended precision."""

import sys
from pathlib import Path

from mtmk_verify import parallel


def faults(seed: int) -> list[str]:
    sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
    import hard_problems

    return hard_problems.faults(seed)


if __name__ == "__main__":
    seeds = range(*map(int, sys.argv[1:] or [2000]))
    bad = {seed: found for seed, found in zip(seeds, parallel.run(faults, seeds)) if found}
    for seed, found in bad.items():
        print(f"seed {seed}: {'; '.join(found)}")
    print(f"{len(seeds) - len(bad)} of {len(seeds)} problems have sound certificates within 1e-6")
    sys.exit(bool(bad))
