"""All that a user's code depends on, so that its results are never kept past a change to any of it."""

import hashlib
import importlib.metadata
import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from mtmk_verify.convergence_studies import imports
from mtmk_verify.convergence_studies.imports import SCRIPTS

DATA = {".csv", ".tsv", ".npy", ".npz", ".mat", ".rds", ".h5", ".parquet", ".json", ".toml", ".yaml", ".yml"}
LIBRARY = "the library "  # starts the name of an installed package among the files
_IMPORTED = re.compile(r"^\s*(?:from|import)\s+(\w+)", re.MULTILINE)


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@dataclass(frozen=True)
class Sources:
    home: Path  # files inside it are named from here, so that the folder can move
    hashes: dict[str, str]

    @classmethod
    def of(cls, home: Path, code: Iterable[Path]) -> Self:
        """The files of `code`, the scripts and libraries that they import, and the data that they name."""
        home, found, libraries = home.resolve(), set(imports.source_files(code)), set[str]()
        for path in [path for path in found if path.suffix.lower() in SCRIPTS]:
            found.update(imports.named_files(path, DATA))
            libraries.update(_IMPORTED.findall(imports.read(path)) if path.suffix == ".py" else ())
        names = {str(path.relative_to(home) if path.is_relative_to(home) else path): path for path in found}
        return cls(home, {name: digest(names[name]) for name in sorted(names)} | _library_hashes(libraries))

    @property
    def paths(self) -> dict[str, Path]:
        return {name: self.home / name for name in self.hashes if not name.startswith(LIBRARY)}

    def changed_since(self, earlier: dict[str, str]) -> list[str]:
        """A data file that is new does not count: the code, which is unchanged, may have written it."""
        new = [name for name in self.hashes if name not in earlier and Path(name).suffix.lower() not in DATA]
        return [name for name in earlier if self.hashes.get(name) != earlier[name]] + new

    def edited_code(self) -> list[str]:
        """The scripts that are no longer as they were when hashed."""
        code = {name: path for name, path in self.paths.items() if path.suffix.lower() in SCRIPTS}
        return [
            name for name, path in code.items() if not path.is_file() or digest(path) != self.hashes[name]
        ]


def _library_hashes(imported: set[str]) -> dict[str, str]:
    """An installer lists the hash of each file that it installs, so the files need not be read."""
    lines = {name: set[str]() for name in sorted(imported - sys.stdlib_module_names - {"mtmk_verify"})}
    for distribution in importlib.metadata.distributions() if lines else ():
        record = distribution.read_text("RECORD") or ""
        for name, own in lines.items():
            own.update(
                re.findall(rf"^{name}[/.].*,sha256=.*", record, re.MULTILINE) if name in record else ()
            )
    texts = {LIBRARY + name: "".join(sorted(own)) for name, own in lines.items() if own}
    return {name: hashlib.sha256(text.encode()).hexdigest() for name, text in texts.items()}
