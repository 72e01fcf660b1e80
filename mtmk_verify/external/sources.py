"""The files that a user's code is made of, so that results made before an edit are never taken for new."""

import ast
import hashlib
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

_INSTALLED = re.compile(r"/(site-packages|dist-packages|lib(64)?/python\d[\d.]*t?)/")
_OURS = Path(__file__).resolve().parents[1]
_INCLUDES = re.compile(r"""\b(?:source|sourceCpp|include|run)\(\s*["']([^"'\n]+)["']""")  # R, Julia, MATLAB


def source_files(roots: Iterable[Path], search_path: Sequence[str] | None = None) -> list[Path]:
    """`roots`, and the files that they import or include, directly or not. Installed libraries are left out.

    Args:
        roots: The files to start from.
        search_path: Where Python modules are found besides the roots' folders. By default, `sys.path`.
    """
    waiting = [root.resolve() for root in roots]
    folders = [*{root.parent for root in waiting}, *map(Path, search_path or sys.path)]
    found: set[Path] = set()
    while waiting:
        if (path := waiting.pop()) not in found:
            found.add(path)
            waiting += filter(is_local, map(Path.resolve, _mentioned(path, folders)))
    return sorted(found)


def is_local(path: Path) -> bool:
    """Whether this is a user's own file, and no part of an installed library."""
    return not _INSTALLED.search(path.as_posix()) and not path.is_relative_to(_OURS) and path.is_file()


def fingerprint(paths: Iterable[Path]) -> list[str]:
    """A hash of each file's contents, in an order that does not depend on where the files are."""
    return sorted(hashlib.sha256(path.read_bytes()).hexdigest() for path in paths)


def _mentioned(path: Path, folders: Sequence[Path]) -> Iterator[Path]:
    """Every file that an import or an include in `path` could mean, even inside a function."""
    if path.suffix != ".py":
        if path.suffix.lower() in (".r", ".jl", ".m"):
            for name in _INCLUDES.findall(path.read_text(errors="replace")):
                yield from (path.parent / name, Path(name))
        return
    try:
        nodes = ast.walk(ast.parse(path.read_bytes()))
    except (SyntaxError, ValueError):  # running it will say what is wrong
        return
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            package, level = getattr(node, "module", None) or "", getattr(node, "level", 0)
            for folder in path.parents[level - 1 : level] if level else folders:
                for alias in node.names:
                    place = folder
                    for part in filter(None, f"{package}.{alias.name}".split(".")):
                        yield from (place / f"{part}.py", place / part / "__init__.py")
                        place /= part
