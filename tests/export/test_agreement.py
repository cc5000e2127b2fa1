"""The service, `select` and every export give the same predictions from a frame, its CSV and JSON rows."""

import io
import json

import numpy as np
import pandas as pd
import pytest

import foldwise
from tests.app.calls import body
from tests.export.loading import by_snippet, downloaded, exports_of, served

ROWS = 90
# Each kind of column: its values, and the dtypes that a frame may hold it in without gaps and with them.
KINDS = {
    "truth": ([True, False], [bool, "boolean", object, "category"], ["boolean", object, "category"]),
    "code": ([3, 10, 250, -1], [int, "Int64", "category", float], ["Int64", float, "category"]),
    "bit": ([0, 1], [int, "Int8", "category"], ["Int8", float]),
    "size": ([0.5, 1.0, 2.25], [float, "Float64", "category"], [float, "Float64"]),
    "word": (["red", "dark green", "青", "7up"], ["str", object, "category"], ["str", "string", object, "category"]),
    "count": (list(range(30)), [int, "Int64"], ["Int64", float]),
    "amount": (np.arange(-400, 400) / 8, [float, "Float64", "float32"], [float, "Float64"]),
}
AS_CATEGORIES = {"column_types": dict.fromkeys(["code", "bit", "size"], "category")}


def table_of(seed):
    """Every column moves the target, so a level that was taken for unseen would show."""
    random, columns, signal = np.random.default_rng(seed), {}, np.zeros(ROWS)
    for name, (values, whole, with_gaps) in KINDS.items():
        places = random.permutation(np.arange(ROWS) * len(values) // ROWS)
        gaps = (random.random(ROWS) < 0.15) & (random.random() < 0.5)
        dtypes = with_gaps if gaps.any() else whole
        cells = pd.Series(
            [None if gap else values[place] for place, gap in zip(places, gaps, strict=True)], dtype=object
        )
        columns[name] = cells.astype(dtypes[random.integers(len(dtypes))])
        signal += np.where(gaps, -0.5, places / len(values) * 2)
    above = signal > np.median(signal)
    targets = [signal, np.where(above, "yes", "no"), np.digitize(signal, np.quantile(signal, [0.3, 0.6])) * 5]
    return pd.DataFrame(columns), targets[seed % 3]


def assert_equal(found, expected, where):
    found, expected = np.asarray(found), np.asarray(expected)
    if expected.dtype.kind == "f":
        np.testing.assert_allclose(found.astype(float), expected, rtol=1e-7, atol=1e-7, err_msg=where)
    else:
        assert found.tolist() == expected.tolist(), where


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_every_way_to_predict_agrees_on_a_seeded_table(seed, make_api, tmp_path):
    (frame, y), api = table_of(seed), make_api()
    text, records = frame.to_csv(index=False), json.loads(frame.to_json(orient="records"))
    learner = "ridge" if seed % 3 == 0 else "logistic_regression"
    spec = {"target": "y", "validation": {"folds": 2}, "candidates": [{"learner": learner}]}
    spec["task"] = "classification" if seed % 3 else "regression"
    selection = foldwise.select(frame.assign(y=y), options=AS_CATEGORIES, **spec)
    address = served(api, frame.assign(y=y).to_csv(index=False), AS_CATEGORIES, **spec)
    expected = selection.predict(frame)["prediction"].tolist()
    assert np.mean(expected == y) > 0.7 if seed % 3 else np.corrcoef(expected, y)[0, 1] > 0.8

    (path := tmp_path / "rows.csv").write_text(text, encoding="utf-8")
    assert_equal(selection.predict(path)["prediction"], expected, "select, from the CSV")
    assert_equal(body(api.post(f"{address}/predictions", json={"rows": records}))["predictions"], expected, "JSON rows")
    answer = api.post(f"{address}/predictions/file", files={"file": ("rows.csv", text.encode())})
    assert_equal(pd.read_csv(io.BytesIO(answer.content))["prediction"], expected, "the service, from the CSV")

    exports = {f"select's {format}": predict for format, predict in exports_of(selection, tmp_path).items()}
    for format, snippet in body(api.get(f"{address}/model/card"))["snippets"].items():
        exports[f"the service's {format}"] = by_snippet(snippet, downloaded(api, address, format, tmp_path))
    assert len(exports) == 8
    exports["selection.model"] = lambda rows: (selection.model.predict(rows), None)
    frames = {"the frame": frame, "its CSV": pd.read_csv(path), "JSON rows": pd.DataFrame(records)}
    for name, predict in exports.items():
        for source, rows in frames.items():
            assert_equal(predict(rows)[0], expected, f"{name}, from {source}")
        # Alone, a row with a gap has other dtypes again.
        for row in frame.index[frame.isna().any(axis=1)][:1]:
            assert_equal(predict(pd.DataFrame([records[row]]))[0], expected[row : row + 1], f"{name}, from one row")
