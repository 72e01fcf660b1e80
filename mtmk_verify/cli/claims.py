"""check, show, list and replay."""

import hashlib
import json
import os
import re
from pathlib import Path
from typing import Annotated

import typer

from mtmk_verify.errors import InputError
from mtmk_verify.exits import Exit

app = typer.Typer()
Targets = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[ID or FILE.py]...",
        help="An id also selects those under it (kos, mtmk.A1). Default: both papers.",
    ),
]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same result.")]
Examples = Annotated[
    int,
    typer.Option(
        min=1, max=10**6, help="Cases to sample and climb for each claim. Every stage scales with it."
    ),
]
Timeout = Annotated[
    float | None,
    typer.Option(
        min=0.1, help="Seconds for one claim. Default: 60 for each 1,000 examples, and at least 60."
    ),
]
Json = Annotated[Path | None, typer.Option("--json", dir_okay=False, help="Also write the result here.")]


def _keep_folder_clean() -> None:
    """For text strategies Hypothesis caches a Unicode table, by default in the working directory."""
    os.environ.setdefault("HYPOTHESIS_STORAGE_DIRECTORY", os.path.expanduser("~/.cache/mtmk-verify"))


@app.command()
def check(
    targets: Targets = None,
    seed: Seed = 0,
    examples: Examples = 1000,
    out: Annotated[
        Path | None, typer.Option(help="Folder for the page and witnesses. Default: one under results/check.")
    ] = None,
    json_file: Json = None,
    workers: Annotated[int | None, typer.Option(min=1, help="Processes. Default: all cores.")] = None,
    timeout: Timeout = None,
) -> None:
    """Give a verdict on the papers' statements, or on the claims in your own files."""
    from mtmk_verify import files
    from mtmk_verify.properties import isolation, ledger
    from mtmk_verify.report import claims, page, terminal

    _keep_folder_clean()
    files.require_replaceable(json_file, map(Path, targets or []))
    entries = ledger.select(targets or [])
    sources = sorted(str(Path(t).resolve()) if ledger.is_file(t) else t for t in targets or [])
    job = {"command": "check", "targets": sources, "seed": seed, "examples": examples}
    name = re.sub(r"[^\w.-]", "_", Path(sources[0]).name.removesuffix(".py"))[:40] if sources else "ledger"
    out = out or Path("results/check") / f"{name}-{hashlib.sha256(json.dumps(job).encode()).hexdigest()[:6]}"
    files.reserve(out, job)
    checking = isolation.check_all(entries, seed, examples, workers or -1, timeout)
    results = list(terminal.track(checking, "Checking claims", len(entries)))
    claims.print_results(results)
    claims.save(results, out, seed)
    if json_file:
        files.write_json(json_file, claims.as_json(results, seed))
    names = ", ".join(Path(target).name for target in targets or [] if ledger.is_file(target))
    title = f"Claims in {names}" if names else "Claims"
    page.write(
        out / "index.html",
        title,
        [claims.section(results, {entry.id: entry.claim for entry in entries})],
        seed,
    )
    terminal.say(f"Page and witnesses: {out / 'index.html'}")
    raise typer.Exit(ledger.exit_status(results))


@app.command()
def show(
    id: str,
    file: Annotated[Path | None, typer.Argument(help="Your file of claims, if it is one of yours.")] = None,
    seed: Seed = 0,
    examples: Examples = 1000,
    timeout: Timeout = None,
) -> None:
    """Check one claim and print it in full."""
    from mtmk_verify.properties import isolation, ledger
    from mtmk_verify.report import claims

    _keep_folder_clean()
    entry = ledger.find(id, file)
    related = ledger.select([id, str(file)] if file else [id])
    repairs = [each for each in related if each.id == f"{id}.repaired"]
    results = list(isolation.check_all([entry, *repairs], seed, examples, timeout=timeout))
    claims.print_in_full(results[0], results, entry.claim)
    raise typer.Exit(ledger.exit_status(results[:1]))


@app.command("list")
def list_claims(targets: Targets = None) -> None:
    """List the claims, without checking them."""
    from mtmk_verify.properties import ledger
    from mtmk_verify.report import terminal

    for claim in (entry.claim for entry in ledger.select(targets or [])):
        terminal.say(f"{claim.id:<32} {claim.source}{': ' if claim.source else ''}{claim.title}")


@app.command()
def replay(
    file: Annotated[Path, typer.Argument(help="A witness that `check` saved.")],
    claims: Annotated[Path | None, typer.Argument(help="Your file of claims, if it is one of yours.")] = None,
    json_file: Json = None,
) -> None:
    """Confirm a saved witness again, with no search. Exits with 0 if it still refutes its claim."""
    from mtmk_verify import files
    from mtmk_verify.properties import ledger, witnesses
    from mtmk_verify.report import terminal

    files.require_replaceable(json_file, [file, claims])
    witness = files.validate(witnesses.Witness, files.read(file, witnesses.MAX_BYTES, witnesses.NEWEST), file)
    if not claims and witness.claim.split(".")[0] not in ledger.PAPERS:
        raise InputError(
            f"{witness.claim!r} is not in the ledger, and a witness never runs code by itself. "
            f"Name the file of claims too: mtmk-verify replay {file} FILE.py"
        )
    status, account = witnesses.replay(ledger.find(witness.claim, claims).claim, witness)
    terminal.say(
        "\n".join(
            [
                f"{witness.claim}: {account}",
                *(f"  {line}" for line in witness.arguments() + witness.named_values()),
            ]
        )
    )
    if json_file:
        files.write_json(json_file, {"id": witness.claim, "status": status, "reason": account})
    raise typer.Exit(
        Exit.of({"violated": "pass", "error": "inconclusive", "unconfirmed": "suspect"}.get(status, "fail"))
    )
