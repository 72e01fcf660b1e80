"""A rate formula typed by a user. It is data: its syntax tree is walked, and only arithmetic is allowed."""

import ast
import math
import operator
from collections.abc import Callable

from mtmk_verify.convergence_studies.design import Design
from mtmk_verify.errors import InputError, unknown

THEOREM = "d * n^(-1/(1+s)) * (T + sqrt(T) * log(M)) / incoherence"
_NAMES = "n", "T", "M", "d", "s", "correlation", "incoherence"
_FUNCTIONS: dict[str, Callable[..., float]] = {
    "sqrt": math.sqrt,
    "log": math.log,
    "exp": math.exp,
    "min": min,
    "max": max,
}
_OPERATORS: dict[type, Callable[..., float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: math.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}


def evaluate(formula: str, cell: Design) -> float:
    """The formula's value at `cell`, which must be positive and finite."""
    source = " ".join(formula.replace("^", "**").replace("−", "-").split())
    try:
        value = _value(ast.parse(source, mode="eval").body, cell)
        if not 0 < value < math.inf:
            raise ValueError(f"it gives {value}, and a rate must be positive and finite")
    except InputError:
        raise
    except SyntaxError as error:
        raise InputError(f"Cannot read {formula!r}: {error.msg}. Write it like {THEOREM!r}.") from error
    except (ArithmeticError, TypeError, ValueError) as error:
        where = ", ".join(f"{name}={getattr(cell, name):g}" for name in _NAMES[:5])
        raise InputError(f"Cannot evaluate {formula!r} at {where}: {error}.") from error
    return value


def _value(node: ast.expr, cell: Design) -> float:
    match node:
        case ast.Constant(int() | float() as number):
            return float(number)
        case ast.Name(name):
            if name not in _NAMES:
                raise unknown("variable", name, _NAMES)
            return float(getattr(cell, name))
        case ast.UnaryOp(op, operand) if type(op) in _OPERATORS:
            return _OPERATORS[type(op)](_value(operand, cell))
        case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
            return _OPERATORS[type(op)](_value(left, cell), _value(right, cell))
        case ast.Call(ast.Name(name), arguments, []):
            if name not in _FUNCTIONS:
                raise unknown("function", name, _FUNCTIONS)
            return _FUNCTIONS[name](*(_value(argument, cell) for argument in arguments))
    allowed = ", ".join([*_NAMES, *_FUNCTIONS])
    raise InputError(f"{ast.unparse(node)!r} is not allowed in a rate. Use numbers, + - * / ^ and {allowed}.")
