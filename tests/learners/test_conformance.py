"""Every learner in the registry passes the published kit, and the kit catches a learner that is wrong."""

import numpy as np
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge

from foldwise.learners import LEARNERS, Learner
from foldwise.preprocessing.registry import step_parameters
from foldwise.testing import STEP_SETS, check_learner, learner_checks

FEW = {"n_estimators": 3}
QUICK = {
    "linear_regression": {"lambda": 0.5},
    "lasso": {"alpha": 0.01},
    "elastic_net": {"alpha": 0.01},
    "nystroem": {"n_components": 10},
    "random_forest": FEW,
    "extra_trees": FEW,
    "gradient_boosting": FEW,
    "hist_gradient_boosting": {"max_iter": 3, "min_samples_leaf": 5},
    "lightgbm": {**FEW, "min_child_samples": 5, "min_data_per_group": 5},
    "xgboost": FEW,
    "catboost": {"iterations": 3, "depth": 3, "learning_rate": 0.3},
    "periodic_mlp": {"epochs": 3, "width": 6, "batch_size": 16},
    "mlp": {"max_iter": 3, "hidden_layer_sizes": 5},
}


@pytest.mark.parametrize(
    "check",
    [
        pytest.param(check, id=f"{learner.name}-{name}")
        for learner in LEARNERS.values()
        for name, check in learner_checks(learner, QUICK.get(learner.name))
    ],
)
def test_learner(check):
    check()


def test_the_kit_has_every_step():
    assert {key for steps in STEP_SETS.values() for key in steps} == {key.name for key in step_parameters()}


class Unseeded(Learner):
    """It draws from a generator that the job does not seed."""

    name, tasks = "faulty", ("regression",)

    def seconds(self, size, params):
        return 1e-6 * size.rows

    def fit(self, training, params):
        return DummyRegressor(strategy="constant", constant=np.random.default_rng().random()).fit(
            training.z, training.y
        )


class NotWhatItSays(Unseeded):
    """Its estimator's parameters are not those of the fit."""

    def fit(self, training, params):
        return Ridge(50).fit(training.z, training.y).set_params(alpha=1)


@pytest.mark.parametrize(("learner", "message"), [(Unseeded, "another result"), (NotWhatItSays, "clone of the model")])
def test_the_kit_refuses(learner, message):
    with pytest.raises(AssertionError, match=message):
        check_learner(learner())
