"""The audit of a saved answer, and of a solver."""

import shlex
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from mtmk_verify.audit import diagnosis, formats, kos
from mtmk_verify.audit.formats import Source
from mtmk_verify.audit.problems import CELLS, Cell
from mtmk_verify.audit.search import Search
from mtmk_verify.audit.verdict import Audit, Trial, attempt
from mtmk_verify.errors import InputError, unknown
from mtmk_verify.external.solvers import TIMEOUT, Contract, Function, Program, PythonFile, load_solver

TOLERANCE = 1e-4
MOST_EXAMPLES = 1000


def audit_answer(problem: Source, answer: Source, *, tol: float = TOLERANCE) -> Audit:
    """Judge one answer. Each argument is a .json or .npz file, or a dictionary with the same keys."""
    _check(tol)
    case = formats.read_problem(problem)
    value = formats.read_answer(answer, case.model)
    return _single(Trial(case, value, case.judge(value, tol)), tol)


def audit_solver(
    solver: str | Callable[..., Any] | None = None,
    *,
    command: str | None = None,
    model: str | None = None,
    problem: Source | None = None,
    tol: float = TOLERANCE,
    examples: int | None = None,
    seed: int = 0,
    timeout: float = TIMEOUT,
    python: str | None = None,
    out: str | Path | None = None,
    progress: Callable[[Sequence[Cell]], Iterable[Cell]] = iter,
) -> Audit:
    """Search for a problem on which a function, "FILE.py:FUNCTION" or an outside `command` fails.

    `model` is "mtmk" (the default) or "sparse-kos". `examples` problems of each kind are tried in each
    penalty regime, or only `problem` if it is given. `timeout` is in seconds for each. With `out`, a problem
    that fails or is undecided is saved in a new folder there. `python` is another interpreter for FILE.py.
    """
    _check(tol)
    if examples is None:
        examples = 1 if command else 2  # a program pays for its start on every problem
    if not 1 <= examples <= MOST_EXAMPLES:
        raise InputError(f"examples must be from 1 to {MOST_EXAMPLES}, not {examples}.")
    if model is not None and model not in CELLS:
        raise unknown("model", model, CELLS)
    case = None if problem is None else formats.read_problem(problem)
    if case and model and model != case.model:
        raise InputError(f"The problem is of model {case.model}, not {model}.")
    model = case.model if case else model or "mtmk"
    contract = Contract(model, formats.ARGUMENTS[model], formats.ANSWER[model])
    runner = load_solver(solver, command, contract=contract, timeout=timeout, python=python)
    try:
        if case:
            audit = _single(Trial(case, *attempt(runner, case, tol)), tol)
        else:
            search = Search(runner, tol, examples, seed)
            for cell in progress(CELLS[model]):
                if not search.given_up:
                    search.explore(cell)
            audit = _conclude(search)
    finally:
        if isinstance(runner, PythonFile):
            runner.close()
    if out is None or audit or not audit.decisive:
        return audit
    folder = formats.save(audit.decisive, Path(out))
    return replace(audit, saved=folder, rerun=_rerun(runner, folder, tol))


def _check(tol: float) -> None:
    if not 0 < tol < 1:
        raise InputError(f"tol is relative, and must lie between 0 and 1, not {tol}.")


def _diagnose(trials: Sequence[Trial]) -> str | None:
    scored = [trial for trial in trials if trial.judgement.objective is not None]
    if not any(trial.judgement.verdict == "fail" for trial in scored):
        return None
    return (diagnosis if scored[0].case.model == "mtmk" else kos).diagnose(scored)


def _single(trial: Trial, tol: float) -> Audit:
    verdict = "inconclusive" if trial.judgement.verdict == "declined" else trial.judgement.verdict
    return Audit(verdict, trial.judgement.reason, _diagnose([trial]), tol, [trial], trial)


def _conclude(search: Search) -> Audit:
    trials = search.trials
    count = Counter(trial.judgement.verdict for trial in trials)
    judged = len(trials) - count["declined"]
    decisive = search.smallest or next((t for t in trials if t.judgement.verdict == "inconclusive"), None)
    verdict: Any = decisive.judgement.verdict if decisive else "pass" if judged else "inconclusive"
    if decisive:
        what = "failed. The smallest" if verdict == "fail" else "could not be decided. The first"
        reason = f"{count[verdict]} of {judged} problems {what}: {decisive.judgement.reason}"
    elif judged:
        reason = f"All {judged} answers are within {search.tol:g} of the best objective."
    else:
        reason = "The solver declined every problem, so there was nothing to judge."
    if search.given_up:
        reason += " The search ended early, since each hang costs the whole time limit."
    return Audit(verdict, reason, _diagnose(trials), search.tol, trials, decisive, search.seed)


def _rerun(runner: Function | Program | PythonFile, folder: Path, tol: float) -> str:
    problem = str((folder / "problem.json").resolve())
    if isinstance(runner, Function):
        name = getattr(runner.function, "__name__", "solver")
        return f"mv.audit_solver({name}, problem={problem!r}, tol={tol!r}, timeout={runner.timeout!r})"
    if isinstance(runner, Program):
        words = ["--command", shlex.join(runner.words)]
    else:
        words = ["--solver", f"{runner.path}:{runner.name}"]
        words += ["--python", runner.python] * (runner.python != sys.executable)
    words += ["--tol", repr(tol)] * (tol != TOLERANCE)
    words += ["--timeout", repr(runner.timeout)] * (runner.timeout != TIMEOUT)
    return shlex.join(["mtmk-verify", "audit", problem, *words])
