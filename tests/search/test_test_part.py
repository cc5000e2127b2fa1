import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.metrics import mean_squared_error

import foldwise
from foldwise.errors import InvalidInput, SearchFailed
from foldwise.execution.units import Outcome
from foldwise.resampling.split_off import split_off
from foldwise.schemas.limits import Limits
from foldwise.schemas.splits import SplitOff
from foldwise.tables import table_from_frame
from tests.jobs import finished, job_data_of, mixed, splits_of
from tests.planning.test_structure import noise, visits, walk
from tests.search.driving import drive

TEST = {"fraction": 0.25}
RIDGE = {"learner": "ridge", "alpha": [0.1, 30], "scale": "none"}


def parts(table, **spec):
    """The rows that some split uses, and the test rows."""
    job_data = job_data_of(table, **{"candidates": [RIDGE], "test": TEST, **spec})
    used = np.unique(np.concatenate([side for split in splits_of(job_data) for side in split]))
    return table.iloc[job_data.rows[used]], table.iloc[job_data.test_rows]


def overlapping():
    """Patients begin one after another, and each stays for a tenth of the time."""
    table = visits().reset_index(drop=True)
    days = np.arange(600) // 6 * 2 + np.arange(600) % 6 * 4
    return table.assign(day=pd.Timestamp("2024-01-13") + pd.to_timedelta(days, "D"))


def test_the_test_is_of_a_fit_without_those_rows_and_the_model_has_them_all():
    table = noise(200).assign(y=lambda table: (table.y + table.a).where(table.index % 25 > 0))
    found = foldwise.select(table, target="y", candidates=[RIDGE], test=TEST)
    known, test, x = table.dropna(), table.loc[found.test_rows()], ["a", "b"]
    ridge, rest = Ridge(found.result.best.params["alpha"]), known.drop(test.index)
    expected = mean_squared_error(test.y, ridge.fit(rest[x], rest.y).predict(test[x]))
    assert (found.result.test.e_test, found.result.test.rows) == (pytest.approx(expected), 48)
    assert found.result.test.low < expected < found.result.test.high
    assert set(found.held_out().row) == set(rest.index)
    assert list(found.predict(table).prediction) == pytest.approx(ridge.fit(known[x], known.y).predict(table[x]))


@pytest.mark.parametrize("table", [noise(200), visits().reset_index(drop=True), walk()], ids=["rows", "groups", "time"])
def test_the_test_parts_targets_inform_no_choice(table):
    spec = {"target": "y", "candidates": [RIDGE, {"learner": "knn"}], "ensemble": True, "interval": 0.8, "test": TEST}
    first = foldwise.select(table, spec)
    changed = table.assign(y=table.y.mask(table.index.isin(first.test_rows()), 3 * table.y[::-1].to_numpy()))
    second = foldwise.select(changed, spec)
    assert (second.spec, second.test_rows(), second.candidates) == (first.spec, first.test_rows(), first.candidates)
    for key in ("e_out", "ensemble", "interval"):
        assert getattr(second.result, key) == getattr(first.result, key)
    assert second.result.test.e_test != first.result.test.e_test


def test_the_part_is_cut_by_classes_groups_and_time():
    _, test = parts(noise(200).assign(y=["a"] * 160 + ["b"] * 39 + ["c"]))
    assert test.y.value_counts().to_dict() == {"a": 40, "b": 10}
    used, test = parts(visits().reset_index(drop=True))
    assert (len(test), set(used.MRN) & set(test.MRN)) == (150, set())
    sick = visits().reset_index(drop=True).assign(y=lambda table: np.where(table.index < 48, "ill", "well"))
    assert (parts(sick, group_column="MRN")[1].y == "ill").sum() == 12
    used, test = parts(walk()[::-1])
    assert (len(test), used.day.max() < test.day.min()) == (75, True)
    used, test = parts(walk(), validation={"scheme": "time_series", "gap": 7})
    assert (test.day.min() - used.day.max()).days == 8


def test_groups_and_time_hold_together_in_a_job_and_in_a_sealed_set():
    table = overlapping()
    of_job = parts(table, group_column="MRN", validation={"scheme": "time_series", "time_column": "day"})
    sealed = split_off(table_from_frame(table), SplitOff(fraction=0.25, group_column="MRN", time_column="day"))
    assert [notice.code for notice in sealed[0].profile.notices] == ["rows_between_parts"]
    for train, test in (of_job, [part.data.to_pandas() for part in sealed]):
        assert (len(test), set(test.MRN)) == (150, set(table.MRN[450:]))
        assert train.day.max() < test.day.min()
        assert set(train.MRN).isdisjoint(test.MRN)


def test_a_class_that_only_the_test_part_has_counts_as_mistakes_and_is_then_learnt():
    table = noise(120).assign(y=lambda table: np.where(table.index >= 110, "new", np.where(table.a > 0, "up", "down")))
    table.loc[110:, "b"] = 9
    found = finished(table, {"learner": "decision_tree"}, validation={"scheme": "time_series"}, test=TEST)
    assert found.result.test.e_test == pytest.approx(10 / 30, abs=0.04)
    assert found.g.predict(table[["a", "b"]])[-1] == "new"


@pytest.mark.parametrize(("fraction", "words"), [(0.001, "Raise it"), (0.999, "leaves none to train on")])
def test_a_part_that_cannot_be_cut_is_refused(fraction, words):
    with pytest.raises(InvalidInput, match=f"test.fraction: .*{words}"):
        job_data_of(mixed(), test={"fraction": fraction})


def test_a_member_that_cannot_be_fitted_for_the_test_fails_the_job():
    job_data = job_data_of(mixed(), candidates=[RIDGE], test=TEST)
    with pytest.raises(SearchFailed, match="no memory"):
        drive(job_data, lambda unit: unit.is_for_test and Outcome(lost="no memory"))


def test_a_job_fails_if_most_of_its_candidates_do():
    with pytest.raises(SearchFailed, match=r"Most candidates failed \(2 of 4\).*2 × On split 0.*n_neighbors"):
        finished(mixed(), {"learner": "constant"}, {"learner": "knn", "n_neighbors": [3, 50, 55]})
    assert "candidates_failed" in finished(mixed(), {"learner": "knn", "n_neighbors": [3, 50]}).codes
    with pytest.raises(SearchFailed, match="No learner can run"):
        foldwise.select(noise(60).assign(c=noise(60, 1).a), target="y", effort="quick", limits=Limits(max_terms=1))
