"""Does the MTMK theorem apply to a pool of kernels? Each assumption, estimated on a sample."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from mtmk_verify.errors import InputError, require_memory
from mtmk_verify.properties.incoherence import Incoherence, incoherence
from mtmk_verify.properties.mtmk.models.theory import Setting
from mtmk_verify.solver.kernels import KernelFunction
from mtmk_verify.solver.objective import Penalty

FLOOR = 1e-10  # below this share of the largest eigenvalue, an eigenvector is mostly rounding
COHERENT = 1e-8  # below this, (1 − ρ²)κ cannot be told from zero
FEWEST_POINTS = 10
_OVERFULL = "inconclusive", "the spaces kept fill over half the sample, so they overlap anyway"


@dataclass(frozen=True)
class Spectrum:
    """One kernel on the sample. Eigenvalues are those of K/n."""

    kernel: str
    definite: bool  # positive semi-definite, up to rounding
    least_eigenvalue: float  # as a share of the largest in size
    largest_diagonal: float  # of k(x, x)
    rank: int  # eigenvalues above FLOOR
    kept: int  # eigenfunctions used for κ and ρ
    s: float | None  # from μ_k ∝ k^(−1/s); None if there are too few eigenvalues to fit


@dataclass(frozen=True)
class Assumption:
    name: str
    verdict: str  # "pass", "fail" or "inconclusive"
    evidence: str


@dataclass(frozen=True)
class Prescription:
    """What Theorems 6.1 and E.5 ask for, with each unspecified constant at its most favourable value."""

    s: float
    lam: float  # λ = n^(−1/(1+s)); λ3 is this or zero
    penalty: Penalty
    n_any_lambda: float  # below this n, no λ meets the condition of Theorem E.5
    n_condition: float  # the same for the λ of Theorem 6.1
    n_probability: float  # up to this n, the theorem's probability is negative for every u

    @property
    def smallest_n(self) -> float:
        return max(self.n_condition, self.n_probability)


@dataclass(frozen=True)
class Applicability:
    n: int
    points: int  # the rows used for the estimates
    tasks: int
    active: tuple[int, ...]
    truncation: int  # the most eigenfunctions kept for one kernel
    spectra: tuple[Spectrum, ...]
    incoherence: Incoherence
    by_chance: Incoherence  # what random spaces of these sizes show on so many points
    assumptions: tuple[Assumption, ...]
    prescription: Prescription

    @property
    def verdict(self) -> str:
        """Whether the assumptions on the kernels are met. Whether n is large enough is in `prescription`."""
        verdicts = {assumption.verdict for assumption in self.assumptions}
        return next(verdict for verdict in ("fail", "inconclusive", "pass") if verdict in verdicts)


def applies(
    kernels: Sequence[KernelFunction],
    sample: ArrayLike,
    active: Sequence[int],
    *,
    tasks: int = 1,
    truncation: int | None = None,
    s: float | None = None,
    points: int = 1000,
    seed: int = 0,
) -> Applicability:
    """Check the theorem's assumptions for `kernels` on `sample`, which has one row for each point of a task.

    `active` holds the positions in `kernels`, from 0, of those believed to carry the signal. For κ and ρ each
    space is cut to its `truncation` leading eigenfunctions: by default at most 10, and few enough that all
    together fill a fifth of the sample. `s` replaces the largest fitted exponent in the theorem's formulas.
    A sample of more than `points` rows is thinned at random.
    """
    X = _rows(sample)
    n, M = len(X), len(kernels)
    _validate(M, active, tasks, truncation, s, points, seed)
    rng = np.random.default_rng(seed)
    X = X[rng.choice(n, points, replace=False)] if n > points else X
    require_memory(40 * len(X) ** 2, f"A Gram matrix on {len(X):,} points", "Use fewer points.")
    truncation = truncation or int(np.clip(len(X) // (5 * M), 1, 10))
    depth = max(truncation, len(X) // (2 * M))
    spectra, deep = zip(*(_spectrum(m, kernel, X, truncation, depth) for m, kernel in enumerate(kernels)))
    chosen = tuple(sorted({int(m) for m in active}))
    if empty := [m for m in chosen if not spectra[m].kept]:
        raise InputError(f"Active kernel {empty[0]} has no positive eigenvalue on this sample.")

    def measure(bases: Sequence[np.ndarray]) -> tuple[Incoherence, Incoherence]:
        return incoherence(bases, chosen), incoherence([rng.standard_normal(b.shape) for b in bases], chosen)

    found, by_chance = measure([basis[:, :truncation] for basis in deep])
    trivial = sum(spectrum.kept for spectrum in spectra) > len(X) / 2
    incoherent = _OVERFULL if trivial else _incoherent(found, by_chance, *measure(deep), depth)
    assumptions = (*_kernel_assumptions(spectra), Assumption("Incoherence (A.2)", *incoherent))
    fitted = [spectrum.s for spectrum in spectra if spectrum.s and spectrum.s < 1]
    s = s or max(fitted, default=1 / 2)
    setting = Setting(n, tasks, M, s, lam=n ** (-1 / (1 + s)))
    constant = 1.0 if trivial else found.constant if found.constant > COHERENT else 0.0
    return Applicability(
        n=n,
        points=len(X),
        tasks=tasks,
        active=chosen,
        truncation=truncation,
        spectra=spectra,
        incoherence=found,
        by_chance=by_chance,
        assumptions=assumptions,
        prescription=prescribe(setting, len(chosen), constant),
    )


def prescribe(setting: Setting, d: int, constant: float) -> Prescription:
    """The theorem's penalty, and the n at which 256 c_s √n ξ_n² d / `constant` can fall to 1/8.

    For every λ, √n ξ_n² ≥ log M/√n. For λ = n^(−1/(1+s)) it is the larger of that and n^(−(1−s)/(2(1+s))).
    """
    s, T, M = setting.s, setting.T, setting.M
    with np.errstate(over="ignore", divide="ignore"):
        factor = np.float64(2048 * setting.c_s * d) / constant
        any_lambda = (factor * np.log(M)) ** 2 if constant else np.inf
        condition = max(any_lambda, factor ** (2 * (1 + s) / (1 - s)))
        probability = (M * np.exp(-np.sqrt(T) / 2)) ** ((1 + s) / s)  # for n ≥ √T, as `condition` ensures
    penalty = Penalty(setting.lambda1, setting.lambda2, setting.lam)
    return Prescription(s, setting.lam, penalty, float(any_lambda), float(condition), float(probability))


def _spectrum(
    m: int, kernel: KernelFunction, X: np.ndarray, truncation: int, depth: int
) -> tuple[Spectrum, np.ndarray]:
    """The kernel's summary, and the values of up to `depth` leading eigenfunctions as columns."""
    if not callable(kernel):
        raise InputError(f"Kernel {m} must be a function k(X, Y) that gives a matrix.")
    n, label = len(X), getattr(kernel, "__name__", str(kernel))
    name = f"Kernel {m} ({label})"
    with np.errstate(over="ignore", invalid="ignore"):
        K = np.asarray(kernel(X, X))
    if K.shape != (n, n):
        raise InputError(f"{name} returned shape {K.shape} for {n} points, not ({n}, {n}).")
    if not np.isfinite(K).all():
        raise InputError(f"{name} gives NaN or infinity on this sample. Scale the sample or the kernel.")
    rounding = n * np.finfo(K.dtype if K.dtype.kind == "f" else float).eps
    K = K.astype(float)
    if np.abs(K - K.T).max() > rounding * np.abs(K).max():
        raise InputError(f"{name} is not symmetric.")
    values, vectors = np.linalg.eigh(K)
    shares = values[::-1] / (np.abs(values).max() or 1)
    rank = int(np.sum(shares > max(FLOOR, rounding)))
    kept = min(rank, truncation)
    least, s = float(shares[-1]), _exponent(shares[: min(rank, n // 10)])
    spectrum = Spectrum(label, bool(least >= -rounding), least, float(K.diagonal().max()), rank, kept, s)
    return spectrum, vectors[:, ::-1][:, : min(rank, depth)].copy()


def _exponent(eigenvalues: np.ndarray) -> float | None:
    """Least squares on log μ_k = a − (log k)/s. The first quarter is left out, since s describes the tail."""
    if len(eigenvalues) < 8:
        return None
    k = np.arange(len(eigenvalues) // 4, len(eigenvalues))
    slope = np.polyfit(np.log(k + 1), np.log(eigenvalues[k]), 1)[0]
    return float(-1 / slope) if slope < -1e-6 else np.inf


def _kernel_assumptions(spectra: Sequence[Spectrum]) -> list[Assumption]:
    def judge(name: str, faulty: list[bool], fault: str, fine: str, verdict: str = "fail") -> Assumption:
        if any(faulty):
            return Assumption(name, verdict, f"{sum(faulty)} of {len(spectra)} kernels {fault}")
        return Assumption(name, "pass", fine)

    diagonal = max(spectrum.largest_diagonal for spectrum in spectra)
    return [
        judge(
            "Definite kernels",
            [not spectrum.definite for spectrum in spectra],
            "have a negative eigenvalue, so they have no RKHS",
            "no eigenvalue is negative beyond rounding",
        ),
        judge(
            "Bounded kernels",
            [spectrum.largest_diagonal > 1 + 1e-6 for spectrum in spectra],
            f"have k(x, x) above 1, up to {diagonal:.3g}; dividing each by its largest value mends that",
            f"k(x, x) is at most {diagonal:.3g}",
        ),
        judge(
            "Spectral decay",
            [spectrum.s >= 1 if spectrum.s else spectrum.rank >= 8 for spectrum in spectra],
            "show no decay with s < 1 on so few points",
            "each spectrum has few terms, or falls as k^(−1/s) with s < 1",
            verdict="inconclusive",
        ),
    ]


def _incoherent(
    found: Incoherence, chance: Incoherence, deep: Incoherence, deep_chance: Incoherence, depth: int
) -> tuple[str, str]:
    """Truncation can hide an overlap, so the constant must keep up with chance when more is kept."""
    if found.constant <= COHERENT:
        return "fail", f"(1 − ρ²)κ is below {COHERENT:g} even on the truncated spaces"
    value = f"(1 − ρ²)κ = {found.constant:.3g} on the truncated spaces"
    if deep.constant / deep_chance.constant < found.constant / chance.constant / 4:
        return (
            "inconclusive",
            f"{value}, but it sinks to {deep.constant:.1e} with up to {depth} eigenfunctions",
        )
    return "pass", value


def _rows(sample: ArrayLike) -> np.ndarray:
    try:
        X = np.asarray(sample).astype(float, casting="same_kind" if np.iscomplexobj(sample) else "unsafe")
    except (TypeError, ValueError) as error:
        raise InputError(f"The sample must be a table of real numbers: {error}") from error
    X = X[:, None] if X.ndim == 1 else X
    if X.ndim != 2 or len(X) < FEWEST_POINTS or not X.size:
        raise InputError(f"The sample needs {FEWEST_POINTS} or more rows of numbers; its shape is {X.shape}.")
    if (bad := np.argwhere(~np.isfinite(X))).size:
        raise InputError(f"The sample has NaN or infinity in row {bad[0, 0]}, column {bad[0, 1]} (from 0).")
    return X


def _validate(
    M: int, active: Sequence[int], tasks: int, truncation: int | None, s: float | None, points: int, seed: int
) -> None:
    if not M or not len(active):
        raise InputError("The pool and the active set each need at least one kernel.")
    for m in active:
        if not isinstance(m, Integral) or isinstance(m, bool) or not 0 <= int(m) < M:
            raise InputError(f"Active kernel {m!r} is not a position in the pool, from 0 to {M - 1}.")
    counts = ("tasks", tasks, 1), ("truncation", truncation, 1), ("points", points, FEWEST_POINTS)
    for name, value, least in (*counts, ("seed", seed, 0)):
        if value is not None and not (isinstance(value, Integral) and least <= value < 2**63):
            raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    if s is not None and not 0 < s < 1:
        raise InputError(f"s must lie strictly between 0 and 1, not {s!r}.")
