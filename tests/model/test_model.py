"""The final model as a value: its two engines, its file, and rows that come as dicts."""

import json
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest

import foldwise
from foldwise.cli.saved_model import Predictor, load_model
from foldwise.decisions.calibration import Calibrator
from foldwise.execution.final_fit import fit_recipe
from foldwise.export import export_model, model_card
from foldwise.export.readers import from_onnx
from foldwise.model import ChangedLibraries, Model
from foldwise.model.recipe import Member, ModelRecipe
from foldwise.schemas.decisions import IntervalRule, ScaleTerm
from foldwise.schemas.limits import Limits
from foldwise.tables import table_from_frame
from tests.jobs import finished, job_data_of, mixed

BOOSTER = {"learner": "lightgbm", "n_estimators": 8, "min_child_samples": 3}


def fitted(frame, *candidates, **finishing):
    members = [Member(index=at, params=each, weight=1 / len(candidates)) for at, each in enumerate(candidates)]
    job_data = job_data_of(frame, candidates=list(candidates), validation={"folds": 2})
    return fit_recipe(job_data, ModelRecipe(members=members, **finishing))


def both_engines(model, frame):
    """The answers of the graph, a dict at a time, which must be those of the learners."""
    answers = [model.predict_records([row])[0] for row in frame.to_dict("records")]
    assert model.is_quick
    graph, learners = (
        pd.DataFrame(each.columns())
        for each in (answers[0].joined(answers), model.predict(table_from_frame(frame).data))
    )
    pd.testing.assert_frame_equal(graph, learners, rtol=1e-9)
    return graph


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("method", ["temperature", "sigmoid", "isotonic"])
@pytest.mark.parametrize("candidates", [[{"learner": "ridge"}], [{"learner": "logistic_regression"}, BOOSTER]], ids=len)
def test_both_engines_calibrate_as_the_held_out_predictions_were(classes, method, candidates):
    frame, new, likely = mixed(90, classes), mixed(30, classes, seed=1), len(candidates) > 1

    def scores(rows):
        if likely:
            return np.mean([fitted(frame, each).pipeline.predict_proba(rows) for each in candidates], axis=0)
        own = fitted(frame, *candidates).pipeline.decision_function(rows)
        return np.column_stack([-own, own]) if classes == 2 else own

    calibrator = Calibrator.fit(method, likely, scores(frame), pd.factorize(frame.y, sort=True)[0], np.ones(90))
    found = both_engines(fitted(frame, *candidates, calibrator=calibrator), new)
    np.testing.assert_allclose(found.filter(like="probability:"), calibrator.probabilities(scores(new)), atol=1e-9)


def test_both_engines_decide_by_the_threshold_or_the_costs_and_give_sets():
    learner, rule = {"learner": "logistic_regression"}, IntervalRule(least_probability=0.3)
    frame = mixed(90, 2)
    found = both_engines(fitted(frame, learner, threshold=0.2, interval=rule), mixed(30, 2, seed=1))
    positive = str(job_data_of(frame, candidates=[learner]).spec.positive_label or "low")
    assert list(found.prediction == positive) == list(found[f"probability:{positive}"] >= 0.2)
    assert list(found["in_set:low"]) == list((found["probability:low"] >= 0.3) | (found.prediction == "low"))

    costs = [[0, 1, 1], [1, 0, 1], [9, 9, 0]]
    found = both_engines(fitted(mixed(90, 3), learner, costs=costs), mixed(30, 3, seed=1))
    cheapest = (found.filter(like="probability:").to_numpy() @ costs).argmin(axis=1)
    assert list(found.prediction) == list(np.array(["low", "mid", "top"])[cheapest])


def test_both_engines_give_the_interval_of_an_ensemble_whose_members_share_their_steps():
    terms = [
        ScaleTerm(column=None, knots=[-1, 1], levels=[], log_factors=[0, 0.5], if_missing=0),
        ScaleTerm(column="b", knots=[0], levels=[], log_factors=[0.1], if_missing=1),
        ScaleTerm(column="place", knots=[], levels=["hill"], log_factors=[-1], if_missing=0.3),
    ]
    members = (
        {"learner": "ridge"},
        {"learner": "lasso", "alpha": 0.1, "target_transform": "standard"},
        {"learner": "constant"},
    )
    model, new = fitted(mixed(), *members, interval=IntervalRule(terms=terms, below=-1, above=2)), mixed(40, seed=1)
    found = both_engines(model, new)
    by_place = new.place.map({"hill": -1}).fillna(0).where(new.place.notna(), 0.3)
    scales = np.exp(np.interp(found.prediction, [-1, 1], [0, 0.5]) + np.where(new.b.isna(), 1, 0.1) + by_place)
    np.testing.assert_allclose(found.high - found.low, 3 * scales)
    np.testing.assert_allclose(
        found.prediction, np.mean([fitted(mixed(), each).pipeline.predict(new) for each in members], 0)
    )
    first, second, _ = model.ensemble.members
    assert first.features.steps[0] is second.features.steps[0]


@pytest.mark.parametrize("classes", [0, 3])
def test_a_long_table_gets_the_boosters_own_answers_from_their_graphs(classes):
    native = {"categories": "native", "missing": "native"}
    model = fitted(mixed(90, classes), BOOSTER | native, {"learner": "hist_gradient_boosting", "max_iter": 3})
    new = mixed(5000, classes, seed=1).replace("coast", "moon")
    found = model.predict(table_from_frame(new).data)
    assert all(member.learner._session for member in model._quick_ensemble.members)
    expected = model.pipeline.predict_proba(new) if classes else model.pipeline.predict(new)
    np.testing.assert_allclose(found.by_label if classes else found.values, expected, rtol=1e-12)


def made_by_another_numpy(path):
    with ZipFile(path) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    description = json.loads(entries["description.json"])
    description["versions"]["numpy"] = "1.0"
    with ZipFile(path, "w") as archive:
        for name, content in (entries | {"description.json": json.dumps(description), "ensemble.pickle": b""}).items():
            archive.writestr(name, content)


def test_a_saved_model_needs_no_job_and_outlives_its_libraries_as_a_graph(tmp_path):
    job, new, path = finished(mixed(classes=3), BOOSTER), mixed(20, 3, seed=1), tmp_path / "model.foldwise"
    table, expected = table_from_frame(new).data, job.g.predict_proba(new)
    job.model.save(path)
    assert model_card(Model.load(path)) == model_card(job.model)
    np.testing.assert_array_equal(Model.load(path).predict(table).by_label, expected)

    made_by_another_numpy(path)
    loaded = Model.load(path)
    np.testing.assert_allclose(loaded.predict(table).by_label, expected, atol=1e-12)
    assert list(model_card(loaded).snippets) == ["onnx"]
    export_model(loaded, "onnx", tmp_path / "model.onnx")
    np.testing.assert_allclose(from_onnx.load(tmp_path / "model.onnx")(new)[1], expected, atol=1e-12)
    with pytest.raises(foldwise.InvalidInput, match=r"numpy 1\.0"):
        export_model(loaded, "joblib", tmp_path / "model.joblib")

    job.model.save(path, with_graph=False)
    made_by_another_numpy(path)
    with pytest.raises(ChangedLibraries, match=r"numpy 1\.0"):
        Model.load(path)


def test_dicts_are_read_as_the_same_rows_in_a_frame_are():
    found = foldwise.select(mixed(), target="y", validation={"folds": 2}, candidates=[{"learner": "ridge"}])
    rows = [{"A": "41.5", "place": " HILL", "b": None, "id": 7}, {"a": 60, "place": "coast", "b": 0.5}]
    expected = found.predict(pd.DataFrame({"a": [41.5, 60], "place": ["hill", "coast"], "b": [None, 0.5]})).prediction
    np.testing.assert_allclose(found.predict(rows).prediction, expected)
    np.testing.assert_allclose(found.predict(rows[0]).prediction, expected[:1])
    assert found.predict(rows[0], keep=["id"]).id.tolist() == [7]
    with pytest.warns(UserWarning, match="no level 'moon'"):
        assert "moon" in found.predict(rows[1] | {"place": "moon"}, warnings=True).warnings[0]
    for wrong, reason in ({"a": 1}, "no column"), (rows[1] | {"a": "much"}, "no number"), ([], "will not do"):
        with pytest.raises(foldwise.InvalidInput, match=reason):
            found.predict(wrong)


def test_new_rows_are_read_within_the_limits_of_the_job(tmp_path):
    mixed().assign(place=["x" * 100_001, "hill"] * 30).to_csv(path := tmp_path / "long.csv", index=False)
    spec = {"target": "y", "validation": {"folds": 2}, "candidates": [{"learner": "ridge"}], "features": ["a"]}
    found = foldwise.select(path, spec, limits=Limits(max_cell_length=200_000))
    assert len(found.predict(path)) == 60
    mixed(seed=1).assign(place="x" * 100_001).to_csv(path, index=False)
    assert found.test(path).rows == 60


def test_an_old_folder_is_not_unpickled_once_any_library_of_its_model_has_changed(tmp_path):
    with ZipFile("tests/releases/1.1.0/stored.zip") as archive:
        archive.extractall(tmp_path, [name for name in archive.namelist() if name.startswith("run/")])
    assert Predictor.model_validate_json((tmp_path / "run/predictor.json").read_bytes()).format_version == 1
    card = json.loads((tmp_path / "run/card.json").read_text())
    (tmp_path / "run/card.json").write_text(json.dumps(card | {"versions": card["versions"] | {"pandas": "1.0"}}))
    with pytest.raises(foldwise.InvalidInput, match=r"pandas 1\.0"):
        load_model(tmp_path / "run")
