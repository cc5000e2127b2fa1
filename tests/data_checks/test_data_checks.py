import numpy as np
import pandas as pd
import pytest
from sklearn import datasets

from foldwise.planning.job_data import JobData
from foldwise.planning.plan import plan_job
from foldwise.schemas.spec import Spec
from foldwise.search.run import run_search
from foldwise.tables import read_table, table_from_frame
from tests.jobs import finished, mixed
from tests.shared_data import shared_path

RANDOM = np.random.default_rng(4)
ALARMS = {"target_leak", "id_column", "possible_group", "chosen_groups"}
CONSTANT = {"learner": "constant"}


def noticed(table, **spec):
    table = table_from_frame(table) if isinstance(table, pd.DataFrame) else table
    spec = Spec.model_validate({"target": "y", "candidates": [CONSTANT], "validation": {}, **spec})
    return {(notice.code, notice.column) for notice in run_search(JobData(plan_job(spec, table), table))[0].notices}


@pytest.mark.parametrize(
    ("classes", "leak"),
    [
        (0, lambda y: np.exp(y) + RANDOM.normal(size=200) * 1e-3),
        (2, lambda y: (y == "mid") * 10 + RANDOM.random(200)),
        (3, lambda y: y.map({"low": "L", "mid": "M", "top": "T"})),
        (2, lambda y: np.where(y == "mid", RANDOM.random(200), np.nan)),
    ],
)
def test_a_column_that_gives_the_target_away_is_noticed(classes, leak):
    table = mixed(200, classes)
    found = noticed(table.assign(later=leak(table.y)))
    assert {column for code, column in found if code == "target_leak"} == {"later"}
    assert ("target_leak", "later") not in noticed(table.assign(later=leak(table.y)), exclude=["later"])


def test_a_group_is_noticed_until_the_splits_keep_it():
    table = mixed(200).assign(PatientNo=RANDOM.integers(0, 25, 200), shop_id=RANDOM.integers(0, 25, 200))
    table["y"] += RANDOM.normal(size=25)[table.PatientNo] * 2
    assert {entry for entry in noticed(table) if entry[0] in ALARMS} == {("chosen_groups", "PatientNo")}
    assert ("possible_group", "PatientNo") in noticed(table, validation={"shuffle": False})
    assert not {code for code, _ in noticed(table, group_column=False)} & ALARMS
    assert not {code for code, _ in noticed(table, group_column="PatientNo")} & ALARMS


def test_time_order_is_noticed_until_the_splits_follow_it():
    days = pd.Timestamp("2024-01-13") + pd.to_timedelta(np.arange(200) // 2, "D")
    table, warning = mixed(200).assign(day=days), ("time_order", "day")
    assert warning in noticed(table)
    assert warning not in noticed(table, validation={"scheme": "time_series", "time_column": "day"})
    assert warning not in noticed(table.sample(frac=1, random_state=0))
    assert warning in noticed(table.assign(y=table.y + np.arange(200) / 10).sample(frac=1, random_state=0))


def test_copies_are_noticed_whatever_their_ids():
    assert "duplicate_rows" not in finished(mixed(), CONSTANT).codes
    assert "duplicate_rows" in finished(pd.concat([mixed(), mixed()[:5]]).assign(id=range(65)), CONSTANT).codes


def test_unshuffled_folds_of_a_sorted_file_are_noticed():
    assert "sorted_rows" in finished(mixed().sort_values("y"), CONSTANT, validation={"shuffle": False}).codes


@pytest.mark.parametrize("task", [None, "classification"])
def test_iris_raises_no_false_alarm(task):
    found = noticed(datasets.load_iris(as_frame=True).frame, target="target", task=task)
    assert not {code for code, _ in found} & ALARMS


@pytest.mark.parametrize("scaled", [True, False])
def test_diabetes_raises_no_false_alarm(scaled):
    found = noticed(datasets.load_diabetes(as_frame=True, scaled=scaled).frame, target="target")
    assert not {code for code, _ in found} & ALARMS


@pytest.mark.parametrize(
    ("file", "target", "expected"),
    [
        ("wild/titanic3.csv", "survived", {("target_leak", "boat")}),
        ("wild/parkinsons_updrs.data", "total_UPDRS", {("chosen_groups", "subject#")}),
        ("wild/SeoulBikeData.csv", "Rented Bike Count", {("time_order", "Date")}),
        ("published/islr_auto.csv", "mpg", {("time_order", "year")}),
    ],
)
def test_real_tables_get_their_warning_and_no_other(file, target, expected):
    found = noticed(read_table(shared_path(f"data/{file}")), target=target)
    assert {entry for entry in found if entry[0] in {*ALARMS, "time_order"}} == expected
