"""Does the MTMK theorem apply to a pool of kernels? Each assumption, estimated on a sample."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from mtmk_verify import arrays
from mtmk_verify.applicability.prescription import Prescription, prescribe
from mtmk_verify.applicability.spectra import FEWEST_EIGENVALUES, GramMatrix, KernelSpectrum, analyse
from mtmk_verify.errors import InputError, require_memory
from mtmk_verify.properties.incoherence import Incoherence, incoherence
from mtmk_verify.properties.mtmk.models.theory import Setting
from mtmk_verify.solver.kernels import KernelFunction

COHERENT = 1e-8  # below this, (1 − ρ²)κ cannot be told from zero
FEWEST_POINTS = 10
BOUND = 1 + 1e-6  # on k(x, x)
SINKING = 4  # the constant may fall so many times further than by chance when more eigenfunctions are kept

Finding = Literal["pass", "fail", "inconclusive"]
WORST_FIRST: tuple[Finding, ...] = "fail", "inconclusive", "pass"
_OVERFULL: tuple[Finding, str] = (
    "inconclusive",
    "the spaces kept fill over half the sample, so they overlap anyway",
)


@dataclass(frozen=True)
class Assumption:
    name: str
    verdict: Finding
    evidence: str


@dataclass(frozen=True)
class Applicability:
    """What `applies` found.

    Args:
        n: The rows of the sample.
        points: The rows that were used for the estimates.
        tasks: The number of tasks.
        active: The positions of the kernels that are believed to carry the signal.
        truncation: The most eigenfunctions kept for one kernel.
        spectra: Each kernel's spectrum.
        incoherence: κ, ρ and the constants of the active set.
        by_chance: What random spaces of these sizes show on so many points.
        assumptions: Each assumption, with its verdict.
        prescription: The theorem's values at this n.
    """

    n: int
    points: int
    tasks: int
    active: tuple[int, ...]
    truncation: int
    spectra: tuple[KernelSpectrum, ...]
    incoherence: Incoherence
    by_chance: Incoherence
    assumptions: tuple[Assumption, ...]
    prescription: Prescription

    @property
    def verdict(self) -> Finding:
        """Whether the assumptions on the kernels are met. Whether n is large enough is in `prescription`."""
        verdicts = {assumption.verdict for assumption in self.assumptions}
        return next(verdict for verdict in WORST_FIRST if verdict in verdicts)


def applies(
    kernels: Sequence[KernelFunction | ArrayLike] | np.ndarray,
    sample: ArrayLike | None = None,
    active: Sequence[int] = (),
    *,
    centre: bool = False,
    tasks: int = 1,
    truncation: int | None = None,
    s: float | None = None,
    points: int = 1000,
    seed: int = 0,
) -> Applicability:
    """Check the assumptions of the MTMK theorem for a pool of kernels, on the inputs of one task.

    Args:
        kernels: Each is a function k(X, Y) that gives a matrix, or an n x n Gram matrix.
        sample: An array or data frame with one row for each of n points. Gram matrices need none.
        active: The positions in `kernels`, from 0, of those believed to carry the signal.
        centre: Whether to take the constant function out of every kernel but a constant one. Kernels on
            separate columns all come close to the constants, so without this they overlap.
        tasks: The number of tasks, T.
        truncation: For κ and ρ each space is cut to so many leading eigenfunctions. By default at most 10,
            and few enough that all together fill a fifth of the sample.
        s: The spectral exponent for the theorem's formulas. By default the largest that is fitted.
        points: A larger sample is thinned at random to so many rows.
        seed: Fixes that thinning.
    """
    if callable(kernels) or not np.iterable(kernels) or getattr(kernels, "ndim", 3) != 3:
        raise InputError("The pool must be a list of kernels or of Gram matrices, even if there is only one.")
    M = len(kernels)
    _validate(M, active, tasks, truncation, s, points, seed)
    X = _rows(sample, kernels)
    n, rng = len(X), np.random.default_rng(seed)
    rows = rng.choice(n, points, replace=False) if n > points else np.arange(n)
    names, used = getattr(sample, "columns", None), len(rows)
    require_memory(40 * used**2, f"A Gram matrix on {used:,} points", "Use fewer points.")
    truncation = truncation or int(np.clip(used // (5 * M), 1, 10))
    depth = max(truncation, used // (2 * M))
    grams = (
        GramMatrix.of_function(m, each, X, rows, names)
        if callable(each)
        else GramMatrix.of_matrix(m, each, n, rows)
        for m, each in enumerate(kernels)
    )
    spectra, deep = zip(*(analyse(m, gram, truncation, depth, centre) for m, gram in enumerate(grams)))
    chosen = tuple(sorted({int(m) for m in active}))
    if empty := [m for m in chosen if not spectra[m].kept]:
        raise InputError(f"Active kernel {empty[0]} has no positive eigenvalue on this sample.")

    def measure(bases: Sequence[np.ndarray]) -> tuple[Incoherence, Incoherence]:
        return incoherence(bases, chosen), incoherence([rng.standard_normal(b.shape) for b in bases], chosen)

    found, by_chance = measure([basis[:, :truncation] for basis in deep])
    trivial = sum(spectrum.kept for spectrum in spectra) > used / 2
    incoherent = _OVERFULL if trivial else _incoherent(found, by_chance, *measure(deep), depth, centre)
    assumptions = (*_kernel_assumptions(spectra), Assumption("Incoherence (A.2)", *incoherent))
    fitted = [spectrum.s for spectrum in spectra if spectrum.s and spectrum.s < 1]
    s = s or max(fitted, default=1 / 2)
    setting = Setting(n, tasks, M, s, lam=n ** (-1 / (1 + s)))
    constant = 1.0 if trivial else found.constant if found.constant > COHERENT else 0.0
    return Applicability(
        n=n,
        points=used,
        tasks=tasks,
        active=chosen,
        truncation=truncation,
        spectra=spectra,
        incoherence=found,
        by_chance=by_chance,
        assumptions=assumptions,
        prescription=prescribe(setting, len(chosen), constant),
    )


def _kernel_assumptions(spectra: Sequence[KernelSpectrum]) -> list[Assumption]:
    def judge(name: str, faulty: list[bool], fault: str, fine: str, verdict: Finding = "fail") -> Assumption:
        if any(faulty):
            return Assumption(name, verdict, f"{sum(faulty)} of {len(spectra)} kernels {fault}")
        return Assumption(name, "pass", fine)

    diagonal = max(spectrum.largest_diagonal for spectrum in spectra)
    indefinite = [spectrum.definite is False for spectrum in spectra]
    return [
        judge("Definite kernels", indefinite, "have a negative eigenvalue, so they have no RKHS", "")
        if any(indefinite)
        else judge(
            "Definite kernels",
            [spectrum.definite is None for spectrum in spectra],
            "have a negative eigenvalue that their few digits may explain; save them in full precision",
            "no eigenvalue is negative beyond rounding",
            verdict="inconclusive",
        ),
        judge(
            "Bounded kernels",
            [spectrum.largest_diagonal > BOUND for spectrum in spectra],
            f"have k(x, x) above 1, up to {diagonal:.3g}; dividing each by its largest value mends that",
            f"k(x, x) is at most {diagonal:.3g}",
        ),
        judge(
            "Spectral decay",
            [spectrum.s >= 1 if spectrum.s else spectrum.rank >= FEWEST_EIGENVALUES for spectrum in spectra],
            "show no decay with s < 1 on so few points",
            "each spectrum has few terms, or falls as k^(−1/s) with s < 1",
            verdict="inconclusive",
        ),
    ]


def _incoherent(
    found: Incoherence,
    chance: Incoherence,
    deep: Incoherence,
    deep_chance: Incoherence,
    depth: int,
    centred: bool,
) -> tuple[Finding, str]:
    """Truncation can hide an overlap, so the constant must keep up with chance when more is kept."""
    hint = "" if centred else "; if the spaces share only the constants, centring the kernels mends that"
    if found.constant <= COHERENT:
        return "fail", f"(1 − ρ²)κ is below {COHERENT:g} even on the truncated spaces{hint}"
    value = f"(1 − ρ²)κ = {found.constant:.3g} on the truncated spaces"
    if deep.constant / deep_chance.constant < found.constant / chance.constant / SINKING:
        return (
            "inconclusive",
            f"{value}, but it sinks to {deep.constant:.1e} with up to {depth} eigenfunctions{hint}",
        )
    return "pass", value


def _rows(sample: ArrayLike | None, kernels: Sequence[KernelFunction | ArrayLike] | np.ndarray) -> np.ndarray:
    """The sample as a matrix. For Gram matrices alone, it has their number of rows and no columns."""
    if sample is not None:
        X = arrays.finite(sample, "The sample")
        X = X[:, None] if X.ndim == 1 else X
    elif any(map(callable, kernels)):
        raise InputError("A kernel that is a function needs a sample. Only Gram matrices do without.")
    else:
        X = np.empty((len(np.atleast_1d(arrays.real(kernels[0], "Gram matrix 0"))), 0))
    if X.ndim != 2 or len(X) < FEWEST_POINTS or not (X.size or sample is None):
        raise InputError(f"The sample needs {FEWEST_POINTS} or more rows of numbers; its shape is {X.shape}.")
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
