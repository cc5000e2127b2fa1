"""What a job reads in place, or from the profile, is what it would compute from a copy."""

import numpy as np
import pytest

from foldwise.analysis.out_of_fold import held_out_table
from foldwise.execution.results import results_by_name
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


def test_a_large_jobs_predictions_read_in_place_are_those_of_its_tables():
    job, order = finished(mixed(20_000), {"learner": "ridge", "alpha": [1e4, 1, 100]}), [2, 0, 1]
    runs = results_by_name(job.job_data, job.history)("main").held_out_in_runs(order)
    tables = [held_out_table(job.job_data, job.history, index)["predicted"].to_numpy() for index in order]
    np.testing.assert_array_equal(np.concatenate(list(runs))[:, 0], tables)
