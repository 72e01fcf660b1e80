"""Each true statement can fail: a change to its source is caught."""

import dataclasses
import re
from pathlib import Path

import pytest

from mtmk_verify.properties import ledger, mtmk
from mtmk_verify.properties.mtmk.models.theory import Setting
from mtmk_verify.properties.proofs import attempt
from mtmk_verify.properties.verdicts import check

PRINTED_L1 = "96 * d * lambda1**2 / (c_alpha(C) ** 2 * c)"

# id, file, the text to change, and what it becomes. No constant changes more than tenfold.
MUTANTS = [
    ("A1.repaired", "a1", "(1 - rho**2) * kappa *", "kappa *"),
    ("A1.min.repaired", "a1", "(1 - rho**2) * kappa *", "(1 - rho**2) *"),
    ("A1.supported.repaired", "a1", "(1 - rho**2) * kappa *", "1.01 * (1 - rho**2) * kappa *"),
    ("A1.computed", "a1", "f.of(f.union).constant", "f.of(f.union).kappa"),
    ("A1.task", "a1", "2 * found.rho", "1.9 * found.rho"),
    ("A1.own-sets", "a1", "constant = min(", "constant = max("),
    ("A1.shared", "a1", "[each.constant for each", "[each.kappa for each"),
    ("A1.sharp", "a1", "f.of(f.union).sharp", "f.of(f.union).sharp ** 0.95"),
    ("B1.repaired", "b2", "np.sum(f_m**2) / n", "np.sum(f_m**2)"),
    ("B2", "b2", "a @ k @ k @ a", "a @ k @ a"),
    ("B2.stacked.repaired", "b2", "np.kron(np.eye(T),", "np.kron(np.ones((T, T)),"),
    ("B3.repaired", "b3", "-d.dot(-h * W * d) / 2", "-d.dot(-h * W * d)"),
    ("B3.square", "b3", "gradient + h * W", "gradient - h * W"),
    ("B4", "b4", "block.h + 2 * block.lambda3", "block.h + 1.9 * block.lambda3"),
    ("B4.zero.repaired", "b4", "<= block.lambda2**2", "<= 2 * block.lambda2**2"),
    ("C.sigmoid.repaired", "c_sigmoid", "(x[:, None] - x) ** 2", "(x[:, None] - x) ** 4"),
    ("E1", "e1", "_lemma(c_alpha(C)", "_lemma(1.05 * c_alpha(C)"),
    ("E1.unbounded.repaired", "e1", "y * truth))\n", "y * fit))\n"),
    ("E1.sharp", "e1", "np.exp(2 * C)", "np.exp(2.01 * C)"),
    ("E1.derivatives", "e1", "(1 + odds) ** 2", "(1 + odds)"),
    ("E1.basic", "e1", "saving - noise", "saving + 5 * noise"),
    ("E2.level", "e2", "setting.omega * setting.complexity", "setting.omega"),
    ("E2.level", "e2", "setting.omega * setting.complexity", "setting.complexity / model.n"),
    ("E2.level", "e2", "setting.omega * setting.complexity", "1 / model.n"),
    ("E2.sub-gaussian", "e2", "min(c_s * Xi * eta, bound)", "c_s * Xi * eta"),
    ("E2.markov", "e2_truncation", "2 * T / u", "0.9 * T / u"),
    ("E2.bernstein", "e2_truncation", " + 2 * u / 3", ""),
    ("E2.collect", "e2_truncation", "3 * T + np", "2.9 * T + np"),
    ("G4", "g4", "np.sum(by_kernel) ** 2", "0.99 * np.sum(by_kernel) ** 2"),
    ("T61.norms", "t61", "c**2 * d,", "c * d,"),
    ("T61.omega", "t61", " * max(1, q))", ")"),
    ("E2.algebra", "e2", "c_nu = 2 * (3 +", "c_nu = 2 * (2 +"),
    ("E2.norms", "e2", "np.sqrt(2) * (mv.norm(a)", "0.99 * (mv.norm(a)"),
    ("E2.sqrt-log.repaired", "e2", "some.scales(3,", "some.scales(2,"),
    ("E2.mean.repaired", "e2_moments", "(4 * model.n)", "(4.2 * model.n)"),
    ("E2.second-moment.repaired", "e2_moments", "(4 * model.n)", "(4.1 * model.n)"),
    ("E2.fourth-moment.repaired", "e2_moments", "3 * N**2", "2.5 * N**2"),
    ("E3.mediant", "e3", "np.max(x / y)", "np.mean(x / y)"),
    ("E4", "e4", "8 * np.sum", "1.1 * np.sum"),
    ("E4.events", "e5_events", "8 * (errors.lambda1 * A", "2 * (errors.lambda1 * A"),
    ("E5.linear", "e5_events", "4 * Q * squares", "Q * squares"),
    ("E5.absorb", "e5_events", "21 * Q", "10 * Q"),
    ("E5.events", "e5_events", "96 * Q / (e.curvature**2 * c)", "96 * Q / c"),
    ("H1.norms", "h1_h2", "/ np.sqrt(8))", "/ 3)"),
    ("E5.balanced", "e5", "model.d * model.lambda1**2", "model.lambda1**2"),
    ("E5.balanced", "e5", "** 2 * rate)", "** 2 * rate / model.T)"),
    ("E5.terms", "e5", "- 2 * case.lam", "- 0.9 * case.lam"),
    ("E5.cone.repaired", "e5", "8 * np.sum(weighted", "0.9 * np.sum(weighted"),
    ("E5.constants", "e5", "96 * (x**2", "95 * (x**2"),
    ("E5.l1.repaired", "e5_l1", " + 3 * lam * R2", ""),
    ("E5.l1.repaired", "e5_l1", "6 * d * lambda1**2 / (c_alpha(C) ** 2 * c) + 3 * lam * R2", PRINTED_L1),
    ("E5.l1.balanced", "e5_l1", " + 3 * lam * R2", ""),
    ("E5.l1.balanced", "e5_l1", "6 * d * lambda1**2", "6 * lambda1**2"),
    ("E6.bound", "e6", "(16 * math.sqrt(6 + C1**4)", "(8 * math.sqrt(6 + C1**4)"),
    ("E6.condition", "e6", "d / (at.c_nu * u)", "d / (at.c_nu * u**1.5)"),
    ("E6.exponents", "e6", "d * lam**-s", "d * lam**s"),
    ("E6.omega.repaired", "e6", "_omega(math.sqrt(6 +", "_omega(math.sqrt(5.9 +"),
    ("E6.ridge-term.repaired", "e6", "[1], T)", "[1], 1)"),
    ("E6.u.repaired", "e6", "_e11(model, model.u)", "_e11(model, model.u**0.9)"),
    ("G1.level", "g1", "max(1.0, h**0.5, h / n**0.5)", "max(1.0, h**0.5)"),
    ("G1.sup-norm", "g1", "lam ** (-s / 2) * (l2", "lam ** -s * (l2"),
    ("G2.repaired", "g2", " + 2 * log / (3 * n)", ""),
    ("G2.used", "g2", "np.sqrt(2 * p", "np.sqrt(p / 2"),
    ("H.last.repaired", "h_last", "8 * (A + Z)", "7 * (A + Z)"),
    ("H1", "h1_h2", "3 / 2 * population", "1.34 * population"),
    ("H2", "h1_h2", "population / 2", "0.653 * population"),
    ("H2.root", "h1_h2", "y / 2, x / 2", "y / 2, 0.88 * x"),
    ("H3", "h3", "- 2 * lambda3", "- 0.9 * lambda3"),
    ("H4", "h4", "np.sqrt(lambda3) * mv.norm(error)", "0.99 * np.sqrt(lambda3) * mv.norm(error)"),
    ("H4.middle.repaired", "h4", "+ lambda3 * np.sum(error**2))", "+ np.sum(error**2))"),
    ("H4.ridge", "h4", "2 * truth.dot", "2 * fit.dot"),
    ("T61", "t61", "n ** (-1 / (1 + s))\n", "n ** (-1 / (2 + s))\n"),
    ("T61.condition", "t61", "(2 * (1 + s))", "(1 + s)"),
]
# These bounds are so loose that only a gross change is caught, so their claims must be marked as weak.
GROSS = [
    ("E5", "e5", "96 / (c_alpha(C) ** 2 * c)", "2 / c"),
    ("E5.l1.fits", "e5_l1", "(c_alpha(C) ** 2 * c)", "c"),
]
# A wrong order in a bound up to a constant makes it suspect.
ORDERS = [
    ("E3", "e3", "h + np.log(T))", "h + np.log(T)) / n**0.25"),
    ("G1", "g1", ", bracket)", ", bracket / n**0.25)"),
    ("G3", "g3", "lam, h))", "lam, h) / n**0.25)"),
]
ALL = MUTANTS + GROSS + ORDERS


@pytest.mark.parametrize(("name", "file", "old", "new"), ALL, ids=[mutant[0] for mutant in ALL])
def test_mutant_is_caught(name, file, old, new, tmp_path, monkeypatch):
    source = (Path(mtmk.__file__).parent / f"{file}.py").read_text()
    assert old in source
    path = tmp_path / f"mutant_{re.sub('[.-]', '_', name)}.py"
    path.write_text(source.replace(old, new))
    claim = ledger.load(path)[f"mtmk.{name}"]
    if claim.expected == "proved":
        monkeypatch.setattr(attempt, "FIRST_PLAN", 250_000)
        monkeypatch.setattr(attempt, "LATER_PLAN", 0)
        assert not attempt.prove(claim).proved
    verdict = check(dataclasses.replace(claim, effort=2)).verdict
    assert verdict == ("suspect" if (name, file, old, new) in ORDERS else "refuted")


def test_simulation_refutes_e2_with_a_smaller_constant(monkeypatch):
    monkeypatch.setattr(Setting, "c_nu", 0.01)
    result = check(ledger.paper("mtmk")["mtmk.E2"])
    assert (result.verdict, result.method) == ("refuted", "statistical")


def test_every_true_statement_has_a_mutant():
    true = {c.id for c in ledger.paper("mtmk").values() if c.expected in ("holds", "proved")}
    assert true - {f"mtmk.{mutant[0]}" for mutant in ALL} == {"mtmk.E2"}


@pytest.mark.parametrize("name", ["E2", *(mutant[0] for mutant in GROSS)])
def test_a_claim_that_only_a_gross_change_refutes_is_marked_weak(name):
    assert ledger.paper("mtmk")[f"mtmk.{name}"].weak
