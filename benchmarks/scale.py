"""Time for tiny problems, and time and memory of the feature route over a tenfold range of n, T and M."""

import time
import tracemalloc

import numpy as np
import workloads
from threadpoolctl import threadpool_limits

import mtmk_verify as mv
from mtmk_verify.solver.kernels import Gaussian, Linear, Polynomial


def tiny(penalty: mv.Penalty, count: int = 1000) -> None:
    rng, pool = np.random.default_rng(1), [Linear(), Gaussian(0.5), Polynomial(2, 0.3)]
    cases = [
        ([[k(X, X) for k in pool] for X in tasks], np.sign(tasks[:, :, 0] + rng.normal(size=(2, 10))))
        for tasks in rng.normal(size=(count, 2, 10, 2))
    ]
    start = time.perf_counter()
    for grams, labels in cases:
        solution = mv.solve(mv.Problem(grams, labels), penalty)
        assert solution.converged and solution.alpha
    print(f"T=2, n=10, M=3, {penalty}: {(time.perf_counter() - start) / count * 1e3:.2f} ms each")


def large(T: int, n: int, M: int, lambda1: float = 0.0, shift: float = 0.0) -> None:
    """λ2 is a hundredth of the zero threshold. `shift` uncentres the features, which makes them collinear."""
    features, labels = workloads.fourier(np.random.default_rng(1), T, n, M)
    for F in (F for row in features for F in row):
        F += shift
    tracemalloc.start()
    start = time.perf_counter()
    problem = mv.Problem.from_features(features, labels)
    lambda2 = mv.zero_threshold(problem) / 100
    solution = mv.solve(problem, mv.Penalty(lambda1 * lambda2, lambda2))
    seconds, extra, size = time.perf_counter() - start, tracemalloc.get_traced_memory()[1], 8 * 32 * T * n * M
    tracemalloc.stop()
    assert solution.converged
    kind = f"{M}" + ", with λ1 = λ2" * bool(lambda1) + ", uncentred and so collinear" * bool(shift)
    print(f"| {T} | {n:,} | {kind} | {seconds:.1f} | {1 + extra / size:.2f} |", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        for lambdas in (0, 0.05, 0), (0, 0.05, 0.01), (0.03, 0.05, 0.01):
            tiny(mv.Penalty(*lambdas))
        print("\n| T | n | M | Seconds | Memory over that of the features |\n|---|---|---|---|---|")
        for shape in (4, 5000, 32), (4, 50_000, 32), (40, 5000, 32), (4, 20_000, 10), (4, 20_000, 100):
            large(*shape)
        large(4, 50_000, 32, lambda1=1.0)
        large(4, 50_000, 32, shift=0.1)
