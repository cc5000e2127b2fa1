"""The sections of a job's report, as data. Text may hold users' names, so escape it for wherever it goes."""

from typing import Any, Literal

from foldwise.schemas.base import Params, Value
from foldwise.schemas.datasets import ColumnType
from foldwise.schemas.notices import Notice

Standing = Literal["better", "unclear", "no_better", "unknown"]
ChartedSection = Literal["estimates", "search", "held-out", "reasons", "forecast"]


class Verdict(Value):
    """The answer in plain words."""

    model: str
    """Which model, and how it was chosen."""
    expect: str
    """What error to expect, and in what range."""
    baseline: str
    """How that compares with using no feature at all."""
    standing: Standing
    """That comparison in a word."""
    test: str | None = None
    """What the soundest test showed."""
    earlier: str | None = None
    """For a rerun, whether the model is better than the earlier one."""

    def __str__(self) -> str:
        return " ".join(filter(None, (self.model, self.expect, self.baseline, self.test, self.earlier)))


class KeyFigure(Value):
    """A figure, written for people."""

    label: str
    """What it is."""
    value: str
    """The figure itself."""
    detail: str
    """Its interval, or how to read it."""


class NoticeGroup(Value):
    """The notices of one code."""

    code: str
    """Their code."""
    heading: str
    """What they have in common, in a few words."""
    notices: list[Notice]
    """Each message once."""


class AnswerSection(Value):
    """What a reader needs first."""

    verdict: Verdict
    """The answer in plain words."""
    figures: list[KeyFigure]
    """The most telling first."""
    meaning: str
    """What the metric measures, and for which class."""
    test: str | None
    """What the soundest test showed."""
    warnings: list[NoticeGroup]
    """The notices that cast doubt on the answer, gravest first."""
    notes: list[Notice]
    """The others: what the job left out or did differently."""


class Estimate(Value):
    """One measure of the model's error."""

    kind: Literal["e_in", "e_cv", "e_out", "nested", "e_test"]
    """Which."""
    name: str
    """The same for people, with what the range means."""
    error: float
    """By the job's metric."""
    low: float | None = None
    """The bottom of its range."""
    high: float | None = None
    """Its top."""


class LearnerTrials(Value):
    """The candidates of one learner."""

    learner: str
    """Its name in a spec."""
    candidates: int
    """How many were tried."""
    finished: int
    """How many of those were validated on every split."""
    e_cv: float | None
    """The lowest among those."""


class MemberShare(Value):
    """A candidate that is part of the model."""

    index: int
    """Its number in the job."""
    params: Params
    """Its keys."""
    weight: float
    """Its share of the model's prediction."""
    e_cv: float | None
    """Its own validation error."""


class SearchSection(Value):
    """What was tried, and what the model is made of."""

    summary: str
    """In plain words."""
    learners: list[LearnerTrials]
    """Best first."""
    members: list[MemberShare]
    """Heaviest first; the best candidate alone unless the model is an ensemble."""


class KeyValue(Value):
    """The finished candidates of one learner that share a key's value."""

    learner: str
    """Their learner."""
    value: Any
    """The value."""
    candidates: list[int]
    """Their indexes, best first."""


class VariedKey(Value):
    """A key that took several values."""

    key: str
    """Its name in a spec."""
    values: list[KeyValue]
    """The one with the best candidate first."""


class Misses(Value):
    """How far held-out predictions were from the actual values, in the target's units."""

    half: float
    """Half of them missed by at most this."""
    nine_in_ten: float
    """Nine in ten missed by at most this."""


class Points(Value):
    """Points to draw."""

    x: list[float]
    """Across."""
    y: list[float]
    """Up."""


class HeldOutNumbers(Value):
    """Held-out predictions of a number."""

    misses: Misses
    """Over all rows."""
    sample: Points
    """Actual (x) and predicted (y), of at most 1,500 rows with the ten worst misses among them."""
    mean_residuals: Points
    """Actual − predicted (y) by the prediction (x), as means over equal shares of all rows; empty if those are few."""


class ClassRow(Value):
    """How one class fared."""

    label: str
    """The class."""
    rows: int
    """How many rows have it."""
    mistakes: int
    """How many of those were taken for another class."""
    recall: float | None
    """The share of its rows that were found."""
    precision: float | None
    """How often naming it was right."""


class Confusion(Value):
    """One kind of mistake."""

    actual: str
    """The rows' class."""
    predicted: str
    """What they were taken for."""
    rows: int
    """How many."""


class RocCurve(Value):
    """One class against the rest."""

    label: str
    """The class."""
    auc: float
    """The area under the curve."""
    points: Points
    """The false (x) and true (y) positive rates."""


class CalibrationBin(Value):
    """Rows of like probability."""

    stated: float
    """Their mean probability."""
    observed: float
    """The share of them for which it came true."""
    low: float
    """The bottom of that share's 95% interval."""
    high: float
    """Its top."""


class HeldOutClasses(Value):
    """Held-out predictions of a class."""

    labels: list[str]
    """The classes, in the order of `matrix`."""
    right: int
    """How many rows were predicted rightly."""
    matrix: list[list[int]] | None
    """Rows by [actual][predicted]; null past 12 classes."""
    confusions: list[Confusion]
    """The seven commonest."""
    by_class: list[ClassRow]
    """Those with most mistakes first."""
    roc: list[RocCurve]
    """For the positive class of two, or else the 30 largest; lowest area first."""
    calibration: list[CalibrationBin]
    """Of the positive class of two, or else of the predicted class; empty without probabilities."""
    positive: str | None
    """The positive class of two."""


class HeldOutSection(Value):
    """What was predicted for rows while they were held out. Each row counts once, whatever its weight."""

    rows: int
    """How many rows were ever held out."""
    summary: str
    """Whose predictions these are, in plain words."""
    numbers: HeldOutNumbers | None = None
    """For regression."""
    classes: HeldOutClasses | None = None
    """For classification."""


class ColumnRole(Value):
    """A column, and what the job made of it."""

    name: str
    """The column."""
    type: ColumnType
    """How its cells were read."""
    role: str
    """`target`, `feature`, `weights`, `groups`, `time`, `folds` or `left out`."""
    values: str
    """Its range or its commonest levels, for people."""
    missing: int
    """How many cells have no value."""


class DataSection(Value):
    """What it takes to check the job."""

    reading: dict[str, str]
    """How the file was read, for people."""
    splits: dict[str, str]
    """How the rows were split, for people."""
    columns: list[ColumnRole]
    """The target first, then in the dataset's order."""


class NamedValue(Value):
    """A column or a term, and its figure."""

    name: str
    """The column or the term."""
    value: float
    """Its figure."""


class RankedValues(Value):
    """The largest of some figures."""

    measure: str
    """What they are."""
    caption: str
    """How to read them."""
    count: int
    """How many there are in all."""
    largest: list[NamedValue]
    """At most ten, by size."""
    signs: list[str] | None = None
    """What a positive and a negative figure mean, where both can occur."""


class ModelSection(Value):
    """What can be seen of the model without fitting anything. `/reasons` measures more, on held-out rows."""

    weights: RankedValues | None
    """A linear model's weights."""
    note: str
    """Why they are absent, if they are."""


class DecisionsSection(Value):
    """What turns the model's scores into decisions, and how it does by other metrics."""

    notes: dict[str, str]
    """In plain words, under a heading each: its threshold, its calibration and its intervals, where it has them."""
    metrics: list[KeyFigure]
    """What to expect by each metric in the spec's `also`."""


class ReportedTest(Value):
    """A test of the model, written for people."""

    verdict: str
    """What it showed, in a sentence."""
    figures: list[KeyFigure]
    """Its figure, and the one that was expected."""
    notices: list[Notice]
    """Reasons to doubt it."""


class LegendKey(Value):
    """An entry of a chart's legend."""

    label: str
    """What the mark stands for."""
    colour: str
    """As in CSS."""
    mark: Literal["dot", "ring", "diamond", "line", "dashed", "dotted", "beyond"]
    """Its shape."""


class Chart(Value):
    """One of the report's charts."""

    title: str
    """Its heading."""
    svg: str
    """The drawing, as an SVG document with no script and no outside reference."""
    alt: str
    """Its title and its names, for a reader who cannot see it."""
    caption: str
    """How to read it."""
    legend: list[LegendKey]
    """What its marks stand for."""
