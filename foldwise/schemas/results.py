"""What a job reports. Every error is lower when better: for a score it is 1 − score."""

from typing import Literal

from foldwise.schemas.base import Params, Value, optional
from foldwise.schemas.decisions import Calibration, Coverage, Ensemble, MetricEstimate
from foldwise.schemas.forecasts import ForecastErrors
from foldwise.schemas.notices import Notice
from foldwise.schemas.retraining import JobComparison, KnownGroups

CandidateStatus = Literal["pending", "ok", "failed", "dropped"]


class Candidate(Value):
    """One model that a job compares."""

    index: int
    """Its number in the job, which never changes."""
    params: Params
    """Its block's keys, one value each."""
    status: CandidateStatus = "pending"
    """`failed` and `dropped` candidates cannot win."""
    error: str | None = None
    """Why it failed, or the evidence on which it was dropped."""
    e_cv: float | None = None
    """The mean of its fold errors; for a holdout, its one error."""
    std_error: float | None = None
    """The standard error of `e_cv`."""
    low: float | None = None
    """The bottom of the 95% interval of `e_cv`, which allows for no choice. Null until the job ends, or if too few
    rows were held out."""
    high: float | None = None
    """The top of that interval."""
    rank: int | None = None
    """1 for the chosen one, which under `one_se` need not have the lowest `e_cv`. The rest follow by `e_cv`."""
    ruled_out: bool | None = None
    """Whether the data show that it is not the best; null until the job ends."""
    solver: str | None = None
    """The way that its fits were computed."""
    e_in: float | None = None
    """Its error on all rows when fitted to them, if the spec asks for `e_in`."""


class OutOfSample(Value):
    """What the model will do on new rows, corrected for the optimism of choosing."""

    estimate: float | None
    """The error to expect."""
    low: float | None
    """The bottom of its 95% interval; null where the data cannot support one."""
    high: float | None
    """The top of its 95% interval."""
    method: str
    """How it was computed."""
    caveat: str | None = None
    """Why there is no interval, or why it deserves less trust than usual."""


class HoeffdingBound(Value):
    """With probability `confidence`, the best candidate's fit without the held-out rows errs by at most `bound`."""

    bound: float
    """The holdout's error + √(ln(M/δ) / 2K)."""
    confidence: float
    """1 − δ."""
    candidates: int
    """M, the candidates compared."""
    rows: int
    """K, the rows held out."""


class NestedWinner(Value):
    """A candidate that won on at least one outer training set."""

    params: Params
    """The candidate."""
    wins: int
    """On how many it won."""


class Nested(Value):
    """The error of the whole procedure, choosing included."""

    estimate: float
    """The mean over the outer splits of the inner winner's error."""
    std_error: float | None
    """Its standard error."""
    winners: list[NestedWinner]
    """Who won, most often first."""


class CurvePoint(Value):
    """The best candidate's error at one size."""

    rows: int
    """Training rows on the learning curve; held-out rows K on the holdout curve."""
    e_val: float
    """The error on held-out rows."""
    std_error: float | None
    """Its error bar."""
    e_in: float | None = None
    """The error on the training rows."""


class Evaluation(Value):
    """The model on a dataset that it was not trained on."""

    e_test: float
    """The model's error there, by the job's metric."""
    low: float | None
    """The bottom of its 95% interval."""
    high: float | None
    """Its top."""
    rows: int
    """How many rows were scored."""
    notices: list[Notice]
    """Reasons to doubt the figure."""
    metrics: dict[str, MetricEstimate] | None = None
    """`e_test` as people quote it, by the job's metric and by each one in `also`."""
    covered: float | None = None
    """The share of the rows whose target lies in its interval or set, if the spec asks for an `interval`."""
    left_out: int = 0
    """How many rows were not scored, since the model was trained on them or on their group."""
    known_groups: KnownGroups | None = None
    """If the rows have both new and known groups: the known ones, which `e_test` then leaves out."""


class Comparison(Value):
    """Two candidates on the same held-out rows."""

    first: int
    """One candidate's index."""
    second: int
    """The other's."""
    difference: float
    """The first's validation error minus the second's: negative when the first is better."""
    low: float | None
    """The bottom of the difference's 95% interval."""
    high: float | None
    """Its top."""


class Result(Value):
    """A finished job's answer."""

    metric: str
    """What every error here measures."""
    best: Candidate
    """The chosen candidate."""
    e_in: float | None
    """The model's error on its own training rows."""
    baseline: float | None
    """The validation error of the constant prediction that is best by the metric, or of the seasonal naive forecast."""
    e_out: OutOfSample
    """The error to report."""
    candidates: int
    """M, how many candidates were tried."""
    rows: int
    """How many rows the job used, those of a test part among them."""
    hoeffding: HoeffdingBound | None = None
    """For a holdout with a loss in [0, 1]."""
    nested: Nested | None = None
    """If the spec asks for `nested`."""
    learning_curve: list[CurvePoint] | None = None
    """If `diagnostics` asks for it: would more rows help?"""
    holdout_curve: list[CurvePoint] | None = None
    """If `diagnostics` asks for it: the validation error over the holdout size K."""
    metrics: dict[str, MetricEstimate] | None = None
    """`e_out` as people quote it, by the job's metric and by each one in `also`."""
    ensemble: Ensemble | None = None
    """What the model is a weighted mean of; null when it is the best candidate alone."""
    threshold: float | None = None
    """The model predicts the positive label where its probability, or else its decision score, is at least this."""
    calibration: Calibration | None = None
    """If the spec asks to `calibrate`."""
    interval: Coverage | None = None
    """If the spec asks for an `interval`."""
    test: Evaluation | None = None
    """If the spec has a `test`: the chosen recipe on that part, fitted without it."""
    simplicity_cost: Comparison | None = None
    """Under `one_se`, unless the model is an ensemble: the chosen candidate against the one with the lowest error."""
    against_earlier: JobComparison | None = None
    """Of a rerun: the new model's error less the earlier one's. If null, the notice `no_comparison` says why."""
    forecast: ForecastErrors | None = optional()
    """If the spec has a `forecast`: the errors by step ahead and by series."""
    versions: dict[str, str]
    """The versions of Foldwise and the libraries that made the model."""


class BestSoFar(Value):
    """A moment at which a candidate finished with a lower validation error than any before it."""

    seconds: float
    """Since the job started."""
    index: int
    """The candidate."""
    e_cv: float
    """Its validation error. It is the lowest of those so far, so it flatters: report `e_out`."""
    finished: int
    """How many candidates had finished by then."""
