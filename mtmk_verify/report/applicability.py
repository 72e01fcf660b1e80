"""Whether the MTMK theorem applies to a pool: in the terminal, and as a section of the report."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from mtmk_verify.applicability.assumptions import Applicability, applies
from mtmk_verify.convergence_studies.builtin.design import AdditiveDesign
from mtmk_verify.convergence_studies.builtin.spectra import FourierKernel
from mtmk_verify.report import page, terminal
from mtmk_verify.solver.kernels import Polynomial, paper_pool

TITLE = "Does the theorem apply?"
PAPER_POOL = "The paper's 22-kernel pool"
_KERNEL_HEADER = "", "Kernel", "Definite", "k(x,x)", "Kept", "s"
_FAULTS = {
    "Definite kernels": "some kernels are indefinite",
    "Bounded kernels": "some kernels exceed 1",
    "Spectral decay": "some spectra decay too slowly",
    "Incoherence (A.2)": "the kernels' spaces overlap",
}
_LEGEND = (
    "* active. After “no” stands the least eigenvalue over the largest. k(x,x) is its largest value. "
    "Kept: eigenfunctions used/rank. A dash for s: too few eigenvalues to fit."
)


def examples(seed: int = 0) -> dict[str, Applicability]:
    """The pool of section C, with degrees 1, 3 and 5 active as in Task Set 1; and the Fourier design."""
    rng = np.random.default_rng(seed)
    pool = paper_pool()
    odd = [
        m for m, kernel in enumerate(pool) if isinstance(kernel, Polynomial) and kernel.degree in (1, 3, 5)
    ]
    design = AdditiveDesign(n=1000, M=4)
    fourier = [FourierKernel(design.s, design.rank, m) for m in range(design.M)]
    X = design.points[design.positions(rng)].T
    return {
        f"{PAPER_POOL}, x uniform on [−1, 1]": applies(pool, rng.uniform(-1, 1, 500), odd, tasks=6),
        f"The Fourier design at s = {design.s:g}": applies(fourier, X, range(design.d), tasks=design.T),
    }


def section(results: Mapping[str, Applicability], data: Sequence[str] = ()) -> page.Section:
    pools = [
        {
            "name": name,
            "result": result,
            "method": _method(result),
            "quantities": _quantities(result),
            "kernels": _kernels(result),
        }
        for name, result in results.items()
    ]
    findings = [f"{name}: {_finding(result)}" for name, result in results.items()]
    body = page.render("applicability.html", pools=pools, header=_KERNEL_HEADER, legend=_LEGEND)
    answer = " ".join(f"{name}: {_answer(result)}." for name, result in results.items())
    return page.Section(TITLE, findings, body, answer, data)


def show(result: Applicability) -> None:
    terminal.table(_KERNEL_HEADER, _kernels(result))
    terminal.say(_LEGEND)
    terminal.table(
        ["Assumption", "", "Evidence"], [(a.name, a.verdict, a.evidence) for a in result.assumptions]
    )
    terminal.table(["Quantity", "Value"], _quantities(result))
    terminal.say(_method(result))
    terminal.say("Verdict:", _finding(result))


def _answer(result: Applicability) -> str:
    if result.verdict == "pass":
        needed = _size(result.prescription.smallest_n)
        least = _size(result.prescription.n_any_lambda)
        return (
            f"the kernels meet the theorem's assumptions. Its condition on n holds from {needed} points "
            f"at the λ that gives the rate, and from {least} at the most lenient λ"
        )
    faults = " and ".join(_FAULTS[a.name] for a in result.assumptions if a.verdict == result.verdict)
    if result.verdict == "fail":
        return f"the theorem does not apply, because {faults}"
    return f"this sample cannot tell whether {faults}"


def _finding(result: Applicability) -> str:
    names = ", ".join(a.name for a in result.assumptions if a.verdict == result.verdict)
    if result.verdict == "fail":
        return f"the theorem does not apply. These assumptions fail: {names}."
    if result.verdict == "inconclusive":
        return f"this sample cannot tell. These assumptions stay open: {names}."
    needed = result.prescription.smallest_n
    return (
        f"the assumptions on the kernels are met on the truncated spaces. The theorem's own conditions need "
        f"n of {_size(needed)} or more, and the sample has {result.n:,}."
    )


def _method(result: Applicability) -> str:
    kept = sum(spectrum.kept for spectrum in result.spectra)
    return (
        f"Estimated on {result.points:,} of {result.n:,} points. For κ and ρ each space is cut to at most "
        f"{result.truncation} leading eigenfunctions, {kept} in all; keeping more can only lower κ and raise "
        f"ρ. “By chance” is for random spaces of those sizes. The theorem's values "
        f"are for T = {result.tasks}, with c_s = C₁ = u = 1, the most favourable."
    )


def _kernels(result: Applicability) -> list[tuple[object, ...]]:
    return [
        (
            f"{m}*" if m in result.active else m,
            spectrum.kernel,
            "yes"
            if spectrum.definite
            else f"{'no' if spectrum.definite is False else 'unsure'}: {spectrum.least_eigenvalue:.0e}",
            f"{spectrum.largest_diagonal:.4g}",
            f"{spectrum.kept}/{spectrum.rank}",
            f"{spectrum.s:.2f}" if spectrum.s else "–",
        )
        for m, spectrum in enumerate(result.spectra)
    ]


def _quantities(result: Applicability) -> list[tuple[str, str]]:
    found, chance, theorem = result.incoherence, result.by_chance, result.prescription
    return [
        ("κ of the active set", f"{found.kappa:.3g} (by chance {chance.kappa:.2f})"),
        ("ρ of the active set", f"{found.rho:.3g} (by chance {chance.rho:.2f})"),
        ("s used below", f"{theorem.s:.3g}"),
        ("λ1", f"{theorem.penalty.lambda1:.3g}"),
        ("λ2", f"{theorem.penalty.lambda2:.3g}"),
        ("λ3 = λ (or 0)", f"{theorem.lam:.3g}"),
        ("Least n for the condition of Theorem E.5, at any λ", _size(theorem.n_any_lambda)),
        ("The same at λ = n^(−1/(1+s))", _size(theorem.n_condition)),
        ("Least n for a positive probability", _size(theorem.n_probability)),
    ]


def _size(n: float) -> str:
    if math.isinf(n):
        return "infinite"
    return f"{math.ceil(n):,}" if n < 1e6 else f"{n:.1e}"
