import numpy as np
import pandas as pd
import pytest

from foldwise.errors import InvalidInput
from foldwise.planning.dry_run import dry_run
from foldwise.planning.plan import Plan, plan_job
from foldwise.schemas.limits import Limits
from tests.jobs import job_data_of, mixed

ROWS = np.arange(120)
TABLE = mixed(120).assign(
    kind=mixed(120, 2).y,
    same=1,
    customer_id=ROWS * 7 % 120 + 1000,
    remark=[f"remark {row}" for row in ROWS],
    joined=pd.Timestamp("2024-03-14") + pd.to_timedelta(ROWS % 50, "D"),
    w=ROWS % 3,
)
RIDGE = [{"learner": "ridge"}]


def codes(job_data):
    return {notice.column: notice.code for notice in job_data.plan.notices}


def test_columns_that_cannot_help_are_left_out_with_a_notice():
    dropping = [{"learner": "ridge", "dates": "drop", "text": "drop"}]
    job_data = job_data_of(TABLE, target=" Y", exclude=["KIND"], weight_column="w", candidates=dropping)
    assert job_data.plan.features == ["a", "place", "b"]
    left_out = dict.fromkeys(["same", "remark", "joined"], "column_left_out")
    assert codes(job_data) == {**left_out, "customer_id": "id_column"}


def test_named_features_keep_the_datasets_order_and_may_be_an_id():
    job_data = job_data_of(TABLE, features=["customer_id", "b", "A"])
    assert (job_data.plan.features, codes(job_data)) == (["a", "b", "customer_id"], {})


def test_the_filled_spec_repeats_the_plan():
    job_data = job_data_of(TABLE, target="kind", validation={"scheme": "holdout"})
    spec = job_data.spec
    assert (spec.task, spec.metric, spec.positive_label) == ("classification", "error_rate", "mid")
    assert (spec.validation.fraction, spec.validation.stratify) == (0.2, True)
    again = plan_job(Plan.model_validate_json(job_data.plan.model_dump_json()).spec, job_data.table)
    assert (again.spec, again.candidates) == (spec, job_data.plan.candidates)


@pytest.mark.parametrize(
    ("labels", "given", "expected"),
    [
        ([1, 1, 0], None, 1),
        (["Yes", "Yes", "No"], None, "Yes"),
        (["left", "stayed", "stayed"], None, "left"),
        ([5, 2, 2], None, 5),
        ([5, 2, 2], "2", 2),
        (["Yes", "No", "No"], False, "No"),
        (["true", "false", "false"], False, False),
    ],
)
def test_the_positive_label(labels, given, expected):
    assert job_data_of(mixed().assign(y=labels * 20), positive_label=given).spec.positive_label == expected


def test_rows_of_weight_zero_cannot_stand_in_for_rows():
    late = mixed(classes=2).assign(w=[0] * 20 + [1, 2] * 20)
    spec = {"weight_column": "w", "candidates": RIDGE}
    with pytest.raises(InvalidInput, match="every training row of some split"):
        job_data_of(late, validation={"scheme": "time_series"}, **spec)
    with pytest.raises(InvalidInput, match="no fold has them"):
        job_data_of(late.assign(w=(late.y == "low") * 1), metric="roc_auc", **spec)
    unshuffled = {"folds": 3, "shuffle": False, "stratify": False}
    assert "weightless_fold" in codes(job_data_of(late, validation=unshuffled, **spec)).values()


@pytest.mark.parametrize(
    ("spec", "field", "words"),
    [
        ({"target": "knid"}, "target", "Did you mean 'kind'?"),
        ({"target": "same"}, "target", "only one value"),
        ({"target": "joined"}, "target", "dates"),
        ({"features": ["a", "y"]}, "features", "is the target"),
        ({"features": ["same"]}, "features", "no column is left to predict from. 'same' is left out"),
        ({"features": [], "candidates": None}, "features", "no column is left"),
        ({"auto": False, "candidates": None}, "candidates", "List some"),
        ({"exclude": ["nothing"]}, "exclude", "no column 'nothing'"),
        ({"task": "classification"}, "task", '"regression"'),
        ({"target": "kind", "task": "regression"}, "task", "is a category"),
        ({"metric": "f1"}, "metric", "is for classification"),
        ({"metric": "rsme"}, "metric", "Did you mean 'rmse'?"),
        ({"target": "kind", "metric": "log_loss"}, "metric", "'ridge' gives none"),
        ({"target": "kind", "metric": "roc_auc", "validation": {"scheme": "loo"}}, "metric", "no fold has them"),
        ({"target": "kind", "positive_label": "top"}, "positive_label", "is no label"),
        ({"weight_column": "b"}, "weight_column", "is missing in"),
        ({"weight_column": "place"}, "weight_column", "does not hold numbers"),
        ({"weight_column": "w", "candidates": [{"learner": "knn"}]}, "weight_column", "takes no weights"),
        ({"group_column": "place"}, "group_column", "is missing in"),
        ({"group_column": "w", "validation": {}}, "validation.folds", "10 groups; there are 3"),
        ({"group_column": "kind", "validation": {"scheme": "predefined", "column": "w"}}, "group_column", "several"),
        ({"validation": {"folds": 121}}, "validation.folds", "121 rows; there are 120"),
        ({"validation": {"stratify": True}}, "validation.stratify", "no classes"),
        ({"validation": {"repeats": 2, "shuffle": False}}, "validation.repeats", "the same"),
        ({"validation": {"scheme": "holdout", "size": 120}}, "validation.size", "leaves none"),
        ({"validation": {"scheme": "holdout", "size": 9, "fraction": 0.5}}, "validation.size", "one of them"),
        ({"target": "kind", "validation": {"scheme": "holdout", "size": 1}}, "validation.size", "both sides"),
        ({"validation": {"scheme": "loo", "sample": 121}}, "validation.sample", "more than"),
        ({"validation": {"scheme": "time_series", "gap": 50}}, "validation.gap", "smaller gap"),
        ({"validation": {"scheme": "time_series", "time_column": "kind"}}, "validation.time_column", "neither"),
        ({"validation": {"scheme": "predefined", "column": "same"}}, "validation.column", "only one value"),
        ({"validation": {"folds": 120}, "nested": True}, "nested", "cannot be split again"),
    ],
)
def test_a_spec_that_cannot_run_is_refused_with_its_field_and_a_remedy(spec, field, words):
    with pytest.raises(InvalidInput) as refusal:
        job_data_of(TABLE, **{"candidates": RIDGE, **spec})
    assert refusal.value.field == field
    assert words in refusal.value.message


def test_too_many_terms_are_counted_and_not_made():
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 51))).rename(columns={50: "y"})
    block = {"learner": "ridge", "transform": "polynomial", "degree": 10}
    with pytest.raises(InvalidInput, match="75,394,027,565 terms, and the limit is 20,000"):
        job_data_of(wide, candidates=[block])
    assert job_data_of(wide, candidates=[{**block, "terms": 60}]).plan.candidates


@pytest.mark.parametrize(
    ("limits", "learner", "words"),
    [
        ({"max_fit_bytes": 100_000}, "svm", "kernel matrix"),
        ({"max_fits": 9}, "decision_tree", "needs 10 fits, and the limit is 9"),
        ({"max_held_out_bytes": 900}, "ridge", "held-out predictions"),
    ],
)
def test_limits_refuse_before_any_fit(limits, learner, words):
    with pytest.raises(InvalidInput, match=words):
        job_data_of(TABLE, Limits(**limits), candidates=[{"learner": learner}])


def test_too_many_splits_to_deal_are_refused():
    with pytest.raises(InvalidInput, match="1,000,000 splits of 1,000 rows"):
        job_data_of(mixed(1000), candidates=RIDGE, validation={"folds": 1000, "repeats": 1000})


def test_a_dry_run_shows_candidates_splits_fits_and_solvers():
    blocks = [{"learner": "ridge", "alpha": [1, 2, 3]}, {"learner": "decision_tree"}]
    job_data = job_data_of(
        TABLE, candidates=blocks, validation={"scheme": "time_series", "folds": 2, "time_column": False}
    )
    shown = dry_run(job_data.plan, job_data.table)
    assert [(split.train, split.validation) for split in shown.splits] == [(40, 40), (80, 40)]
    assert (len(shown.candidates), shown.fits) == (4, 8)
    assert sorted(index for group in shown.groups for index in group.candidates) == [0, 1, 2, 3]
    assert 0 < shown.separate_fits <= 8
    assert shown.seconds > 0
