"""The scripts of a user's code. They are read, not run, so an import inside a function counts too."""

import ast
import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

SCRIPTS = {".py", ".r", ".m", ".jl", ".sh"}
_INSTALLED = re.compile(r"/(site-packages|dist-packages|lib(64)?/python\d[\d.]*t?)/")
_OURS = Path(__file__).resolve().parents[1]
_QUOTED = re.compile(r"""["']([^"'\n\0]{1,200})["']""")
_IMPORT_BY_NAME = re.compile(r"\b(import_module|__import__)\(")


def is_local(path: Path) -> bool:
    """Whether this is a user's own file, and no part of an installed library."""
    return not _INSTALLED.search(path.as_posix()) and not path.is_relative_to(_OURS) and os.path.isfile(path)


def read(script: Path) -> str:
    return script.read_text(encoding="utf-8-sig", errors="replace")


def quoted(script: Path) -> list[str]:
    return sorted(set(_QUOTED.findall(read(script))))


def named_folders(script: Path) -> list[Path]:
    """The script's folder and those that it names. One that sets Python's search path may look upwards."""
    bases = script.parents[: 1 + ("sys.path" in read(script))]
    return [*bases, *(base / word for base in bases for word in quoted(script) if os.path.isdir(base / word))]


def named_files(script: Path, suffixes: set[str]) -> Iterator[Path]:
    """The files whose names the script quotes, as in `source("helper.R")` or `folder / "data.csv"`."""
    folders = [*named_folders(script), Path.cwd()]
    for word in quoted(script):
        if Path(word).suffix.lower() in suffixes:
            yield from [(folder / word).resolve() for folder in folders if os.path.isfile(folder / word)][:1]


def source_files(roots: Iterable[Path]) -> list[Path]:
    """`roots`, and the user's own scripts that they import or name, directly or not."""
    waiting = [root.resolve() for root in roots]
    found, folders = set[Path](), dict.fromkeys([*(root.parent for root in waiting), *map(Path, sys.path)])
    while waiting:
        if (path := waiting.pop()) not in found and path.suffix.lower() in SCRIPTS:
            if "sys.path" in read(path):
                folders |= dict.fromkeys(named_folders(path))
            waiting += filter(
                is_local, map(Path.resolve, [*named_files(path, SCRIPTS), *_imported(path, list(folders))])
            )
        found.add(path)
    return sorted(found)


def _imported(path: Path, folders: Sequence[Path]) -> Iterator[Path]:
    """Every file that an import in `path` could mean."""
    try:
        nodes = ast.walk(ast.parse(path.read_bytes() if path.suffix == ".py" else ""))
    except (SyntaxError, ValueError):  # running it will say what is wrong
        return
    modules = [
        (word, 0)
        for word in quoted(path)
        if _IMPORT_BY_NAME.search(read(path)) and re.fullmatch(r"[\w.]+", word)
    ]
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            package, level = getattr(node, "module", None) or "", getattr(node, "level", 0)
            modules += [(f"{package}.{alias.name}", level) for alias in node.names]
    for module, level in modules:
        for place in path.parents[level - 1 : level] if level else folders:
            for part in filter(None, module.split(".")):
                yield from (place / f"{part}.py", place / part / "__init__.py")
                place /= part
