"""Rigorous counterparts of the routines that claims call. Importing this fills the registry."""

from mtmk_verify.properties.rigorous.routines import (
    arrays,
    distances,
    distributions,
    elementary,
    integrals,
    linear,
    spectra,
)

__all__ = ["arrays", "distances", "distributions", "elementary", "integrals", "linear", "spectra"]
