"""A Pipeline as release 1.0.0 stored it is served as it is, and exported with new steps if those agree with its own."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import OneHotEncoder

import foldwise
from foldwise.execution.final_fit import finished_model
from foldwise.execution.old_models import with_new_steps
from tests.export.loading import exports_of


def as_1_0_0_fitted(typed, max_levels):
    missing = SimpleImputer(missing_values=pd.NA, strategy="constant", fill_value=np.nan, keep_empty_features=True)
    one_hot = OneHotEncoder(handle_unknown="ignore", max_categories=max_levels, sparse_output=False)
    columns = ColumnTransformer(
        [("categories", Pipeline([("missing", missing), ("one_hot", one_hot)]), ["flag", "code", "place"])]
    )
    return Pipeline([("columns", columns), ("learner", LogisticRegression(C=100))]).fit(typed, typed.y)


@pytest.mark.parametrize(("max_levels", "formats"), [(100, 4), (50, 1)], ids=["steps that agree", "other steps"])
def test_booleans_and_codes_reach_an_old_pipelines_levels(max_levels, formats, tmp_path):
    random = np.random.default_rng(0)
    flag, code = random.random(400) < 0.5, random.integers(0, 6, 400).astype(float)
    code[:40] = np.nan
    frame = pd.DataFrame(
        {"flag": flag, "code": pd.array(code, "Int64"), "y": np.where(flag | np.isnan(code) | (code < 2), "yes", "no")}
    )
    frame["place"] = [f"p{number}" for number in random.integers(0, 130, 400)]  # The rarest are merged.
    frame.to_csv(path := tmp_path / "table.csv", index=False)
    spec = {"target": "y", "validation": {"folds": 2}, "candidates": [{"learner": "logistic_regression"}]}
    selection = foldwise.select(path, options={"column_types": {"code": "category"}}, **spec)
    typed, read = pd.read_csv(path, dtype=str), pd.read_csv(path)
    old, job_data = as_1_0_0_fitted(typed, max_levels), selection._job_data
    labels, probabilities = old.predict(typed), old.predict_proba(typed)
    served = finished_model(job_data, selection._model.recipe, selection.result, old)
    np.testing.assert_array_equal(served.predict(job_data.table.data).by_label, probabilities)

    selection._model = with_new_steps(job_data, served)
    exports = exports_of(selection, tmp_path)
    assert len(exports) == formats
    for predict in exports.values():
        for rows in (typed, read, frame):
            assert predict(rows)[0].tolist() == labels.tolist()
            np.testing.assert_allclose(predict(rows)[1], probabilities, atol=1e-9)
