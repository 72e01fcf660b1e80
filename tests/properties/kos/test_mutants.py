"""Every true claim about the supplement can fail: a fault planted in it, or in the solver, is caught."""

from importlib.resources import files

import numpy as np
import pytest

from mtmk_verify.properties import ledger, outcomes, witnesses
from mtmk_verify.properties.kos import l5, s2, s4
from mtmk_verify.properties.kos.models.setting import ScoredSample, every_tail, shares, theta
from mtmk_verify.properties.proofs import attempt
from mtmk_verify.properties.verdicts import check
from mtmk_verify.solver import kos

LEDGER = ledger.paper("kos")
FAULTS = [  # the claim, and one edit to its file. No constant changes more than tenfold.
    ("P6", "* K / n) * C * alpha", "* K / n) * alpha"),
    ("L1", "multiple * 2 * np.max(abs(beta)), w", "multiple * 1.98 * np.max(abs(beta)), w"),
    ("L1.solver", "multiple * 2 * np.max(abs(beta))), 0", "multiple * 1.98 * np.max(abs(beta))), 0"),
    ("L1.converse", "lam = multiple * 2 *", "lam = multiple * 2.02 *"),
    ("L1.unique.repaired", "2 * np.max(abs(beta)) + excess", "1.98 * np.max(abs(beta)) + excess"),
    ("L2", "1 / (n * gamma))", "0.99 / (n * gamma))"),
    ("L2.gaussian", "1 / (n * gamma))", "0.99 / (n * gamma))"),
    ("L2.eigenvalues", "1 / (t + n * gamma)", "1 / (t + gamma)"),
    ("L2.any-inverse.repaired", "(P @ M), 1 /", "(P @ M), 0.99 /"),
    ("L3", "1 / np.sqrt(gamma)", "0.49 / np.sqrt(gamma)"),
    ("L3.kappa", "2 * kappa /", "0.49 * kappa /"),
    ("L3.ridge", "(4 * gamma)", "(4.1 * gamma)"),
    ("L3.solver", "1 / np.sqrt(gamma)", "gamma**-0.45"),
    ("L3.solver", "1 / np.sqrt(gamma)", "len(y) ** -0.25 / np.sqrt(gamma)"),
    ("L3.solver", "2 * kappa_of", "0.49 * kappa_of"),
    ("L3.sharp", "s / (s**2", "0.99 * s / (s**2"),
    ("L4", "c = 64 *", "c = 62 *"),
    ("L5.hoeffding.repaired", "(512 *", "(400 *"),
    ("L5.repaired", "(512 * 2**4)", "(240 * 2**4)"),
    ("L5.net.repaired", "eps) + 1, position", "eps * 0.98) + 1, position"),
    ("L6.any-constants", "(1 + C1) / C2", "(1 + C1)"),
    ("L6.repaired", "eps * m**2 / (1 + eps * m)", "eps * m**2"),
    ("L6.root.repaired", "eps / theta_norm(pi)", "4 * eps / theta_norm(pi)"),
    ("L6.root.any-constants", "eps = 1 + (1 + C1) / C2", "eps = 1 + (1 + C1)"),
    ("L6.taylor", "(2 * b * root)", "(2.1 * b * root)"),
    ("L7.moments", "+ (1 - pi) * second, 0", "+ pi * second, 0"),
    ("L7.repaired", "np.exp(-2 * pi", "np.exp(-3 * pi"),
    ("L8", "8 * eps", "7.8 * eps"),
    ("L9", "np.sqrt(2) *", "1.4 *"),
    ("S1", "B**2 - 3", "B**2 - 1"),
    ("S1.symmetrisation.repaired", "32 * radius(pi, tau) ** 4", "32"),
    ("S2.chain", "sample.mean(sample.z_star) ** 2 + 2 *", "2 *"),
    ("S2.I1", ", mean**2)", ", 2 * mean**2)"),
    ("S3.hoeffding", "(16 * B**4)", "(4 * B**4)"),
    ("S3.range", "2 * B) for", "1.98 * B) for"),
    ("S4.deviation", "(1 + 2 * tau) * abs", "(0.8 + 2 * tau) * abs"),
    ("S4.expansion", "I1 + I2 + I3", "I1 + I2 - I3"),
    ("S4.terms", "4 * root_error", "0.9 * root_error"),
    ("T1.merge", "1 + imbalance", "imbalance"),
    ("T1.split.repaired", "parts * printed_bound", "printed_bound"),
    ("T2.split.repaired", "n / parts**2", "n / parts"),
]
# These bounds are so loose that only a gross change is caught, so their claims must be marked as weak.
GROSS = [
    ("S1.printed", "(128 *", "(4 *"),
    ("S2", "(3 + 4 * tau)", "(1 / 2)"),
    ("S3", "(16 * B**4)", "(B**4 / 100)"),
    ("S3.stronger", "(8 * radius", "(1 / 100 * radius"),
    ("S4", "(1 + 2 * tau)) ** 2", "(1 / 2)) ** 2"),
]
# A wrong order in a bound up to a constant makes it suspect.
ORDERS = [("T1", "** 4 / n)", "** 4 / n**1.25)"), ("T2", "** 4 / n)", "** 4 / n**1.25)")]
# A fault here only makes a strict inequality a tie between the solver's floats, which cannot be confirmed.
TIED = {"kos.L1.converse": "inconclusive"}
ALL = FAULTS + GROSS + ORDERS


def test_every_true_claim_has_a_fault():
    true = {id for id, claim in LEDGER.items() if claim.expected in ("holds", "proved")}
    assert {f"kos.{id}" for id, _, _ in ALL} == true


@pytest.mark.parametrize("id", [id for id, _, _ in GROSS])
def test_a_claim_that_only_a_gross_change_refutes_is_marked_weak(id):
    assert LEDGER[f"kos.{id}"].weak


@pytest.mark.parametrize("id, old, new", ALL, ids=[id for id, _, _ in ALL])
def test_a_planted_fault_is_caught(id, old, new, tmp_path, monkeypatch):
    name = LEDGER[f"kos.{id}"].body.__module__.split(".")[-1]
    source = (files("mtmk_verify.properties.kos") / f"{name}.py").read_text("utf-8")
    assert old in source
    (faulty := tmp_path / f"{name}.py").write_text(source.replace(old, new), "utf-8")
    claim = ledger.load(faulty)[f"kos.{id}"]
    if claim.expected == "proved":
        monkeypatch.setattr(attempt, "FIRST_PLAN", 250_000)
        monkeypatch.setattr(attempt, "LATER_PLAN", 0)
        assert not attempt.prove(claim).proved
    result = check(claim)
    caught = "suspect" if (id, old, new) in ORDERS else TIED.get(f"kos.{id}", "refuted")
    assert result.verdict == caught, result.reason


@pytest.mark.parametrize("id, factor", [("kos.L1.solver", 0.9), ("kos.L1.converse", 1.1)])
def test_a_lasso_step_with_the_wrong_penalty_is_caught(id, factor, monkeypatch):
    right = kos.lasso_step
    monkeypatch.setattr(kos, "lasso_step", lambda Q, beta, lam: right(Q, beta, factor * lam))
    assert check(LEDGER[id]).verdict == TIED.get(id, "refuted")


def test_a_ridge_solution_without_its_n_does_not_pass(monkeypatch):
    right = kos.ridge
    monkeypatch.setattr(kos, "ridge", lambda K, z, gamma: right(K, z, gamma / len(z)))
    assert check(LEDGER["kos.L3.sharp"], examples=100).verdict in ("suspect", "inconclusive")


def test_rounding_breaks_lemma_2_in_floats_but_not_in_balls():
    claim = LEDGER["kos.L2.gaussian"]
    traps = [{"x": list(range(10)), "sigma2": sigma2, "gamma": 0.1} for sigma2 in (100.0, 300.0, 1000.0)]
    assert "violated" in [outcomes.estimate(claim.body, trap).status for trap in traps]
    assert {witnesses.judge(claim, trap).status for trap in traps} == {"satisfied"}


def test_theorem_s2_fails_for_the_ridge_solution():
    """With γ = 1, Lemma 3 puts f̂ in the ball τ = 1, but f̂ is not the best point of that ball."""
    share, masses = shares(10**5, 0.5, both_classes=True)
    sample = ScoredSample.on_two_points(0.5, np.array([1, -1]), share)
    f = sample.mean(sample.z_hat * sample.centred) / (sample.mean(sample.centred**2) + 1)
    best = sample.modified_risk(sample.least_squares(sample.z_star, 1))
    excess = sample.modified_risk(f, -f * sample.mean(sample.x)) - best
    assert masses @ (excess.ravel() > 0.24) > 0.99 > 1e-6 > s2.bound(10**5, 0.5, 1, 0.24)


def test_the_closed_forms_of_the_risks_agree_with_a_grid():
    rng = np.random.default_rng(0)
    y, x, grid = np.array([1, -1, -1, 1, -1]), rng.uniform(-1, 1, 5), np.linspace(-0.3, 0.3, 601)[:, None]
    sample = ScoredSample.of(0.2, y, x)
    empirical = np.mean((kos.scores(y) - grid * (x - x.mean())) ** 2, axis=1)
    modified = np.var(np.where(y > 0, *theta(0.2)) - grid * x, axis=1)
    assert sample.least_squares(sample.z_hat, 0.3) == pytest.approx(grid[empirical.argmin()], abs=1e-3)
    assert s4.largest_difference(sample, 0.3) == pytest.approx(abs(empirical - modified).max())


def test_the_tail_of_lemma_5_matches_a_sum_over_both_samples():
    n, f, beta = 150, -1, -2
    share, masses = shares(n, 0.5)
    risks = ScoredSample.on_two_points(0.5, np.array([1, -1]), share).modified_risk(f, beta)
    assert l5.gap_tail(n, 16) == pytest.approx(masses @ (risks - risks.T > 1 / 4) @ masses)


def test_every_tail_takes_the_mass_at_and_above_each_atom():
    comparison = every_tail(np.array([2.0, 3, 1]), np.array([0.3, 0.2, 0.5]), lambda eps: 1 / eps)
    assert comparison.lhs == pytest.approx([0.2, 0.5]) and comparison.rhs == pytest.approx([1 / 3, 1 / 2])
