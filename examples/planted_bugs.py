"""Solvers with one realistic bug each. `BUGS` holds, for each, the words that the right diagnosis contains.

mtmk-verify audit --solver examples/planted_bugs.py:half_lambda3
"""

import cvxpy as cp
import numpy as np
from cvxpy_solver import spectrum
from group_lasso import design
from scipy.special import expit

from mtmk_verify import Penalty, Problem, solve
from mtmk_verify.audit.own import kos, mtmk
from mtmk_verify.solver.kos import KOSProblem, lasso_step

BUGS = {}


def bug(cause, model="mtmk"):
    """`cause` is None where none of the audit's explanations is right, so that it must offer none."""

    def register(solver):
        BUGS[solver.__name__] = solver, model, cause
        return solver

    return register


def logistic(margin):
    return cp.logistic(-margin)


def conic(
    grams,
    labels,
    l1,
    l2,
    l3,
    *,
    weight=lambda n: 1 / n,
    power=1,
    by_size=False,
    loss=logistic,
    intercept=False,
):
    """The problem in CVXPY, with the parts open that a change of λ cannot imitate."""
    spectra = [[spectrum(gram) for gram in task] for task in grams]
    betas = [[cp.Variable(len(mu)) for mu, _ in task] for task in spectra]
    total = 0
    for y, task, row in zip(labels, spectra, betas):
        f = sum((U * np.sqrt(mu)) @ beta for (mu, U), beta in zip(task, row))
        total += weight(len(y)) * cp.sum(loss(cp.multiply(y, f + cp.Variable() if intercept else f)))
    for kernel, column in zip(zip(*spectra), zip(*betas)):
        beta, D = cp.hstack(column), np.concatenate([np.sqrt(mu**power / len(U)) for mu, U in kernel])
        size = beta.size if by_size else 1
        total += (
            l1 * cp.norm(cp.multiply(D, beta)) + l2 * size**0.5 * cp.norm(beta) + l3 * cp.sum_squares(beta)
        )
    cp.Problem(cp.Minimize(total)).solve(cp.CLARABEL)
    return [[U @ (b.value / np.sqrt(mu)) for (mu, U), b in zip(*task)] for task in zip(spectra, betas)]


def first_order(grams, labels, l1):
    """The design, the map back to alpha, the slice of each group, and −∇loss, for the descents below."""
    if l1:
        raise NotImplementedError
    X, sizes, to_alpha = design(grams)
    y, weight = np.concatenate(labels), np.concatenate([np.full(len(y), 1 / len(y)) for y in labels])
    groups = np.split(np.arange(X.shape[1]), np.cumsum(sizes)[:-1])
    return (
        X * np.sqrt(weight)[:, None],
        to_alpha,
        groups,
        lambda beta: (weight * y * expit(-y * (X @ beta))) @ X,
    )


def soft(v, threshold):
    return v * max(0, 1 - threshold / max(np.linalg.norm(v), 1e-300))


@bug("d = γ")
def misprinted_zero_step(grams, labels, l1, l2, l3):
    """Algorithm 1 as printed: below the threshold d = γ. No step along that lowers the objective."""
    X, to_alpha, groups, pull = first_order(grams, labels, l1)
    beta, hs = np.zeros(X.shape[1]), [np.linalg.norm(X[:, g], 2) ** 2 / 4 for g in groups]
    for _ in range(2000):
        old = beta.copy()
        for g, h in zip(groups, hs):
            if (target := soft(h * beta[g] + pull(beta)[g], l2) / (h + 2 * l3)).any():
                beta[g] = target
        if np.linalg.norm(beta - old) <= 1e-6 * np.linalg.norm(beta):
            break
    return to_alpha(beta)


@bug("W for W²")
def w_for_w_squared(*problem):
    return conic(*problem, power=0)


@bug("summed loss")
def summed_loss(*problem):
    return conic(*problem, weight=lambda n: 1)


@bug("rows of all tasks")
def pooled_mean(grams, labels, *lambdas):
    return conic(grams, labels, *lambdas, weight=lambda n: 1 / sum(map(len, labels)))


@bug("group size")
def group_size_weights(*problem):
    return conic(*problem, by_size=True)


@bug("mean over all tasks")
def mean_over_tasks(grams, labels, *lambdas):
    return mtmk(grams, labels, *(len(labels) * value for value in lambdas))


@bug("λ2 off by a factor of 2.")
def double_lambda2(grams, labels, l1, l2, l3):
    return mtmk(grams, labels, l1, 2 * l2, l3)


@bug("λ2 off by a factor of 1.1.")
def lambda2_a_tenth_high(grams, labels, l1, l2, l3):
    return mtmk(grams, labels, l1, 1.1 * l2, l3)


@bug("λ3 off by a factor of 0.5.")
def half_lambda3(grams, labels, l1, l2, l3):
    """Only with λ3 > 0: the convention λ3 |f|²/2."""
    return mtmk(grams, labels, l1, l2, l3 / 2)


@bug("every λ off by a factor of 0.69")
def loss_in_bits(grams, labels, *lambdas):
    return mtmk(grams, labels, *(np.log(2) * value for value in lambdas))


@bug("ignore the λ1")
def ignores_lambda1(grams, labels, l1, l2, l3):
    return mtmk(grams, labels, 0, l2, l3)


@bug("ignore the λ3")
def ignores_lambda3(grams, labels, l1, l2, l3):
    """Only with λ3 > 0."""
    if not l2:
        raise NotImplementedError
    return mtmk(grams, labels, l1, l2, 0)


@bug("swap λ2 and λ3")
def swapped_lambdas(grams, labels, l1, l2, l3):
    return mtmk(grams, labels, l1, l3, l2)


@bug("groups for each task")
def groups_by_task(grams, labels, *lambdas):
    return [mtmk([task], [y], *lambdas)[0] for task, y in zip(grams, labels)]


@bug("flip the labels")
def flipped_labels(grams, labels, *lambdas):
    return mtmk(grams, [-y for y in labels], *lambdas)


@bug("α_i y_i")
def svm_convention(grams, labels, *lambdas):
    return [alpha * y for alpha, y in zip(mtmk(grams, labels, *lambdas), labels)]


@bug("stopped early")
def three_sweeps(*problem):
    return mtmk(*problem, method="bcgd", max_iter=3)


@bug("stopped early")
def fifty_gradient_steps(grams, labels, l1, l2, l3):
    X, to_alpha, groups, pull = first_order(grams, labels, l1)
    beta, h = np.zeros(X.shape[1]), np.linalg.norm(X, 2) ** 2 / 4
    for _ in range(50):
        v = h * beta + pull(beta)
        beta = np.concatenate([soft(v[g], l2) for g in groups]) / (h + 2 * l3)
    return to_alpha(beta)


@bug(None)
def truncates_tasks(grams, labels, *lambdas):
    """Only with unequal tasks: every task is cut to the size of the shortest."""
    n = min(map(len, labels))
    alpha = mtmk([[K[:n, :n] for K in task] for task in grams], [y[:n] for y in labels], *lambdas)
    return [np.pad(a, [(0, 0), (0, len(y) - n)]) for a, y in zip(alpha, labels)]


@bug(None)
def first_task_size(grams, labels, *lambdas):
    """Only with unequal tasks: every task's loss is divided by the first task's n."""
    return conic(grams, labels, *lambdas, weight=lambda n: 1 / len(labels[0]))


@bug(None)
def stacks_tasks(grams, labels, *lambdas):
    """Only with unequal tasks: a crash."""
    return mtmk(np.array(grams), np.array(labels), *lambdas)


@bug("normalise the kernels")
def normalises_in_place(grams, labels, *lambdas):
    """It changes its inputs, and answers for the changed ones."""
    for gram in (gram for task in grams for gram in task):
        gram /= gram.max() or 1
    return mtmk(grams, labels, *lambdas)


@bug(None)
def divides_by_zero_norm(*problem):
    """Only where a kernel is unused: NaN."""
    alpha = mtmk(*problem)
    norms = sum(np.linalg.norm(a, axis=1, keepdims=True) for a in alpha)
    return [a / norms * norms for a in alpha]


@bug(None)
def needs_cholesky(grams, labels, *lambdas):
    """Only with a singular Gram matrix: a crash."""
    factors = [[np.linalg.cholesky(gram) for gram in task] for task in grams]
    return mtmk([[L @ L.T for L in task] for task in factors], labels, *lambdas)


@bug("four decimals")
def four_decimals(*problem):
    """Only with large kernels: the answer goes through a file in the format "%.4f"."""
    return [alpha.round(4) for alpha in mtmk(*problem)]


@bug(None)
def transposed(*problem):
    return [alpha.T for alpha in mtmk(*problem)]


def each(change, grams):
    return [[change(K) for K in task] for task in grams]


def on_kernels(used, grams, labels, *lambdas):
    """The solution when only these kernels may be used."""
    kept = [[K * (m in used) for m, K in enumerate(task)] for task in grams]
    return mtmk(kept, labels, *lambdas)


def scores(grams, labels):
    """The size of each kernel's gradient at zero."""
    squares = [[y @ K @ y / (2 * len(y)) ** 2 for K in task] for task, y in zip(grams, labels)]
    return np.sqrt(np.sum(squares, axis=0).clip(0))


@bug("λ2 off by a factor of 20.")
def twenty_times_lambda2(grams, labels, l1, l2, l3):
    return mtmk(grams, labels, l1, 20 * l2, l3)


@bug("λ2 off by a factor of √M")
def lambda2_grows_with_kernels(grams, labels, l1, l2, l3):
    return mtmk(grams, labels, l1, l2 * len(grams[0]) ** 0.5, l3)


@bug("jitter of 1e-06")
def jitter(grams, *rest):
    return mtmk(each(lambda K: K + 1e-6 * np.eye(len(K)), grams), *rest)


@bug("jitter of 1e-06")
def relative_jitter(grams, *rest):
    return mtmk(each(lambda K: K + 1e-6 * K.trace() / len(K) * np.eye(len(K)), grams), *rest)


@bug(None)
def drops_small_eigenvalues(grams, *rest):
    def truncated(K):
        mu, U = np.linalg.eigh(K)
        return (U * np.where(mu > 1e-6 * mu[-1], mu, 0)) @ U.T

    alpha = mtmk(grams := each(truncated, grams), *rest)
    return [[np.linalg.pinv(K, 1e-7) @ K @ a for K, a in zip(*task)] for task in zip(grams, alpha)]


@bug("ridge term")
def hidden_ridge(grams, labels, l1, l2, l3):
    return mtmk(grams, labels, l1, l2, l3 + 1e-6)


@bug("centre the kernels")
def centres_kernels(grams, *rest):
    def centred(K):
        C = np.eye(len(K)) - 1 / len(K)
        return C @ K @ C

    return mtmk(each(centred, grams), *rest, tol=1e-8)


@bug("intercept")
def drops_its_intercept(*problem):
    return conic(*problem, intercept=True)


@bug("squared loss")
def squared_loss(*problem):
    return conic(*problem, loss=lambda margin: cp.square(1 - margin))


@bug("the hinge loss")
def hinge_loss(*problem):
    return conic(*problem, loss=lambda margin: cp.pos(1 - margin))


@bug("leave out kernels")
def unchecked_strong_rule(grams, labels, l1, l2, l3):
    """Only where a kernel helps beside another."""
    score = scores(grams, labels)
    return on_kernels(np.flatnonzero(score >= 2 * l2 - score.max()), grams, labels, l1, l2, l3)


@bug("leave out kernels")
def five_kernels_at_most(grams, labels, *lambdas):
    return on_kernels(np.argsort(-scores(grams, labels))[:5], grams, labels, *lambdas)


@bug("leave out kernels")
def merges_similar_kernels(grams, labels, *lambdas):
    def copies(a, b):
        return all(np.linalg.norm(t[a] - t[b]) < 0.003 * np.linalg.norm(t[a]) for t in grams)

    distinct = [m for m in range(len(grams[0])) if not any(copies(k, m) for k in range(m))]
    return on_kernels(distinct, grams, labels, *lambdas)


_active_sets = {}


@bug("keeps state")
def remembers_its_active_set(grams, labels, *lambdas):
    """Only when the same data come again."""
    key = b"".join(K.tobytes() for task in grams for K in task)
    alpha = on_kernels(_active_sets.get(key, range(len(grams[0]))), grams, labels, *lambdas)
    _active_sets[key] = np.flatnonzero(sum(np.abs(a).sum(axis=1) for a in alpha))
    return alpha


@bug("last rows")
def drops_the_last_batch(grams, labels, *lambdas):
    """Only with more than 64 rows."""
    if lambdas[0]:
        raise NotImplementedError
    weights = [np.arange(len(y)) < (len(y) // 64 * 64 or len(y)) for y in labels]
    return solve(Problem(grams, labels, weights=weights), Penalty(*lambdas), tol=1e-10).alpha


@bug(None)
def rank_100_at_most(grams, *rest):
    def truncated(K):
        mu, U = np.linalg.eigh(K)
        return K if len(K) <= 100 else (U[:, -100:] * mu[-100:].clip(0)) @ U[:, -100:].T

    return mtmk(each(truncated, grams), *rest)


@bug(None)
def sixteen_tasks_at_a_time(grams, labels, *lambdas):
    starts = range(0, len(labels), 16)
    return [a for t in starts for a in mtmk(grams[t : t + 16], labels[t : t + 16], *lambdas)]


@bug("collapse to zero", "sparse-kos")
def kos_starts_at_zero(X, *rest):
    return kos(X, *rest, start=np.zeros(X.shape[1]))


@bug("factor of 2", "sparse-kos")
def kos_double_lambda(X, y, sigma2, gamma, lam):
    return kos(X, y, sigma2, gamma, 2 * lam)


@bug("λ off by a factor of 20.", "sparse-kos")
def kos_twenty_lambda(X, y, sigma2, gamma, lam):
    return kos(X, y, sigma2, gamma, 20 * lam)


@bug("sigma2 off by a factor of 2.", "sparse-kos")
def kos_two_sigma_squared(X, y, sigma2, gamma, lam):
    return kos(X, y, 2 * sigma2, gamma, lam)


@bug("gamma off by a factor of 1/n", "sparse-kos")
def kos_gamma_without_n(X, y, sigma2, gamma, lam):
    return kos(X, y, sigma2, gamma / len(y), lam)


@bug(None, "sparse-kos")
def kos_one_step(*arguments):
    """A single linearised step, with no backtracking."""
    problem = KOSProblem(*arguments)
    return lasso_step(*problem.linearise(problem.at(np.ones(problem.p))), problem.lam)
