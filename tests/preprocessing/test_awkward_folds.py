"""Steps on folds and columns that have less in them than the step expects."""

import numpy as np
import pandas as pd
import pytest

import foldwise
from tests.preprocessing.tables import saved, shop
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


@pytest.mark.parametrize("unit", ["N", "A", "kg"])
@pytest.mark.parametrize(
    "keys", [{"missing": "indicator"}, {"alpha": {"from": 0.1, "to": 1}, "trials": 2}], ids=["step", "trials"]
)
def test_g_takes_any_unit_off_a_column_with_gaps(unit, keys, tmp_path):
    frame = shop(60)[["size", "y"]]
    path, raw = saved(frame.assign(size=frame["size"].map(f"{{}} {unit}".format, na_action="ignore")), tmp_path)
    assert raw["size"].isna().any()
    ridge = {"learner": "ridge", **keys}
    np.testing.assert_allclose(select(path, ridge).model.predict(raw), select(frame, ridge).model.predict(frame))


def test_g_names_the_terms_of_dates_and_quantities(tmp_path):
    path, _ = saved(shop()[["when", "torque", "y"]], tmp_path)
    model = foldwise.select(
        path, target="y", candidates=[{"learner": "ridge", "dates": "parts", "quantities": "both"}]
    ).model
    names = list(model[:-1].get_feature_names_out())
    assert len(names) == len(model[-1].coef_)
    parts = [f"date_0__{part}__when" for part in ("time", "month", "day", "day_of_week", "hour")]
    assert names[-6:] == [*parts, "quantity_0__torque"]
