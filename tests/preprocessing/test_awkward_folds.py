"""Steps on folds and columns that have less in them than the step expects."""

import numpy as np
import pandas as pd
import pytest

import foldwise
from foldwise.preprocessing.transformers.levels import FirstNumber
from tests.preprocessing.tables import shop
from tests.preprocessing.test_steps import select

AS_TEXT = {"column_types": {"remark": "text"}}


@pytest.mark.parametrize("text", ["tfidf", "svd"])
def test_a_fold_with_no_text_is_fitted_to_the_other_columns(text):
    frame = shop(120)[["remark", "size", "y"]]
    frame.loc[:59, "remark"] = None
    keys = {"validation": {"scheme": "time_series", "folds": 3}, "options": AS_TEXT}
    with_text, without = (select(frame, {"learner": "ridge", **step}, **keys) for step in ({"text": text}, {}))
    assert "remark" in with_text.spec.features
    first_folds = [found.held_out().query("split == 0").predicted for found in (with_text, without)]
    np.testing.assert_allclose(*first_folds, rtol=1e-4)


def test_svd_keeps_every_component_of_a_text_that_has_fewer_than_asked():
    words = np.random.default_rng(0).choice(["good", "bad", "fair"], (90, 4))
    frame = pd.DataFrame({"remark": [" ".join(row) for row in words], "y": (words == "good").sum(axis=1) * 1.0})
    ridge = {"learner": "ridge", "ngrams": "words"}
    svd, tfidf = (select(frame, {**ridge, "text": text}, options=AS_TEXT) for text in ("svd", "tfidf"))
    assert svd.model[-1].n_features_in_ == 3 + 3 * 3
    assert svd.result.best.e_cv == pytest.approx(tfidf.result.best.e_cv, rel=1e-2)  # All components only rotate z.


def test_target_encoding_works_where_a_split_trains_on_one_group():
    level = np.arange(120) % 3
    frame = pd.DataFrame({"c": np.array(list("abc"))[level], "site": np.arange(120) // 60, "y": 10.0 * level})
    ridge = {"learner": "ridge", "categories": "target"}
    found = select(frame, ridge, task="regression", group_column="site", validation={"folds": 2})
    assert found.result.best.e_cv < 0.1 * frame.y.var()


def test_g_names_the_terms_of_dates_and_quantities():
    frame = shop()[["when", "torque", "y"]]
    model = foldwise.select(
        frame, target="y", candidates=[{"learner": "ridge", "quantities": "both", "text": "drop"}]
    ).model
    names = list(model["features"].get_feature_names_out())
    assert len(names) == len(model[-1].coef_)
    assert names[-6:] == [
        *(f"when: {part}" for part in ("time", "month", "day", "day_of_week", "hour")),
        "torque: its number",
    ]


def test_a_quantity_is_read_past_its_thousands_separator():
    cells = {"torque": np.array(["1,200Nm", "12.5@ 2,700(kgm)", "190Nm@ 2000rpm", "none", None], object)}
    np.testing.assert_array_equal(FirstNumber(["torque"]).transform(cells).ravel(), [1200, 12.5, 190, np.nan, np.nan])


def _barren(rows=330):
    """Columns in which a step finds nothing, in every fold or in the first one of a time series."""
    random, late = np.random.default_rng(0), np.arange(rows) >= rows - 40
    times = pd.Series(pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 900, rows), "h"))
    return {
        "unrepeated words": [random.bytes(16).hex() for _ in late],
        "addresses": [f"{random.bytes(4).hex()}@{random.bytes(4).hex()}.example" for _ in late],
        "late number": np.where(late, random.normal(size=rows), np.nan),
        "late codes": np.where(late, random.integers(0, 12, rows), np.nan),
        "number constant at first": np.where(late, random.normal(size=rows), 3.0),
        "late level": np.where(late, random.choice(["a", "b"], rows), None),
        "late date": times.where(late),
    }


@pytest.mark.parametrize("name", _barren())
def test_no_column_sinks_a_candidate(name):
    """It is the only feature, so the learner may get nothing at all."""
    frame = pd.DataFrame({"c": _barren()[name], "y": np.random.default_rng(1).normal(size=330)})
    ridge, trees = {"learner": "ridge"}, {"learner": "hist_gradient_boosting", "max_iter": 2}
    candidates = [
        {**ridge, "text": "tfidf", "ngrams": "words", "splines": 3, "missing": "indicator", "select": 2},
        {**ridge, "text": "svd", "ngrams": "words", "distribution": "normal", "categories": "target", "codes": "both"},
        {**trees, "text": "svd", "ngrams": "words", "missing": "native", "categories": "native", "codes": "both"},
        {**trees, "text_counts": True, "missing": "native", "distribution": "clipped"},
        {**trees, "ngrams": "words", "missing": "native", "distribution": "normal"},
    ]
    found = select(frame, *candidates, features=["c"], validation={"scheme": "time_series", "folds": 2})
    assert [candidate.error for candidate in found.candidates if candidate.status == "failed"] == []
    assert np.isfinite(found.predict(frame).prediction).all()
