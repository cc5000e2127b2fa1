"""The learners that only a forecast has. `foldwise/forecasting/` fits them, to series and not to rows."""

from foldwise.learners.learner import Estimator, FitSize, Learner, Training
from foldwise.learners.parameters import FLAG, POSITIVE, Parameter
from foldwise.schemas.base import Params

LOG = Parameter("log", "Whether to model the logarithm of each series that is never negative.", False, choices=FLAG)
LAGS = Parameter("lags", "How many past periods it reads; null for a few seasons.", None, (1, 1_000), choices=(None,))
SAMPLES = Parameter("samples", "The most examples that are drawn from the past.", 30_000, (100, 2_000_000))
_LOSS = Parameter(
    "loss", "`absolute` aims at the median, `squared` at the mean.", "absolute", choices=("absolute", "squared")
)
_ALPHA = Parameter("alpha", "The L2 penalty on the lags' weights.", 0.001, real=POSITIVE, simpler="higher")
BASE = Parameter(
    "base",
    "What is taken off the target: the series' recent `level`, its value a `season` ago, or its `mean`, with no lags.",
    "level",
    choices=("mean", "level", "season"),
)
ACROSS_SERIES = (LOG, BASE, SAMPLES)
"""The keys that a forecast adds to an ordinary learner."""


class SeriesLearner(Learner):
    """A learner that is fitted to series."""

    tasks = ("regression",)
    takes_weights = False

    def seconds(self, size: FitSize, params: Params) -> float:
        raise TypeError(f"{self.name} is fitted to series")

    def fit(self, training: Training, params: Params) -> Estimator:
        raise TypeError(f"{self.name} is fitted to series")


class SeasonalNaive(SeriesLearner):
    """The value one season earlier."""

    name = "seasonal_naive"
    title = "the seasonal naive forecast"
    reads_features = False


class SeasonalAverage(SeriesLearner):
    """The median or the mean of the values at the same point of the latest seasons."""

    name = "seasonal_average"
    title = "a seasonal average"
    parameters = (
        Parameter("cycles", "How many seasons are averaged.", 4, (1, 200)),
        Parameter("longer", "Whether to go by the longer of two seasons.", False, choices=FLAG),
        _LOSS,
    )


class ExponentialSmoothing(SeriesLearner):
    """Holt-Winters for each series, with a damped trend and a season where AICc favours them."""

    name = "exponential_smoothing"
    parameters = (LOG, Parameter("longer", "Whether to go by the longer of two seasons.", False, choices=FLAG))


class Theta(SeriesLearner):
    """For each seasonally adjusted series, simple exponential smoothing with half of the linear trend."""

    name = "theta"
    title = "Theta"
    parameters = (LOG,)


class Autoregression(SeriesLearner):
    """One linear map for all series, from a scaled window of the past to every step ahead."""

    name = "autoregression"
    title = "an autoregression"
    parameters = (LAGS, _ALPHA, LOG, _LOSS, SAMPLES)


class WindowNetwork(SeriesLearner):
    """An autoregression, and a neural network that corrects it from the same window."""

    name = "window_network"
    title = "a window network"
    parameters = (
        Parameter("width", "The units in each of two hidden layers.", 128, (4, 1_024)),
        Parameter("updates", "The most batches that it learns from.", 1_000, (10, 100_000), effort_only=True),
        *Autoregression.parameters,
    )


FORECASTERS: dict[str, Learner] = {
    learner.name: learner
    for learner in (
        SeasonalNaive(),
        SeasonalAverage(),
        ExponentialSmoothing(),
        Theta(),
        Autoregression(),
        WindowNetwork(),
    )
}
