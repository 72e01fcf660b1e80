"""Finding the features that matter, as a start for sparse KOS.

At w = 1 among many noise features all points are equally far apart, and a descent sees no slope. So features
are proposed in two ways, all at once under a wide kernel and a few at a time by screening, and `evidence`
decides which stay.
"""

from dataclasses import replace
from operator import attrgetter

import numpy as np
from scipy.stats import rankdata
from sklearn.preprocessing import StandardScaler

from mtmk_verify.estimators.kos.evidence import MarginalLikelihood, Relevance
from mtmk_verify.solver.kos.steps import scores

HARMONICS = 5  # cosines of each feature's rank, for screening
CHANCE = 4.0  # a squared t statistic up to this counts for nothing
PAIRED = 400  # pairs are screened among so many features, the most promising on their own
PROPOSED = 4  # features in each round of screening
ROUNDS = 4
ROWS_PER_CLASS = 500  # a larger class is thinned for the search
FEWEST_ROWS = 20  # fewer hold too little evidence for any feature
FAINT = 0.03  # of the largest weight

_cost = attrgetter("cost")


def relevant_features(X: np.ndarray, y: np.ndarray, rng: np.random.RandomState) -> Relevance:
    """The best kernel found for inputs X and boolean labels y. Its inverse lengths are in the units of X."""
    rows = distinct_rows(X, y)
    rows = np.sort(
        np.concatenate([rng.permutation(rows[y[rows] == side])[:ROWS_PER_CLASS] for side in (0, 1)])
    )
    scaler = StandardScaler().set_output(transform="default")
    evidence = MarginalLikelihood(scaler.fit_transform(X[rows]), scores(y[rows]))
    varying, p = np.ptp(X[rows], axis=0) > 0, X.shape[1]

    few = _add_by_screening(evidence, varying)
    wide = evidence.fit(np.maximum(few.v, varying / np.sqrt(4 * p)), few.ridge)
    candidates = [few, _prune(evidence, wide)]
    # Many weak features cannot each pay for a weight, but can share one.
    order, count = np.argsort(-np.abs(evidence.z @ evidence.x) - varying, kind="stable"), varying.sum()
    while count > 1:
        shared = np.isin(np.arange(p), order[:count]) / np.sqrt(2 * count)
        candidates.append(evidence.fit(shared, 1.0, tied=True))
        count //= 2
    best = min(candidates, key=_cost)
    return replace(best, v=best.v / scaler.scale_)


def distinct_rows(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The rows less their copies, which would vouch for each other. Discrete inputs keep all rows."""
    rows = np.sort(np.unique(np.column_stack([X, y]), axis=0, return_index=True)[1])
    values = 1 + np.count_nonzero(np.diff(np.sort(X, axis=0), axis=0), axis=0).max()
    return rows if values > max(len(rows) / 2, FEWEST_ROWS) else np.arange(len(X))


def _add_by_screening(evidence: MarginalLikelihood, varying: np.ndarray) -> Relevance:
    """From no features, add those that best follow the residuals, for as long as that gains a nat."""
    best, waves = evidence.at(np.zeros(len(varying)), 1.0), _waves(evidence.x)
    for _ in range(ROUNDS):
        v = best.v.copy()
        v[_screen(waves, best.residuals, varying & (v == 0))] = 0.3 if v.any() else 0.5
        trial = _prune(evidence, evidence.fit(v, best.ridge))
        if trial.cost > best.cost - 1:
            break
        best = trial
    return best


def _prune(evidence: MarginalLikelihood, fit: Relevance) -> Relevance:
    """Drop each feature that does not pay for itself, faintest first, and fit again until all do."""
    while True:
        kept = evidence.at(fit.v * (fit.v > FAINT * fit.v.max()), fit.ridge)
        kept = min(fit, kept, key=_cost)
        for k in np.argsort(kept.v)[np.sum(kept.v == 0) :]:
            kept = min(kept, evidence.at(kept.v * (np.arange(len(kept.v)) != k), kept.ridge), key=_cost)
        if kept is fit:
            return fit
        fit = evidence.fit(kept.v, kept.ridge)


def _waves(x: np.ndarray) -> np.ndarray:
    """Centred cosines of each feature's rank, of shape (n, p, HARMONICS)."""
    ranks = (rankdata(x, axis=0) - 0.5) / len(x)
    waves = np.cos(np.pi * ranks[:, :, None] * np.arange(1, HARMONICS + 1))
    return (waves - waves.mean(axis=0)).astype(np.float32)


def _screen(waves: np.ndarray, residuals: np.ndarray, eligible: np.ndarray) -> np.ndarray:
    """The eligible features whose waves, alone or times those of another, best follow the residuals."""
    n, p, _ = waves.shape
    r = residuals.astype(np.float32)[:, None]

    def excess(left: np.ndarray, right: np.ndarray) -> np.ndarray:
        weighted = r * left
        squared_t = (weighted.T @ right) ** 2 / ((weighted**2).T @ right**2 + 1e-9)
        return np.maximum(squared_t - CHANCE, 0)

    score = excess(waves.reshape(n, -1), np.ones_like(r)).reshape(p, -1).sum(axis=1)
    paired = np.argsort(np.where(eligible, -score, -np.inf), kind="stable")[:PAIRED]
    flat, q = waves[:, paired].reshape(n, -1), len(paired)
    pairs = excess(flat, flat).reshape(q, HARMONICS, q, HARMONICS).sum(axis=(1, 3))
    np.fill_diagonal(pairs, 0)
    by_pair = np.zeros(p)
    by_pair[paired] = pairs.max(axis=1)
    leaders = [np.argsort(-each * eligible, kind="stable")[: PROPOSED // 2] for each in (score, by_pair)]
    chosen = np.unique(leaders)
    return chosen[eligible[chosen]]
