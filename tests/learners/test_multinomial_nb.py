import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

from tests.jobs import finished, mixed, notes, splits_of


@pytest.mark.parametrize("classes", [2, 3])
def test_fold_errors_and_g_equal_scikit_learns(classes):
    table = notes(classes)
    block = {"learner": "multinomial_nb", "alpha": 0.3, "text": "tfidf", "ngrams": "words"}
    job = finished(table, block, metric="log_loss")
    expected = make_pipeline(TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True), MultinomialNB(alpha=0.3))
    scores = cross_val_score(expected, table.note, table.y, cv=splits_of(job.job_data), scoring="neg_log_loss")
    np.testing.assert_allclose(job.fold_errors[0], -scores)
    np.testing.assert_allclose(job.g.predict_proba(table), expected.fit(table.note, table.y).predict_proba(table.note))


def test_negative_terms_are_counted_from_their_lowest_and_rows_by_their_weight():
    table = mixed(classes=3)[["a", "b", "y"]].dropna()
    table["w"] = 1 + np.arange(len(table)) % 3
    job = finished(table, {"learner": "multinomial_nb", "scale": "none"}, metric="log_loss", weight_column="w")
    numbers = table[["a", "b"]]
    assert numbers.min().min() < 0
    counts = numbers - numbers.min().clip(upper=0)
    expected = MultinomialNB().fit(counts, table.y, table.w).predict_proba(counts)
    np.testing.assert_allclose(job.g.predict_proba(table), expected)
