"""A g in the shape that release 1.0.0 stored is mended as it is exported."""

import numpy as np
import pandas as pd
import pytest
import skops.io
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import OneHotEncoder

import foldwise
from tests.export.loading import exports_of

TRUSTED_BY_1_0_0 = {"numpy.dtype", "pandas.api.typing.NAType"}


def as_1_0_0_fitted(typed):
    missing = SimpleImputer(missing_values=pd.NA, strategy="constant", fill_value=np.nan, keep_empty_features=True)
    one_hot = OneHotEncoder(handle_unknown="ignore", max_categories=100, sparse_output=False)
    columns = ColumnTransformer(
        [("categories", Pipeline([("missing", missing), ("one_hot", one_hot)]), ["flag", "code", "place"])]
    )
    return Pipeline([("columns", columns), ("learner", LogisticRegression(C=100))]).fit(typed, typed.y)


@pytest.mark.parametrize("is_old", [True, False])
def test_booleans_and_codes_reach_their_levels_and_the_first_snippets_still_load_g(is_old, tmp_path):
    random = np.random.default_rng(0)
    flag, code = random.random(400) < 0.5, random.integers(0, 6, 400).astype(float)
    code[:40] = np.nan
    frame = pd.DataFrame({"flag": flag, "code": pd.array(code, "Int64"), "y": flag | np.isnan(code) | (code < 2)})
    frame["place"] = [f"p{number}" for number in random.integers(0, 130, 400)]  # The rarest are merged.
    frame.to_csv(path := tmp_path / "table.csv", index=False)
    spec = {"target": "y", "validation": {"folds": 2}, "candidates": [{"learner": "logistic_regression"}]}
    selection = foldwise.select(path, options={"column_types": {"code": "category"}}, **spec)
    typed, read = pd.read_csv(path, dtype=str), pd.read_csv(path)
    if is_old:
        selection.model = as_1_0_0_fitted(typed)
    labels, probabilities = selection.model.predict(typed), selection.model.predict_proba(typed)
    assert set(labels) == {"True", "False"}

    exports = exports_of(selection, tmp_path)
    assert len(exports) == 4
    for predict in exports.values():
        for rows in (typed, read, frame):
            assert predict(rows)[0].tolist() == labels.tolist()
            np.testing.assert_allclose(predict(rows)[1], probabilities, atol=1e-9)
    assert set(skops.io.get_untrusted_types(file=tmp_path / "model.skops")) <= TRUSTED_BY_1_0_0
