"""The network with periodic embeddings: its gradient, what it can learn, and what it does with awkward rows."""

import numpy as np
import pytest
from scipy import special
from scipy.optimize import approx_fprime

from foldwise.learners import LEARNERS, Training
from foldwise.learners.networks.periodic.estimators import MOST_EMBEDDED, PeriodicClassifier, PeriodicRegressor
from foldwise.learners.networks.periodic.layers import Batch, Layout

SMALL = {"width": 32, "random_state": 0}


@pytest.mark.parametrize(("embedded", "units"), [([0, 2], [4, 3, 2]), ([], [4, 1])])
def test_the_gradient_is_the_slope_of_the_loss(embedded, units):
    random, layout = np.random.default_rng(0), Layout(3, np.array(embedded, int), units)
    x, vector, batch = random.normal(size=(7, 3)), random.normal(size=layout.size) / 2, Batch(layout, 7, float)

    def scores(vector):
        return batch.forward(layout.views(vector), x)

    gradient = np.full(layout.size, np.nan)
    batch.backward(layout.views(vector), scores(vector), layout.views(gradient))
    slopes = approx_fprime(vector, lambda each: np.square(scores(each)).sum() / 2)
    np.testing.assert_allclose(gradient, slopes, 1e-4, 1e-4)


def test_it_learns_a_wave_and_a_product_in_any_units():
    z = np.random.default_rng(0).uniform(-1, 1, (2_500, 3))
    y = 1e9 + 1e6 * (np.sin(9 * z[:, 0]) + 2 * z[:, 1] * z[:, 2])
    z = z * [1e-8, 1, 1e12] + [0, 1e6, 0]
    assert PeriodicRegressor(**SMALL).fit(z[:2_000], y[:2_000]).score(z[2_000:], y[2_000:]) > 0.97


def test_its_probabilities_are_near_the_true_ones():
    random = np.random.default_rng(0)
    z = random.normal(size=(4_000, 2))
    truth = special.expit(2 * z[:, 0] - z[:, 1] ** 2)
    model = PeriodicClassifier(**SMALL, epochs=8).fit(z, random.random(4_000) < truth)
    assert np.abs(model.predict_proba(z)[:, 1] - truth).mean() < 0.03


def test_weights_set_how_much_a_row_counts():
    z, y = np.repeat([[0.0], [1.0]], 300, axis=0), np.tile([0, 1, 2], 200)
    weights = 1e-12 * np.where(z[:, 0], np.array([6, 3, 1])[y], np.array([1, 1, 8])[y])
    found = PeriodicClassifier(**SMALL, epochs=40, weight_decay=0).fit(z, y, weights).predict_proba([[0.0], [1.0]])
    np.testing.assert_allclose(found, [[0.1, 0.1, 0.8], [0.6, 0.3, 0.1]], atol=0.03)


def test_rows_of_no_weight_change_nothing():
    z = np.random.default_rng(0).normal(size=(60, 2))
    y, weights = z[:, 0] + 1e3 * (np.arange(60) >= 50), np.arange(60) < 50
    weighted, without = PeriodicRegressor(**SMALL).fit(z, y, weights), PeriodicRegressor(**SMALL).fit(z[:50], y[:50])
    np.testing.assert_allclose(weighted.predict(z), without.predict(z), atol=1e-5)


def test_a_prediction_far_from_the_training_rows_keeps_to_their_range():
    z = np.random.default_rng(0).normal(size=(200, 1)) / 1e3
    far, farthest = PeriodicRegressor(**SMALL).fit(z, z[:, 0]).predict([[1e3], [1e200]])
    assert far == pytest.approx(farthest)
    assert far == z.max()


@pytest.mark.parametrize("rows", [1, 20])
def test_a_constant_target_is_predicted(rows):
    z = np.column_stack([np.arange(rows), np.ones(rows)])
    assert PeriodicRegressor(**SMALL).fit(z, np.full(rows, 7.0)).predict(z).tolist() == [7.0] * rows
    assert PeriodicClassifier(**SMALL).fit(z, ["a"] * rows).predict_proba(z).tolist() == [[1.0]] * rows


def test_of_many_numbers_the_useful_ones_are_embedded_and_flags_never():
    z = np.random.default_rng(0).normal(size=(200, 3 * MOST_EMBEDDED))
    z[:, 0] = z[:, 0] > 0
    embedded = PeriodicRegressor(**SMALL, epochs=1).fit(z, 3 * z[:, 0] + z[:, -1] - z[:, -2]).layout_.embedded
    assert len(embedded) == MOST_EMBEDDED
    assert 0 not in embedded
    assert embedded[-2:].tolist() == [z.shape[1] - 2, z.shape[1] - 1]


def test_a_short_fit_is_the_start_of_a_long_one_to_the_bit():
    z, learner = np.random.default_rng(0).normal(size=(90, 3)), LEARNERS["periodic_mlp"]
    training = Training(z, (z[:, 0] > 1).astype(int), np.linspace(1, 2, 90), "classification", 5, np.ones(3, int))
    keys = {"width": 8, "batch_size": 16, "class_weight": "balanced"}
    staged = learner.staged(training, keys | {"epochs": 7}, z, [2, 7]).probabilities
    for epochs, read in zip([2, 7], staged, strict=True):
        np.testing.assert_array_equal(read.T, learner.fit(training, keys | {"epochs": epochs}).predict_proba(z))
