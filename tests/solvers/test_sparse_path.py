import numpy as np
import pytest

import foldwise
from tests.preprocessing.tables import shop


@pytest.mark.parametrize(("classes", "keys"), [(2, {}), (3, {"weight_column": "postcode"})])
def test_a_path_on_text_gives_the_probabilities_of_separate_fits(classes, keys):
    block = {"learner": "logistic_regression", "text": "tfidf", "C": [0.001, 0.1, 0.2, 0.4, 0.41, 1]}
    table = shop(150, classes)[["remark", "size", "postcode", "y"]].eval("postcode = postcode / 1000")
    shared, plain = (
        foldwise.select(table, target="y", candidates=[block], validation={"folds": 2}, solver=solver, **keys)
        for solver in ("auto", "refit")
    )
    assert {candidate.solver for candidate in shared.candidates} == {"sparse_logistic_path"}
    for index in range(6):
        ours, theirs = (found.held_out(index).filter(like="probability") for found in (shared, plain))
        np.testing.assert_allclose(ours, theirs, atol=1e-3)
