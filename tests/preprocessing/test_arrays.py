"""A last bit decides ties between neighbours and thresholds, so the quick forms must give scikit-learn's bits."""

import numpy as np
import pytest
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from foldwise.metrics.target import Target
from foldwise.resampling.fold import Fold
from foldwise.resampling.training_data import TrainingData


@pytest.mark.parametrize("rows", [9, 200, 30_001])
@pytest.mark.parametrize(("scale", "scaler"), [("standard", StandardScaler()), ("minmax", MinMaxScaler((-1, 1)))])
def test_medians_and_scaling_have_the_bits_of_a_pipeline(rows, scale, scaler):
    random = np.random.default_rng(rows)
    numbers = np.asfortranarray(random.lognormal(size=(rows, 5)) * [1, 1e-9, 1e6, 0, 1] + [0, 0, 1e9, 0.1, 0])
    numbers[::3, 0] = numbers[1::4, 4] = np.nan
    problem = TrainingData(numbers.T, np.empty((rows, 0), np.intp), (), Target(np.zeros(rows)), seed=0)
    _, *sides = Fold(problem, np.arange(4, rows), np.arange(4)).scaled(scale)
    pipeline = make_pipeline(SimpleImputer(strategy="median"), scaler)
    np.testing.assert_array_equal(sides[0], pipeline.fit_transform(np.asfortranarray(numbers[4:])))
    np.testing.assert_array_equal(sides[1], pipeline.transform(numbers[:4]))
