"""The strategies keep their promises and reach the hard cases."""

from random import Random

import numpy as np
import sympy as sp
from hypothesis import given, settings

import mtmk_verify as mv
from mtmk_verify.properties import strategies as some
from mtmk_verify.properties.search import drawing


def sample(strategy, count=200):
    rng = Random(0)
    return [drawing.Player({}, rng).argument("x", strategy) for _ in range(count)]


def test_psd_matrices_are_exactly_psd_and_hard():
    matrices = sample(some.psd_matrices(3))
    exact = [sp.Matrix(matrix).applyfunc(sp.Rational) for matrix in matrices]
    assert all(m.is_symmetric() and m.det() >= 0 and m[:2, :2].det() >= 0 for m in exact)
    assert {m.rank() for m in exact} >= {1, 2, 3}
    assert max(np.linalg.cond(k) for k, m in zip(matrices, exact) if m.det()) > 1e10


def test_definite_matrices_are_definite():
    for matrix in sample(some.psd_matrices(definite=True)):
        np.linalg.cholesky(matrix)


def test_labels_come_in_every_balance_with_both_classes():
    assert {y.sum() for y in sample(some.labels(6))} == {-4, -2, 0, 2, 4}


def test_problems_are_valid_and_varied():
    problems = [mv.Problem(tasks.grams, tasks.labels) for tasks in sample(some.problems(), 50)]
    assert {problem.n_tasks for problem in problems} == {1, 2, 3}
    assert any(len(set(problem.sizes)) > 1 for problem in problems)


@settings(database=None, derandomize=True, max_examples=20, deadline=None)
@given(some.psd_matrices(some.size("n")), some.labels(some.size("n")))
def test_sizes_are_shared_under_plain_hypothesis_too(gram, y):
    assert gram.shape == (len(y), len(y))
