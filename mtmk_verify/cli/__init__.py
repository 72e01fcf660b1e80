"""The command line. Each command imports what it needs when it runs, so that `--help` is instant.

Exit status: 0 all as expected, 1 failed or refuted against expectation, 2 bad input, 3 inconclusive.
"""

import io
import sys

import typer

from mtmk_verify.cli import applies, audit, claims, report, reproduce, study
from mtmk_verify.errors import InputError
from mtmk_verify.exits import Exit

app = typer.Typer(
    help="Check kernel-learning theory by machine: lemmas, solvers and convergence rates.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for module in (report, claims, applies, audit, study, reproduce):
    app.add_typer(module.app)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe in another encoding may lack λ
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except (InputError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(Exit.BAD_INPUT)
