"""Theorems 1 and 2: the excess risk and the generalisation gap. Their proofs take the same steps."""

from typing import Any

import sympy as sp

import mtmk_verify as mv
from mtmk_verify.properties import strategies as some
from mtmk_verify.properties.kos.s1 import printed_bound

TAIL = r" > \varepsilon\right) \le C_1 N_\varepsilon\, e^{-C_2 n\varepsilon^2/B^4}"
UNSPECIFIED = "Its constants are not specified. The steps of its proof are checked on their own."

mv.unchecked(
    "kos.T1",
    UNSPECIFIED,
    title="The excess risk of f̂ has a Gaussian tail.",
    source="Theorem 1",
    statement=r"P\left(R(\hat f, \hat\beta) - R(f^*, \beta^*)" + TAIL,
    rests_on=["kos.S1", "kos.S2", "kos.S3", "kos.T1.split", "kos.T1.merge"],
)
mv.unchecked(
    "kos.T2",
    UNSPECIFIED,
    title="The generalisation gap of f̂ has a Gaussian tail.",
    source="Theorem 2",
    statement=r"P\left(R(\hat f, \hat\beta) - R_{emp}(\hat f)" + TAIL,
    rests_on=["kos.S1", "kos.S4", "kos.T2.split", "kos.T1.merge"],
)


def split_claims(theorem: int, parts: int) -> None:
    """The proof splits ε into `parts`, and then quotes the bound of Theorem S.1 at ε itself."""
    shared: dict[str, Any] = {
        "source": f"Proof of Theorem {theorem}",
        "hypotheses": "b(n, ε) = 2(1 + 2B/ε) exp(−nε²/(128B⁴)) is the bound of Theorem S.1, less the factor "
        "exp(Cτ²/ε²), whose C is free.",
        "n": some.scales(1, 1e9, integers=True),
        "B": some.scales(1, 100),
        "eps": some.scales(1e-3, 1e3),
        "effort": 0.3,
    }

    @mv.claim(
        f"kos.T{theorem}.split",
        title=f"The bound of Theorem S.1 at ε/{parts} may be quoted at ε.",
        note="The proof does not rescale its constants when it splits ε. This is our reading of that step: "
        "the inequality that the proof displays is not refuted.",
        statement=rf"b(n, \varepsilon/{parts}) \le b(n, \varepsilon)",
        expected="refuted",
        fault="remark",
        repair=f"Put {128 * parts**2} for 128, and multiply by {parts}. The other terms change likewise.",
        survives="Yes: the theorem's constants are unspecified.",
        **shared,
    )
    def printed(n: int, B: Any, eps: Any) -> Any:
        mv.note(**{"nε²/(128B⁴)": n * eps**2 / (128 * B**4), "2B/ε": 2 * B / eps})
        return mv.tail(printed_bound(n, B, eps / parts), printed_bound(n, B, eps))

    @mv.claim(
        f"kos.T{theorem}.split.repaired",
        title=f"The bound of Theorem S.1 at ε/{parts} has the same form, with other constants.",
        statement=rf"b(n, \varepsilon/{parts}) \le {parts}\, b(n/{parts**2}, \varepsilon)",
        **shared,
    )
    def repaired(n: int, B: Any, eps: Any) -> Any:
        return mv.tail(printed_bound(n, B, eps / parts), parts * printed_bound(n / parts**2, B, eps))


split_claims(theorem=1, parts=3)
split_claims(theorem=2, parts=2)


@mv.proof(
    "kos.T1.merge",
    source="Proofs of Theorems 1 and 2",
    hypotheses="|θ*|∞ ≥ 1, which holds for every π.",
    statement=r"1 + (\kappa\tau)^2 \le B^4",
)
def merge() -> Any:
    """The inequality by which the tails of Theorems S.2 and S.4 merge into that of Theorem S.1."""
    imbalance, kappa_tau = sp.symbols("imbalance kappa_tau", nonnegative=True)
    return mv.leq(1 + kappa_tau**2, (1 + imbalance + kappa_tau) ** 4)
