import numpy as np
import pytest
from flint import ctx
from scipy import linalg

import mtmk_verify as mv
from mtmk_verify.properties.rigorous.numbers import entrywise
from mtmk_verify.properties.rigorous.run import Rigorous


def spaces(seed):
    rng = np.random.default_rng(seed)
    return [rng.integers(-9, 10, (9, rank)).astype(float) for rank in (2, 1, 2, 2)]


def numbers(found):
    return [found.kappa, found.rho, found.constant, found.sharp]


@pytest.mark.parametrize("seed", range(10))
def test_constants_match_the_gram_formulas_and_the_sharp_one_is_attained(seed):
    bases = spaces(seed)
    found = mv.incoherence(bases, [0, 1])
    I, J = np.hstack(bases[:2]), np.hstack(bases[2:])
    G, D = I.T @ I, linalg.block_diag(*(basis.T @ basis for basis in bases[:2]))
    Q = I.T @ J @ np.linalg.pinv(J) @ I
    assert found.kappa == pytest.approx(linalg.eigvalsh(G, D)[0])
    assert found.rho == pytest.approx(np.cos(linalg.subspace_angles(I, J).min()))
    worst = linalg.eigh(G - Q, D)[1][:, 0]
    f = I @ worst - J @ np.linalg.pinv(J) @ I @ worst
    assert f @ f == pytest.approx(found.sharp * worst @ D @ worst)
    assert found.constant <= found.sharp <= found.kappa


def test_scales_repeats_and_zero_vectors_change_nothing():
    bases = spaces(0)
    awkward = [np.hstack([basis * [1e-150, 1e12][m % 2], basis, 0 * basis]) for m, basis in enumerate(bases)]
    found = mv.incoherence([*awkward, np.zeros((9, 1)), bases[3]], [0, 1])
    assert numbers(found) == pytest.approx(numbers(mv.incoherence(bases, [0, 1])))


def test_shared_direction_leaves_no_constant():
    bases = spaces(1)
    assert mv.incoherence([*bases, bases[0][:, :1]], [0]).constant < 1e-14
    assert mv.incoherence([*bases, bases[0][:, :1]], [0, 4]).kappa < 1e-14


@pytest.mark.parametrize("active", [[0], [0, 2], [0, 1, 2, 3]])
def test_balls_agree_with_floats_on_dependent_vectors(active):
    bases = [np.hstack([basis, 3 * basis]) for basis in spaces(2)]
    with ctx.workprec(192):
        exact = Rigorous().call(mv.incoherence, [entrywise(lambda x: x, basis) for basis in bases], active)
    assert [x.approximate() for x in numbers(exact)] == pytest.approx(numbers(mv.incoherence(bases, active)))


@pytest.mark.parametrize("active", [[], [4], [0, 7], [-1]])
def test_active_set_must_name_a_space_that_is_not_zero(active):
    with pytest.raises(mv.InputError, match="active"):
        mv.incoherence([*spaces(0), np.zeros((9, 1))], active)
