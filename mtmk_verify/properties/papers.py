"""The two papers as a reader meets them: names, symbols, errors, and what the main theorems need.

No verdict is stored here. `assess` joins this reading of the papers to the results of a run.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from mtmk_verify.properties.claims import FAULTS, Fault
from mtmk_verify.properties.verdicts import Result

PASSING = "proved", "holds"
FAILING = "refuted", "suspect"
FAULT_MEANINGS: dict[Fault, str] = {
    "error": "What the paper states or uses is false.",
    "corner case": "It is false only where nobody would use it.",
    "misprint": "The intent is plain, or the extraction of the text is at fault.",
    "remark": "This is our own variant, which the paper does not claim.",
}


@dataclass(frozen=True)
class PaperError:
    """One mistake, however many claims show it."""

    source: str
    headline: str  # one plain sentence
    claims: tuple[str, ...]  # the first is the one to link to


@dataclass(frozen=True)
class Condition:
    """Something that the main theorem needs, in a sentence, and the claims that must pass for it."""

    text: str
    repairs: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Paper:
    key: str  # the ids of its claims start with this
    short: str
    spelled_out: str
    title: str
    citation: str
    url: str
    part: str  # what we had of it
    limits: tuple[str, ...]
    glossary: dict[str, str]
    errors: tuple[PaperError, ...]  # the gravest first
    survival: str  # a sentence that the conditions complete
    conditions: tuple[Condition, ...]
    mended: Condition  # steps of the proofs that are repaired at no cost in hypotheses

    @property
    def needs(self) -> tuple[str, ...]:
        """The ids of the claims that must pass before `survival` may be said."""
        return tuple(dict.fromkeys(id for each in (*self.conditions, self.mended) for id in each.repairs))


@dataclass(frozen=True, kw_only=True)
class Assessment:
    """What one run allows us to say about one paper."""

    errors: tuple[PaperError, ...]  # those that this run shows, the gravest first
    faults: dict[Fault, int]  # the number of refuted or suspect claims of each kind
    repairs: int  # distinct repairs that were run
    repairs_passing: int
    failing: tuple[str, ...]  # needed claims that did not pass
    missing: tuple[str, ...]  # needed claims that were not run

    @property
    def survives(self) -> bool:
        """Whether the paper's `survival` may be said. If not, it is withheld, which is not to deny it."""
        return not (self.failing or self.missing)


def assess(paper: Paper, results: Iterable[Result]) -> Assessment:
    """Count a paper's errors and repairs, and decide whether its main theorem may be said to survive.

    Repairs with the same hypotheses and statement count as one, which passes only if all of them do.

    Args:
        paper: One of `PAPERS`.
        results: The results of a run. Those about other papers are ignored.
    """
    ours = {result.id: result for result in results if result.id.startswith(f"{paper.key}.")}
    passing = {id for id, result in ours.items() if result.verdict in PASSING}
    false = {id: result.fault for id, result in ours.items() if result.verdict in FAILING}
    repairs: dict[tuple[str, str], set[str]] = {}
    for id, result in ours.items():
        if id.endswith(".repaired"):
            repairs.setdefault((result.hypotheses, result.statement), set()).add(id)
    return Assessment(
        errors=tuple(error for error in paper.errors if error.claims[0] in false),
        faults={fault: list(false.values()).count(fault) for fault in FAULTS},
        repairs=len(repairs),
        repairs_passing=sum(ids <= passing for ids in repairs.values()),
        failing=tuple(id for id in paper.needs if id in ours and id not in passing),
        missing=tuple(id for id in paper.needs if id not in ours),
    )


_TRANSCRIPTION = (
    "Language models transcribed the statements from text extracted from a PDF, and judged how grave each "
    "fault is. The machine checks the transcriptions, so compare one with the paper before you cite it."
)

MTMK = Paper(
    key="mtmk",
    short="MTMK",
    spelled_out="multi-task multi-kernel logistic regression",
    title="CLIP as Multi-Task Multi-Kernel Learning",
    citation="ICLR 2024 submission, OpenReview L7LwHpjMTQ",
    url="https://openreview.net/forum?id=L7LwHpjMTQ",
    part="appendix",
    limits=(
        "We had only the appendix. Theorem 6.1 and the assumptions are stated in the main paper.",
        "So the assumptions are inferred from their use: k(x, x) ≤ 1, eigenvalues μ_k ≤ c k^(−1/s), "
        "|f|_∞ ≤ C₁ |f|_L2^(1−s) |f|_H^s, Σ_m |f*_mt|_H ≤ C, and independent samples.",
        _TRANSCRIPTION,
    ),
    glossary={
        "n": "The number of samples in each task.",
        "T": "The number of tasks, indexed by t.",
        "M": "The number of candidate kernels, indexed by m.",
        "d": "The number of kernels that some task really uses: the size of I_0.",
        "s": "How slowly a kernel's eigenvalues fall: as k^(−1/s), with 0 < s < 1. A small s means smooth.",
        "f_mt": "The part of task t's function f_t that lies in H_m, the space of kernel m.",
        "f*, f̂": "The true function and the estimate. Δ is their difference.",
        "|f|_L2": "The root mean square of f under the law of x.",
        "|f|_n": "The root mean square of f on the sample.",
        "|f|_H": "The norm of f in its kernel's space. Without an index t, each norm is over all tasks.",
        "I_t, I_0": "The kernels that task t uses, and the union of these sets.",
        "κ(I)": "The least value of |Σ f_m|² / Σ |f_m|² over m in I, in L2. It is 1 for orthogonal spaces.",
        "ρ(I)": "The largest cosine, in L2, between a sum of functions inside I and a sum outside it.",
        "c(I)": "(1 − ρ(I)²) κ(I). The set I is incoherent if this is positive. Alone, c is c(I_0).",
        "λ1, λ2, λ3": "The weights of the penalties on |f_m|_n, |f_m|_H and |f_m|_H².",
        "λ": "The theory's free scale: λ2 = √λ λ1, and λ3 is λ or 0.",
        "R²": "Σ |f*_mt|_H², over all kernels and tasks.",
        "C, C_α": "A bound on f* and f̂, and the curvature e^(−C) / (2(1 + e^C)²) of the loss within it.",
        "ε_i": "The noise: the slope of the loss at f*, at sample i.",
        "X": "How well a kernel can fit the noise: the supremum of mean ε_i f(x_i) / (|f|_L2 + √λ |f|_H).",
        "N": "The effective dimension Σ μ_k / (μ_k + λ).",
        "E1(u)": "The event that no kernel fits the noise by more than λ1/4. A larger u makes it likelier.",
        "E2(r)": "The event that |f|_n and |f|_L2 agree to within the level r, for all f.",
        "ω_n, ξ_n², Ξ_n²": "Rates in n and λ, each of order n^(−1/(1+s)) at the best λ.",
        "C₁, c_s, c_ν": "The constants of the sup-norm assumption, Proposition G.1 and Theorem E.2.",
    },
    errors=(
        PaperError(
            "Theorem E.5",
            "Theorem E.5 is false for the model with no ridge penalty (λ3 = 0): its bound leaves out "
            "the bias, so a large λ shrinks the fit to zero while the bound stays small.",
            ("mtmk.E5.l1",),
        ),
        PaperError(
            "Proof of Theorem E.2",
            "The proof of Theorem E.2 moves an expectation inside a supremum, and all three moment bounds "
            "that it gets this way are false.",
            ("mtmk.E2.second-moment", "mtmk.E2.fourth-moment", "mtmk.E2.mean"),
        ),
        PaperError(
            "Lemma A.1",
            "Lemma A.1 is false when tasks use different kernels, because it applies the best task's "
            "incoherence constant to all of them.",
            ("mtmk.A1", "mtmk.A1.supported"),
        ),
        PaperError(
            "Proof of Lemma E.4",
            "The proof of Lemma E.4 ends with two false comparisons of norms, which it does not need.",
            ("mtmk.H.last",),
        ),
    ),
    survival="On our reading of the proofs, the rate of Theorem 6.1 survives, given four conditions.",
    conditions=(
        Condition("The union I_0 of the tasks' active kernels is incoherent.", ("mtmk.A1.repaired",)),
        Condition(
            "The estimate f̂ is bounded. The proof of Lemma E.1 assumes this and does not show it.",
            ("mtmk.E1.unbounded.repaired",),
        ),
        Condition(
            "λ1 is positive, with λ and λ1 as Corollary E.6 sets them. The experiments tune only λ2 and λ3.",
            ("mtmk.E5.l1.repaired", "mtmk.E6.u.repaired"),
        ),
        Condition(
            "Proposition G.3 holds for small r. It is cited for r ≥ 1 and used at r ≤ 1/8.", ("mtmk.G3",)
        ),
    ),
    mended=Condition(
        "The other false steps are mended with no new hypothesis, and change only constants.",
        (
            "mtmk.E2.second-moment.repaired",
            "mtmk.E2.level",
            "mtmk.E2.sub-gaussian",
            "mtmk.E2.algebra",
            "mtmk.E5.cone.repaired",
            "mtmk.E6.omega.repaired",
            "mtmk.E6.ridge-term.repaired",
            "mtmk.H4.middle.repaired",
            "mtmk.H.last.repaired",
        ),
    ),
)

KOS = Paper(
    key="kos",
    short="KOS",
    spelled_out="sparse kernel optimal scoring",
    title="Sparse Feature Selection in Kernel Discriminant Analysis via Optimal Scoring",
    citation="Alexander F. Lapanowski and Irina Gaynanova, AISTATS 2019, arXiv 1902.04248",
    url="https://arxiv.org/abs/1902.04248",
    part="supplement",
    limits=(
        "We had only the supplement. Theorems 1 and 2 and the assumptions are stated in the main paper.",
        "So the assumptions are inferred from their use: θ* = (√(π2/π1), −√(π1/π2)), k(x, x) ≤ κ², "
        "|f|_H ≤ τ, |β| ≤ B, and independent samples.",
        _TRANSCRIPTION,
    ),
    glossary={
        "n, n1, n2": "The number of samples, and the numbers in the two classes.",
        "π1, π2": "The probabilities of the classes. Alone, π is π1.",
        "v, m": "π1 π2, and min(π1, π2).",
        "θ*, θ̂": "The scores that stand for the classes: (√(π2/π1), −√(π1/π2)), and the same with n1 and n2.",
        "Yθ*": "The score of each sample's class. A bar marks their mean.",
        "κ": "A bound on the kernel: k(x, x) ≤ κ².",
        "τ, H_τ": "A bound on |f|_H, the norm in the kernel's space, and the ball of such functions.",
        "B, I_τ": "|θ*|∞ + κτ, and the interval [−B, B] of the intercept β.",
        "R": "The risk: the expected value of (score − β − f(x))².",
        "R_emp": "The risk on the sample, with the scores θ̂ and centred features. f̂ minimises it.",
        "R̃_emp": "The risk on the sample, with the scores θ*. f̃ minimises it. A prime marks a second sample.",
        "ε": "The size of a deviation.",
        "ε-net": "A set that has a member within ε of every point.",
        "N_ε": "The paper's bound on the size of its nets: (1 + 2B/ε) exp(C1 τ²/ε²).",
        "K, C": "In Lemmas 2 and 3, the kernel matrix and the centring matrix I − 11'/n.",
        "γ, λ": "The weights of the ridge penalty and of the lasso penalty.",
    },
    errors=(
        PaperError(
            "Lemma 5",
            "Lemma 5 applies Hoeffding's inequality with half the true range, so the constant 128 in its "
            "exponent is too small, whatever its other constant is.",
            ("kos.L5.hoeffding", "kos.L5"),
        ),
        PaperError(
            "Lemma 7",
            "Lemma 7 claims a tail that falls faster than Hoeffding's inequality allows, "
            "and it fails even for balanced classes.",
            ("kos.L7",),
        ),
        PaperError(
            "Lemma 6",
            "Lemma 6 claims Gaussian tails for the ratio of the class sizes at every ε, "
            "and no constants make that true for large ε.",
            ("kos.L6", "kos.L6.root"),
        ),
        PaperError(
            "Proof of Lemma 5",
            "The proof of Lemma 5 counts a net of radius ε, but uses one that is 64B times finer.",
            ("kos.L5.net",),
        ),
        PaperError(
            "Proof of Theorem S.1",
            "The proof of Theorem S.1 symmetrises under a condition meant for losses of at most 1, "
            "though the step fails only where the theorem's bound says nothing.",
            ("kos.S1.symmetrisation",),
        ),
    ),
    survival="On our reading of the proofs, Theorems 1 and 2 survive, given four conditions.",
    conditions=(
        Condition(
            "Their unspecified constants may change, and may depend on the class probabilities, κ and τ.",
            ("kos.L5.repaired", "kos.L5.hoeffding.repaired", "kos.L5.net.repaired", "kos.L7.repaired"),
        ),
        Condition(
            "Both classes are in the sample. Then Theorem S.4 needs Lemma 6 only for bounded ε.",
            ("kos.L6.repaired", "kos.L6.root.repaired", "kos.S4.deviation"),
        ),
        Condition(
            "f̂ minimises the empirical risk over the ball H_τ. A ridge fit with a fixed γ keeps a bias.",
            ("kos.S2.chain",),
        ),
        Condition("Lemma 10, the covering bound that is cited from another paper, holds."),
    ),
    mended=Condition(
        "The other false steps are mended with no new hypothesis, and change only constants.",
        ("kos.S1.symmetrisation.repaired", "kos.T1.split.repaired", "kos.T2.split.repaired"),
    ),
)

PAPERS = {paper.key: paper for paper in (MTMK, KOS)}
