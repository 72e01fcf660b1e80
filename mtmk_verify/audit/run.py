"""The audit of a saved answer, and of a solver."""

import contextlib
import shlex
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import Any

from mtmk_verify.audit import formats, models, rounding
from mtmk_verify.audit.diagnosis import diagnose
from mtmk_verify.audit.formats import Source
from mtmk_verify.audit.interface import Model, Obstacle
from mtmk_verify.audit.problems.families import Extent, Family
from mtmk_verify.audit.rule import Ruling
from mtmk_verify.audit.search import Exploration, attempt
from mtmk_verify.audit.verdict import Audit, Trial
from mtmk_verify.errors import InputError
from mtmk_verify.external.solvers import TIMEOUT, Function, Program, Solver, load_solver

TOLERANCE = 1e-4
MOST_EXAMPLES = 1000
DOUBTFUL_SHARE = 0.25  # if we cannot solve more of the problems than this, a pass would say too little
STATE = (
    "Its answer depends on more than the problem: it failed this one after earlier calls, and passes it when "
    "asked afresh. It keeps state between calls, such as a cache or a warm start, or it is random."
)


def audit_answer(
    problem: Source, answer: Source, *, model: str | Model | None = None, tol: float = TOLERANCE
) -> Audit:
    """Judge one saved answer.

    Args:
        problem: A .json or .npz file, or a dictionary with the same keys.
        answer: The same, with a key for each variable of the model.
        model: A shipped model's name, "FILE.py:NAME" or the result of `@mv.model`. By default, the shipped
            model that the problem names.
        tol: How far above the optimum, relatively, a passing objective may be.
    """
    _check(tol)
    chosen, case = formats.read_problem(problem, models.load(model) if model else None)
    table = formats.read_answer(answer, case)
    return _single(chosen, Trial(case, table, case.judge(table, tol)), tol)


def audit_solver(
    solver: str | Callable[..., Any] | None = None,
    *,
    command: str | None = None,
    model: str | Model | None = None,
    problem: Source | None = None,
    after: Sequence[Source] = (),
    tol: float = TOLERANCE,
    examples: int | None = None,
    sizes: Mapping[str, int] | None = None,
    seed: int = 0,
    timeout: float = TIMEOUT,
    python: str | None = None,
    out: str | Path | None = None,
    progress: Callable[[Sequence[Family]], Iterable[Family]] = iter,
) -> Audit:
    """Search for a problem on which a solver fails.

    Args:
        solver: A function, or "FILE.py:FUNCTION" to run it in a process of its own.
        command: Instead, a program as "PROGRAM ARGS". The paths of a problem and of its answer are appended.
        model: What it solves: a shipped model's name, "FILE.py:NAME" or the result of `@mv.model`. By
            default, "mtmk".
        problem: A file or a dictionary, to try this problem alone.
        after: Problems to put to the solver before `problem`, for a fault that needs earlier calls.
        tol: How far above the optimum, relatively, a passing objective may be.
        examples: Scales the number of problems of each kind. By default 2, and for a program 1.
        sizes: The largest sizes to try, such as {"n": 2000}, where they differ from the model's own.
        seed: Fixes the problems.
        timeout: Seconds that the solver may take on one problem.
        python: Another interpreter for FILE.py.
        out: A folder in which to save a problem that fails or is undecided.
        progress: Wraps the list of families of problems, for instance in a progress bar.
    """
    _check(tol)
    if examples is None:
        examples = 1 if command else 2  # a program pays for its start on every problem
    if not 1 <= examples <= MOST_EXAMPLES:
        raise InputError(f"examples must be from 1 to {MOST_EXAMPLES}, not {examples}.")
    if out is not None:
        require_folder(Path(out))
    if (after and problem is None) or (sizes and problem is not None):
        raise InputError("--after goes only with a problem, and --sizes only with a search.")
    chosen, case = models.load(model) if model else None, None
    if problem is not None:
        chosen, case = formats.read_problem(problem, chosen)
    chosen = chosen or models.find("mtmk")
    earlier = [formats.read_problem(each, chosen)[1] for each in after]
    families = [] if case else chosen.supply.families(_limits(chosen, sizes or {}))

    runner = load_solver(solver, command, contract=chosen.contract, timeout=timeout, python=python)
    with contextlib.closing(runner):
        if case:
            for each in earlier:
                attempt(runner, each, tol)
            audit = _single(chosen, replace(attempt(runner, case, tol), earlier=earlier), tol)
        else:
            search = Exploration(chosen, runner, tol, examples, seed)
            for family in progress(families):
                search.explore(family)
            audit = _conclude(search)
    if out is None or audit or not audit.decisive:
        return audit
    folder = formats.save(chosen, audit.decisive, Path(out))
    return replace(audit, saved=folder, rerun=_rerun(audit, runner, folder))


def require_folder(out: Path) -> None:
    """Refuse, before any work, an `out` that is a file or lies below one."""
    if file := next((path for path in (out, *out.parents) if path.exists() and not path.is_dir()), None):
        raise InputError(f"--out must name a folder, but {file} is a file. Choose another name.")


def _check(tol: float) -> None:
    if not 0 < tol < 1:
        raise InputError(f"tol is relative, and must lie between 0 and 1, not {tol}.")


def _limits(model: Model, sizes: Extent) -> Extent:
    limits = model.supply.limits
    for name, size in sizes.items():
        if name not in limits:
            known = f"its sizes are {', '.join(limits)}" if limits else "its strategies set the sizes"
            raise InputError(f"The model {model.name} has no size {name!r}: {known}.")
        if not isinstance(size, Integral) or not 1 <= size <= 10**9:
            raise InputError(f"The size {name} must be a whole number from 1 to 10^9, not {size!r}.")
    return {**limits, **sizes}


def _diagnosis(model: Model, trials: Sequence[Trial], tol: float) -> str | None:
    wrong = [trial for trial in trials if trial.judgement.fault == "suboptimal"]
    if wrong and _rounded(trials) and rounding.is_to_blame(wrong, tol):
        return rounding.hint("answer")
    return diagnose(model, trials)


def _rounded(trials: Sequence[Trial]) -> bool:
    return rounding.shows([clue.unknowns for trial in trials if (clue := trial.clue)])


def _notes(audit: Audit) -> list[str]:
    notes = [audit.model.caveat] if audit.model.caveat else []
    notes += [f"{count} drawn problems were left out because {why}." for why, count in audit.left_out.items()]
    if unused := sorted({key for trial in audit.trials for key in trial.case.unused(trial.answer)}):
        notes.append(f"The audit does not use these keys of the answer: {', '.join(unused[:10])}.")
    if not audit and _rounded(audit.trials) and audit.diagnosis != rounding.hint("answer"):
        notes.append(rounding.hint("answer"))
    if not audit and audit.seed is None and rounding.shows(audit.trials[0].case.values):
        notes.append(f"If the solver saw more digits than the audit: {rounding.hint('problem')}")
    return notes


def _single(model: Model, trial: Trial, tol: float) -> Audit:
    verdict = "inconclusive" if trial.judgement.verdict == "declined" else trial.judgement.verdict
    audit = Audit(
        verdict, trial.judgement.reason, _diagnosis(model, [trial], tol), model, tol, [trial], trial
    )
    return replace(audit, notes=_notes(audit))


def _conclude(search: Exploration) -> Audit:
    trials, tol, diagnosis = search.trials, search.tol, None
    count = Counter(trial.judgement.verdict for trial in trials)
    judged, doubtful = len(trials) - count["declined"], search.left_out[Obstacle.DOUBTFUL]
    decisive = next((trial for trial in trials if trial.judgement.verdict == "inconclusive"), None)
    verdict: Ruling = "inconclusive"
    if count["fail"]:
        verdict, (decisive, stateful) = "fail", search.smallest()
        reason = f"{count['fail']} of {judged} problems failed. The smallest: {decisive.judgement.reason}"
        diagnosis = STATE if stateful else _diagnosis(search.model, trials, tol)
    elif decisive:
        reason = f"{count[verdict]} of {judged} problems could not be decided. "
        reason += f"The first: {decisive.judgement.reason}"
    elif doubtful > DOUBTFUL_SHARE * (doubtful + len(trials)):
        reason = (
            f"Our own solution is too doubtful on {doubtful} of {doubtful + len(trials)} problems. Keep the "
            "model's numbers within a few orders of magnitude of 1, or raise the tolerance."
        )
    elif judged:
        verdict, reason = "pass", f"All {judged} answers are within {tol:g} of the best objective."
    else:
        why = "The solver declined every problem" if trials else "No problem could be put to the solver"
        reason = f"{why}, so there was nothing to judge."
    if search.given_up:
        reason += " The search ended early, since each hang costs the whole time limit."
    left_out = {str(why): number for why, number in search.left_out.items()}
    audit = Audit(verdict, reason, diagnosis, search.model, tol, trials, decisive, search.seed, left_out)
    skipped = ["The slow kinds of problem were skipped, after so many failures."] * search.cut_short
    return replace(audit, notes=_notes(audit) + skipped)


def _rerun(audit: Audit, runner: Solver, folder: Path) -> str:
    problem, tol, model = str((folder / "problem.json").resolve()), audit.tolerance, audit.model
    count = len(audit.decisive.earlier) if audit.decisive else 0
    earlier = [str((folder / f"earlier-{k + 1}.json").resolve()) for k in range(count)]
    if isinstance(runner, Function):
        words = [getattr(runner.function, "__name__", "solver"), f"problem={problem!r}"]
        words += [f"model={model.origin!r}"] * bool(model.origin) + [f"after={earlier!r}"] * bool(earlier)
        return f"mv.audit_solver({', '.join(words)}, tol={tol!r}, timeout={runner.timeout!r})"
    if isinstance(runner, Program):
        words = ["--command", shlex.join(runner.words)]
    else:
        words = ["--solver", f"{runner.path}:{runner.name}"]
        words += ["--python", runner.python] * (runner.python != sys.executable)
    words += ["--model", model.origin] if model.origin else []
    words += [word for path in earlier for word in ("--after", path)]
    words += ["--tol", repr(tol)] * (tol != TOLERANCE)
    words += ["--timeout", repr(runner.timeout)] * (runner.timeout != TIMEOUT)
    return shlex.join(["mtmk-verify", "audit", problem, *words])
