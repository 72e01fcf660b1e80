"""(B.1) and (B.2): the objective in terms of functions, of coefficients, and of stacked coefficients."""

from dataclasses import dataclass

import numpy as np
from hypothesis import strategies as st

import mtmk_verify as mv
from mtmk_verify.properties import strategies as some


@dataclass(frozen=True)
class Point:
    """Coefficients for a problem whose Gram matrices are K_mt = Φ_mt Φ_mt'."""

    features: np.ndarray  # Φ, with shape (M, T, n, rank)
    alpha: np.ndarray  # (M, T, n)
    labels: np.ndarray  # (T, n)
    lambdas: np.ndarray  # λ1, λ2, λ3

    @property
    def grams(self) -> np.ndarray:
        """K_mt."""
        return self.features @ self.features.transpose(0, 1, 3, 2)

    @property
    def values(self) -> np.ndarray:
        """f_mt(x_ti)."""
        return (self.grams @ self.alpha[..., None])[..., 0]

    def loss(self, f: np.ndarray) -> float:
        """The sum of the losses at the values f_mt(x_ti)."""
        return np.sum(np.logaddexp(0, -self.labels * np.sum(f, axis=0)))

    def objective(self, f: np.ndarray, empirical: list[float], rkhs: list[float], divisor: int) -> float:
        """From the values f_mt(x_ti), and each kernel's squared norms summed over tasks."""
        roots = [np.sum(np.sqrt(np.maximum(squares, 0))) for squares in (empirical, rkhs)]
        return self.loss(f) / divisor + self.lambdas @ np.array([*roots, sum(rkhs)])


@st.composite
def points(draw: st.DrawFn) -> Point:
    M, T, n, rank = (draw(st.integers(1, most)) for most in (2, 2, 3, 2))
    features = draw(some.factors(M * T * n, rank)).reshape(M, T, n, rank)
    labels = draw(some.labels(T * n)).reshape(T, n)
    return Point(features, draw(some.arrays((M, T, n))), labels, draw(some.arrays(3, 0, 1)))


def function_form(p: Point, divisor: int) -> float:
    """(B.1), with its loss over `divisor`. The function f_mt = Φ w has the RKHS norm |w|, for w = Φ'α."""
    w = np.sum(p.features * p.alpha[..., None], axis=2)
    f = np.sum(p.features * w[:, :, None], axis=3)
    n = p.labels.shape[1]
    return p.objective(f, [np.sum(f_m**2) / n for f_m in f], [np.sum(w_m**2) for w_m in w], divisor)


def coefficient_form(p: Point) -> float:
    """(B.2)."""
    n, K = p.labels.shape[1], p.grams
    empirical = [sum(a @ k @ k @ a for k, a in zip(K_m, alpha_m)) / n for K_m, alpha_m in zip(K, p.alpha)]
    rkhs = [sum(a @ k @ a for k, a in zip(K_m, alpha_m)) for K_m, alpha_m in zip(K, p.alpha)]
    return p.objective(p.values, empirical, rkhs, n)


def stacked_form(p: Point, power: int) -> float:
    """The form after (B.2), with W_m = diag(K_m1, ..., K_mT) to that power in the λ1 term."""
    M, T, n, rank = p.features.shape
    rows, gamma = p.features.reshape(M, T * n, rank), p.alpha.reshape(M, T * n)
    W = rows @ rows.transpose(0, 2, 1) * np.kron(np.eye(T), np.ones((n, n)))
    empirical = [g @ np.linalg.matrix_power(W_m, power) @ g / n for W_m, g in zip(W, gamma)]
    rkhs = [g @ W_m @ g for W_m, g in zip(W, gamma)]
    return p.objective((W @ gamma[..., None]).reshape(M, T, n), empirical, rkhs, n)


def b2(p: Point) -> mv.Comparison:
    """The objective in coefficients equals the objective in functions, with a mean loss."""
    return mv.eq(coefficient_form(p), function_form(p, divisor=p.labels.shape[1]))


for _id, _source in ("mtmk.B2", "Equation (B.2)"), ("mtmk.B1.repaired", "Equation (B.1)"):
    mv.claim(
        _id,
        source=_source,
        hypotheses="f_mt = Σ_i α_mti k_m(x_ti, ·), and the loss of (B.1) is divided by n.",
        statement=r"L(\alpha) = \frac{1}{n} \sum_{t,i} \log(1 + e^{-y_{ti} f_t(x_{ti})}) + \sum_m \big("
        r"\lambda_1 \|f_m\|_n + \lambda_2 \|f_m\|_H + \lambda_3 \|f_m\|_H^2\big)",
        effort=0.3,
        p=points(),
    )(b2)


@mv.claim(
    "mtmk.B1",
    source="Equation (B.1)",
    hypotheses="f_mt = Σ_i α_mti k_m(x_ti, ·).",
    statement=r"L(\alpha) = \sum_{t,i} \log(1 + e^{-y_{ti} f_t(x_{ti})}) + \sum_m \big("
    r"\lambda_1 \|f_m\|_n + \lambda_2 \|f_m\|_H + \lambda_3 \|f_m\|_H^2\big)",
    expected="refuted",
    fault="misprint",
    repair="Divide the loss of (B.1) by n.",
    survives="Yes: the proofs use the mean loss, from (E.1) on.",
    p=points(),
)
def b1(p: Point) -> mv.Comparison:
    """(B.1), which sums the loss, equals (B.2), which averages it."""
    total = p.loss(p.values)
    mv.note(**{"n": p.labels.shape[1], "f_t(x_ti)": np.sum(p.values, axis=0), "the sum of the losses": total})
    mv.note(**{"the penalty": function_form(p, divisor=1) - total})
    return mv.eq(coefficient_form(p), function_form(p, divisor=1))


@mv.claim(
    "mtmk.B2.stacked",
    source="The display after (B.2)",
    hypotheses="W_m = diag(K_m1, ..., K_mT), and γ_m stacks the α_mt. The whole objectives are compared.",
    statement=r"\sqrt{\gamma_m^T W_m \gamma_m / n} = \sqrt{\sum_t \alpha_{mt}^T K_{mt}^2 \alpha_{mt} / n}",
    expected="refuted",
    fault="misprint",
    repair="Write W² for W in the λ1 term.",
    extraction=True,
    survives="Yes: the theory uses (B.2), and the closed-form step has λ1 = 0.",
    rests_on=["mtmk.B2"],
    regression=[{"p": Point(np.ones((1, 1, 1, 2)), np.ones((1, 1, 1)), np.ones((1, 1)), np.eye(3)[0])}],
    p=points(),
)
def stacked(p: Point) -> mv.Comparison:
    """The stacked objective, with W in its λ1 term, equals (B.2)."""
    n = p.labels.shape[1]
    mv.note(**{"K_mt": p.grams, "λ1": p.lambdas[0], "the mean loss": p.loss(p.values) / n})
    mv.note(**{"γ'Wγ / n, by kernel": np.sum(p.alpha * p.values, axis=(1, 2)) / n})
    mv.note(**{"Σ α'K²α / n, by kernel": np.sum(p.values**2, axis=(1, 2)) / n})
    return mv.eq(stacked_form(p, power=1), coefficient_form(p))


@mv.claim(
    "mtmk.B2.stacked.repaired",
    source="The display after (B.2)",
    hypotheses="W_m = diag(K_m1, ..., K_mT), and γ_m stacks the α_mt. The whole objectives are compared.",
    statement=r"\sqrt{\gamma_m^T W_m^2 \gamma_m / n} = \sqrt{\sum_t \alpha_{mt}^T K_{mt}^2 \alpha_{mt} / n}",
    rests_on=["mtmk.B2"],
    effort=0.3,
    p=points(),
)
def stacked_repaired(p: Point) -> mv.Comparison:
    """The stacked objective, with W² in its λ1 term, equals (B.2)."""
    return mv.eq(stacked_form(p, power=2), coefficient_form(p))
