"""Lemma 10: the covering number of a ball in the RKHS."""

import mtmk_verify as mv

mv.unchecked(
    "kos.L10",
    "It is quoted from another paper with an unspecified constant, and we have no model of high dimension "
    "whose covering numbers can be computed.",
    title="The ball H_τ has a covering number of at most exp(Cτ²/ε²).",
    source="Lemma 10",
    statement=r"\sup_Z M(Z) \le e^{C\tau^2/\varepsilon^2}",
)
