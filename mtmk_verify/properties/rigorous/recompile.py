"""Compile a function again, with a hook around every constant, name, operator and call."""

import ast
import functools
import linecache
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

from mtmk_verify.properties.rigorous.numbers import Unconfirmable

_HOOKS = "__rigorous__"
_OPERATORS = {"Add": "add", "Sub": "sub", "Mult": "mul", "MatMult": "matmul", "Div": "truediv", "Pow": "pow"}
_OPERATORS |= {"USub": "neg", "Invert": "invert"}


class _Instrument(ast.NodeTransformer):
    def hook(self, name: str, *args: ast.expr, keywords: Any = ()) -> ast.Call:
        hook = ast.Attribute(ast.Name(_HOOKS, ast.Load()), name, ast.Load())
        return ast.Call(hook, list(args), list(keywords))

    def visit(self, node: Any) -> Any:
        if isinstance(node, ast.pattern):
            return node
        self.generic_visit(node)
        match node:
            case ast.Constant(value=float()):
                hooked = self.hook("literal", node)
            case ast.Name(ctx=ast.Load()) | ast.Subscript(ctx=ast.Load()) | ast.Constant(value=complex()):
                hooked = self.hook("value", node)
            case ast.Attribute(ctx=ast.Load()):
                hooked = self.hook("attribute", node.value, ast.Constant(node.attr))
            case ast.BinOp() if name := _OPERATORS.get(type(node.op).__name__):
                hooked = self.hook("operate", ast.Constant(name), node.left, node.right)
            case ast.UnaryOp(op=ast.Invert() | ast.USub()):
                hooked = self.hook("unary", ast.Constant(_OPERATORS[type(node.op).__name__]), node.operand)
            case ast.Call():
                hooked = self.hook("call", node.func, *node.args, keywords=node.keywords)
            case ast.AugAssign() if name := _OPERATORS.get(type(node.op).__name__):
                named = isinstance(node.target, ast.Name)
                target = ast.Name(node.target.id, ast.Load()) if named else ast.Constant(None)  # type: ignore[union-attr]
                node.value = self.hook("operand", ast.Constant(name), target, node.value)
                return node
            case ast.ExceptHandler():
                node.body.insert(0, ast.Expr(self.hook("caught")))
                return node
            case _:
                return node
        return ast.copy_location(hooked, node)


def _nested(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _nested(constant)


@functools.cache
def _compile(source: str, filename: str) -> list[tuple[CodeType, CodeType]]:
    """Each function in a file, as written and with hooks."""
    hooked = ast.fix_missing_locations(_Instrument().visit(ast.parse(source)))
    return list(zip(*(_nested(compile(tree, filename, "exec")) for tree in (source, hooked)), strict=True))


def recompiled(function: FunctionType, hooks: ModuleType) -> Callable[..., Any]:
    """`function` with the same globals and closure, calling `hooks` at each step."""
    code = function.__code__
    if _HOOKS in function.__globals__:
        return function
    pairs = _compile("".join(linecache.getlines(code.co_filename, function.__globals__)), code.co_filename)
    place = code.co_qualname, code.co_firstlineno
    found = [pair for pair in pairs if (pair[0].co_qualname, pair[0].co_firstlineno) == place]
    if len(found) > 1:  # several lambdas on one line
        found = [pair for pair in found if pair[0] == code]
    if not found:
        raise Unconfirmable(f"the source of {function.__name__} is not available")
    scope = function.__globals__ | {_HOOKS: hooks}
    twin = FunctionType(found[0][1], scope, function.__name__, function.__defaults__, function.__closure__)
    twin.__kwdefaults__ = function.__kwdefaults__
    return twin
