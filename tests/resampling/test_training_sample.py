"""A holdout whose candidates are fitted to a sample of the other rows."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, Ridge

from foldwise.planning.effort import validation_for
from foldwise.schemas.spec import Spec
from foldwise.tables import table_from_frame
from tests import oracle
from tests.jobs import finished, job_data_of, mixed, splits_of

SAMPLED = {"scheme": "holdout", "size": 100, "train_size": 120}


@pytest.mark.parametrize(
    ("classes", "candidate", "estimator", "metric", "scoring"),
    [
        (0, {"learner": "ridge", "alpha": [1, 9]}, Ridge(1), "mse", "neg_mean_squared_error"),
        (3, {"learner": "logistic_regression", "C": [1, 9]}, LogisticRegression(tol=1e-10), "log_loss", "neg_log_loss"),
    ],
)
def test_candidates_are_fitted_to_the_sample_and_the_model_to_all_rows(classes, candidate, estimator, metric, scoring):
    frame = mixed(600, classes)
    job, features = finished(frame, candidate, validation=SAMPLED, metric=metric), frame.drop(columns="y")
    [(train, held)] = splits = splits_of(job.job_data)
    assert 120 <= len(train) <= 120 + classes
    assert not set(train) & set(held)
    expected = -oracle.fold_scores(features, frame.y, splits, scoring, estimator)[0]
    assert job.by_index[0].e_cv == pytest.approx(expected, rel=1e-5)
    unsampled = finished(frame, job.result.best.params, validation={"scheme": "holdout"}, metric=metric)
    assert np.array_equal(job.g.predict(features), unsampled.g.predict(features))


def test_a_sample_keeps_the_holdout_its_groups_and_the_rarest_class():
    frame = mixed(600).assign(y=[1] * 8 + [0] * 592, who=np.arange(600) % 60)
    keys = {"group_column": "who", "candidates": [{"learner": "constant"}], "metric": "error_rate"}
    [(train, held)], [(others, plain_held)] = (
        splits_of(job_data_of(frame, validation={"scheme": "holdout", "train_size": size}, **keys))
        for size in (10, 10_000)
    )
    assert np.array_equal(held, plain_held)
    assert len(others) + len(held) == 600
    assert set(train) < set(others)
    assert frame.y[train].value_counts().to_dict() == {0: 10, 1: 1}


@pytest.mark.parametrize(
    ("rows", "keys", "train_size"),
    [
        (10**6, {"time_budget": 150}, 390_000),
        (10**6, {"time_budget": 300}, None),
        (10**6, {"effort": "quick"}, None),
        (10**7, {"time_budget": 60}, 990_000),
        (200_000, {"time_budget": 5}, None),
    ],
)
def test_a_search_is_on_a_sample_where_the_budget_is_short_for_the_table(rows, keys, train_size):
    profile = table_from_frame(mixed()).profile.model_copy(update={"rows": rows})
    spec = Spec(target="y", auto=True, features=[f"x{number}" for number in range(31)], **keys)
    assert validation_for(spec, profile, None).train_size == train_size


def test_the_interval_allows_for_what_the_other_rows_may_teach(monkeypatch):
    def e_out(gain):
        monkeypatch.setattr("foldwise.analysis.error_estimate.refit_gain", lambda *_: gain)
        job = finished(mixed(3_000), validation={**SAMPLED, "size": 2_000}, time_budget=0.01, metric="mse")
        return job.result.e_out

    plain, gaining = e_out(0), e_out(0.5)
    assert gaining.estimate < plain.low
    assert gaining.high >= plain.estimate
