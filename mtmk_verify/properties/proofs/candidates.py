"""From a back end's model to the inputs of a claim, for the engine to confirm."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from mtmk_verify.properties.arguments import walk
from mtmk_verify.properties.proofs.logic import functions
from mtmk_verify.properties.proofs.logic.ranges import Bounds, Range
from mtmk_verify.properties.proofs.logic.terms import Node, Rational, Symbol, rational
from mtmk_verify.properties.proofs.tracing import scalars
from mtmk_verify.properties.proofs.tracing.paths import Path
from mtmk_verify.properties.proofs.tracing.values import Value, as_term


class _Outside(Exception):
    """The model gives no input that the strategies can draw."""


def _drawable(symbol: Symbol, value: Any) -> Rational:
    """A value in the symbol's range that is a float or an int: the model's if it has one."""
    if value is None:
        ends = [end for end in (symbol.low, symbol.high) if end is not None]
        value = (
            sum(ends) / rational(2)
            if len(ends) == 2
            else ends[0] + (1 if symbol.high is None else -1)
            if ends
            else 1
        )
    value = rational(value).floor() if symbol.integer else scalars.decimal(float(value))
    if (symbol.low is not None and value < symbol.low) or (symbol.high is not None and value > symbol.high):
        raise _Outside
    if symbol.nonzero and not value:
        raise _Outside
    return value


def inputs_at(path: Path, model: Mapping[Node, Any]) -> dict[str, Any] | None:
    """The inputs, if they are explicit and surely within the strategies' domain."""

    def evaluate(x: Any) -> Any:
        if not isinstance(x, Value):
            return x
        if not x.is_explicit or x.is_boolean:
            raise _Outside
        spans = [bounds(as_term(cell)) for cell in x.cells.flat]
        if not all(span.bounded for span in spans):
            raise _Outside
        whole = not x.floating and all(functions.is_whole(cell) for cell in x.cells.flat)
        found = [int(span.low.fmpq().floor()) if whole else float(span.low) for span in spans]
        return np.array(found).reshape(x.cells.shape) if x.ndim else found[0]

    try:
        atoms = {
            Node("var", symbol): symbol for symbol in path.symbols.values() if not symbol.name.startswith("≈")
        }
        point = {atom: _drawable(symbol, model.get(atom)) for atom, symbol in atoms.items()}
        bounds = Bounds(box={atom: Range.of(value, value) for atom, value in point.items()})
        if path.domain is None or not all(bounds.decide(formula) for formula in path.domain):
            return None
        return walk(path.inputs, evaluate)
    except (_Outside, OverflowError):
        return None
