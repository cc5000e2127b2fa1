import numpy as np
import pytest
from scipy import stats

from foldwise.analysis.out_of_fold import compare, held_out_table
from tests.stats.jobs import ONE_RIDGE, conclude, labelled, line, run


def compared(job, first, second):
    conclusion, job_data, history = job
    return compare(job_data, history, conclusion, first, second)


def test_a_near_twin_stays_and_a_poor_candidate_is_ruled_out():
    conclusion = conclude(line(200), {**ONE_RIDGE, "lambda": [0.1, 0.2, 1e4]})
    assert {c.params["lambda"]: c.ruled_out for c in conclusion.candidates} == {0.1: False, 0.2: False, 1e4: True}


def test_pairing_tells_apart_candidates_whose_error_bars_overlap():
    frame = line(3_000, slope=0.3)
    best, other = conclude(frame, {**ONE_RIDGE, "lambda": [1, 3_000]}, validation={"folds": 20}).candidates
    assert other.e_cv - other.std_error < best.e_cv + best.std_error
    assert other.ruled_out


def test_a_flawless_winner_has_no_interval_but_still_rules_others_out():
    frame = line(40).assign(x0=np.arange(40) % 4 * 10.0, y=np.arange(40) % 4)
    conclusion = conclude(frame, {"learner": "knn", "n_neighbors": [1, 30]}, features=["x0"])
    assert conclusion.result.e_out.high is None
    assert [candidate.ruled_out for candidate in conclusion.candidates] == [False, True]


def test_the_one_se_choice_is_never_ruled_out():
    conclusion = conclude(line(3_000, slope=0.3), {**ONE_RIDGE, "lambda": [1, 2_000]}, rule="one_se")
    assert conclusion.result.best.params["lambda"] == 2_000
    assert [candidate.ruled_out for candidate in conclusion.candidates] == [False, False]


def test_a_comparison_is_a_paired_t_interval_with_a_margin_for_shared_rows():
    conclusion, job_data, history = run(line(100))
    tables = [held_out_table(job_data, history, index).to_pandas() for index in (0, 1)]
    paired = stats.ttest_rel(*((table.predicted - table.actual) ** 2 for table in tables)).confidence_interval()
    found = compare(job_data, history, conclusion, 0, 1)
    assert found.difference == pytest.approx(np.mean(paired))
    assert found.high - found.low == pytest.approx(1.25 * (paired.high - paired.low))
    turned = compare(job_data, history, conclusion, 1, 0)
    assert (turned.low, turned.high) == pytest.approx((-found.high, -found.low))


def test_a_comparison_by_rmse_is_in_the_targets_unit():
    frame = line(100)
    plain, scaled = (compared(run(frame.assign(y=frame.y * unit), metric="rmse"), 0, 2) for unit in (1, 100))
    assert (scaled.low, scaled.high) == pytest.approx((100 * plain.low, 100 * plain.high))
    assert plain.high < 0


def test_classifiers_that_agree_on_every_row_may_still_differ():
    found = compared(run(labelled(100), {**ONE_RIDGE, "lambda": [1, 1.0001]}), 0, 1)
    assert (found.low, found.difference, found.high) == pytest.approx((-0.02, 0, 0.02), abs=1e-3)


def test_too_few_rows_give_a_difference_without_an_interval():
    found = compared(run(line(8), validation={"scheme": "loo"}), 0, 2)
    assert found.difference < 0
    assert (found.low, found.high) == (None, None)
