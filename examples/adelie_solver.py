"""adelie's group elastic net as an MTMK solver. It needs NumPy below 2, so it has an environment of its own.

mtmk-verify audit --solver examples/adelie_solver.py:solve --python PEERS/bin/python
"""

import adelie
import numpy as np
from group_lasso import design
from program import main


def solve(grams, labels, lambda1, lambda2, lambda3):
    if lambda1:
        raise NotImplementedError("adelie has no λ1 term")
    X, sizes, to_alpha = design(grams)
    # Its row weights sum to 1 where ours sum to T, and its penalty is λ (a |β| + (1 − a) |β|²/2).
    T, total = len(labels), lambda2 + 2 * lambda3
    weights = np.concatenate([np.full(len(y), 1 / (T * len(y))) for y in labels])
    state = adelie.grpnet(
        np.asfortranarray(X),
        adelie.glm.binomial((np.concatenate(labels) + 1) / 2, weights=weights),
        groups=np.cumsum([0, *sizes[:-1]]),
        alpha=lambda2 / total,
        penalty=np.ones(len(sizes)),
        lmda_path=np.geomspace(100, 1, 10) * total / T,
        intercept=False,
        early_exit=False,
        tol=1e-12,
        irls_tol=1e-12,
        progress_bar=False,
    )
    return to_alpha(state.betas[-1].toarray().ravel())


if __name__ == "__main__":
    main(solve)
