"""The statements that made a global, so that the global can be computed again with no rounding."""

import ast
import functools
from types import CodeType, FunctionType
from typing import Any

from mtmk_verify.properties import arguments, recompile
from mtmk_verify.properties.interpreter import Scope, Unsupported, is_interpreted


def contents(x: Any) -> Any:
    """The data in an object or a closure. Anything else is its own contents."""
    if isinstance(x, FunctionType):
        cells = x.__closure__ or () if is_interpreted(x) else ()
        return [getattr(cell.cell_contents, "__dict__", None) or cell.cell_contents for cell in cells]
    return x if isinstance(x, type) else getattr(x, "__dict__", x)


def redone(x: Any, name: str, scope: Scope) -> Any:
    """The global `name` from its statements, run with hooks, if in floats they give the very same `x`."""
    plain, hooked = _statements(recompile.source_of(scope.module["__file__"], scope.module), name)
    exact, again = Scope(scope[recompile.HOOKS], scope.module), dict(scope.module)
    exec(hooked, exact)
    exec(plain, again)
    if len({repr(arguments.encode(contents(each))) for each in (x, again[name])}) > 1:
        raise Unsupported(f"{name} has changed since it was defined")
    return exact[name]


def _root(node: Any) -> str:
    """The `a` of `a[0].b`."""
    return _root(node.value) if isinstance(node, ast.Attribute | ast.Subscript) else getattr(node, "id", "")


def _written(statement: ast.stmt) -> tuple[set[str], set[str]]:
    """The names that a statement binds, and those whose objects it may change."""
    bound, changed = set(), set()
    for node in ast.walk(statement):
        match node:
            case ast.AugAssign(target=target):
                changed.add(_root(target))
            case ast.Name(ctx=ast.Store()):
                bound.add(node.id)
            case ast.Attribute(ctx=ast.Store()) | ast.Subscript(ctx=ast.Store()):
                changed.add(_root(node))
            case ast.Expr(
                value=ast.Call(func=ast.Attribute(value=owner), args=args)
            ):  # a.fit(), np.put(a, ...)
                changed.add(_root(args[0]) if _root(owner) in ("np", "numpy") and args else _root(owner))
    return bound, changed


@functools.lru_cache(256)
def _statements(source: str, name: str) -> tuple[CodeType, CodeType]:
    """Those at the top of a module that write to `name`: as written, and with hooks."""
    chosen: list[ast.stmt] = []
    owned = {name}  # the statements may change these, and no other object of the module
    for statement in ast.parse(source).body:
        if isinstance(statement, ast.Assign | ast.AnnAssign | ast.AugAssign | ast.Expr | ast.For):
            bound, changed = _written(statement)
            if name in bound | changed:
                if not changed <= owned | bound or not (chosen or name in bound - changed):
                    raise Unsupported(f"to make {name} again would change another global")
                chosen.append(statement)
    if not chosen:
        raise Unsupported(f"{name} has no definition")
    text = "\n".join(map(ast.unparse, chosen))
    return compile(text, "<definition>", "exec"), compile(
        recompile.hooked(ast.parse(text)), "<definition>", "exec"
    )
