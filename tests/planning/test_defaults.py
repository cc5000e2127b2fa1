import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import recall_score

import foldwise
from foldwise.caller_input.field_errors import validated
from foldwise.errors import InvalidInput
from foldwise.planning.plan import plan_job
from foldwise.schemas.spec import Spec
from tests.jobs import job_data_of, mixed, notes

LOGISTIC = [{"learner": "logistic_regression"}]
COSTS = {"yes": {"no": 30}, "no": {"yes": 1}}
EVERY_KIND = mixed(150).assign(
    note=notes(2).note, day=pd.Timestamp("2024-01-13") + pd.to_timedelta(np.arange(150) * 37 % 150, "D")
)


def rare(rows=1500, seed=0):
    """About one row in twenty says yes, and hardly any is likelier to than not."""
    random = np.random.default_rng(seed)
    x = random.normal(size=rows)
    return pd.DataFrame({"x": x, "y": np.where(random.random(rows) < 1 / (1 + np.exp(3.4 - x)), "yes", "no")})


def test_a_spec_without_candidates_is_automatic_and_shows_every_key():
    spec = job_data_of(mixed()).spec
    assert (spec.auto, spec.wants_ensemble) == (True, True)
    assert set(json.loads(spec.model_dump_json())) == set(Spec.model_fields)
    assert job_data_of(mixed(), candidates=[{"learner": "ridge"}]).spec.auto is False


def test_a_spec_object_leaves_open_what_its_maker_did():
    found = foldwise.select(rare(200), Spec(target="y", candidates=LOGISTIC))
    assert found.spec.metric == "balanced_accuracy"


@pytest.mark.parametrize(
    ("block", "added"),
    [
        ({"learner": "ridge"}, {"dates": "parts", "text": "tfidf"}),
        ({"learner": ["ridge", "catboost"]}, {"dates": "parts", "text": "svd"}),
        ({"learner": "knn", "n_neighbors": {"from": 1, "to": 9}, "trials": 3}, {"dates": "parts", "text": "svd"}),
        ({"learner": "ridge", "text": "drop"}, {"dates": "parts"}),
        ({"learner": "constant"}, {}),
    ],
)
def test_a_block_uses_dates_and_text_unless_it_drops_them(block, added):
    job_data = job_data_of(EVERY_KIND, candidates=[block])
    assert job_data.spec.candidates == [block | added]
    assert ("day" in job_data.plan.features, "note" in job_data.plan.features) == ("dates" in added, "text" in added)
    assert plan_job(job_data.spec, job_data.table).candidates == job_data.plan.candidates


def test_a_spec_that_release_1_filled_in_keeps_its_sense():
    blocks = [{"learner": "logistic_regression"}, {"learner": "decision_tree", "dates": "parts"}]
    table = EVERY_KIND.assign(y=rare(150).y)
    filled = job_data_of(table, candidates=blocks, costs=COSTS, defaults=1).spec.model_dump(mode="json")
    saved = {key: value for key, value in filled.items() if key not in ("defaults", "auto", "threshold", "effort")}
    again = job_data_of(table, **saved)
    assert (again.plan.candidates, again.spec.threshold, again.spec.auto) == (blocks, None, False)
    assert job_data_of(table, **again.spec.model_dump(mode="json")).spec == again.spec


def test_a_rare_class_is_predicted_unless_rows_are_to_count():
    fresh = rare(seed=1)

    def recall(**keys):
        found = foldwise.select(rare(), target="y", candidates=[{"learner": "constant"}, *LOGISTIC], **keys)
        return recall_score(fresh.y, found.predict(fresh).prediction, pos_label="yes")

    assert recall() > 0.5
    assert recall(nested=True, validation={"folds": 2}) > 0.5
    assert recall(metric="error_rate") < 0.05


@pytest.mark.parametrize(
    ("keys", "threshold"),
    [({}, "tune"), ({"metric": "roc_auc"}, "tune"), ({"metric": "f1"}, "bayes"), ({"threshold": False}, False)],
)
def test_costs_steer_the_predictions(keys, threshold):
    found = foldwise.select(rare(), target="y", candidates=LOGISTIC, costs=COSTS, **keys)
    assert found.spec.threshold == threshold
    assert (found.predict(rare(seed=1)).prediction == "yes").mean() == pytest.approx(0.5 * bool(threshold), abs=0.25)
    assert threshold != "bayes" or found.result.threshold == pytest.approx(1 / 31)


def test_a_function_as_the_metric_gets_no_threshold():
    found = foldwise.select(rare(200), target="y", candidates=LOGISTIC, metric=lambda one, other: np.mean(one != other))
    assert found.result.threshold is None


def test_a_threshold_of_zero_is_not_taken_for_false():
    with pytest.raises(InvalidInput, match="threshold"):
        validated(Spec, {"target": "y", "threshold": 0})


@pytest.mark.parametrize("more", [{}, {"calibrate": True, "ensemble": True, "interval": 0.9}])
def test_costs_steer_three_classes_to_the_label_of_least_expected_cost(more):
    table, costs = mixed(300, 3), pd.DataFrame([[0, 1, 1], [1, 0, 1], [20, 9, 0]], *[["low", "mid", "top"]] * 2)
    found = foldwise.select(table, target="y", candidates=LOGISTIC, costs=costs.to_dict("index"), **more)
    for said, label in ((found.predict(table), "prediction"), (found.g_held_out(), "predicted")):
        chances = said.filter(like="probability:").rename(columns=lambda name: name.partition(":")[2])
        assert list(said[label]) == list((chances @ costs).idxmin(axis=1)) != list(chances.idxmax(axis=1))
    held = found.held_out()
    paid = pd.Series(costs.stack()[list(zip(held.actual, held.predicted, strict=True))].to_numpy())
    assert found.result.best.e_cv == pytest.approx(paid.groupby(held.split).mean().mean())


def test_rare_classes_beside_a_dominant_one_are_predicted():
    table = rare().assign(y=lambda table: table.y.mask((table.y == "no") & (rare(seed=2).y == "yes"), "other"))
    found = foldwise.select(table, target="y", candidates=LOGISTIC)
    assert recall_score(table.y, found.predict(table).prediction, labels=["yes"], average="macro") > 0.5
