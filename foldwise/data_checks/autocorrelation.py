"""How alike the targets of neighbouring rows are, as a share of how unlike two random rows' are.

With the rows sorted by a column, that share estimates 1 − R² of the best function of the column alone, whatever its
shape (the difference estimator of Rice, 1984). Numbers are compared by rank, so that no outlier decides.
"""

from dataclasses import dataclass

import numpy as np
from scipy.stats import rankdata

from foldwise.arrays import Floats, Ints
from foldwise.metrics.target import Target


@dataclass(frozen=True)
class Autocorrelation:
    values: Floats
    classes: bool
    chance: float

    @classmethod
    def of(cls, target: Target) -> "Autocorrelation":
        if target.classes:
            return cls(target.y, True, 1 - float(((np.bincount(target.y) / len(target.y)) ** 2).sum()))
        ranks = rankdata(target.y)
        return cls(ranks, False, 2 * float(ranks.var()))

    def unexplained(self, firsts: Ints, seconds: Ints, forgiven: int = 0) -> float:
        """0 if the paired rows' targets are equal, and about 1 if pairing says nothing."""
        if not len(firsts) or not self.chance:
            return 1.0
        gaps = self.values[firsts] - self.values[seconds]
        total = np.count_nonzero(gaps) - forgiven if self.classes else gaps @ gaps
        return float(total / len(gaps) / self.chance)

    def along(self, order: Ints, forgiven: int = 0) -> float:
        """Between each row of `order` and the next."""
        return self.unexplained(order[:-1], order[1:], forgiven)

    def within(self, codes: Ints) -> float:
        """Between rows of the same code; 1 where too few rows share theirs."""
        shuffled = np.random.default_rng(0).permutation(len(codes))
        order = shuffled[np.argsort(codes[shuffled], kind="stable")]
        same = codes[order[:-1]] == codes[order[1:]]
        return self.unexplained(order[:-1][same], order[1:][same]) if 3 * same.sum() >= len(codes) else 1.0
