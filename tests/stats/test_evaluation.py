import numpy as np
import pytest
from scipy import stats

from foldwise.analysis.testing import TrainedModel, evaluate
from foldwise.metrics.registry import METRICS
from foldwise.metrics.target import Target
from foldwise.stats.evaluation import e_test_interval
from foldwise.tables import table_from_frame
from tests.jobs import finished
from tests.stats.jobs import ONE_RIDGE, codes, labelled, line


def on_other_rows(training, other, **keys):
    job = finished(training, ONE_RIDGE, **keys)
    return evaluate(TrainedModel.of(job.job_data, job.model), table_from_frame(other))


def test_an_error_rate_has_wilsons_interval():
    found = on_other_rows(labelled(60), labelled(400, seed=1))
    wilson = stats.binomtest(round(found.e_test * 400), 400).proportion_ci(method="wilson")
    assert (found.low, found.high) == pytest.approx(wilson, abs=5e-4)


def test_groups_in_the_test_set_are_what_counts():
    training, other = line(60).assign(g=np.arange(60) // 3), line(50, seed=1).assign(g=range(100, 150))
    once, copied = (on_other_rows(training, rows, group_column="g") for rows in (other, other.loc[[*range(50)] * 3]))
    assert (copied.low, copied.high) == pytest.approx((once.low, once.high))


def test_a_few_rows_give_a_notice_and_no_interval():
    found = on_other_rows(line(60), line(5, seed=1))
    assert (found.low, found.high) == (None, None)
    assert "no_interval" in codes(found)


@pytest.mark.parametrize("name", ["mse", "rmse", "mae", "r2", "error_rate", "balanced_accuracy", "f1", "roc_auc"])
def test_the_interval_covers_the_error_of_the_population(name):
    random, metric = np.random.default_rng(0), METRICS[name]
    score, noise = random.normal(size=(2, 100_000))
    if metric.task == "regression":
        target, held = Target(score + noise), score[None, None]
    else:
        target, held = Target((score + noise > 1).astype(int), None, 2, 1), np.array([[score > 0.8, score]])
    truth, covered = metric.error(target, held)[0], []
    for rows in np.arange(100_000).reshape(500, 200):
        low, high, _ = e_test_interval(metric, target.take(rows), held[..., rows], None, None, 0)
        covered.append(low <= truth <= high)
    assert 0.93 <= np.mean(covered) <= 0.985
