"""How alike the targets of neighbouring rows are, as a share of how unlike two random rows' are.

With the rows sorted by a column, that share estimates 1 − R² of the best function of the column alone, whatever its
shape (the difference estimator of Rice, 1984). Numbers are compared by rank, so that no outlier decides.
"""

from dataclasses import dataclass

import numpy as np
from scipy.stats import rankdata

from foldwise.metrics.target import Target
from foldwise.numerics.arrays import Floats, Ints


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
        differences = self.values[firsts] - self.values[seconds]
        total = np.count_nonzero(differences) - forgiven if self.classes else differences @ differences
        return float(total / len(differences) / self.chance)

    def along(self, order: Ints, forgiven: int = 0) -> float:
        """The unexplained share between each row of `order` and the next."""
        return self.unexplained(order[:-1], order[1:], forgiven)

    def within(self, codes: Ints) -> float:
        """The unexplained share between rows of the same code; 1 where too few rows share theirs."""
        firsts, seconds = pairs_within(codes)
        return self.unexplained(firsts, seconds) if 3 * len(firsts) >= len(codes) else 1.0


def sorted_at_random(codes: Ints) -> Ints:
    """The order that sorts the codes. Ties are shuffled, so that the file's own order plays no part."""
    shuffled = np.random.default_rng(0).permutation(len(codes))
    return shuffled[np.argsort(codes[shuffled], kind="stable")]


def pairs_within(codes: Ints) -> tuple[Ints, Ints]:
    """Rows, each with another of the same code."""
    order = sorted_at_random(codes)
    same = codes[order[:-1]] == codes[order[1:]]
    return order[:-1][same], order[1:][same]


def one_way_share(values: Ints) -> float:
    """The share of the changes from row to row that go the commoner way: 1 if sorted, and about half if shuffled."""
    signs = np.sign(np.diff(values))
    moves = np.count_nonzero(signs)
    return float(0.5 + abs(signs.sum()) / moves / 2) if moves else 0.5
