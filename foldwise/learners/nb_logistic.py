"""Logistic regression on terms scaled by naive Bayes' log-count ratios (Wang and Manning, 2012)."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from foldwise.learners.learner import Estimator, FitSize, Training
from foldwise.learners.logistic import LogisticRegression
from foldwise.learners.parameters import Bounds, Parameter
from foldwise.learners.weights import LinearLearner, weights_by_class
from foldwise.numerics.arrays import Floats
from foldwise.schemas.base import Params

_C = Parameter("C", "The inverse strength of the L2 penalty.", 1.0, real=Bounds(1e-100, 1e100))
_POWER = Parameter("ratio_power", "The power of the ratio that scales a term; 0 scales none.", 1.0, real=Bounds(0, 2))
_ALPHA = Parameter(
    "alpha", "What is added to each term's count in each class.", 1.0, real=Bounds(1e-100, 1e100), simpler="higher"
)
_PLAIN = LogisticRegression()


class NaiveBayesLogistic(LinearLearner):
    """Logistic regression for `tfidf` text, with less penalty on terms that occur mostly in one class (NB-SVM)."""

    name = "nb_logistic"
    title = "logistic regression with naive Bayes ratios"
    tasks = ("classification",)
    takes_sparse = True
    parameters = (_C, _POWER, _ALPHA)

    def seconds(self, size: FitSize, params: Params) -> float:
        return _PLAIN.seconds(size, {}) + 2e-8 * size.rows * size.entries

    def convergence_remedy(self, params: Params) -> str:
        return _PLAIN.convergence_remedy(params)

    def fit(self, training: Training, params: Params) -> Estimator:
        training = self.weighted(training, params)
        keys = self.filled(params, training.task)
        scales = _log_count_ratios(training, keys[_ALPHA.name]) ** keys[_POWER.name]
        z = training.z @ sparse.diags(scales) if sparse.issparse(training.z) else training.z * scales
        estimator = _PLAIN.fit(replace(training, z=z), {"C": keys[_C.name]})
        estimator.coef_ = estimator.coef_ * scales
        return estimator


def _log_count_ratios(training: Training, smoothing: float) -> Floats:
    """How much likelier each term is to occur in the class where it is commonest than where it is rarest. [terms]"""
    members = weights_by_class(training)
    occurs = (training.z != 0).astype(float)
    counts = smoothing + occurs.T @ members
    ratios = np.ptp(np.log(counts / counts.sum(axis=0)), axis=1)
    # That a measurement occurs says nothing, so a term that every row has is left as it is.
    counted = members.any(axis=1).astype(float)
    return np.where(occurs.T @ counted == counted.sum(), 1.0, ratios)
