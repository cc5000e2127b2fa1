import io
import json

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from tests.app.calls import as_file, body, items, problem, succeed, table

FRAME = table(seed=0)
FOLDS = KFold(5, shuffle=True, random_state=0)
READERS = {"csv": pd.read_csv, "parquet": pd.read_parquet}


def ridge(alpha):
    return make_pipeline(
        make_column_transformer((StandardScaler(), ["a", "b"]), (OneHotEncoder(), ["kind"])), Ridge(alpha)
    )


def read(reply, format):
    assert reply.status_code == 200, reply.text
    return READERS[format](io.BytesIO(reply.content))


@pytest.fixture
def address(ridge_job):
    return f"/v1/jobs/{ridge_job['id']}"


def test_the_served_splits_and_errors_are_scikit_learns(http, ridge_job, address):
    splits = items(http, f"{address}/splits", limit=2)
    assert splits == [{"validation": held.tolist(), "train": None} for _, held in FOLDS.split(FRAME)]
    candidates = items(http, f"{address}/candidates", limit=2)
    assert candidates[0] == ridge_job["result"]["best"]
    assert [each["rank"] for each in candidates] == [1, 2, 3]
    for candidate in candidates:
        scores = cross_val_score(
            ridge(candidate["params"]["alpha"]), FRAME, FRAME.y, cv=FOLDS, scoring="neg_mean_squared_error"
        )
        detail = body(http.get(f"{address}/candidates/{candidate['index']}"))
        np.testing.assert_allclose([detail["e_cv"], *detail["fold_errors"]], [-scores.mean(), *-scores], rtol=1e-9)


@pytest.mark.parametrize("format", READERS)
def test_results_come_as_tables(http, address, format):
    leaderboard = read(http.get(f"{address}/candidates", params={"format": format}), format)
    assert leaderboard.e_cv.tolist() == [each["e_cv"] for each in items(http, f"{address}/candidates")]
    folds = read(http.get(f"{address}/splits", params={"format": format}), format)
    assert np.flatnonzero(folds.fold == 0).tolist() == next(FOLDS.split(FRAME))[1].tolist()
    held_out = read(http.get(f"{address}/candidates/1/held-out", params={"format": format}), format).sort_values("row")
    np.testing.assert_allclose(held_out.predicted, cross_val_predict(ridge(10), FRAME, FRAME.y, cv=FOLDS), rtol=1e-9)


def test_two_candidates_are_compared(http, address):
    e_cv = {each["index"]: each["e_cv"] for each in items(http, f"{address}/candidates")}
    comparison = body(http.get(f"{address}/comparison", params={"first": 0, "second": 2}))
    assert comparison["difference"] == pytest.approx(e_cv[0] - e_cv[2])
    assert comparison["low"] < comparison["difference"] < comparison["high"] < 0
    problem(http.get(f"{address}/comparison", params={"first": 0, "second": 3}), 404)


def test_g_is_m_star_refit_on_all_rows_however_it_is_asked(http, ridge_job, address):
    new = table(20).drop(columns="y")
    expected = (
        ridge(ridge_job["result"]["best"]["params"]["alpha"]).fit(FRAME[["a", "b", "kind"]], FRAME.y).predict(new)
    )
    served = body(http.post(f"{address}/predictions", json={"rows": new.to_dict("records")}))
    assert served["probabilities"] is None
    downloaded = joblib.load(io.BytesIO(http.get(f"{address}/model").content))
    from_file = read(http.post(f"{address}/predictions/file", files=as_file(new[["kind", "b", "a"]])), "csv")
    for predictions in (served["predictions"], downloaded.predict(new), from_file.prediction):
        np.testing.assert_allclose(predictions, expected, rtol=1e-9)


def test_a_missing_feature_is_named(http, address):
    without = table(3).drop(columns="b")
    assert (
        "'b'" in problem(http.post(f"{address}/predictions", json={"rows": without.to_dict("records")}), 422)["detail"]
    )
    assert "'b'" in problem(http.post(f"{address}/predictions/file", files=as_file(without)), 422)["detail"]


def test_classes_come_back_as_their_labels_with_probabilities(http):
    job = succeed(http, {"target": "kind", "candidates": [{"learner": "logistic_regression"}]})
    served = body(http.post(f"/v1/jobs/{job['id']}/predictions", json={"rows": [{"a": 0, "b": "0.5", "y": None}]}))
    (label,), (shares,) = served["predictions"], served["probabilities"]
    assert shares.keys() == {"red", "green", "blue"}
    assert (max(shares, key=shares.get), sum(shares.values())) == (label, pytest.approx(1))


def test_odd_values_in_rows_are_read_or_named(http, address):
    def predict(cell, column="a"):
        others = ", ".join(f'"{name}": 1' for name in ("a", "b", "kind") if name != column)
        content = f'{{"rows": [{{{others}, "{column}": {cell}}}]}}'
        return http.post(f"{address}/predictions", content=content, headers={"Content-Type": "application/json"})

    assert body(predict("NaN"))["predictions"] == body(predict("null"))["predictions"]
    for cell in ('"tall"', '["a"]'):
        assert problem(predict(cell), 422)["errors"][0]["field"].startswith("rows")
    for cell in ("1e999", "1e308", "9" * 400, '{"b": {}}', '"\\ud800"', '"\\u0000"', "[" * 500 + "]" * 500):
        assert {predict(cell).status_code, predict(cell, "kind").status_code} <= {200, 422}, cell


def test_predictions_for_a_file_with_a_skipped_row_need_a_column_to_line_up_by(http, address):
    lines = table(40).rename_axis("id").to_csv().splitlines()
    lines[5] += ",1"
    file = {"file": ("new.csv", "\n".join(lines))}
    assert "`keep`" in problem(http.post(f"{address}/predictions/file", files=file), 422)["detail"]
    reply = http.post(f"{address}/predictions/file", files=file, params={"keep": "id", "format": "parquet"})
    assert read(reply, "parquet").id.tolist() == [*range(4), *range(5, 40)]
    assert "ragged_rows" in {notice["code"] for notice in json.loads(reply.headers["foldwise-notices"])}


def test_a_row_that_omits_its_last_cell_is_predicted_with_a_notice(http, address):
    lines = table(40).to_csv(index=False).splitlines()
    whole = http.post(f"{address}/predictions/file", files={"file": ("new.csv", "\n".join(lines))})
    lines[5] = lines[5].rpartition(",")[0]
    reply = http.post(f"{address}/predictions/file", files={"file": ("new.csv", "\n".join(lines))})
    assert (reply.status_code, reply.text) == (200, whole.text)
    assert "short_rows" in {notice["code"] for notice in json.loads(reply.headers["foldwise-notices"])}
