"""What a job reads in place, or from the profile, is what it would compute from a copy."""

import numpy as np
import pytest
from scipy import stats

from foldwise.analysis.out_of_fold import compare, held_out_table
from tests.jobs import finished, job_data_of, mixed


def test_a_column_of_floats_without_gaps_is_not_copied():
    job_data = job_data_of(mixed(), candidates=[{"learner": "ridge"}])
    assert np.shares_memory(job_data.training_data.columns[0], job_data.table.data["a"].to_numpy())
    assert job_data.training_data.incomplete.tolist() == [1]


@pytest.mark.parametrize("without_target", [0, 25])
def test_g_fills_a_gap_with_the_median_of_the_rows_that_have_a_target(without_target):
    frame = mixed().assign(count=np.arange(60) ** 2 % 47).sort_values("a", ignore_index=True)
    frame.loc[frame.index < without_target, "y"] = np.nan
    g, numbers = finished(frame, {"learner": "ridge"}).g, ["a", "b", "count"]
    gaps, medians = frame.assign(**dict.fromkeys(numbers, np.nan)), frame.dropna(subset="y")[numbers].median()
    np.testing.assert_array_equal(g.predict(gaps), g.predict(frame.assign(**medians)))


def test_a_large_jobs_predictions_are_compared_as_their_tables_would_be():
    job = finished(mixed(20_000), {"learner": "ridge", "alpha": [1e4, 1, 100]})
    tables = [held_out_table(job.job_data, job.history, index).to_pandas() for index in (2, 0)]
    paired = stats.ttest_rel(*((table.predicted - table.actual) ** 2 for table in tables)).confidence_interval()
    found = compare(job.job_data, job.history, job.conclusion, 2, 0)
    assert found.high - found.low == pytest.approx(1.25 * (paired.high - paired.low))
