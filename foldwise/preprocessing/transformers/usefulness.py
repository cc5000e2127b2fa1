"""The choice of the columns that are worth pairing, by their importance in a small forest."""

from typing import Any, Self

import numpy as np
from scipy.stats import rankdata
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

from .base import Floats
from .encoders import TargetMeans
from .selection import KeptTerms

ROWS, TREES, TERMS_A_SPLIT = 2_000, 20, 100


class MostUseful(KeptTerms):
    """The `k` numbers and the `k` categories that extremely randomised trees gain most from.

    Unlike an F statistic, trees see curves and interactions. The first `numbers` inputs are numbers, and the others
    are level codes, which the trees see as cross-fitted target means.
    """

    def __init__(self, k: int, numbers: int, has_classes: bool, seed: int = 0) -> None:
        self.k, self.numbers, self.has_classes, self.seed = k, numbers, has_classes, seed

    def fit(self, x: Floats, y: Any = None) -> Self:
        kinds = np.split(np.arange(x.shape[1]), [self.numbers])
        if max(map(len, kinds)) > self.k:
            importances = self._importances(x, np.asarray(y))
            kinds = [own[np.argsort(-importances[own], kind="stable")[: self.k]] for own in kinds]
        self.kept_ = np.sort(np.concatenate(kinds))
        return self

    def _importances(self, x: Floats, y: Any) -> Floats:
        rows = np.random.default_rng(self.seed).permutation(len(x))[:ROWS]
        terms, sources = x[rows, : self.numbers], np.arange(self.numbers)
        if categories := x.shape[1] - self.numbers:
            means = TargetMeans(self.has_classes, self.seed).fit_transform(x[:, self.numbers :].astype(np.intp), y)
            terms = np.hstack([terms, means[rows]])
            sources = np.append(sources, self.numbers + np.arange(categories).repeat(means.shape[1] // categories))
        forest = (ExtraTreesClassifier if self.has_classes else ExtraTreesRegressor)(
            TREES,
            max_features=min(TERMS_A_SPLIT, max(1, len(sources) // 3)),
            min_samples_leaf=max(2, len(rows) // 200),
            random_state=self.seed,
        )
        target = y[rows]
        if not self.has_classes:  # Trees stop splitting at a fixed small gain.
            target = (target - target.mean()) / (target.std() or 1)
        # Ranks, since a random threshold on a skewed number would seldom fall among its rows.
        forest.fit(rankdata(np.nan_to_num(terms, nan=-np.inf), axis=0), target)
        return np.asarray(np.bincount(sources, forest.feature_importances_), float)
