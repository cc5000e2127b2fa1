"""g on rows that it was not trained on, and setting such rows aside."""

import numpy as np
import pytest

from foldwise.analysis.testing import TrainedModel, evaluate
from foldwise.errors import InvalidInput
from foldwise.resampling.split_off import split_off
from foldwise.schemas.splits import SplitOff
from foldwise.tables import table_from_frame
from tests.jobs import finished, mixed


def scored(job, frame):
    evaluation = evaluate(TrainedModel.of(job.job_data, job.model), table_from_frame(frame))
    return evaluation, {notice.code for notice in evaluation.notices}


def test_columns_are_matched_by_name_and_rows_without_a_target_are_skipped():
    job, new = finished(mixed(), {"learner": "ridge"}), mixed(seed=1)
    new.loc[:4, "y"] = np.nan
    evaluation, codes = scored(job, new[["y", "b", "place", "a"]].rename(columns=str.upper))
    assert (evaluation.e_test, evaluation.rows) == (pytest.approx(((job.g.predict(new) - new.y) ** 2).mean()), 55)
    assert evaluation.low < evaluation.e_test < evaluation.high
    assert codes & {"missing_target", "shared_rows"} == {"missing_target"}
    with pytest.raises(InvalidInput, match="'place'"):
        scored(job, new.drop(columns="place"))


def test_training_rows_in_a_test_set_are_noticed():
    new = mixed(seed=1)
    new.iloc[:2] = mixed().iloc[:2]
    assert "shared_rows" in scored(finished(mixed(), {"learner": "ridge"}), new)[1]


def test_a_label_that_g_never_saw_is_a_mistake():
    job, new = finished(mixed(classes=2), {"learner": "ridge"}), mixed(classes=3, seed=1)
    evaluation, codes = scored(job, new)
    assert evaluation.e_test == pytest.approx((job.g.predict(new) != new.y).mean())
    assert "unknown_label" in codes


def test_weights_count_where_the_test_set_has_them():
    job = finished(mixed().assign(w=np.arange(60) % 4), {"learner": "ridge"}, weight_column="w")
    new = mixed(seed=1).assign(w=np.arange(60) % 7)
    assert scored(job, new)[0].e_test == pytest.approx(np.average((job.g.predict(new) - new.y) ** 2, weights=new.w))
    assert "unweighted_test" in scored(job, new.drop(columns="w"))[1]


@pytest.mark.parametrize("labels", [[0.5, 2.5], [-1, 1], ["no", "yes"]])
@pytest.mark.parametrize("learner", ["ridge", "logistic_regression", "mlp", "constant"])
def test_predictions_are_the_original_labels(labels, learner):
    frame = mixed(20).assign(y=labels * 10)
    job = finished(frame, {"learner": learner, **({"max_iter": 2} if learner == "mlp" else {})})
    predictions = job.model.predict(job.job_data.table.data).predictions
    assert predictions == job.g.predict(frame).tolist()
    assert {repr(label) for label in predictions} <= set(map(repr, labels))


def test_a_value_that_overflows_is_refused():
    job = finished(mixed(), {"learner": "ridge", "transform": "quadratic"})
    with pytest.raises(InvalidInput, match="far out of range"):
        job.model.predict(table_from_frame(mixed().assign(a=1e300)).data)


def test_a_test_part_is_split_off_at_random_or_by_stratum_group_or_time():
    frame = mixed(100).assign(y=["no"] * 90 + ["yes"] * 10, family=np.arange(100) % 20)

    def parts(**how):
        train, test = (part.data.to_pandas() for part in split_off(table_from_frame(frame), SplitOff(**how)))
        assert sorted([*train.a, *test.a]) == sorted(frame.a)
        return train, test

    assert len(parts(size=7)[1]) == 7
    assert parts(stratify_column="y")[1].y.value_counts().to_dict() == {"no": 18, "yes": 2}
    train, test = parts(group_column="family")
    assert (len(test), set(train.family) & set(test.family)) == (20, set())
    assert set(parts(time_column="family", fraction=0.1)[1].family) == {18, 19}
    with pytest.raises(InvalidInput, match="leaves none"):
        parts(size=100)
