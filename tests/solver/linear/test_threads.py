import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import hard_problems as hard
import numpy as np
import pytest

import mtmk_verify as mv
from mtmk_verify.solver.linear import threads


def blas_counts():
    """Of NumPy's and SciPy's libraries. Other packages may load their own later."""
    return {pool["num_threads"] for pool in threads._controller.info()}


def elsewhere(function, *arguments):
    """Call it from a thread that then ends, and so keeps no claim on BLAS."""
    with ThreadPoolExecutor(1) as pool:
        pool.submit(function, *arguments).result()


def test_blas_gets_its_threads_back_when_the_first_caller_leaves_first(request):
    first_in, second_in, first_out, seen = threading.Event(), threading.Event(), threading.Event(), []

    def build(arrived, leave):
        def kernel(X, Y):
            arrived.set()
            assert leave.wait(60)
            seen.append(blas_counts())
            return X @ Y.T

        return mv.Problem.from_data([np.eye(2)], [[0, 1]], [kernel])

    for library in threads._controller.lib_controllers:
        request.addfinalizer(partial(elsewhere, library.set_num_threads, library.num_threads))
        elsewhere(library.set_num_threads, 2)
    with ThreadPoolExecutor(2) as pool:
        before, first = blas_counts(), pool.submit(build, first_in, second_in)
        assert first_in.wait(60)
        second = pool.submit(build, second_in, first_out)
        first.result()
        first_out.set()
        second.result()
        assert seen[0] == {1} and blas_counts() == before


def test_threads_can_share_a_problem():
    grid, labels, _ = hard.draw(2, extreme=False)
    penalties = [mv.Penalty(0.01 * (k % 2), 0.3 / 2**k) for k in range(8)]
    shared, alone = (mv.Problem(hard.grams(grid), labels) for _ in range(2))
    with ThreadPoolExecutor(4) as pool:
        for found in pool.map(lambda penalty: mv.solve(shared, penalty), penalties):
            expected = mv.solve(alone, found.penalty).certificate.primal
            assert found.converged and found.certificate.primal == pytest.approx(expected, rel=1e-12)
