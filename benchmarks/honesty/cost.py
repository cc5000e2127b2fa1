"""What `e_out`, `ruled_out` and their notices add to a job of 100,000 rows and 100 candidates."""

from time import process_time

import numpy as np

from benchmarks.honesty import settings
from benchmarks.honesty.trials import job_data_of
from foldwise.analysis.error_estimate import assess
from foldwise.analysis.ranking import stored_ranking
from foldwise.execution.results import results_by_name
from foldwise.metrics.registry import METRICS
from foldwise.search.run import run_search
from foldwise.tables import table_from_frame

TIMED = ("mse", "r2", "error_rate", "f1", "roc_auc", "average_precision")

_ROWS = 100_000
_BLOCK = {"learner": "linear_regression", "lambda": {"from": 0.01, "to": 1e6, "count": 100, "log": True}}


def seconds_to_assess(metric: str, runs: int) -> float:
    """The median CPU time, gathering the held-out predictions included."""
    draw = settings.regression if METRICS[metric].task == "regression" else settings.classes
    table = table_from_frame(draw(np.random.default_rng(0), _ROWS)[0])
    job_data = job_data_of(table, {"target": "y", "metric": metric, "candidates": [_BLOCK]})
    conclusion, history = run_search(job_data)
    results_of = results_by_name(job_data, history)
    ranking = stored_ranking(conclusion, results_of("main"))
    seconds = []
    for _ in range(runs):
        start = process_time()
        assess(job_data, ranking, results_of("baseline"), conclusion.recipe, conclusion.result.e_in)
        seconds.append(process_time() - start)
    return float(np.median(seconds))
