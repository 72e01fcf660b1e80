"""The main job: every part of the product, run afresh, on one page."""

from dataclasses import asdict, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from mtmk_verify import files
from mtmk_verify.audit import formats, own
from mtmk_verify.convergence_studies.runner import run_study
from mtmk_verify.exits import Exit
from mtmk_verify.properties import isolation, ledger
from mtmk_verify.report import applicability, audit, claims, page, solver, study, terminal
from mtmk_verify.reproductions import digits

TITLE = "Two kernel-learning papers, checked by machine"
QUICK = "This is the quick study, whose intervals are wide. The preset “full” narrows them."


def write_report(out: Path, seed: int, workers: int) -> int:
    """Write `out`/index.html with its data beside it, and return the exit status."""
    files.reserve(out, {"job": "report", "seed": seed})

    entries = ledger.select()
    verdicts = list(terminal.track(isolation.check_all(entries, seed, workers=workers), "Claims", len(entries)))
    runs = list(terminal.track(digits.runs(seed, workers), "Certificates", len(digits.CASES)))
    audits = dict(terminal.track(own.audit_own(seed), "Audits", len(own.SOLVERS)))
    pools = applicability.examples(seed)
    with TemporaryDirectory() as fresh:  # in `out`, a study would resume from an earlier report's fits
        rates = run_study("quick", fresh, seed=seed, workers=workers, track=terminal.track)
        rate_section = study.write(rates, Path(fresh))
        for path in Path(fresh).iterdir():
            files.write(out / "study" / path.name, path.read_bytes())

    claims.save(verdicts, out, seed)
    files.write_json(out / "certificates.json", {"runs": runs})
    files.write_json(
        out / "audits.json", {"audits": {name: formats.summary(a) for name, a in audits.items()}}
    )
    tables = {name: {"verdict": pool.verdict, **asdict(pool)} for name, pool in pools.items()}
    files.write_json(out / "applicability.json", {"pools": tables})
    sections = [
        claims.section(verdicts),
        applicability.section(pools),
        solver.section(runs),
        audit.section(audits),
        replace(rate_section, findings=[QUICK, *rate_section.findings]),
    ]
    page.write(out / "index.html", TITLE, sections, seed)

    for section in sections:
        terminal.say(f"\n{section.title}")
        for finding in section.findings:
            terminal.say(f"- {finding}")
    terminal.say(f"\nWrote {out / 'index.html'}")
    return Exit.worst(
        [
            ledger.exit_status(verdicts),
            Exit.OK if all(run.certified for run in runs) else Exit.FAILED,
            *(Exit.of(each.verdict) for each in audits.values()),
            rates.exit_status,
        ]
    )
