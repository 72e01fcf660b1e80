"""The MTMK problem in CVXPY, solved by Clarabel at tight tolerance. It shares no code with mtmk_verify.

mtmk-verify audit --solver examples/cvxpy_solver.py:solve
"""

import cvxpy as cp
import numpy as np


def spectrum(gram):
    """The eigenvalues above rounding level, and their eigenvectors. A zero matrix keeps one zero column."""
    values, vectors = np.linalg.eigh(np.asarray(gram, float))
    keep = values > len(values) * np.finfo(float).eps * max(values[-1], 0)
    return (values[keep], vectors[:, keep]) if keep.any() else (np.ones(1), np.zeros((len(values), 1)))


def solve(grams, labels, lambda1, lambda2, lambda3):
    spectra = [[spectrum(gram) for gram in task] for task in grams]
    weights, fitted, penalty = [], [0] * len(labels), 0
    for kernel in zip(*spectra):
        # With K = U diag(mu) U', write f = U sqrt(mu) beta. Clarabel sees beta in units that make f about 1.
        unit = min(1, max(mu[-1] for mu, _ in kernel) ** -0.5)
        scaled = [cp.Variable(len(mu)) for mu, _ in kernel]
        weights.append([unit * z for z in scaled])
        empirical = []
        for t, (mu, U) in enumerate(kernel):
            fitted[t] = fitted[t] + (U * np.sqrt(mu) * unit) @ scaled[t]
            empirical.append(cp.multiply(np.sqrt(mu / len(U)) * unit, scaled[t]))
        if lambda1:
            penalty += lambda1 * cp.norm(cp.hstack(empirical))
        if lambda2:
            penalty += lambda2 * unit * cp.norm(cp.hstack(scaled))
        if lambda3:
            penalty += lambda3 * unit**2 * cp.sum_squares(cp.hstack(scaled))
    loss = sum(cp.sum(cp.logistic(-cp.multiply(y, f))) / len(y) for y, f in zip(labels, fitted))
    problem = cp.Problem(cp.Minimize(loss + penalty))
    tight = {"tol_gap_abs": 1e-10, "tol_gap_rel": 1e-10, "tol_feas": 1e-10}
    problem.solve(cp.CLARABEL, max_step_fraction=0.9, **tight)
    return [
        np.array([U @ (weights[m][t].value / np.sqrt(mu)) for m, (mu, U) in enumerate(task)])
        for t, task in enumerate(spectra)
    ]


if __name__ == "__main__":
    from program import main

    main(solve)
