"""Time, memory, feature selection and accuracy of SparseKOS: python benchmarks/kos.py [--large]"""

import sys
import time
import tracemalloc

import numpy as np
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from mtmk_verify.solver.kos_data import ring
from mtmk_verify.solver.kos_estimator import SparseKOS


def seconds(model: SparseKOS, X: np.ndarray, y: np.ndarray) -> float:
    start = time.process_time()
    model.fit(X, y)
    return time.process_time() - start


def small_ring(seeds: int = 100) -> None:
    times: dict[str, list[float]] = {"choosing the parameters": [], "lbfgs": [], "linearised": []}
    exact, accuracy = 0, []
    for seed in range(seeds):
        data, model = ring(seed=seed), SparseKOS()
        times["choosing the parameters"].append(seconds(model, *data))
        exact += np.flatnonzero(model.weights_).tolist() == [0, 1]
        accuracy.append(model.score(*ring(1000, seed=seeds + seed)))
        for method in ("lbfgs", "linearised"):
            given = SparseKOS(model.sigma2_, model.gamma_, model.lam_, standardize=True, method=method)
            times[method].append(seconds(given, *data))
    print(f"ring, n=179, p=4: exactly the ring on {exact} of {seeds} seeds, accuracy {np.mean(accuracy):.3f}")
    for name, each in times.items():
        print(f"  {name}: median {1e3 * np.median(each):.0f} ms, slowest {1e3 * max(each):.0f} ms")


def large_ring(n: int, p: int, lam: float | None) -> None:
    model = SparseKOS(lam=lam)
    tracemalloc.start()
    took = seconds(model, *ring(n, p))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    print(
        f"ring, n={n}, p={p}, lam={lam}: {took:.1f} s, {peak / 1e6:.0f} MB, residual {model.residual_:.0e}, "
        f"{np.count_nonzero(model.weights_)} features, accuracy {model.score(*ring(1000, p, seed=1)):.3f}"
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
        real_data()
        large_ring(1000, 20, None)
        large_ring(1000, 200, None if "--large" in sys.argv else 1e-4)
