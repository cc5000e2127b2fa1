import numpy as np
import pandas as pd
import pytest

from foldwise.errors import InvalidInput
from foldwise.planning.plan import plan_job
from tests.jobs import job_data_of, splits_of

RIDGE = [{"learner": "ridge"}]


def planned(table, **spec):
    return job_data_of(table, **{"candidates": RIDGE, **spec})


def codes(job_data):
    return [notice.code for notice in job_data.plan.notices]


def shuffled(table):
    return table.sample(frac=1, random_state=0, ignore_index=True)


def visits(sizes=6, name="MRN", people=100, traits=("height", "weight"), seed=0):
    """Each person has an effect of their own, which no feature explains. `who` is for the test alone."""
    random = np.random.default_rng(seed)
    who = np.repeat(np.arange(people), sizes)
    table = pd.DataFrame({trait: random.normal(100, 9, people).round(1)[who] for trait in traits}, range(len(who)))
    table["dose"] = random.uniform(0, 10, len(who)).round(2)
    table["y"] = 9 * table.dose + random.normal(0, 6, people)[who] + random.normal(0, 2, len(who))
    return table.assign(**{name: 70_000 + 3 * who} if name else {}).set_axis(pd.Index(who, name="who"))


def walk(rows=300, seed=0, **dates):
    random = np.random.default_rng(seed)
    days = pd.date_range("2021-01-13", periods=rows, **dates)
    return pd.DataFrame({"day": days, "x": random.normal(size=rows), "y": random.normal(size=rows).cumsum()})


def priced(rows, kinds):
    """Rows drawn one by one, many of which have the same price and kind."""
    random = np.random.default_rng(0)
    table = pd.DataFrame({"price": random.uniform(2, 5, rows).round(2), "kind": random.choice(list(kinds), rows)})
    return table.assign(y=random.normal(9 * table.price))


def noise(rows, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(rows, 3)).round(3), columns=[*"aby"])


def panel(name):
    random = np.random.default_rng(0)
    series, day = np.divmod(np.arange(20 * 40), 40)
    y = random.normal(0, 3, 20)[series] + day / 4 + random.normal(size=800)
    days = pd.Timestamp("2024-01-13") + pd.to_timedelta(day, "D")
    return pd.DataFrame({name: [f"k{k}" for k in series], "day": days, "size": random.normal(size=20)[series], "y": y})


UNEVEN = np.random.default_rng(1).integers(2, 12, 100)
GROUPED = {
    "named": visits(traits=()),
    "nameless": visits(name="v1"),
    "nameless, uneven and shuffled": visits(UNEVEN, "v1").sample(frac=1, random_state=0),
    "words in runs": visits(name="v1", traits=()).astype({"v1": str}).replace({"v1": {"^7": "p"}}, regex=True),
    "numbers in runs": visits(name="v1", traits=()),
    "even and shuffled": visits(name="v1", traits=()).sample(frac=1, random_state=0),
    "no key": visits(name=None).sample(frac=1, random_state=0),
    "no key and uneven": visits(UNEVEN, None).sample(frac=1, random_state=0),
    "a key with gaps": visits().assign(MRN=lambda table: table.MRN.where(table.index > 0)),
    "classes": visits().assign(y=lambda table: np.where(table.index % 3, "well", "ill")),
    "copies": pd.concat([noise(60)] * 3).sample(frac=1, random_state=0),
    "some copies with their own IDs": pd.concat([noise(200), noise(200)[:50]]).assign(row_id=range(250)),
    "copies of one feature": pd.concat([noise(60)[["a", "y"]]] * 2),
    "copies of whole numbers": pd.concat([(noise(80) * 20).round().astype(int)] * 2),
    "copies of rounded prices": pd.concat([priced(100, "pqr")] * 3),
    "a long table": visits(people=5_000, name="v1").sample(frac=1, random_state=0),
}


@pytest.mark.parametrize("name", GROUPED)
def test_groups_and_copies_stay_together_unasked(name):
    who = GROUPED[name].index.to_numpy()
    job_data = planned(GROUPED[name].reset_index(drop=True))
    for train, held in splits_of(job_data):
        assert set(who[train]) & set(who[held]) <= ({0} if "gaps" in name else set())
    assert ("duplicate_rows" in codes(job_data)) == ("copies" in name)
    assert {"MRN", "v1"}.isdisjoint(job_data.plan.features)
    assert sum('"group_column": false' in notice.message for notice in job_data.plan.notices) == 1
    assert plan_job(job_data.spec, job_data.table).splits_hash == job_data.plan.splits_hash


def drawn(name, levels, rows=1500, traits=0):
    random = np.random.default_rng(0)
    level = random.integers(0, levels, rows)
    table = pd.DataFrame({f"trait{k}": random.normal(size=levels)[level] for k in range(traits)}, range(rows))
    y = 3 * random.normal(size=levels)[level] + random.normal(size=rows)
    return table.assign(**{name: [f"k{k}" for k in level]}, x=random.normal(size=rows), y=y)


def few_categories():
    table = pd.DataFrame(np.random.default_rng(0).choice(list("pqrs"), (900, 4)), columns=[*"abcd"])
    return table.assign(e=table.a, y=table.a == table.b)


def curve():
    x = np.linspace(0, 9, 300)
    return pd.DataFrame({"x": x, "y": np.sin(x) + noise(300).y / 20})


INDEPENDENT = {
    "a category that predicts well": drawn("v1", 150),
    "a category with traits": drawn("v1", 30, traits=2),
    "zip codes with their places": drawn("zip_code", 150, traits=2),
    "a file sorted by shop": drawn("shop_id", 40, traits=1).sort_values("shop_id"),
    "a file sorted by age": noise(600).assign(age=np.arange(600) // 12, y=lambda table: table.y + table.age / 5),
    "levels in turn": noise(600).assign(v1=np.arange(600) % 40 * 7 % 40, y=lambda table: table.y + table.v1 % 3 * 2),
    "patients who share nothing": visits().assign(y=noise(600).y.to_numpy()),
    "rows equal by chance": few_categories(),
    "rounded prices equal by chance": priced(500, "pqr"),
    "a rounded price alone": priced(500, "p")[["price", "y"]],
    "a curve on a grid": curve(),
    "a file sorted by the target": noise(300).sort_values("y"),
    "dates that do not matter": walk().assign(y=noise(300).y),
    "a shuffled sample of times": walk(3000).sample(400, random_state=0),
}


@pytest.mark.parametrize("name", INDEPENDENT)
def test_independent_rows_are_split_at_random(name):
    job_data = planned(INDEPENDENT[name].reset_index(drop=True))
    assert (job_data.plan.group_by, job_data.spec.validation.scheme) == ([], "vfold")


ORDERED = {
    "oldest first": walk(),
    "newest first": walk()[::-1],
    "shuffled": shuffled(walk()),
    "working days, shuffled": shuffled(walk(freq="B")),
    "a changing effect": walk().assign(y=lambda table: table.x * np.linspace(-2, 2, 300) + noise(300, 1).y),
    "a drift behind a strong feature": walk().assign(y=lambda table: table.y + 99 * table.x),
    "shops by day": panel("shop"),
    "nameless series by day": panel("v1"),
}


@pytest.mark.parametrize("name", ORDERED)
def test_rows_in_time_are_validated_forward_unasked(name):
    days, job_data = ORDERED[name].day.to_numpy(), planned(ORDERED[name].reset_index(drop=True))
    assert (job_data.spec.validation.time_column, job_data.plan.group_by) == ("day", [])
    assert all(days[train].max() < days[held].min() for train, held in splits_of(job_data))
    assert codes(job_data) == ["chosen_time_order"]
    assert plan_job(job_data.spec, job_data.table).splits_hash == job_data.plan.splits_hash


@pytest.mark.parametrize(
    "table",
    [
        walk().drop(columns="day"),
        walk().assign(day=1_700_000_000 + 977 * np.arange(300)).rename(columns={"day": "v1"}),
        walk().assign(day=lambda table: table.day.where(table.index % 50 != 7)),
    ],
)
def test_time_is_found_without_a_whole_column_of_dates(table):
    job_data = planned(table)
    assert all(train.max() < held.min() for train, held in splits_of(job_data))
    assert plan_job(job_data.spec, job_data.table).splits_hash == job_data.plan.splits_hash


def test_patients_who_come_and_go_get_both_groups_and_time():
    table = visits().reset_index(drop=True)
    table = table.assign(day=walk(600).day, y=table.y + np.arange(600) / 5)
    spec = planned(table).spec
    assert (spec.group_column, spec.validation.time_column) == ("MRN", "day")
    assert planned(panel("patient")).spec.group_column == "patient"


def test_the_caller_overrules_what_the_rows_show():
    table = visits().reset_index(drop=True)
    for spec in ({"group_column": False}, {"defaults": 1}, {"validation": {"shuffle": False}}):
        assert planned(table, **spec).plan.group_by == []
    assert "MRN" in planned(table, group_column=False).plan.features
    assert planned(table, validation={"folds": 3}).spec.group_column == "MRN"
    assert len(planned(table, validation={"scheme": "holdout", "size": 60}).splits.held) == 60
    assert planned(walk(), validation={"folds": 3}).spec.validation.scheme == "vfold"


def test_groups_that_the_callers_splits_cannot_keep_get_a_notice():
    job_data = planned(visits(20, people=12).reset_index(drop=True), validation={"folds": 20})
    assert (job_data.plan.group_by, codes(job_data)) == ([], ["structure_not_kept"])


@pytest.mark.parametrize("order", [lambda table: table[::-1], shuffled])
def test_a_time_series_follows_the_tables_date(order):
    table = order(walk().assign(y=noise(300).y)).reset_index(drop=True)
    forward = {"scheme": "time_series", "folds": 3}
    assert all(table.day[a].max() < table.day[b].min() for a, b in splits_of(planned(table, validation=forward)))
    by_rows = planned(table, validation=forward | {"time_column": False})
    assert all(train.max() < held.min() for train, held in splits_of(by_rows))


def test_a_time_series_among_dates_that_the_rows_do_not_follow_is_refused():
    table = shuffled(walk()).assign(born=shuffled(shuffled(walk())).day)
    with pytest.raises(InvalidInput, match=r"validation\.time_column: the rows follow none of the dates 'day', 'born'"):
        planned(table, validation={"scheme": "time_series"})
