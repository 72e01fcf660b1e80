"""One outside solver, run by `solver.py` in the peers' own environment: peers.py NAME FOLDER

It reads FOLDER/problem.npz and prints the time of its factorisation. Then, for each tolerance on
standard input, it writes FOLDER/alpha.npy and prints the time of the solve. Tasks have equal sizes.
"""

import sys
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from scipy import linalg, sparse


def factor(grams):
    """Orthogonal features `[m][t]`, which suit all three solvers best."""

    def features(K):
        values, vectors = np.linalg.eigh(K)
        keep = values > 1e-11 * values[-1]
        return np.asfortranarray(vectors[:, keep] * np.sqrt(values[keep]))

    return [[features(K) for K in kernel] for kernel in grams.swapaxes(0, 1)]


def widths(blocks):
    return [sum(F.shape[1] for F in kernel) for kernel in blocks]


def dense(blocks):
    return np.asfortranarray(np.hstack([linalg.block_diag(*kernel) for kernel in blocks]))


def adelie(blocks, y, layout):
    import adelie as ad

    if layout == "dense":
        X = ad.matrix.dense(dense(blocks))
    else:
        X = ad.matrix.concatenate([ad.matrix.block_diag(kernel) for kernel in blocks], axis=1)

    def solve(penalties, tol):
        state = ad.grpnet(
            X,
            ad.glm.binomial((y.ravel() + 1) / 2),
            groups=np.cumsum([0, *widths(blocks)[:-1]]),
            penalty=np.ones(len(blocks)),
            lmda_path=penalties[:, 1] / len(y),  # its loss is a mean over the rows of all tasks
            intercept=False,
            early_exit=False,
            tol=tol,
            irls_tol=tol,
            max_iters=10**8,
            progress_bar=False,
        )
        return state.betas.toarray()

    return solve


def skglm(blocks, y, method):
    from skglm import datafits, penalties, solvers
    from skglm.utils.data import grp_converter

    X = dense(blocks)
    indices, pointers = grp_converter(widths(blocks), X.shape[1])

    def solve(path, tol):
        solver = getattr(solvers, method)(tol=tol, max_iter=10_000, fit_intercept=False)
        betas = [np.zeros(X.shape[1])]
        for lambda2 in path[:, 1]:
            penalty = penalties.WeightedGroupL2(lambda2 / len(y), np.ones(len(blocks)), pointers, indices)
            loss, start = datafits.LogisticGroup(pointers, indices), betas[-1].copy()
            betas.append(solver.solve(X, y.ravel(), loss, penalty, start, X @ start)[0])
        return betas[1:]

    return solve


def clarabel(blocks, y):
    import cvxpy as cp

    X = sparse.hstack([sparse.block_diag(kernel) for kernel in blocks], format="csc")
    D = np.sqrt(np.asarray(X.power(2).sum(axis=0)).ravel() / y.shape[1])
    ends = np.cumsum([0, *widths(blocks)])
    groups = [slice(a, b) for a, b in zip(ends, ends[1:])]  # noqa: RUF007

    def solve(penalties, tol):
        beta, f, lambda2 = cp.Variable(X.shape[1]), cp.Variable(X.shape[0]), cp.Parameter(nonneg=True)
        objective = cp.sum(cp.logistic(-cp.multiply(y.ravel(), f))) / y.shape[1]
        objective += lambda2 * sum(cp.norm(beta[g]) for g in groups)
        if lambda1 := penalties[0, 0]:
            objective += lambda1 * sum(cp.norm(cp.multiply(D[g], beta[g])) for g in groups)
        problem, betas = cp.Problem(cp.Minimize(objective), [f == X @ beta]), []
        for lambda2.value in penalties[:, 1]:
            problem.solve(cp.CLARABEL, tol_gap_abs=tol, tol_gap_rel=tol, tol_feas=tol, max_threads=1)
            betas.append(beta.value)
        return betas

    return solve


PEERS = {
    "adelie, blocks": partial(adelie, layout="blocks"),
    "adelie, dense": partial(adelie, layout="dense"),
    "skglm, prox-Newton": partial(skglm, method="GroupProxNewton"),
    "skglm, descent": partial(skglm, method="GroupBCD"),
    "Clarabel": clarabel,
}


def main(name, folder):
    warnings.simplefilter("ignore")
    data = np.load(folder / "problem.npz")
    grams, y, penalties = data["grams"], data["labels"], data["penalties"]
    small = factor(grams[:, :2, :: y.shape[1] // 10, :: y.shape[1] // 10])
    PEERS[name](small, y[:, :: y.shape[1] // 10].copy())(penalties[-1:], 1e-2)  # import and compile

    start = time.process_time()
    blocks = factor(grams)
    solve = PEERS[name](blocks, y)
    print(time.process_time() - start, flush=True)
    flat = [F for kernel in blocks for F in kernel]
    for line in sys.stdin:
        start = time.process_time()
        try:
            betas = solve(penalties, float(line))
        except Exception as error:  # a tighter tolerance may still work
            print(f"{name} at {line.strip()}: {error}", file=sys.stderr)
            betas = np.zeros((len(penalties), sum(widths(blocks))))
        seconds = time.process_time() - start
        parts = np.split(np.array(betas), np.cumsum([F.shape[1] for F in flat])[:-1], axis=1)
        alpha = np.array([part / (F * F).sum(axis=0) @ F.T for F, part in zip(flat, parts)])
        np.save(
            folder / "alpha.npy", alpha.reshape(len(blocks), len(y), len(betas), -1).transpose(2, 1, 0, 3)
        )
        print(seconds, flush=True)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
