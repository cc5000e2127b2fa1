import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import model_selection as sk

from foldwise.analysis.out_of_fold import held_out_table
from tests.jobs import finished, job_data_of, mixed, splits_of

RANDOM = np.random.default_rng(2)
KEYS = {"family": RANDOM.choice(list("abcdefghijkl"), 60), "day": RANDOM.integers(0, 23, 60), "part": np.arange(60) % 4}
SEED = {"random_state": 11}
SHUFFLED = {"shuffle": True, **SEED}
SUBSETS = {"scheme": "monte_carlo", "repeats": 3}
CONSTANT = [{"learner": "constant"}]


def listed(splits):
    return [(sorted(train.tolist()), sorted(held.tolist())) for train, held in splits]


@pytest.mark.parametrize(
    ("validation", "classes", "grouped", "splitter"),
    [
        ({}, 0, False, sk.KFold(10, **SHUFFLED)),
        ({"folds": 4, "shuffle": False}, 0, False, sk.KFold(4)),
        ({"folds": 4}, 3, False, sk.StratifiedKFold(4, **SHUFFLED)),
        ({"folds": 4, "shuffle": False}, 3, False, sk.StratifiedKFold(4)),
        ({"folds": 4, "stratify": False}, 3, False, sk.KFold(4, **SHUFFLED)),
        ({"folds": 4, "repeats": 3}, 0, False, sk.RepeatedKFold(n_splits=4, n_repeats=3, **SEED)),
        ({"folds": 4, "repeats": 3}, 2, False, sk.RepeatedStratifiedKFold(n_splits=4, n_repeats=3, **SEED)),
        ({"folds": 4}, 0, True, sk.GroupKFold(4, **SHUFFLED)),
        ({"folds": 4, "shuffle": False}, 0, True, sk.GroupKFold(4)),
        ({"folds": 4}, 2, True, sk.StratifiedGroupKFold(4, **SHUFFLED)),
        ({**SUBSETS, "fraction": 0.33}, 0, False, sk.ShuffleSplit(3, test_size=0.33, **SEED)),
        ({**SUBSETS, "size": 9}, 3, False, sk.StratifiedShuffleSplit(3, test_size=9, **SEED)),
        (SUBSETS, 2, True, sk.GroupShuffleSplit(3, test_size=0.2, **SEED)),
        ({"scheme": "holdout"}, 0, True, sk.GroupShuffleSplit(1, test_size=0.2, **SEED)),
        ({"scheme": "loo"}, 0, False, sk.LeaveOneOut()),
        ({"scheme": "loo"}, 0, True, sk.LeaveOneGroupOut()),
        ({"scheme": "time_series", "folds": 7, "gap": 2}, 0, False, sk.TimeSeriesSplit(7, gap=2)),
        ({"scheme": "predefined", "column": "PART "}, 0, False, sk.PredefinedSplit(KEYS["part"])),
    ],
)
def test_splits_equal_those_of_scikit_learn(validation, classes, grouped, splitter):
    table = mixed(classes=classes).assign(**KEYS)
    group = "family" if grouped else None
    job_data = job_data_of(table, validation=validation, group_column=group, seed=11, candidates=CONSTANT)
    assert listed(splits_of(job_data)) == listed(splitter.split(table, table.y, table.family if grouped else None))
    assert group not in job_data.plan.features


@pytest.mark.parametrize(("classes", "shuffle"), [(0, True), (3, True), (3, False)])
def test_a_holdout_is_train_test_split(classes, shuffle):
    table = mixed(classes=classes)
    job_data = job_data_of(table, validation={"scheme": "holdout", "shuffle": shuffle}, seed=11, candidates=CONSTANT)
    strata = table.y if classes and shuffle else None
    expected = sk.train_test_split(np.arange(60), test_size=0.2, shuffle=shuffle, stratify=strata, **SEED)
    assert listed(splits_of(job_data)) == listed([expected])


def test_time_series_splits_the_distinct_times():
    table = mixed().assign(day=pd.Timestamp("2024-01-20") + pd.to_timedelta(KEYS["day"], "D"))
    validation = {"scheme": "time_series", "folds": 3, "gap": 1, "time_column": "day"}
    times = np.unique(table.day)
    expected = [
        [np.flatnonzero(table.day.isin(times[side])) for side in split]
        for split in sk.TimeSeriesSplit(3, gap=1).split(times)
    ]
    assert listed(splits_of(job_data_of(table, validation=validation, candidates=CONSTANT))) == listed(expected)


def test_served_splits_count_the_datasets_rows_past_a_missing_target():
    table = mixed(7)
    table.loc[1, "y"] = np.nan
    job_data = job_data_of(table, validation={"folds": 3, "shuffle": False}, candidates=CONSTANT)
    assert job_data.describe_split(0).model_dump() == {"validation": [0, 2], "train": None}
    assert job_data.fold_table().to_pydict() == {
        "row": [0, 2, 3, 4, 5, 6],
        "repeat": [0] * 6,
        "fold": [0, 0, 1, 1, 2, 2],
    }
    assert "missing_target" in [notice.code for notice in job_data.plan.notices]


def test_a_sample_leaves_out_that_many_different_rows():
    job_data = job_data_of(mixed(), validation={"scheme": "loo", "sample": 9}, candidates=CONSTANT)
    assert [(len(train), len(held)) for train, held in splits_of(job_data)] == [(59, 1)] * 9
    assert len(set(job_data.splits.held)) == 9


SCHEMES = st.sampled_from(
    [
        {"folds": 3, "repeats": 2},
        {"scheme": "holdout"},
        {"scheme": "holdout", "shuffle": False},
        SUBSETS,
        {"scheme": "loo", "sample": 4},
        {"scheme": "time_series", "folds": 2, "time_column": "day", "gap": 1},
    ]
)


@settings(max_examples=60, derandomize=True, database=None, deadline=None)
@given(SCHEMES, st.booleans(), st.sampled_from([0, 2]), st.integers(0, 999))
def test_no_row_group_or_future_time_is_on_both_sides(validation, grouped, classes, seed):
    random = np.random.default_rng(seed)
    table = mixed(80, classes, seed).assign(family=random.integers(0, 60, 80), day=random.integers(0, 30, 80))
    group = "family" if grouped else None
    for train, held in splits_of(
        job_data_of(table, validation=validation, group_column=group, seed=seed, candidates=CONSTANT)
    ):
        assert len(train)
        assert not set(train) & set(held)
        assert not grouped or not set(table.family[train]) & set(table.family[held])
        assert "time_column" not in validation or table.day[train].max() + 1 < table.day[held].min()


@settings(max_examples=8, derandomize=True, database=None, deadline=None)
@given(st.integers(0, 999), st.sampled_from(["auto", "refit"]))
def test_a_folds_validation_rows_change_nothing_that_is_fitted_for_it(seed, solver):
    """One validation row is kept as a probe; all the others get new features, levels and targets."""
    table, blocks = (
        mixed(45, seed=seed),
        [
            {"learner": ["ridge", "lasso"], "alpha": [0.01, 0.3], "scale": ["standard", "minmax"]},
            {"learner": "knn", "n_neighbors": [2, 5]},
            {"learner": "svm", "C": [1, 3]},
            {"learner": ["constant", "decision_tree"]},
        ],
    )
    before = finished(table, *blocks, seed=seed, solver=solver)
    probe, *others = before.job_data.splits.validation(1)
    changed = table.copy()
    changed.loc[others, ["a", "b", "y"]] = np.random.default_rng(seed).normal(30, 20, (len(others), 3))
    changed.loc[others, "place"] = "elsewhere"
    after = finished(changed, *blocks, seed=seed, solver=solver)
    for index in range(len(before.by_index)):
        held = (
            held_out_table(job.job_data, job.history, index).to_pandas().set_index("row") for job in (before, after)
        )
        first, second = (rows.predicted[probe] for rows in held)
        assert first == pytest.approx(second, rel=1e-7), before.by_index[index].params
