import numpy as np
import pytest

from foldwise.preprocessing.registry import without_inactive_steps
from tests.jobs import job_data_of
from tests.preprocessing.tables import shop

KEYS = {
    "categories": "hybrid",
    "max_levels": None,
    "codes": "both",
    "missing": "indicator",
    "distribution": "normal",
    "dates": "parts",
    "text": "svd",
    "text_counts": True,
}


@pytest.mark.parametrize(
    ("features", "active"),
    [
        (["member"], set()),
        (["member", "branch"], {"categories"}),
        (["size"], {"missing", "distribution"}),
        (["postcode"], {"codes", "categories", "distribution"}),
        (["remark"], {"text", "text_counts"}),
    ],
)
def test_a_candidate_has_the_same_terms_without_the_keys_that_the_table_makes_inactive(features, active):
    params = {"learner": "ridge", **KEYS}
    job_data = job_data_of(shop(), candidates=[params], features=features)
    fewer = without_inactive_steps(params, job_data.plan.shape)
    assert set(fewer) == {"learner", *active}
    fold = job_data.main.context.fold(0)
    np.testing.assert_array_equal(fold.transformed(params)[1], fold.transformed(fewer)[1])
