import numpy as np
import pytest

from tests.stats.jobs import conclude, labelled, line

HOLDOUT = {"scheme": "holdout", "size": 50}


def test_the_bound_comes_from_m_and_k():
    result = conclude(labelled(150), validation=HOLDOUT).result
    assert (result.hoeffding.candidates, result.hoeffding.rows, result.hoeffding.confidence) == (3, 50, 0.95)
    assert result.hoeffding.bound == pytest.approx(result.best.e_cv + 0.202345, abs=1e-6)  # √(ln 60 / 100)


@pytest.mark.parametrize(
    ("frame", "keys"),
    [
        (labelled(150), {"validation": {"folds": 3}}),
        (line(150), {}),
        (labelled(150), {"metric": "f1"}),
        (labelled(150).assign(g=np.arange(150) // 2), {"group_column": "g"}),
        (labelled(150).assign(w=np.arange(150) % 3 + 1), {"weight_column": "w"}),
        (
            labelled(150),
            {"refine": True, "metric": "brier", "block": {"learner": "logistic_regression", "C": [1e-3, 1, 1e3]}},
        ),
    ],
    ids=["folds", "unbounded", "no mean of losses", "groups", "weights", "candidates chosen by the rows"],
)
def test_there_is_no_bound_where_its_premises_fail(frame, keys):
    assert conclude(frame, **{"validation": HOLDOUT, **keys}).result.hoeffding is None
