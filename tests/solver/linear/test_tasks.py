import numpy as np
import pytest

import mtmk_verify as mv
from mtmk_verify.solver.linear import tasks

rng = np.random.default_rng(0)
TABLE, INDEX = rng.normal(size=(50, 20)), rng.integers(50, size=(16, 400))
LAYOUTS = {
    tasks.Task: [mv.Lookup(TABLE.copy(), index) for index in INDEX],
    tasks.StackedTask: TABLE[INDEX],
    tasks.TabledTask: [mv.Lookup(TABLE, index) for index in INDEX],
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("orthogonal", [False, True])
@pytest.mark.parametrize("kept", [16, 13, 2], ids=["all", "most", "few"])
def test_every_layout_is_the_same_linear_map(layout, orthogonal, kept):
    whole = mv.Problem.from_features([LAYOUTS[layout]], [INDEX[0] % 2]).design(orthogonal)
    assert type(whole.tasks[0]) is layout
    (task,) = whole.select(np.arange(16)[::-1] < kept).tasks
    blocks = np.array([factor.rows() for factor in whole.tasks[0].factors[-kept:]])
    matrix, beta, u = np.hstack(blocks), rng.normal(size=(kept, 20)), rng.normal(size=400)
    assert np.allclose(task.apply(beta.ravel()), matrix @ beta.ravel())
    assert np.allclose(task.adjoint(u), u @ matrix) and np.allclose(task.columns(), matrix.T)
    assert np.allclose(task.functions(beta.ravel()), np.einsum("mir,mr->mi", blocks, beta))
