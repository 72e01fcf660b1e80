"""skglm's group lasso as an MTMK solver.

mtmk-verify audit --solver examples/skglm_solver.py:solve --python PEERS/bin/python --timeout 120
"""

import numpy as np
from group_lasso import design
from program import main
from skglm.datafits import LogisticGroup
from skglm.penalties import WeightedGroupL2
from skglm.solvers import GroupProxNewton
from skglm.utils.data import grp_converter


def solve(grams, labels, lambda1, lambda2, lambda3):
    if lambda1 or lambda3 or len({len(y) for y in labels}) > 1:
        raise NotImplementedError("skglm's logistic group lasso has only λ2, and no weights for rows")
    X, sizes, to_alpha = design(grams)
    indices, pointers = grp_converter(sizes, X.shape[1])
    # Its loss is a mean over all rows, which is ours divided by T.
    penalty = WeightedGroupL2(lambda2 / len(labels), np.ones(len(sizes)), pointers, indices)
    solver = GroupProxNewton(tol=1e-9, fit_intercept=False)
    beta, *_ = solver.solve(
        np.asfortranarray(X), np.concatenate(labels), LogisticGroup(pointers, indices), penalty
    )
    return to_alpha(beta)


if __name__ == "__main__":
    main(solve)
