"""What a job reads in place, or from the profile, is what it would compute from a copy."""

import numpy as np
import pytest

from foldwise.execution import results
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


@pytest.mark.parametrize("metric", ["mse", "r2"])
def test_predictions_read_in_place_give_the_same_conclusion(metric, monkeypatch):
    candidates = [{"learner": "knn", "n_neighbors": [9, 1, 4]}, {"learner": "ridge", "alpha": [100, 1]}]
    copied = finished(mixed(), *candidates, metric=metric)
    monkeypatch.setattr(results, "_ROWS_NOT_TO_COPY", 1)
    in_place = finished(mixed(), *candidates, metric=metric)
    assert in_place.result.e_out.model_dump() == pytest.approx(copied.result.e_out.model_dump())
    assert in_place.conclusion.candidates == copied.conclusion.candidates
