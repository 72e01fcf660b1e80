"""Find claims, in the papers' ledger or in users' files."""

import functools
import importlib
import linecache
import pkgutil
import re
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from mtmk_verify.errors import InputError, unknown
from mtmk_verify.exits import Exit
from mtmk_verify.properties.claims import REGISTER, Claim
from mtmk_verify.properties.outcomes import explain
from mtmk_verify.properties.verdicts import Result

PAPERS = {"mtmk": "MTMK appendix", "kos": "KOS supplement"}


class Entry(NamedTuple):
    """Where to find a claim: in a user's file or, without one, in the ledger. Workers look it up anew."""

    id: str
    file: Path | None = None

    @property
    def claim(self) -> Claim:
        return (load(self.file) if self.file else paper(self.id.split(".")[0]))[self.id]


def by_id(claims: Sequence[Claim]) -> dict[str, Claim]:
    _refuse_repeats([claim.id for claim in claims])
    return {claim.id: claim for claim in claims}


def _refuse_repeats(ids: Sequence[str]) -> None:
    if repeated := [id for id, count in Counter(ids).items() if count > 1]:
        raise InputError(f"Two claims have the id {repeated[0]!r}.")


@functools.cache
def paper(name: str) -> dict[str, Claim]:
    """The claims of one paper, in the natural order of their ids."""
    package = importlib.import_module(f"{__package__}.{name}")
    found = pkgutil.iter_modules(package.__path__, f"{package.__name__}.")
    claims = [c for module in found for c in getattr(importlib.import_module(module.name), REGISTER, [])]
    return by_id(sorted(claims, key=lambda c: re.sub(r"\d+", lambda digits: digits[0].zfill(4), c.id)))


def load(file: Path) -> dict[str, Claim]:
    """Run a user's Python file, once for each content, and give the claims that it makes."""
    if not file.is_file():
        raise InputError(f"There is no file {file}.")
    return _load(file.resolve(), file.read_bytes())


@functools.cache
def _load(file: Path, source: bytes) -> dict[str, Claim]:
    module = ModuleType(f"claims_in_{file.stem}")
    module.__file__ = str(file)
    sys.modules[module.__name__] = module
    sys.path.insert(0, str(file.parent))  # as for a script, the modules beside it can be imported
    linecache.checkcache(str(file))
    try:
        exec(compile(source, file, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise InputError(f"{file}: {explain(error, str(file))}") from error
    if not hasattr(module, REGISTER):
        raise InputError(f"{file} has no claims. Mark a function with @mv.claim.")
    return by_id(getattr(module, REGISTER))


def is_file(target: str) -> bool:
    return target.lower().endswith(".py")


def select(targets: Sequence[str] = ()) -> list[Entry]:
    """The claims in the files named and under the ids named; with no targets, the whole ledger.

    Beside a file, an id that is in that file picks from it.
    """
    files = [Path(target).resolve() for target in targets if is_file(target)]
    theirs = [Entry(id, file) for file in dict.fromkeys(files) for id in load(file)]
    picked: list[Entry] = []
    for name in [target for target in targets if not is_file(target)] if targets else PAPERS:
        stem = name.split(".")[0]
        ours = [Entry(id) for id in paper(stem)] if stem in PAPERS else []
        found = _under(name, theirs) or _under(name, ours)
        if not found:
            known = [*PAPERS, *(id for each in PAPERS for id in paper(each)), *(e.id for e in theirs)]
            raise unknown("claim", name, known)
        picked += found
    entries = list(dict.fromkeys(picked if any(entry.file for entry in picked) else theirs + picked))
    _refuse_repeats([entry.id for entry in entries])
    return entries


def find(id: str, file: Path | None = None) -> Entry:
    """The one claim with this id."""
    known = list(load(file)) if file else [entry.id for entry in select([id])]
    if id not in known:
        raise unknown("claim", id, known)
    return Entry(id, file and file.resolve())


def _under(name: str, entries: Sequence[Entry]) -> list[Entry]:
    return [entry for entry in entries if entry.id == name or entry.id.startswith(f"{name}.")]


def exit_status(results: Sequence[Result]) -> Exit:
    return Exit.worst(Exit.of(result.verdict) for result in results if not result.as_expected)
