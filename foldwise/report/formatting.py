"""How numbers, metrics, candidates and splits are written for people."""

import json
import math
from dataclasses import dataclass
from typing import assert_never

from foldwise.schemas.base import Params
from foldwise.schemas.schemes import Backtest, Holdout, LeaveOneOut, MonteCarlo, Predefined, TimeSeries, VFold
from foldwise.schemas.spec import Spec

_LARGE = {"million": 1e6, "billion": 1e9, "trillion": 1e12, "quadrillion": 1e15, "quintillion": 1e18}


def number(value: float, digits: int = 4) -> str:
    """With that many significant digits, or all those before the point."""
    if value == 0:
        return "0"
    size = math.floor(math.log10(abs(float(f"{value:.{digits}g}"))))
    text = f"{value:,.{max(digits - 1 - size, 0)}f}" if -5 < size < 12 else f"{value:.{digits - 1}e}"
    return text.replace("-", "−")


def compact(value: float, digits: int = 3) -> str:
    """A number to take in at a glance: `1.52 billion`."""
    for word, size in _LARGE.items():
        if size <= abs(float(f"{value:.{digits}g}")) < 1000 * size:
            return f"{number(value / size, digits)}\N{NO-BREAK SPACE}{word}"
    return number(value, digits)


def percent(share: float) -> str:
    """Never rounded to all or nothing unless it is."""
    margin = min(abs(share), abs(1 - share))
    return f"{share:.{1 if margin < 1e-12 else max(1, -2 - math.floor(math.log10(margin)))}%}"


def counted(count: int, noun: str) -> str:
    """`1 row`, `2,000 rows`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


@dataclass(frozen=True)
class MetricWords:
    """A metric as its users know it. Foldwise keeps a score as 1 − score; they read the score itself."""

    name: str
    article: str = "a"
    is_score: bool = False
    is_share: bool = False

    @property
    def title(self) -> str:
        """The name, over a column."""
        return self.name[0].upper() + self.name[1:]

    @property
    def error_name(self) -> str:
        """The name of the error, which for a score is 1 − score."""
        return f"1 − {self.name}" if self.is_score else self.name

    @property
    def heading(self) -> str:
        """The error's name, over a column or along an axis."""
        return self.error_name if self.is_score else self.title

    def error(self, error: float | None, digits: int = 4) -> str:
        """An error as it is, finely enough to tell candidates apart."""
        if error is None:
            return "–"
        return f"{number(100 * error, digits - 1)}%" if self.is_share else compact(error, digits)

    def error_span(self, low: float | None, high: float | None) -> str:
        """An interval of errors as they are."""
        return "–" if low is None else f"{self.error(low, 3)} to {self.error(high, 3)}"

    def figure(self, error: float) -> str:
        """An error on the metric's own scale."""
        value = 1 - error if self.is_score else error
        if self.is_share:
            return percent(value)
        if not self.is_score or error > 100:
            return compact(value)
        # The digits that count are those of the error: 0.99987 is not 1.000.
        places = max(3, 1 - math.floor(math.log10(error))) if error > 1e-9 else 3
        return f"{value:z.{places}f}".replace("-", "−")

    def phrase(self, error: float, weighted: bool = False) -> str:
        """`an accuracy of 96.5%`."""
        return f"{'a weighted' if weighted else self.article} {self.name} of {self.figure(error)}"

    def span(self, low: float | None, high: float | None) -> str | None:
        """An interval of errors on the metric's own scale."""
        if low is None or high is None:
            return None
        return " to ".join(map(self.figure, (high, low) if self.is_score else (low, high)))


METRIC_WORDS = {
    "mse": MetricWords("mean squared error"),
    "rmse": MetricWords("root mean squared error"),
    "mae": MetricWords("mean absolute error"),
    "mase": MetricWords("mean absolute scaled error"),
    "r2": MetricWords("R²", "an", is_score=True),
    "mape": MetricWords("mean absolute percentage error", is_share=True),
    "rmsle": MetricWords("root mean squared logarithmic error"),
    "pinball": MetricWords("pinball loss"),
    "poisson_deviance": MetricWords("Poisson deviance"),
    "gamma_deviance": MetricWords("gamma deviance"),
    "error_rate": MetricWords("error rate", "an", is_share=True),
    "accuracy": MetricWords("accuracy", "an", is_score=True, is_share=True),
    "balanced_accuracy": MetricWords("balanced accuracy", is_score=True, is_share=True),
    "f1": MetricWords("F1 score", "an", is_score=True),
    "precision": MetricWords("precision", is_score=True, is_share=True),
    "recall": MetricWords("recall", is_score=True, is_share=True),
    "specificity": MetricWords("specificity", is_score=True, is_share=True),
    "kappa": MetricWords("Cohen’s kappa", is_score=True),
    "mcc": MetricWords("Matthews correlation", is_score=True),
    "cost": MetricWords("mean cost"),
    "log_loss": MetricWords("log loss"),
    "brier": MetricWords("Brier score"),
    "roc_auc": MetricWords("ROC AUC", is_score=True),
    "function": MetricWords("error by your function", "an"),
    "average_precision": MetricWords("average precision", "an", is_score=True),
}


def learner_name(params: Params) -> str:
    """As it stands in a sentence."""
    from foldwise.learners.registry import title_of  # It loads scikit-learn, which most commands do without.

    return title_of(params["learner"])


def setting(value: object) -> str:
    """A key's value, much as a spec spells it."""
    if isinstance(value, float):
        return f"{value:.4g}"
    return value if isinstance(value, str) else json.dumps(value)


def settings(params: Params) -> list[str]:
    """A candidate's keys other than `learner`, such as `alpha=0.1`."""
    return [f"{key}={setting(value)}" for key, value in params.items() if key != "learner"]


def validation_name(spec: Spec) -> str:
    """How the rows were split, as it stands in a sentence."""
    match scheme := spec.validation:
        case VFold():
            name = f"{'stratified ' * bool(scheme.stratify)}{scheme.folds}-fold cross validation"
            name += f", repeated {scheme.repeats} times" if scheme.repeats > 1 else ""
            name += "" if scheme.shuffle else " without shuffling"
        case Holdout():
            name = "validation on one random holdout" if scheme.shuffle else "validation on the last rows"
            name += f", with candidates fitted to at most {scheme.train_size:,} rows" if scheme.train_size else ""
        case MonteCarlo():
            name = f"validation on {counted(scheme.repeats, 'random holdout')}"
        case LeaveOneOut():
            name = "leave-one-out validation" + (f" on a sample of {scheme.sample:,}" if scheme.sample else "")
        case TimeSeries():
            name = (
                f"forward validation over {scheme.folds} stretches of {quoted(scheme.time_column or '') or 'the rows'}"
            )
        case Predefined() if type(scheme) is not Predefined:
            name = "validation on the splits of your `cv`"
        case Backtest():
            name = counted(scheme.folds or 1, "backtest")
            name += f" of {counted(spec.forecast.horizon, 'period')}" if spec.forecast else ""
        case Predefined():
            name = f"validation on the folds in {quoted(scheme.column)}"
        case _:
            assert_never(scheme)
    return f"{name}, grouped by {quoted(spec.group_column)}" if spec.group_column else name


def quoted(name: str) -> str:
    """A user's name inside a sentence; nothing for none."""
    return name and f"“{name}”"
