import numpy as np
import pytest
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

from tests.jobs import finished, mixed, notes, splits_of


class ScaleByRatios(TransformerMixin, BaseEstimator):
    def __init__(self, power):
        self.power = power

    def fit(self, z, y):
        self.scales_ = np.ptp(MultinomialNB().fit(z > 0, y).feature_log_prob_, axis=0) ** self.power
        return self

    def transform(self, z):
        return z.multiply(self.scales_).tocsr()


@pytest.mark.parametrize(("classes", "power"), [(2, 1.0), (3, 0.5)])
def test_fold_errors_and_g_equal_scikit_learns_naive_bayes_and_logistic_regression(classes, power):
    table = notes(classes)
    block = {"learner": "nb_logistic", "C": 5, "ratio_power": power, "text": "tfidf", "ngrams": "words"}
    job = finished(table, block, metric="log_loss")
    expected = make_pipeline(
        TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True),
        ScaleByRatios(power),
        LogisticRegression(C=5, tol=1e-12, max_iter=10_000),
    )
    scores = cross_val_score(expected, table.note, table.y, cv=splits_of(job.job_data), scoring="neg_log_loss")
    np.testing.assert_allclose(job.fold_errors[0], -scores, rtol=1e-3)
    chances = expected.fit(table.note, table.y).predict_proba(table.note)
    np.testing.assert_allclose(job.g.predict_proba(table), chances, atol=1e-3)


def test_measurements_are_left_as_they_are():
    table = mixed(classes=2)[["a", "b", "y"]].dropna()
    job = finished(table, {"learner": ["nb_logistic", "logistic_regression"], "C": 0.3}, metric="log_loss")
    np.testing.assert_allclose(*job.fold_errors, rtol=1e-6)
