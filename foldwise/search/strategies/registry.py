"""Every strategy. Those that apply to a job run one after another, each until it has finished."""

from foldwise.planning.job_data import JobData
from foldwise.search.strategies.auto import Auto
from foldwise.search.strategies.base import Strategy
from foldwise.search.strategies.embeddings import Embeddings
from foldwise.search.strategies.forecasts import AutoForecast
from foldwise.search.strategies.grid import Grid
from foldwise.search.strategies.racing import Racing
from foldwise.search.strategies.refining import Refining
from foldwise.search.strategies.sparse_linear import SparseLinear
from foldwise.search.strategies.trials import Trials

STRATEGIES: list[Strategy] = [
    Racing(),
    Grid(),
    Trials(),
    SparseLinear(),
    Embeddings(),
    Auto(),
    AutoForecast(),
    Refining(),
]


def strategies_of(job_data: JobData) -> list[Strategy]:
    return [strategy for strategy in STRATEGIES if strategy.applies(job_data)]
