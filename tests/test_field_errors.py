"""An unknown key is answered with a remedy that works."""

import pytest

import foldwise
from tests.jobs import mixed

HOLDOUT = {"scheme": "holdout"}


def select(**keys):
    return foldwise.select(mixed(), {"target": "y", "candidates": [{"learner": "ridge"}]} | keys)


@pytest.mark.parametrize(
    ("sent", "remedy", "mended"),
    [
        ({"folds": 5}, "`validation.folds`", {"validation": {"folds": 5}}),
        ({"cv": 5}, "`validation.folds`", {"validation": {"folds": 5}}),
        ({"validation": {"n_splits": 5}}, "Did you mean 'folds'?", {"validation": {"folds": 5}}),
        ({"validation": {"group_column": "a"}}, "`group_column` at the top level", {"group_column": "a"}),
        ({"validation": {"random_state": 1}}, "`seed` at the top level", {"seed": 1}),
        ({"validation": HOLDOUT | {"test_size": 0.2}}, "'fraction'", {"validation": HOLDOUT | {"fraction": 0.2}}),
        ({"validation": HOLDOUT | {"size": 0.2}}, "`fraction`", {"validation": HOLDOUT | {"fraction": 0.2}}),
        ({"validation": HOLDOUT | {"test_size": 12}}, "'size'", {"validation": HOLDOUT | {"size": 12}}),
        (
            {"test_size": 0.2},
            "`validation.fraction`, with `validation.scheme` 'holdout' or 'monte_carlo'",
            {"validation": HOLDOUT | {"fraction": 0.2}},
        ),
        (
            {"validation": {"time_column": "a"}},
            "with `validation.scheme` 'time_series'",
            {"validation": {"scheme": "time_series", "time_column": "a"}},
        ),
        ({"learner": "lasso"}, "a block of `candidates`", {"candidates": [{"learner": "lasso"}]}),
        ({"scoring": "mae"}, "Did you mean 'metric'?", {"metric": "mae"}),
        ({"metrc": "mae"}, "Did you mean 'metric'?", {"metric": "mae"}),
    ],
)
def test_a_misplaced_or_misnamed_key_is_told_what_works(sent, remedy, mended):
    with pytest.raises(foldwise.InvalidInput) as refusal:
        select(**sent)
    assert remedy in refusal.value.message
    assert select(**mended).result.best.status == "ok"


def test_a_reading_option_in_a_spec_is_sent_to_options():
    with pytest.raises(foldwise.InvalidInput, match=r"Put it at `options\.separator`"):
        select(separator=";")


@pytest.mark.parametrize("key", ["offset_column", "exposure"])
def test_an_offset_is_answered_with_the_way_to_model_a_rate(key):
    with pytest.raises(
        foldwise.InvalidInput, match=r"count divided by the exposure.*`weight_column`.*poisson_deviance"
    ):
        select(**{key: "a"})
