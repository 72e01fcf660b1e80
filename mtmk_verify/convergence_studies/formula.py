"""A rate formula typed by a user. It is data: its syntax tree is walked, and only arithmetic is allowed."""

import ast
import keyword
import math
import operator
import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from itertools import product
from numbers import Real

from mtmk_verify.errors import InputError, unknown

MAX_LENGTH = 500
MAX_TERMS = 64  # a product that would expand to more is left whole
LOGARITHMS: dict[str, Callable[..., float]] = {
    "log": math.log,
    "ln": math.log,
    "log2": math.log2,
    "log10": math.log10,
}
FUNCTIONS: dict[str, Callable[..., float]] = {
    "sqrt": math.sqrt,
    "exp": math.exp,
    "min": min,
    "max": max,
    **LOGARITHMS,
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
_SPELLINGS = str.maketrans({"^": "**", "−": "-", "–": "-", "·": "*", "×": "*", "{": "(", "}": ")"})
_ESCAPE = "_reserved_"  # makes a name of a word that Python reserves, such as lambda

Values = Mapping[str, object]


@lru_cache(maxsize=256)
def parse(formula: str) -> ast.expr:
    """The formula's syntax tree, which holds nothing but numbers, names, arithmetic and `FUNCTIONS`."""
    if len(formula.replace(" ", "")) > MAX_LENGTH:
        raise InputError(f"A formula may have {MAX_LENGTH} characters, and this one has {len(formula):,}.")
    source = " ".join(formula.translate(_SPELLINGS).split())
    source = re.sub(r"\w+", lambda word: _ESCAPE * keyword.iskeyword(word[0]) + word[0], source)
    try:
        tree = ast.parse(source, mode="eval").body
    except (SyntaxError, ValueError) as error:
        raise InputError(
            f"Cannot read the formula {formula!r}. Write every product with * and every function with "
            "brackets, as in 's * log(p) / n^(2/3)'."
        ) from error
    _check(tree)
    return tree


def _check(node: ast.expr) -> None:
    parts: list[ast.expr] = []
    match node:
        case ast.Constant(int() | float()):
            pass
        case ast.Name(name):
            node.id = name.removeprefix(_ESCAPE)
        case ast.UnaryOp(op, operand) if type(op) in _OPERATORS:
            parts = [operand]
        case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
            parts = [left, right]
        case ast.Call(ast.Name(name), [_, *_] as parts, []):
            if name not in FUNCTIONS:
                raise InputError(f"{unknown('function', name, FUNCTIONS)} A product needs its *.")
        case _:
            raise InputError(
                f"{ast.unparse(node)!r} is not allowed in a formula. "
                f"Use numbers, names, + - * / ^ and {', '.join(FUNCTIONS)}."
            )
    for part in parts:
        _check(part)


def _text(node: ast.expr) -> str:
    return ast.unparse(node).replace(" ** ", "^")


def _names(node: ast.AST, outside_logarithms: bool = False) -> list[str]:
    match node:
        case ast.Name(name):
            return [name]
        case ast.Call(ast.Name(function), _) if outside_logarithms and function in LOGARITHMS:
            return []
    parts = node.args if isinstance(node, ast.Call) else ast.iter_child_nodes(node)
    return [name for part in parts for name in _names(part, outside_logarithms)]


def names(formula: str) -> list[str]:
    """The variables, in their order of appearance."""
    return list(dict.fromkeys(_names(parse(formula))))


def is_logarithmic(formula: str, name: str) -> bool:
    """Whether the variable appears, but only inside logarithms."""
    return name in names(formula) and name not in _names(parse(formula), outside_logarithms=True)


def substitute(formula: str, name: str, number: float) -> str:
    """The formula with a number in place of a variable."""
    return re.sub(rf"\b{re.escape(name)}\b", repr(number), formula)


def evaluate(formula: str, values: Values) -> float:
    """The formula's value, which must be positive and finite."""
    for name in names(formula):
        if name not in values:
            raise InputError(f"In {formula!r}: {unknown('variable', name, values)}")
        if not isinstance(values[name], Real):
            raise InputError(f"In {formula!r}: {name} is {values[name]!r}, which is not a number.")
    try:
        if not 0 < (value := _value(parse(formula), values)) < math.inf:
            raise ValueError(f"it gives {value}, and it must be positive and finite")
    except (ArithmeticError, TypeError, ValueError) as error:
        where = ", ".join(f"{name} = {values[name]:g}" for name in names(formula))
        raise InputError(f"Cannot evaluate {formula!r}{where and ' at '}{where}: {error}.") from error
    return value


def _value(node: ast.expr, values: Values) -> float:
    match node:
        case ast.Name(name):
            return float(values[name])  # type: ignore[arg-type]
        case ast.UnaryOp(op, operand):
            return _OPERATORS[type(op)](_value(operand, values))
        case ast.BinOp(left, op, right):
            return _OPERATORS[type(op)](_value(left, values), _value(right, values))
        case ast.Call(ast.Name(name), arguments):
            return FUNCTIONS[name](*(_value(argument, values) for argument in arguments))
    return float(ast.literal_eval(node))


def core(formula: str, axis: str) -> str:
    """The formula less its outer factors that do not hold `axis`."""
    node = parse(formula)
    while isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult | ast.Div):
        if axis not in _names(node.right):
            node = node.left
        elif axis not in _names(node.left) and isinstance(node.op, ast.Mult):
            node = node.right
        else:
            break
    return _text(node)


def terms(formula: str, axis: str, values: Values) -> list[str]:
    """The terms whose sum has the formula's size, up to a constant. There are none if it is no sum.

    Products are multiplied out, max(a, b) counts as a + b, and a positive power of a sum as the sum of the
    powers. A part that does not hold `axis` stays whole. `values` decide the sign of an exponent.
    """

    def split(node: ast.expr) -> list[ast.expr]:
        match node:
            case _ if axis not in _names(node):
                pass
            case ast.BinOp(left, ast.Add(), right):
                return split(left) + split(right)
            case ast.Call(ast.Name("max"), arguments):
                return [term for argument in arguments for term in split(argument)]
            case ast.Call(ast.Name("sqrt") as root, [argument]):
                return [ast.Call(root, [term], []) for term in split(argument)]
            case ast.BinOp(left, ast.Mult() as op, right):
                if len(pairs := list(product(split(left), split(right)))) <= MAX_TERMS:
                    return [ast.BinOp(a, op, b) for a, b in pairs]
            case ast.BinOp(left, ast.Div() | ast.Pow() as op, right):
                if isinstance(op, ast.Div) or _value(right, values) > 0:
                    return [ast.BinOp(term, op, right) for term in split(left)]
        return [node]

    found = list(dict.fromkeys(map(_text, split(parse(formula)))))
    return found if len(found) > 1 else []
