"""joblib and skops hold every model, and ONNX and JSON are offered only for those that they hold."""

import json
from importlib.metadata import version

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsRegressor
from sqlalchemy import update

import foldwise
from foldwise.export.carried import carried_sources
from foldwise.export.readers.from_skops import TRUSTED, load_pipeline
from foldwise.learners import LEARNERS
from foldwise.store.db.changes import announce_change
from foldwise.store.db.schema import JobRow
from foldwise.tables import read_table
from tests.app.calls import body, problem
from tests.export.loading import by_snippet, downloaded, exports_of, served, work

PICKLES = {"joblib", "skops"}
GRAPHS, ALL = PICKLES | {"onnx"}, PICKLES | {"onnx", "json"}


def shop(rows=120, classes=False):
    random = np.random.default_rng(0)
    when = pd.Timestamp("2023-01-01") + pd.to_timedelta(random.integers(0, 700 * 24, rows), "h")
    glad, member, branch = random.random(rows) < 0.5, random.random(rows) < 0.5, random.integers(0, 12, rows)
    x, words = random.normal(size=rows), np.array(["shop", "staff", "queue", "door", "price", "shelf", "till"])
    y = np.exp((x + 2 * glad + member + np.sin(branch) + when.month.to_numpy() / 6 + random.normal(size=rows)) / 4)
    return pd.DataFrame(
        {
            "x": np.where(random.random(rows) < 0.1, np.nan, x),
            "when": when.strftime("%d/%m/%Y %H:%M"),
            "remark": [
                f"the {' and the '.join(random.choice(words, 4))} were {['poor', 'lovely'][int(k)]}" for k in glad
            ],
            "member": member,
            "branch": 1000 + 37 * branch,
            "weight": [f"{value} kg" for value in random.integers(1, 90, rows)],
            "engine": [f"{90 + 10 * k}Nm@ {1500 + 100 * k}rpm" for k in random.integers(0, 25, rows)],
            "y": np.where(y > np.median(y), "yes", "no") if classes else y,
        }
    )


RIDGE, LOGISTIC = {"learner": "ridge"}, {"learner": "logistic_regression"}
BOOSTER = {"learner": "lightgbm", "n_estimators": 30, "min_child_samples": 5, "num_leaves": 4}
CASES = {
    "many levels": ({"candidates": [RIDGE | {"max_levels": 3, "dates": "drop", "text": "drop"}]}, ALL),
    "dates and svd": ({"candidates": [RIDGE | {"dates": "parts", "text": "svd", "text_components": 3}]}, GRAPHS),
    "tfidf": ({"candidates": [LOGISTIC | {"text": "tfidf", "select": 20}]}, GRAPHS),
    "target encoding": ({"candidates": [RIDGE | {"categories": "target", "codes": "both"}]}, GRAPHS),
    "numbers": (
        {
            "candidates": [
                RIDGE | {"missing": "indicator", "distribution": "normal", "splines": 3, "quantities": "both"}
            ]
        },
        PICKLES,
    ),
    "selection": ({"candidates": [RIDGE | {"select": 2}]}, GRAPHS),
    "target transform": (
        {"candidates": [RIDGE | {"target_transform": "log1p_standard", "distribution": "clipped"}]},
        GRAPHS,
    ),
    "native": (
        {
            "candidates": [
                {"learner": "hist_gradient_boosting", "categories": "native", "missing": "native", "max_iter": 3}
            ]
        },
        GRAPHS,
    ),
    "decisions": (
        {"candidates": [LOGISTIC], "features": ["x", "member"], "calibrate": True, "threshold": "tune"},
        GRAPHS,
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES)
def test_each_format_on_offer_predicts_from_the_raw_file_and_the_others_are_refused(case, tmp_path):
    (spec, formats), path = CASES[case], tmp_path / "shop.csv"
    shop(classes=spec["candidates"][0]["learner"] == "logistic_regression").to_csv(path, index=False)
    selection = foldwise.select(path, target="y", validation={"folds": 3}, **spec)
    card, expected = selection.card(), selection.predict(path)["prediction"].tolist()
    raw = pd.read_csv(path).assign(weight=lambda rows: rows.weight.str[:-3].astype(int))
    exports = exports_of(selection, tmp_path)
    assert set(exports) == formats
    typed = read_table(path).data.to_pandas()
    for format, predict in exports.items():
        assert predict(raw if format in PICKLES else typed)[0].tolist() == pytest.approx(expected)
    for format in ALL - formats:
        with pytest.raises(foldwise.InvalidInput, match="Use one of joblib, skops"):
            selection.export(tmp_path / f"refused.{format}")
    assert card.size_bytes == pytest.approx((tmp_path / "model.joblib").stat().st_size, rel=0.05)
    assert card.prediction_seconds > 0


def line_and_step(classes=False):
    """Each of a linear model and a booster learns a part of it, so their mean beats both."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.uniform(-1, 1, (400, 9)), columns=list("abcdefghi"))
    y = frame.drop(columns="a").sum(axis=1) + 3 * (frame.a.abs() > 0.5) + 20 + 0.5 * random.normal(size=400)
    return frame.assign(y=np.where(y > y.median(), "yes", "no") if classes else y)


@pytest.mark.slow
@pytest.mark.parametrize("classes", [False, True])
def test_an_ensemble_is_exported_whole_and_as_its_best_member_alone(classes, make_api, tmp_path):
    frame, api = line_and_step(classes), make_api()
    first = LOGISTIC if classes else RIDGE | {"target_transform": "log1p"}
    spec = {"target": "y", "validation": {"folds": 3}, "metric": "log_loss" if classes else "mse"}
    more = {"calibrate": True, "threshold": 0.4} if classes else {}
    booster = BOOSTER | {"n_estimators": 100}
    address = served(api, frame.to_csv(index=False), **spec, **more, candidates=[first, booster], ensemble=True)
    result, card = body(api.get(address))["result"], body(api.get(f"{address}/model/card"))
    assert len(result["ensemble"]["members"]) == 2
    assert set(card["snippets"]) == GRAPHS
    assert f"lightgbm=={version('lightgbm')}" in card["requirements"]
    assert "best_only" in problem(api.get(f"{address}/model", params={"format": "json"}), 422)["detail"]

    rows = frame.drop(columns="y")
    expected = body(api.post(f"{address}/predictions", json={"rows": rows.to_dict("records")}))["predictions"]
    for format in ("skops", "onnx"):
        whole = by_snippet(card["snippets"][format], downloaded(api, address, format, tmp_path))
        assert whole(rows)[0].tolist() == pytest.approx(expected)
    alone = joblib.load(downloaded(api, address, "joblib", tmp_path, best_only=True))
    own = foldwise.select(frame, **spec, candidates=[result["best"]["params"]]).model
    answer = "predict_proba" if classes else "predict"
    np.testing.assert_allclose(getattr(alone, answer)(rows), getattr(own, answer)(rows), rtol=1e-7)


@pytest.mark.slow
def test_an_upgrade_of_a_learners_library_has_g_fitted_again(make_api):
    frame, api = line_and_step(), make_api()
    address = served(api, frame.to_csv(index=False), target="y", validation={"folds": 2}, candidates=[BOOSTER])
    rows = {"rows": frame.head(3).to_dict("records")}
    before, result = body(api.post(f"{address}/predictions", json=rows)), body(api.get(address))["result"]

    def made_by(**versions):
        with api.app.state.store.database.write() as session:
            session.execute(
                update(JobRow).values(result=json.dumps(result | {"versions": result["versions"] | versions}))
            )
            announce_change(session)

    made_by(foldwise="0.1")
    assert body(api.post(f"{address}/predictions", json=rows)) == before
    made_by(lightgbm="3.0")
    assert "lightgbm 3.0" in problem(api.post(f"{address}/predictions", json=rows), 503)["detail"]
    work(api)
    assert body(api.post(f"{address}/predictions", json=rows)) == before
    assert body(api.get(address))["result"]["versions"] == result["versions"]
    made_by(uninstalled="1.0")
    assert "not installed" in problem(api.get(f"{address}/model"), 409)["detail"]


def test_a_users_own_estimator_is_trusted_by_its_own_snippet_alone(tmp_path):
    frame, own = line_and_step(), {"learner": KNeighborsRegressor(algorithm="kd_tree", weights="distance")}
    selection = foldwise.select(frame, target="y", validation={"folds": 2}, candidates=[own])
    selection.export(tmp_path / "model.skops")
    np.testing.assert_allclose(
        by_snippet(selection.card().snippets["skops"], tmp_path / "model.skops")(frame)[0], frame.y
    )
    with pytest.raises(TypeError, match="KDTree"):
        load_pipeline(str(tmp_path / "model.skops"), sources=carried_sources())


def test_the_card_lists_only_the_columns_that_g_uses():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(80, 5)), columns=list("abcde")).assign(y=lambda rows: rows.b - rows.d)
    selection = foldwise.select(frame, target="y", validation={"folds": 2}, candidates=[RIDGE | {"select": 2}])
    assert [column.name for column in selection.card().inputs] == ["b", "d"]


def test_the_skops_snippet_trusts_every_learner_and_nothing_that_calls_other_code():
    assert {name for learner in LEARNERS.values() for name in learner.trusted_types} <= set(TRUSTED)
    callers = (
        "methodcaller",
        "attrgetter",
        "itemgetter",
        "eval",
        "exec",
        "apply",
        "pipe",
        "query",
        "vectorize",
        "frompyfunc",
        "load",
        "read_",
    )
    assert [name for name in TRUSTED if name.rpartition(".")[2].startswith(callers)] == []
