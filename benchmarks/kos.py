"""Time, memory, feature selection and accuracy of SparseKOS: python benchmarks/kos.py [--paper] [--large]"""

import sys
import time
import tracemalloc
from collections.abc import Callable

import numpy as np
from sklearn.datasets import load_breast_cancer, load_wine, make_circles, make_moons
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from mtmk_verify.estimators.sparse_kos import SparseKOS
from mtmk_verify.solver.kos_data import ring


def seconds(model: SparseKOS, X: np.ndarray, y: np.ndarray) -> float:
    start = time.process_time()
    model.fit(X, y)
    return time.process_time() - start


def small_ring(seeds: int = 100) -> None:
    times: dict[str, list[float]] = {"choosing the parameters": [], "search": [], "paper": []}
    exact, accuracy = 0, []
    for seed in range(seeds):
        data, model = ring(seed=seed), SparseKOS()
        times["choosing the parameters"].append(seconds(model, *data))
        exact += np.flatnonzero(model.weights_).tolist() == [0, 1]
        accuracy.append(model.score(*ring(1000, seed=seeds + seed)))
        for tuning in ("search", "paper"):
            given = SparseKOS(model.sigma2_, model.gamma_, model.lam_, standardize=True, tuning=tuning)
            times[tuning].append(seconds(given, *data))
    print(f"ring, n=179, p=4: exactly the ring on {exact} of {seeds} seeds, accuracy {np.mean(accuracy):.3f}")
    for name, each in times.items():
        print(f"  {name}: median {1e3 * np.median(each):.0f} ms, slowest {1e3 * max(each):.0f} ms")


def cube(rule: Callable, dimension: int = 2) -> Callable:
    def draw(n: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
        X = np.random.default_rng(seed).uniform(-1, 1, (n, dimension))
        return X, rule(*X.T)

    return draw


BOUNDARIES = {
    "Two rings": lambda n, seed: make_circles(n, noise=0.1, factor=0.5, random_state=seed),
    "Two moons": lambda n, seed: make_moons(n, noise=0.15, random_state=seed),
    "Quadrants (XOR)": cube(lambda a, b: a * b > 0),
    "Sine wave": cube(lambda a, b: b > 0.6 * np.sin(4 * a)),
    "Ball in three features": cube(lambda a, b, c: a**2 + b**2 + c**2 < 0.95, 3),
    "3 x 3 chessboard": cube(lambda a, b: (np.floor(1.5 * (a + 1)) + np.floor(1.5 * (b + 1))) % 2 == 0),
}


def among_noise(tuning: str, noises: tuple[int, ...], seeds: range = range(100, 105)) -> None:
    print(
        f"tuning={tuning}, 300 rows. Mean (least) accuracy, features kept and seconds, for {noises} of noise:"
    )
    for name, draw in BOUNDARIES.items():
        cells = []
        for noise in noises:
            runs = []
            for seed in seeds:
                (signal, y), model = draw(2300, seed), SparseKOS(tuning=tuning)
                X = np.c_[np.random.default_rng([seed, 1]).normal(size=(2300, noise)), signal]
                took = seconds(model, X[:300], y[:300])
                runs.append((model.score(X[300:], y[300:]), np.count_nonzero(model.weights_), took))
            (accuracy, kept, took), least = np.mean(runs, axis=0), min(runs)[0]
            cells.append(f"{accuracy:.3f} ({least:.3f}) | {kept:.1f} | {took:.1f}")
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def shifted(n: int, p: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Standard normal features, of which the first two differ in mean by 2 between the classes."""
    y = np.arange(n) % 2
    return np.random.default_rng(seed).normal(size=(n, p)) + 2 * np.outer(y, np.arange(p) < 2), y


def large(data: Callable, n: int, p: int) -> None:
    model = SparseKOS()
    tracemalloc.start()
    took = seconds(model, *data(n, p))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    once = seconds(SparseKOS(model.sigma2_, model.gamma_, model.lam_, standardize=True), *data(n, p))
    print(
        f"{data.__name__}, n={n}, p={p}: choosing {took:.0f} s, one fit {once:.1f} s, {peak / 1e6:.0f} MB, "
        f"{np.count_nonzero(model.weights_)} features, accuracy {model.score(*data(1000, p, seed=1)):.3f}"
    )


def real_data() -> None:
    grid = {"svc__C": [0.1, 1, 10, 100], "svc__gamma": [0.001, 0.01, 0.1]}
    models = {
        "SparseKOS": SparseKOS(),
        "tuned SVC": GridSearchCV(make_pipeline(StandardScaler(), SVC()), grid),
    }
    for load in (load_breast_cancer, load_wine):
        X, y = load(return_X_y=True)
        folds = StratifiedKFold(5, shuffle=True, random_state=0)
        for name, model in models.items():
            result = cross_validate(model, X, y == 1, cv=folds, scoring="roc_auc", return_estimator=True)
            kept = np.mean(
                [np.count_nonzero(getattr(m, "weights_", np.ones(X.shape[1]))) for m in result["estimator"]]
            )
            print(f"{load.__name__}, {name}: AUROC {result['test_score'].mean():.3f}, {kept:.0f} features")


if __name__ == "__main__":
    with threadpool_limits(1):
        small_ring()
        among_noise("search", (60, 200))
        real_data()
        if "--paper" in sys.argv:
            among_noise("paper", (60,))
        if "--large" in sys.argv:
            large(ring, 1000, 20)
            large(ring, 1000, 200)
            large(shifted, 1000, 200)
