"""Multinomial naive Bayes, whose log-probabilities are linear in the terms."""

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from foldwise.learners.learner import Estimator, FitSize, Training
from foldwise.learners.parameters import Bounds, Parameter
from foldwise.learners.weights import LinearLearner, weights_by_class, with_weights
from foldwise.schemas.base import Params

_ALPHA = Parameter(
    "alpha", "What is added to each term's total in each class.", 1.0, real=Bounds(1e-100, 1e100), simpler="higher"
)


class MultinomialNaiveBayes(LinearLearner):
    """scikit-learn's `MultinomialNB`, for `tfidf` text. A term with values below 0 is counted from its lowest."""

    name = "multinomial_nb"
    title = "multinomial naive Bayes"
    tasks = ("classification",)
    takes_sparse = True
    parameters = (_ALPHA,)

    def seconds(self, size: FitSize, params: Params) -> float:
        return 2e-3 + 1e-8 * size.classes * (size.rows * size.entries + 3 * size.terms)

    def fit(self, training: Training, params: Params) -> Estimator:
        training = self.weighted(training, params)
        members = weights_by_class(training)
        lowest = training.z[members.any(axis=1)].min(axis=0)
        lowest = np.minimum(lowest.toarray().ravel() if sparse.issparse(lowest) else lowest, 0)
        sizes = members.sum(axis=0)
        counts = (training.z.T @ members).T - np.outer(sizes, lowest) + params.get(_ALPHA.name, _ALPHA.default)
        slopes = np.log(counts / counts.sum(axis=1, keepdims=True))  # [classes, terms]
        priors = np.log(sizes.clip(np.finfo(float).tiny))
        scores = np.column_stack([priors - slopes @ lowest, slopes])
        return with_weights(LogisticRegression(), scores if len(scores) > 2 else scores[-1:] - scores[:1], training)
