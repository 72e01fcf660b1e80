"""With λ1 = 0, MTMK is a logistic group lasso: a row for each label, a group for each kernel."""

import numpy as np
from scipy.linalg import block_diag


def design(grams):
    """The design matrix, the size of each group, and the function that turns its coefficients into alpha."""
    blocks, inverses = [], []
    for kernel in zip(*grams):
        features, inverse = [], []
        for gram in kernel:
            mu, U = np.linalg.eigh(gram)
            keep = mu > 1e-12 * mu[-1]
            features.append(U[:, keep] * np.sqrt(mu[keep]))
            inverse.append(U[:, keep] / np.sqrt(mu[keep]))
        blocks.append(block_diag(*features))
        inverses.append(block_diag(*inverse))

    def to_alpha(beta):
        stacked = (block_diag(*inverses) @ beta).reshape(len(blocks), -1)
        return np.split(stacked, np.cumsum([len(task[0]) for task in grams])[:-1], axis=1)

    return np.hstack(blocks), [block.shape[1] for block in blocks if block.size], to_alpha
