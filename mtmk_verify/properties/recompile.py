"""Compile a function again, with a hook at every float literal, operator, attribute, item and call."""

import ast
import functools
import linecache
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any

HOOKS = "__interpreter__"  # the global through which recompiled code reaches its `Interpreter`
_OPERATORS = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.MatMult: "matmul",
    ast.Div: "truediv",
    ast.FloorDiv: "floordiv",
    ast.Mod: "mod",
    ast.Pow: "pow",
    ast.LShift: "lshift",
    ast.USub: "neg",
    ast.Invert: "invert",
    ast.Lt: "lt",
    ast.LtE: "le",
    ast.Gt: "gt",
    ast.GtE: "ge",
    ast.Eq: "eq",
    ast.NotEq: "ne",
}
_FRAME_READERS = "super", "locals", "globals", "vars"  # they must be called from where they stand


def _hook(name: str, *args: ast.expr | str, keywords: Any = ()) -> ast.Call:
    hook = ast.Attribute(ast.Name(HOOKS, ast.Load()), name, ast.Load())
    return ast.Call(hook, [ast.Constant(x) if isinstance(x, str) else x for x in args], list(keywords))


def _is_mangled(name: str) -> bool:
    return name.startswith("__") and not name.endswith("__")


def _tests_identity(node: ast.Compare) -> bool:
    """Whether it has `is`, other than in `x is None`."""
    if len(node.ops) == 1 and getattr(node.comparators[0], "value", ...) is None:
        return False
    return any(isinstance(op, ast.Is | ast.IsNot) for op in node.ops)


class _Instrument(ast.NodeTransformer):
    def visit(self, node: Any) -> Any:
        if isinstance(node, ast.pattern):
            return node
        self.generic_visit(node)
        if isinstance(node, ast.With) or getattr(node, "finalbody", None):
            return [ast.copy_location(ast.Expr(_hook("guarded")), node), node]
        return ast.copy_location(self.hooked(node), node)

    def hooked(self, node: Any) -> Any:
        match node:
            case ast.Constant(value=float() | complex()):
                return _hook("literal", node)
            case ast.Attribute(ctx=ast.Load()) if not _is_mangled(node.attr):
                return _hook("attribute", node.value, node.attr)
            case ast.Subscript():
                node.value = _hook("subscripted", node.value)
            case ast.BinOp() if name := _OPERATORS.get(type(node.op)):
                return _hook("operate", name, node.left, node.right)
            case ast.UnaryOp() if name := _OPERATORS.get(type(node.op)):
                return _hook("operate", name, node.operand)
            case ast.Compare(ops=[op], comparators=[right]) if name := _OPERATORS.get(type(op)):
                return _hook("operate", name, node.left, right)
            case ast.Compare() if _tests_identity(node):
                node.left = _hook("identified", node.left)
                node.comparators = [_hook("identified", x) for x in node.comparators]
            case ast.Compare() if any(
                isinstance(op, ast.In | ast.NotIn | ast.Eq | ast.NotEq) for op in node.ops
            ):
                node.left = _hook("equated", node.left)
                node.comparators = [_hook("equated", x) for x in node.comparators]
            case ast.Set() | ast.SetComp():
                return _hook("equated", node)
            case ast.If() | ast.IfExp() | ast.While() | ast.Assert():
                node.test = _hook("tested", node.test)
            case ast.UnaryOp(op=ast.Not()):
                node.operand = _hook("tested", node.operand)
            case ast.BoolOp():
                node.values[:-1] = [_hook("tested", x) for x in node.values[:-1]]
            case ast.comprehension():
                node.ifs = [_hook("tested", x) for x in node.ifs]
            case ast.Match():
                node.subject = _hook("matched", node.subject)
            case ast.Call() if getattr(node.func, "id", "") not in _FRAME_READERS:
                return _hook("call", node.func, *node.args, keywords=node.keywords)
            case ast.AugAssign() if name := _OPERATORS.get(type(node.op)):
                return self.updated(node, f"i{name}")
            case ast.ExceptHandler():
                node.body.insert(0, ast.Expr(_hook("caught")))
        return node

    def updated(self, node: ast.AugAssign, name: str) -> ast.stmt:
        match node.target:
            case ast.Name(id=variable):
                old = ast.Name(variable, ast.Load())
                return ast.Assign([node.target], _hook("operate", name, old, node.value))
            case ast.Subscript(value=owner, slice=index):
                return ast.Expr(_hook("update_item", owner, index, name, node.value))
            case ast.Attribute(value=owner, attr=field) if not _is_mangled(field):
                return ast.Expr(_hook("update_attribute", owner, field, name, node.value))
        return node


def hooked(tree: Any) -> Any:
    """The syntax tree with hooks. It is changed in place."""
    return ast.fix_missing_locations(_Instrument().visit(tree))


def _nested(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _nested(constant)


@functools.cache
def _compile(source: str, filename: str) -> list[tuple[CodeType, CodeType]]:
    """Each function in a file, as written and with hooks."""
    flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT  # as in a notebook's cell
    modules = (compile(tree, filename, "exec", flags) for tree in (source, hooked(ast.parse(source))))
    return list(zip(*map(_nested, modules), strict=True))


def source_of(filename: str, scope: dict[str, Any]) -> str:
    return "".join(linecache.getlines(filename, scope))


def recompiled(function: FunctionType) -> CodeType | None:
    """The code of `function` with hooks, if its source can be found."""
    code = function.__code__
    pairs = _compile(source_of(code.co_filename, function.__globals__), code.co_filename)
    place = code.co_qualname, code.co_firstlineno
    found = [pair for pair in pairs if (pair[0].co_qualname, pair[0].co_firstlineno) == place]
    if len(found) > 1:  # several lambdas on one line
        found = [pair for pair in found if pair[0] == code]
    return found[0][1] if found else None
