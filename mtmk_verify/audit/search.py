"""Put each family's problems to a solver, and find the smallest failure that still shows its cause."""

import math
import zlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from mtmk_verify.audit.fitting import LEAST_COORDINATES
from mtmk_verify.audit.interface import Instance, Model, Obstacle
from mtmk_verify.audit.problems.families import Family, Specimen
from mtmk_verify.audit.rule import Judgement
from mtmk_verify.audit.verdict import Trial
from mtmk_verify.external.solvers import HangError, PythonFile, Solver, SolverError

REDRAWS = 4  # most draws for each problem that is wanted, where some must be left out
DECLINED_KINDS = 3  # a regime is dropped once the solver has declined this many kinds, and answered none
ENOUGH_FAILURES = 20  # after these the slow kinds of problem would add nothing
HANGS = 2  # each costs the whole time limit, so the search ends after this many
SHRINK_CALLS = 40  # most solver calls spent on making a failure smaller
CLEAR = 10  # a failure by this many tolerances is beyond any solver's stopping rule
NUDGE = 2.0**-30  # changes no verdict, but defeats a cache that is keyed by the data


def attempt(solver: Solver, case: Instance, tol: float, family: Family | None = None) -> Trial:
    """One call of the solver, judged."""
    try:
        answer = solver(*case.arguments)
    except NotImplementedError as error:
        return Trial(
            case, None, Judgement("declined", "The solver declined this problem.", output=str(error)), family
        )
    except SolverError as error:
        hang = isinstance(error, HangError)
        judgement = Judgement("fail", str(error), "hang" if hang else "crash", output=error.output)
        if hang and family and family.demanding:
            reason = f"{error} A correct solver may be slow on this one: raise --timeout, or lower --sizes."
            judgement = replace(judgement, verdict="inconclusive", reason=reason)
        return Trial(case, None, judgement, family)
    return Trial(case, answer, case.judge(answer, tol), family)


class Exploration:
    """The trials of one solver, a family at a time."""

    def __init__(self, model: Model, solver: Solver, tol: float, examples: int, seed: int) -> None:
        self.model, self.solver, self.tol, self.examples, self.seed = model, solver, tol, examples, seed
        self.trials: list[Trial] = []
        self.left_out: Counter[Obstacle] = Counter()
        self.cut_short = False  # whether slow kinds were skipped after many failures
        self._specimens: dict[Trial, Specimen] = {}
        self._answered: set[str] = set()
        self._declined: dict[str, Counter[str]] = defaultdict(Counter)  # by regime, then by kind
        self._hangs = 0

    @property
    def given_up(self) -> bool:
        return self._hangs >= HANGS

    @property
    def failures(self) -> list[Trial]:
        return [trial for trial in self.trials if trial.judgement.verdict == "fail"]

    def explore(self, family: Family) -> None:
        """Try the family's problems. They depend on the seed and the family alone."""
        if family.demanding and len(self.failures) >= ENOUGH_FAILURES:
            self.cut_short = True
            return
        rng = np.random.default_rng(zlib.crc32(f"{self.seed} {family.kind} {family.regime}".encode()))
        wanted = math.ceil(self.examples * family.weight)
        for _ in range(REDRAWS * wanted):
            if not wanted or self.given_up or self._refuses(family):
                return
            trials = self._run(specimen := family.draw(rng), family, self.left_out)
            wanted -= bool(trials)
            self.trials += trials
            self._specimens |= dict.fromkeys(trials, specimen)

    def _refuses(self, family: Family) -> bool:
        """Whether the solver, which has answered nothing in this regime, has declined enough of it."""
        declined = self._declined[family.regime]
        enough = (
            declined[family.kind] >= family.patience or len(set(declined) - {family.kind}) >= DECLINED_KINDS
        )
        return enough and family.regime not in self._answered

    def _run(self, specimen: Specimen, family: Family, left_out: Counter[Obstacle]) -> list[Trial]:
        trials: list[Trial] = []
        for values in specimen.problems:
            if self.given_up:
                break
            if obstacle := (case := self.model.pose(values)).obstacle(self.tol):
                left_out[obstacle] += 1
                continue
            trial = replace(attempt(self.solver, case, self.tol, family), earlier=[t.case for t in trials])
            trials.append(trial)
            self._hangs += trial.judgement.fault == "hang"
            if trial.judgement.verdict == "declined":
                self._declined[family.regime][family.kind] += 1
            else:
                self._answered.add(family.regime)
        return trials

    def smallest(self) -> tuple[Trial, bool]:
        """The failure to show, and whether it happens only after earlier calls."""
        usual = Counter(trial.judgement.fault for trial in self.failures).most_common(1)[0][0]
        failures = [trial for trial in self.failures if trial.judgement.fault == usual]
        best = min(failures, key=lambda t: (not self._shows(t), bool(t.earlier), _hardness(t)))
        if self.given_up or not self._needs_history(best):
            return self._shrink(best), False
        if sequels := [trial for trial in failures if trial.earlier]:  # the likeliest to come back
            best = min(sequels, key=lambda t: (not self._shows(t), len(t.earlier)))
        return replace(best, earlier=self._history(best)), True

    def _history(self, trial: Trial) -> Sequence[Instance]:
        """The earlier calls that a solver is likeliest to have remembered."""
        before = [t.case for t in self.trials[: self.trials.index(trial)]]
        alike = [case for case in before[:-1] if case.sizes == trial.case.sizes]
        return trial.earlier or [*alike[-2:], *before[-1:]]

    def _shows(self, trial: Trial) -> bool:
        """Whether a failure is clear, and has enough non-zero numbers for a reader to see what is wrong."""
        if (clue := trial.clue) is None:
            return True
        return (trial.judgement.excess or 0) > CLEAR * self.tol and clue.coordinates > LEAST_COORDINATES

    def _needs_history(self, trial: Trial) -> bool:
        """Whether the solver passes a problem that it failed, once it can remember nothing of it."""

        def verdict(cases: Sequence[Instance], factor: float) -> str:
            """On the last of these problems, with the first argument of each multiplied by `factor`."""
            first = self.model.arguments[0]
            nudged = (self.model.pose({**c.values, first: _times(c.values[first], factor)}) for c in cases)
            return [attempt(self.solver, case, self.tol) for case in nudged][-1].judgement.verdict

        case, judgement = trial.case, trial.judgement
        if judgement.fault == "hang" or (judgement.excess or np.inf) <= CLEAR * self.tol:
            return False
        if isinstance(self.solver, PythonFile):
            self.solver.close()
            return verdict([case], 1) == "pass"
        # It cannot be restarted, so it gets another problem and then a copy that no cache holds. Such a copy
        # must still fail after the same history, or it was the nudge that helped.
        other = [t.case for t in self.trials if t.case.sizes != case.sizes][:1]
        return (
            verdict([*other, case], 1 + NUDGE) == "pass"
            and verdict([*other, *self._history(trial), case], 1 + 2 * NUDGE) == "fail"
            and verdict([*other, case], 1 + 3 * NUDGE) == "pass"
        )

    def _shrink(self, trial: Trial) -> Trial:
        specimen, calls, showed = self._specimens[trial], 0, self._shows(trial)
        candidates = specimen.smaller()
        while calls < SHRINK_CALLS and not self.given_up and (candidate := next(candidates, None)):
            assert trial.family
            calls += len(candidate.problems)
            for found in self._run(candidate, trial.family, Counter()):
                same = (found.judgement.verdict, found.judgement.fault) == ("fail", trial.judgement.fault)
                if same and (self._shows(found) or not showed):
                    trial, candidates = found, candidate.smaller()
                    break
        return trial


def _hardness(trial: Trial) -> int:
    return 0 if not trial.family or trial.family.plain else 1 + trial.family.demanding


def _times(value: Any, factor: float) -> Any:
    if isinstance(value, Sequence) and not isinstance(value, str):
        return [_times(item, factor) for item in value]
    return value * factor if np.asarray(value).dtype.kind == "f" else value
