"""No test, comparison or rerun rests on a row that its model has seen."""

import numpy as np
import pandas as pd
import pytest

import foldwise
from foldwise.analysis.training_record import TrainingRecord

MEMORISER, RIDGE, TREE = {"learner": "knn", "n_neighbors": 1}, {"learner": "ridge"}, {"learner": "decision_tree"}
FORWARD = {"scheme": "time_series", "time_column": "day", "folds": 4}


def select(table, *candidates, **keys):
    keys = {"validation": {"folds": 4}, "group_column": False, **keys}
    return foldwise.select(table, target="y", candidates=list(candidates) or [RIDGE], **keys)


def line(seed, rows=200, slope=3):
    """A line has the error 1."""
    random = np.random.default_rng(seed)
    x, place = random.normal(size=rows), random.choice(["North End", "South"], rows)
    return pd.DataFrame({"x": x, "place": place, "y": slope * x + random.normal(size=rows)})


def survey(seed, rows, levels):
    random = np.random.default_rng(seed)
    answers = pd.DataFrame(random.integers(levels, size=(rows, 3)), columns=[*"abc"])
    return answers.map("level {}".format).assign(y=np.where(answers.a + random.normal(size=rows) > 1, "yes", "no"))


def patients(seed, numbers):
    """Height tells nothing but who the patient is."""
    numbers = np.repeat(numbers, 4)
    height, level = np.random.default_rng(0).normal(size=(2, 1000))[:, numbers]
    y = level + np.random.default_rng(seed).normal(0, 0.1, len(numbers))
    return pd.DataFrame({"patient": [f"P{number}" for number in numbers], "height": height, "y": y})


def days(rows, seed=0):
    return line(seed, 1000).assign(day=pd.date_range("2020-01-01", periods=1000))[:rows]


def codes(answer):
    return {notice.code for notice in answer.notices}


def error(found, table):
    return ((found.predict(table).prediction - table.y) ** 2).mean()


@pytest.fixture(scope="module")
def memoriser():
    return select(line(0).assign(id=range(200), note="a"), MEMORISER, features=["x", "place"])


SAVED = {
    "shuffled.csv": lambda t, path: t.sample(frac=1, random_state=0)[t.columns[::-1]].to_csv(path),
    "renumbered.csv": lambda t, path: t.assign(id=range(1, 301), note="b", more=1).to_csv(path, index=False),
    "german.csv": lambda t, path: t.assign(place=t.place.str.upper()).to_csv(path, sep=";", decimal=",", index=False),
    "single.parquet": lambda t, path: t.astype({"x": "float32", "y": "float32"}).to_parquet(path),
    "records.json": lambda t, path: t.rename(columns=str.title).to_json(path, orient="records"),
    "rounded.csv": lambda t, path: t.to_csv(path, index=False, float_format="%.5f"),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_test_leaves_out_the_training_rows_however_they_are_saved(memoriser, tmp_path, name):
    SAVED[name](pd.concat([line(1, 100), line(0)]), tmp_path / name)
    test = memoriser.test(tmp_path / name)
    spare = 3 if name == "rounded.csv" else 0  # A fresh row that rounds to a training row goes too.
    assert (100 - spare <= test.rows == 300 - test.left_out <= 100, "shared_rows" in codes(test)) == (True, True)
    assert test.e_test == pytest.approx(error(memoriser, line(1, 100)), rel=1e-3 + spare / 100)


def test_too_few_remaining_rows_are_refused_but_a_small_fresh_test_is_not(memoriser):
    with pytest.raises(foldwise.InvalidInput, match="200 of these 205 rows are rows that the model was trained on"):
        memoriser.test(pd.concat([line(0), line(1, 5)]))
    assert memoriser.test(line(1, 5)).rows == 5


def test_a_table_of_copies_is_not_taken_for_one_whose_rows_repeat_by_chance():
    found = select(pd.concat([line(0, 40)] * 5), MEMORISER)
    assert found.test(pd.concat([line(0, 40), line(1, 100)])).rows == 100


@pytest.mark.parametrize("levels", [2, 6, 12])
def test_rows_that_are_equal_by_chance_stay(levels):
    old, fresh = survey(0, 600, levels), survey(1, 400, levels)
    found = select(old, TREE, metric="error_rate")
    alone = found.test(fresh)
    assert (alone.rows, "shared_rows" in codes(alone)) == (400, False)
    appended = found.test(pd.concat([old[200:], fresh]))
    assert (appended.rows, appended.e_test) == pytest.approx((400, alone.e_test), abs=0.01, rel=0.01)
    with pytest.raises(foldwise.InvalidInput, match="leaves none"):
        found.test(old.sample(frac=1, random_state=0))
    if levels > 2:
        mixed = found.test(pd.concat([old, fresh]).sample(frac=1, random_state=0))
        assert (mixed.rows, mixed.e_test) == pytest.approx((400, alone.e_test))


def test_of_a_shuffled_part_of_such_a_table_about_the_right_number_is_left_out():
    old, fresh = survey(0, 2000, 14), survey(1, 1000, 14)
    found = select(old, TREE, metric="error_rate")
    mixed = found.test(pd.concat([old[:1000], fresh]).sample(frac=1, random_state=0))
    assert mixed.rows == pytest.approx(1000, rel=0.1)
    assert mixed.e_test == pytest.approx(found.test(fresh).e_test, abs=0.02)


def test_an_id_tells_equal_rows_apart_unless_each_file_counts_anew():
    old, fresh = survey(0, 300, 2).assign(id=range(300)), survey(1, 300, 2)
    found = select(old, TREE)
    assert (
        found.test(pd.concat([old[:50], fresh.assign(id=range(300, 600))]).sample(frac=1, random_state=0)).rows == 300
    )
    assert found.test(fresh[:250].assign(id=range(250))).rows == 250


def test_known_groups_are_told_apart_from_new_ones():
    found = select(patients(0, range(50)), MEMORISER, group_column="patient")
    known, new = patients(1, range(30)), patients(2, range(50, 90))
    test = found.test(pd.concat([known, new]))
    assert (test.rows, test.e_test) == pytest.approx((160, error(found, new)))
    assert (test.known_groups.rows, test.known_groups.e_test) == pytest.approx((120, error(found, known)))
    assert "known_groups" in codes(found.test(known))
    other = select(patients(0, range(100, 150)), MEMORISER, group_column="patient")
    assert found.compare(other, pd.concat([known, new])).rows == 160
    with pytest.raises(foldwise.InvalidInput, match="groups that only one of the models"):
        found.compare(other, known)


def test_a_group_is_known_though_its_code_lost_its_zeros_and_the_record_names_none(tmp_path):
    old, test = (
        t.assign(patient=t.patient.str[1:].str.zfill(5)) for t in (patients(0, range(50)), patients(1, range(90)))
    )
    found = select(old, group_column="patient", options={"column_types": {"patient": "category"}})
    assert [found.test(test.astype({"patient": kind})).known_groups.rows for kind in (str, int, float)] == [200] * 3
    assert "00042" not in found._trained.record.trained.model_dump_json()


def test_a_comparison_is_not_won_by_memory(memoriser):
    other = select(line(0)[:150])
    with pytest.raises(foldwise.InvalidInput, match="leaves none"):
        memoriser.compare(other, line(0)[150:])
    found = memoriser.compare(other, pd.concat([line(0), line(1)]))
    assert (found.rows, found.difference) == pytest.approx((200, error(memoriser, line(1)) - error(other, line(1))))


def test_held_out_rows_are_paired_by_what_they_hold(memoriser):
    other = select(line(0)[:150].sample(frac=1, random_state=0))
    found, ours = memoriser.compare(other), memoriser.held_out().query("row < 150")
    assert (found.rows, found.first_error) == pytest.approx((150, ((ours.predicted - ours.actual) ** 2).mean()))
    assert found.low > 0
    assert memoriser.compare(select(line(0)[["x", "y"]].rename(columns={"x": "renamed"}))).rows == 200


@pytest.mark.parametrize("y", [np.repeat(["a", "b"], 100), np.tile(["a", "b"], 100), survey(0, 200, 3).y])
def test_unrelated_tables_with_the_same_labels_are_not_paired(y):
    first, second = (select(line(seed).assign(y=y, id=range(200)), TREE) for seed in (0, 1))
    with pytest.raises(foldwise.InvalidInput, match="same rows"):
        first.compare(second)


def test_held_out_rows_are_not_compared_if_only_one_job_kept_the_groups_together():
    first, second = (select(patients(0, range(50)), features=["height"], group_column=g) for g in ("patient", False))
    with pytest.raises(foldwise.InvalidInput, match="same groups"):
        first.compare(second)


@pytest.mark.parametrize("extends", [False, True])
def test_a_rerun_is_compared_on_the_rows_that_are_new(extends):
    earlier, new = select(line(0)), line(1, slope=1)
    again = earlier.rerun(pd.concat([new, line(0)]) if extends else new)
    found, ours = again.result.against_earlier, again.held_out().query("row < 200")
    assert (found.rows, found.second_error) == pytest.approx((200, error(earlier, new)))
    assert found.first_error == pytest.approx(((ours.predicted - ours.actual) ** 2).mean())
    assert found.high < 0
    assert "The new model is better" in repr(again)


def test_a_rerun_whose_holdout_has_few_of_the_new_rows_is_fitted_without_them():
    earlier, new = select(line(0), validation={"scheme": "holdout"}), line(1, 20)
    found = earlier.rerun(pd.concat([line(0), new])).result.against_earlier
    assert (found.rows, found.first_error, found.second_error) == pytest.approx((20, *[error(earlier, new)] * 2))


def test_a_rerun_on_nothing_new_says_why_it_has_no_verdict():
    again = select(line(0)).rerun(line(0)[::-1])
    assert again.result.against_earlier is None
    assert "200 rows that it was trained on" in next(n.message for n in again.notices if n.code == "no_comparison")


def test_a_rerun_is_not_flattered_by_its_selection():
    def noise(seed):
        return pd.DataFrame(np.random.default_rng(seed).normal(size=(60, 4)), columns=[*"abcy"])

    again = select(noise(0), {"learner": "knn", "n_neighbors": list(range(5, 25))}).rerun(noise(1))
    assert again.result.against_earlier.first_error == pytest.approx(again.result.e_out.estimate)
    assert again.result.against_earlier.first_error > again.result.best.e_cv


def test_a_rerun_leaves_out_the_groups_that_the_earlier_model_knows():
    earlier = select(patients(0, range(50)), MEMORISER, group_column="patient")
    found = earlier.rerun(patients(1, range(100))).result.against_earlier
    assert (found.rows, found.low < 0 < found.high) == (200, True)


@pytest.mark.parametrize("rows", [630, 1000])
def test_a_rerun_in_time_order_is_judged_by_fits_that_are_no_staler_than_the_earlier_model(rows):
    def drifting(rows):
        return days(rows).assign(y=lambda table: table.index / 10 + table.x, time=range(rows))

    earlier = select(drifting(600), TREE, features=["time", "x"], validation=FORWARD)
    found = earlier.rerun(drifting(rows)).result.against_earlier
    assert found.rows == {630: 15, 1000: 400}[rows]
    assert found.difference < 0


@pytest.mark.parametrize("metric", ["error_rate", "log_loss"])
def test_a_rerun_with_another_class_is_compared_too(metric):
    def classes(seed, cuts):
        return line(seed).assign(y=lambda table: np.array(["b", "c", "a"])[np.digitize(table.y, cuts)])

    earlier, new = select(classes(0, [0]), {"learner": "lda"}, metric=metric), classes(1, [0, 3])
    again = earlier.rerun(new)
    assert again.result.against_earlier.difference < 0
    if metric == "error_rate":
        wrong = (earlier.predict(new).prediction != new.y).mean()
        assert again.result.against_earlier.second_error == pytest.approx(wrong)
    assert again.rerun(classes(2, [0])).result.against_earlier.rows == 200


def test_a_test_that_cannot_be_meant_is_refused():
    table, test = (line(seed).assign(y=lambda t: np.where(t.y > 3, "yes", "no")) for seed in (0, 1))
    classifier, prices = select(table, metric="error_rate"), select(line(0).assign(y=lambda t: 500 + 20 * t.y))
    for labels in ({"yes": 1, "no": 0}, {"yes": "late", "no": "no"}):
        with pytest.raises(foldwise.InvalidInput, match="the model's labels are 'no', 'yes'"):
            classifier.test(test.assign(y=test.y.map(labels)))
    assert classifier.test(test[test.y == "yes"]).rows == (test.y == "yes").sum()
    for y in (100 * (500 + 20 * line(1).y), np.log(500 + 20 * line(1).y)):
        with pytest.raises(foldwise.InvalidInput, match="training table's units"):
            prices.test(line(1).assign(y=y))
    assert prices.test(line(1).assign(y=lambda t: 1000 + 20 * t.y)).e_test > 200_000


def test_the_record_holds_no_rows_and_survives_a_file(memoriser, tmp_path):
    record = memoriser._trained.record
    record.save(tmp_path / "record")
    loaded = TrainingRecord.load(tmp_path / "record")
    assert loaded.trained == record.trained
    np.testing.assert_array_equal(loaded.rows, record.rows)
    x = line(0).x.sort_values().iloc[50]
    assert not any(form in (tmp_path / "record").read_bytes() for form in (x.tobytes(), str(x).encode()))


def test_a_jobs_test_part_leads_its_verdict_and_its_rows_count_as_trained_on(tmp_path):
    found = select(line(0), test={"fraction": 0.25})
    assert "Tested on the 50 rows that were kept out of every choice" in repr(found)
    found.report(tmp_path / "report.html")
    assert '<div class="tile main"><span>Tested mean squared error' in (tmp_path / "report.html").read_text()
    assert found.test(pd.concat([line(0), line(1)])).rows == 200
    assert found.rerun(pd.concat([line(0), line(1)])).result.against_earlier.rows == pytest.approx(150, abs=15)


def test_time_order_and_copies_that_were_found_unasked_count_too():
    walk = days(500).assign(y=np.random.default_rng(0).normal(size=500).cumsum())
    forward = foldwise.select(walk[:400], target="y", candidates=[TREE])
    assert forward.rerun(walk).result.against_earlier.rows <= 100
    assert "test_not_later" in codes(forward.test(days(50, seed=1)))
    copies = foldwise.select(pd.concat([line(0, 60)] * 5), target="y", candidates=[MEMORISER])
    assert copies.rerun(pd.concat([line(0, 60), line(1, 60)] * 5)).result.against_earlier.rows == 300
