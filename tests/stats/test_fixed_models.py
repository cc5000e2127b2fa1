import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tests.jobs import finished, mixed


@pytest.mark.parametrize(("metric", "classes"), [("rmse", 0), ("r2", 0), ("kappa", 3), ("specificity", 2)])
def test_every_candidate_lies_within_its_interval(metric, classes):
    job = finished(mixed(200, classes), {"learner": "knn", "n_neighbors": [1, 5, 15]}, metric=metric)
    assert all(0 <= each.low < each.e_cv < each.high for each in job.conclusion.candidates)


def test_an_interval_is_a_little_wider_than_students_for_the_rows_losses():
    table = mixed(2000)
    best = finished(table, {"learner": "constant"}, metric="mse").result.best
    low, high = stats.ttest_1samp((table.y - table.y.mean()) ** 2, 0).confidence_interval()
    assert best.high - best.low == pytest.approx(1.2 * (high - low), rel=0.08)


def test_copies_within_groups_do_not_narrow_an_interval():
    table = mixed(100).assign(who=np.arange(100))
    once, often = (
        finished(pd.concat([table] * copies), {"learner": "constant"}, group_column="who").result.best
        for copies in (1, 9)
    )
    assert often.high - often.low == pytest.approx(once.high - once.low, rel=0.1)


def test_too_few_rows_give_no_interval():
    best = finished(mixed(8), {"learner": "constant"}, validation={"scheme": "loo"}).result.best
    assert (best.low, best.high) == (None, None)
