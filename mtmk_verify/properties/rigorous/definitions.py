"""The statement that defined a global, so that the global can be computed again with no rounding."""

import ast
import functools
from types import CodeType
from typing import Any

from mtmk_verify.properties import arguments, recompile
from mtmk_verify.properties.interpreter import Scope, Unsupported


def redone(x: Any, name: str, scope: Scope) -> Any:
    """The global `name` from its definition, run with hooks, if in floats that gives the very same `x`."""
    plain, hooked = _definition(recompile.source_of(scope.module["__file__"], scope.module), name)
    exact = eval(hooked, scope)
    again = eval(plain, dict(scope.module))
    if len({repr(arguments.encode(getattr(each, "__dict__", each))) for each in (x, again)}) > 1:
        raise Unsupported(f"{name} has changed since it was defined")
    return exact


@functools.lru_cache(256)
def _definition(source: str, name: str) -> tuple[CodeType, CodeType]:
    """The last assignment to `name` at the top of a module, as an expression: as written, and with hooks."""
    for statement in reversed(ast.parse(source).body):
        if isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value:
            for target in statement.targets if isinstance(statement, ast.Assign) else [statement.target]:
                names = [getattr(part, "id", None) for part in getattr(target, "elts", [target])]
                if name in names:
                    text = ast.unparse(statement.value)
                    text = f"[*({text})][{names.index(name)}]" if hasattr(target, "elts") else text
                    tree = recompile.hooked(ast.parse(text, mode="eval"))
                    return compile(text, "<definition>", "eval"), compile(tree, "<definition>", "eval")
    raise Unsupported(f"{name} has no definition")
