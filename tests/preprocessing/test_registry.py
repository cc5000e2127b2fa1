import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import foldwise
from foldwise.preprocessing.registry import STEPS
from tests.jobs import mixed
from tests.oracle import pipeline
from tests.preprocessing.toy_step import Components


@pytest.fixture
def registered():
    STEPS.append(Components())
    yield
    STEPS.pop()


@pytest.mark.usefixtures("registered")
def test_a_toy_step_runs_to_a_g_that_predicts_and_no_solver_ignores_it():
    table, block = mixed(90), {"learner": "ridge", "alpha": [1, 2], "components": [2, 3]}
    selection = foldwise.select(table, target="y", validation={"folds": 3}, candidates=[block])
    features, folds = table.drop(columns="y"), KFold(3, shuffle=True, random_state=0)
    for candidate in reversed(selection.candidates):
        last = make_pipeline(PCA(candidate.params["components"]), Ridge(candidate.params["alpha"]))
        oracle = pipeline(features, last, StandardScaler())
        scores = cross_val_score(oracle, features, table.y, cv=folds, scoring="neg_mean_squared_error")
        assert candidate.e_cv == pytest.approx(-scores.mean())
    np.testing.assert_allclose(selection.model.predict(features), oracle.fit(features, table.y).predict(features))
