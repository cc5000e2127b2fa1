"""The rows, their splits, and how predictions for them are scored."""

from foldwise.validation.fold import Fold
from foldwise.validation.held_out import Layout
from foldwise.validation.metrics import METRICS, CountMetric, Metric, RankingMetric, RowMetric
from foldwise.validation.problem import Problem, Target
from foldwise.validation.scoring import Scoring
from foldwise.validation.splits import Splits

__all__ = [
    "METRICS",
    "CountMetric",
    "Fold",
    "Layout",
    "Metric",
    "Problem",
    "RankingMetric",
    "RowMetric",
    "Scoring",
    "Splits",
    "Target",
]
