"""Limits at infinity, of the few kinds that improper integrals and series need."""

from collections.abc import Callable

from flint import fmpq

from mtmk_verify.properties.proofs.logic import functions
from mtmk_verify.properties.proofs.logic.binders import substitute
from mtmk_verify.properties.proofs.logic.factors import base, reduced
from mtmk_verify.properties.proofs.logic.formulas import gt
from mtmk_verify.properties.proofs.logic.terms import (
    ONE,
    ZERO,
    Monomial,
    Node,
    Term,
    add,
    collect,
    inside,
    term,
)


def at_infinity(p: Term, x: Node, side: int, holds: Callable[[Node], bool]) -> Term | None:
    """The limit of p as x tends to side · ∞, if it is found and is finite."""

    def trend(u: Term) -> int:
        """±1 if u is a polynomial in x that tends to ±∞, and otherwise 0."""
        powers = collect(u, lambda atom: x in inside(atom))
        if not all(not m or (len(m) == 1 and m[0][0] == x and m[0][1] > 0) for m in powers) or not any(
            powers
        ):
            return 0
        return next((sign for sign in (1, -1) if holds(gt(powers[max(powers)] * sign))), 0)

    def limit(m: Monomial) -> Term | None:
        exponent = add(atom.args[0] * e for atom, e in m if atom.kind == "exp")
        others = [(atom, e) for atom, e in m if atom.kind != "exp"]
        if exponent.parts:  # it outruns every power of x
            tame = all(
                (e > 0 and atom.kind in ("sin", "cos", "erfc", "atan")) or trend(base(atom))
                for atom, e in others
            )
            return ZERO if tame and trend(exponent) < 0 else None
        if all(e < 0 and trend(base(atom)) for atom, e in others):
            return ZERO if others else ONE
        (atom, e), *rest = others
        if not rest and e == 1 and atom.kind in ("erfc", "atan") and (sign := trend(atom.args[0])):
            return term(1 - sign) if atom.kind == "erfc" else functions.pi() * fmpq(sign, 2)
        return None

    groups = collect(reduced(substitute(p, {x: term(x) * side})), lambda atom: x in inside(atom))
    found = [(limit(m), c) for m, c in groups.items()]
    parts = [value * c for value, c in found if value is not None]
    return add(parts) if len(parts) == len(found) else None
