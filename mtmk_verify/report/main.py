"""The main job: every part of the product, run afresh, on one page."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import asdict, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from mtmk_verify import files
from mtmk_verify.audit import formats, own
from mtmk_verify.convergence_studies.runner import run_study
from mtmk_verify.exits import Exit
from mtmk_verify.properties import isolation, ledger
from mtmk_verify.properties.verdicts import Result
from mtmk_verify.report import applicability, audit, claims, page, solver, study, terminal, wording
from mtmk_verify.report.page import Section
from mtmk_verify.reproductions import digits
from mtmk_verify.solver.linear.threads import one_blas_thread

TITLE = "Two kernel-learning papers, checked by machine"
LEMMAS, SOLVER, RATE = (
    "Are the lemmas true?",
    "Is the solver right?",
    "Does the error fall at the claimed rate?",
)
Part = tuple[Section, int]  # with its exit status


def write_report(out: Path, seed: int, workers: int) -> int:
    """Write `out`/index.html with its data beside it, and return the exit status.

    Args:
        out: A new folder, or that of an earlier report with this seed.
        seed: The same seed gives the same results.
        workers: The processes for the study and the claims (-1: all cores).
    """
    files.reserve(out, {"job": "report", "seed": seed})
    entries = ledger.select()
    with TemporaryDirectory() as fresh:  # in `out`, a study would resume from an earlier report's fits
        rates = run_study("quick", fresh, seed=seed, workers=workers, track=terminal.track)
        checking = terminal.track(isolation.check_all(entries, seed, workers=workers), "Claims", len(entries))
        with closing(checking), one_blas_thread(), ThreadPoolExecutor(1) as beside:
            # The first result starts the workers. A thread feeds them, while this one does the serial work.
            verdicts, rest = [next(checking)], beside.submit(list, checking)
            rate = _adopt(study.write(rates, Path(fresh)), Path(fresh), out, seed), rates.exit_status
            parts = {
                SOLVER: [_certificates(out, seed), _audits(out, seed)],
                RATE: [rate, _assumptions(out, seed)],
            }
            verdicts += rest.result()
    claims.save(verdicts, out, seed)
    questions = {question: [section for section, _ in found] for question, found in parts.items()}
    write_page(out / "index.html", verdicts, questions, seed)
    _print_answers(verdicts, questions)
    terminal.say(f"\nWrote {out / 'index.html'}")
    return Exit.worst(
        [ledger.exit_status(verdicts), *(status for found in parts.values() for _, status in found)]
    )


def write_page(
    path: Path, verdicts: Sequence[Result], questions: Mapping[str, Sequence[Section]], seed: int
) -> None:
    """The report's page: an answer to each question, then the claims, then the sections of `questions`."""
    opening = page.render(
        "answers.html",
        lemmas=LEMMAS,
        groups=wording.groups(verdicts),
        questions=questions,
        links=claims.Linker(verdicts),
        wording=wording,
    )
    lemmas = claims.section(verdicts, {result.id: ledger.Entry(result.id).claim for result in verdicts})
    rest = [section for sections in questions.values() for section in sections]
    page.write(path, TITLE, [lemmas, *rest], seed, opening=opening)


def _print_answers(verdicts: Sequence[Result], questions: Mapping[str, Sequence[Section]]) -> None:
    terminal.say(f"\n{LEMMAS}")
    for group in wording.groups(verdicts):
        terminal.say("\n".join(wording.findings(group)))
    for question, sections in questions.items():
        terminal.say(f"\n{question}")
        for section in sections:
            terminal.say(section.answer or "\n".join(section.findings))


def _listed(section: Section, label: str, data: Sequence[str]) -> Section:
    """The section as a part of this report, with a short entry in the menu."""
    return replace(section, data=data, menu={label: section.anchor})


def _adopt(section: Section, source: Path, out: Path, seed: int) -> Section:
    """Copy a study's folder into the report, and link its page with ours."""
    for path in source.iterdir():
        files.write(out / "study" / path.name, path.read_bytes())
    page.write(out / "study/index.html", "The quick rate study", [section], seed, home="../index.html")
    section = replace(section, answer=f"We simulated MTMK. {section.answer}")
    return _listed(section, "Rates", [f"study/{name}" for name in ("index.html", *section.data)])


def _certificates(out: Path, seed: int) -> Part:
    runs = list(digits.runs(seed, workers=1))
    files.write_json(out / "certificates.json", {"runs": runs})
    status = Exit.OK if all(run.certified for run in runs) else Exit.FAILED
    return _listed(solver.section(runs), "Solver", ["certificates.json"]), status


def _audits(out: Path, seed: int) -> Part:
    audits = dict(own.audit_own(seed))
    files.write_json(
        out / "audits.json", {"audits": {name: formats.summary(a) for name, a in audits.items()}}
    )
    status = Exit.worst(Exit.of(each.verdict) for each in audits.values())
    return _listed(audit.section(audits), "Audits", ["audits.json"]), status


def _assumptions(out: Path, seed: int) -> Part:
    """That a theorem does not apply to a pool is a finding, and no failure."""
    pools = applicability.examples(seed)
    tables = {name: {"verdict": pool.verdict, **asdict(pool)} for name, pool in pools.items()}
    files.write_json(out / "applicability.json", {"pools": tables})
    return _listed(applicability.section(pools), "Assumptions", ["applicability.json"]), Exit.OK
