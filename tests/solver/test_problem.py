import tracemalloc

import numpy as np
import pytest

import mtmk_verify as mv
from mtmk_verify.solver.kernels import Constant, Gaussian, Linear, Polynomial, Sigmoid, paper_pool

pytestmark = pytest.mark.filterwarnings("error")
X = np.random.default_rng(0).integers(-3, 4, size=(12, 3)).astype(float)
K, Y = X @ X.T, X[:, 0] + X[:, 1] > 0
PENALTY = mv.Penalty(0.01, 0.05, 0.01)


def fitted(grams, labels, **options):
    return np.concatenate(mv.solve(mv.Problem(grams, labels, **options), PENALTY, 1e-10).fitted)


def read_only(array):
    return np.broadcast_to(array, array.shape)


def changed(array, where, value):
    array = np.array(array, dtype=float)
    array[where] = value
    return array


@pytest.mark.parametrize(
    "coding", [(0, 1), (-1, 1), (1, 2), (0, 2), (False, True), ("cat", "dog"), (0.0, 1.0)]
)
def test_label_codings_give_the_same_fit_even_in_a_task_of_one_class(coding):
    low, high = coding
    labels = [[high if y else low for y in Y], [low] * 12, np.array([high] * 12, dtype=object)]
    assert fitted([[K]] * 3, labels) == pytest.approx(
        fitted([[K]] * 3, [2 * Y - 1, -np.ones(12), np.ones(12)])
    )
    assert fitted([[K]], labels[:1])[Y].mean() > 0


@pytest.mark.parametrize("form", [np.ndarray.tolist, np.asfortranarray, np.int64, np.float32, read_only])
def test_array_forms_give_the_same_fit_and_stay_unchanged(form):
    gram = form(K)
    assert fitted([[gram]], [Y]) == pytest.approx(fitted([[K]], [Y]))
    assert np.array_equal(gram, X @ X.T)


@pytest.mark.parametrize(("dtype", "eigenvalue"), [(float, -1e-16), (float, -1e-13), (np.float32, -1e-7)])
@pytest.mark.parametrize("scale", [1e-12, 1, 1e12])
def test_rounding_is_not_indefiniteness(dtype, eigenvalue, scale):
    Q = np.linalg.qr(np.random.default_rng(1).normal(size=(12, 12)))[0]
    gram = (scale * Q * [1, 0.5, eigenvalue, *[0] * 9] @ Q.T).astype(dtype)
    assert mv.solve(mv.Problem([[gram]], [Y]), mv.Penalty(lambda2=0.01 * scale**0.5)).converged


@pytest.mark.parametrize(
    ("gram", "labels", "message"),
    [
        (K, np.arange(12) % 3, "Task 1 has 3 label values"),
        (K, changed(Y, 2, np.nan), "Task 1.*NaN"),
        (K, ["a", "b"] * 5 + ["a", np.nan], "Task 1.*NaN"),
        (K, ["a"] * 12, "Task 1 has one class only"),
        (K, Y[:, None], r"Task 1.*shape \(12, 1\)"),
        (K[:0, :0], [], "Task 1 is empty"),
        (K, Y[:-1], r"task 1, kernel 0.*shape \(12, 12\)"),
        (X, Y, "task 1, kernel 0.*from_features"),
        (changed(K, (11, 3), np.nan), Y, r"task 1, kernel 0.*\(11, 3\).* is nan"),
        (changed(np.eye(12), (3, 11), np.inf), Y, r"\(3, 11\).* is inf"),
        (changed(np.eye(12), (3, 11), 0.1), Y, "not symmetric"),
        (changed(np.eye(12), (11, 3), 0.1), Y, "not symmetric"),
        (changed(K, (2, 9), 1e-6 + K[2, 9]), Y, "not symmetric"),
        (np.tanh(K), Y, "task 1, kernel 0.*eigenvalue -.*clip=True"),
        (1e-20 * (1 - np.eye(12)), Y, "indefinite"),
        (-np.eye(12), Y, "indefinite"),
        (K + 0j, Y, "real numbers"),
        ([[1, 2], [3]], [0, 1], "rectangular"),
    ],
)
def test_bad_data_is_named(gram, labels, message):
    with pytest.raises(ValueError, match=message):
        mv.Problem([[K, K], [gram, gram]], [Y, labels])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: mv.Penalty(lambda1=-1, lambda2=1), "lambda1"),
        (lambda: mv.Penalty(lambda3=np.nan), "lambda3"),
        (lambda: mv.Penalty(lambda1=1), "lambda2 or lambda3"),
        (lambda: mv.Problem([], []), "0 tasks"),
        (lambda: mv.Problem([[K], [K, K]], [Y, Y]), "Task 1 has 2 kernels"),
        (lambda: mv.Problem([[K]], [Y, Y]), "labels for 2"),
        (lambda: mv.Problem([[np.broadcast_to(1.0, (10**6,) * 2)]], [np.ones(10**6)]), "GB"),
        (lambda: mv.Problem.from_features([[mv.Lookup(X, np.arange(1, 13))]], [Y]), "index"),
        (lambda: mv.Problem.from_data([X], [Y], [Sigmoid(1.0)]), "kernel 0.*indefinite"),
        (lambda: mv.Problem.from_data([X], [Y], [Linear(columns=[3])]), "columns"),
        (lambda: mv.Problem.from_data([X[1:]], [Y], [Linear()]), "11 rows"),
        (lambda: mv.solve(mv.Problem([[K]], [Y]), PENALTY, method="bcd"), "Did you mean 'bcgd'"),
        (lambda: mv.solve(mv.Problem([[K]], [Y]), PENALTY, tol=np.nan), "tol"),
        (lambda: mv.solve(mv.Problem([[K]], [Y]), PENALTY).predict([X]), "from_data"),
        (lambda: mv.certify(mv.Problem([[K]], [Y]), PENALTY, [np.zeros((12, 1))]), "task 0.*shape"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_clipping_keeps_the_positive_part():
    values, vectors = np.linalg.eigh(np.tanh(K))
    positive = vectors * np.maximum(values, 0) @ vectors.T
    assert fitted([[np.tanh(K)]], [Y], clip=True) == pytest.approx(fitted([[positive]], [Y]), abs=1e-6)


@pytest.mark.parametrize(("n", "p"), [(20, 1), (200, 1), (60, 20)])
def test_data_gives_the_fit_of_its_gram_matrices_and_predicts_with_them(n, p):
    rng = np.random.default_rng(0)
    inputs, new = [rng.uniform(-1, 1, (size, p)) for size in (n, n + 7)], rng.uniform(-1, 1, (5, p))
    labels, pool = (
        [np.sin(3 * x[:, 0]) > rng.normal(size=len(x)) for x in inputs],
        [*paper_pool(offset=1.0), Constant()],
    )
    problem = mv.Problem.from_data(inputs, labels, pool, clip=True)
    solution = mv.solve(problem, mv.Penalty(0.002, 0.005, 0.002), 1e-9)
    grams = [[k(x, x) / scale for k, scale in zip(pool, problem.scales)] for x in inputs]
    assert max(row[-2].diagonal().max() for row in grams) == pytest.approx(1)
    assert (
        mv.certify(mv.Problem(grams, labels, clip=True), solution.penalty, solution.alpha).relative_gap < 1e-6
    )
    assert solution.predict(inputs)[1] == pytest.approx(solution.fitted[1], abs=1e-7)
    expected = sum(k(new, inputs[0]) @ a / s for k, a, s in zip(pool, solution.alpha[0], problem.scales))
    assert solution.predict([new, new])[0] == pytest.approx(expected)


def test_low_rank_kernels_on_shared_inputs_form_no_gram_matrix_and_share_factors():
    x = np.random.default_rng(0).uniform(-1, 1, (20_000, 1))
    tracemalloc.start()
    problem = mv.Problem.from_data([x, x], [x[:, 0] > 0, x[:, 0] ** 2 > 0.3], [Gaussian(1.0), Polynomial(3)])
    solution = mv.solve(problem, PENALTY)
    assert solution.converged and solution.alpha[0].shape == (2, 20_000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 20_000**2 / 20
    assert problem.design().tasks[0] is problem.design().tasks[1]


def test_a_subset_is_the_problem_of_its_tasks_and_kernels():
    subset = mv.Problem([[K, K**2], [K + 1, K**3]], [Y, ~Y]).subset(tasks=[1], kernels=[0])
    assert mv.solve(subset, PENALTY, 1e-10).fitted[0] == pytest.approx(fitted([[K + 1]], [~Y]))
