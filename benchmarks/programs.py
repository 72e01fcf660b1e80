"""Many random NumPy programs, each in floats and rigorously: `python benchmarks/programs.py [COUNT]`."""

import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
    from random_programs import survey

    count = int(sys.argv[1]) if sys.argv[1:] else 20_000
    runs, verdicts, faults = survey(range(count), range(count // 100))
    print(f"Programs: {dict(runs)}\nIdentities: {dict(verdicts)}\nSeeds at fault: {faults}")
    sys.exit(bool(faults))
