import numpy as np
import pytest

from foldwise.analysis.recipe_choice import sampling_of
from foldwise.metrics.registry import METRICS
from foldwise.stats.out_of_sample import refit_gain
from tests.stats.jobs import ONE_RIDGE, RIDGES, codes, conclude, labelled, line, run

SCHEMES = {
    "vfold": {"validation": {"folds": 4}},
    "repeats": {"validation": {"folds": 3, "repeats": 2}},
    "holdout": {"validation": {"scheme": "holdout", "fraction": 0.4}},
    "loo": {"validation": {"scheme": "loo", "sample": 40}},
    "monte_carlo": {"validation": {"scheme": "monte_carlo", "repeats": 4}},
    "time_series": {"validation": {"scheme": "time_series", "folds": 3}},
    "predefined": {"validation": {"scheme": "predefined", "column": "site"}},
    "groups": {"validation": {"folds": 4}, "group_column": "person"},
    "weights": {"validation": {"folds": 4}, "weight_column": "weight"},
    "one_se": {"validation": {"folds": 4}, "rule": "one_se"},
}
LOGISTIC = {"learner": "logistic_regression", "C": [0.01, 1]}


def with_keys(frame):
    rows = np.arange(len(frame))
    return frame.assign(site=rows % 3, person=rows // 4, weight=rows % 4)


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("metric", [name for name in METRICS if name != "mase"])  # Only a forecast has it.
def test_every_metric_has_an_interval_under_every_scheme(metric, scheme):
    kind = METRICS[metric]
    if scheme == "loo" and kind.needs == "scores":
        scheme = "vfold"  # A single row cannot be ranked.
    frame = line(120) if kind.task == "regression" else labelled(120, (-1, 1) if scheme == "repeats" else (0,))
    block = LOGISTIC if kind.needs == "probabilities" else RIDGES
    frame = frame.assign(y=frame.y + 12) if kind.task == "regression" else frame
    keys = {"costs": {"a": {"b": 3}, "b": {"a": 1}}} if metric == "cost" else {}
    job = conclude(with_keys(frame), block, metric=metric, features=["x0", "x1"], **keys, **SCHEMES[scheme])
    e_out = job.result.e_out
    assert 0 <= e_out.low < e_out.estimate < e_out.high <= (kind.ceiling or np.inf)
    assert e_out.method.endswith({"groups": "groups", "time_series": "time blocks"}.get(scheme, "rows"))


def test_a_fold_of_a_time_series_counts_by_the_rows_before_it():
    conclusion, _, history = run(line(600), ONE_RIDGE, validation={"scheme": "time_series", "folds": 5})
    (fold_errors,) = history.artifacts.load_array(conclusion.fold_errors)
    assert conclusion.result.e_out.estimate == pytest.approx(np.average(fold_errors, weights=range(1, 6)), rel=2e-3)


@pytest.mark.parametrize("scheme", [scheme for scheme in SCHEMES if scheme != "time_series"])
def test_with_nothing_to_choose_the_estimate_is_e_cv(scheme):
    result = conclude(with_keys(line(101)), ONE_RIDGE, features=["x0"], **SCHEMES[scheme]).result
    assert result.e_out.estimate == pytest.approx(result.best.e_cv, rel=1e-9)


def test_the_best_of_many_on_noise_is_not_believed():
    frame = labelled(80, slope=0).assign(**{f"z{i}": np.random.default_rng(i + 1).normal(size=80) for i in range(7)})
    conclusion = conclude(frame, {"learner": "knn", "n_neighbors": {"from": 1, "to": 20}, "terms": [1, 3, 5, 7, 10]})
    result = conclusion.result
    assert result.e_out.estimate > result.best.e_cv + 0.03
    assert result.e_out.low < 0.5 < result.e_out.high
    assert {"no_better_than_baseline", "search_too_large"} <= codes(conclusion)


@pytest.mark.parametrize(("weights", "share"), [("uniform", 0), ("distance", 1 / 8)])
def test_after_an_adaptive_search_the_estimate_allows_for_the_rows_that_g_gains(weights, share):
    # The candidates are all one model, so there is no optimism. With one neighbour it has no error on its own rows.
    frame, block = line(120), {"learner": "knn", "n_neighbors": 1 if share else 90, "weights": weights}
    searched = conclude(
        frame, {**block, "max_levels": {"from": 5, "to": 50}, "trials": 3}, validation={"folds": 4}
    ).result
    learnt = 1 - searched.best.e_cv / searched.baseline
    assert searched.e_out.estimate == pytest.approx(searched.best.e_cv * (1 - share * learnt), rel=0.005)


def test_in_time_order_no_gain_from_more_rows_is_counted_on():
    _, job_data, _ = run(line(120), ONE_RIDGE, validation={"scheme": "time_series", "folds": 3})
    assert refit_gain(sampling_of(job_data), 0.5, 0.1) == 0


@pytest.mark.parametrize("metric", ["mse", "rmse"])
def test_the_gain_from_refitting_is_that_of_least_squares_theory(metric):
    # With d weights and noise of variance 1, E_in on N rows is 1 − d/N, and E_out on n rows is 1 + d/(n − d).
    _, job_data, _ = run(line(600), ONE_RIDGE, metric=metric, validation={"folds": 5})
    e_in, e_cv, e_out = 1 - 20 / 600, 1 + 20 / 460, 1 + 20 / 580
    power = 0.5 if metric == "rmse" else 1
    assert refit_gain(sampling_of(job_data), e_cv**power, e_in**power) == pytest.approx(1 - e_out / e_cv, rel=0.2)


@pytest.mark.parametrize("e_in", [None, 0.5, 0.6])
def test_a_model_that_does_no_better_on_its_own_rows_gains_nothing_from_more(e_in):
    _, job_data, _ = run(line(60), ONE_RIDGE)
    assert refit_gain(sampling_of(job_data), 0.5, e_in) == 0


def test_a_sound_job_raises_no_doubt():
    conclusion = conclude(line(200))
    assert conclusion.result.e_out.caveat is None
    assert codes(conclusion) <= {"grid_edge"}


def test_the_result_depends_on_the_seed_and_not_on_the_order_of_the_spec():
    first, turned, other = (
        conclude(line(60), {**RIDGES, "lambda": lambdas}, validation={"shuffle": False}, seed=seed).result.e_out
        for lambdas, seed in [([0.1, 1, 3], 0), ([3, 1, 0.1], 0), ([0.1, 1, 3], 1)]
    )
    assert (first.estimate, first.low, first.high) == pytest.approx((turned.estimate, turned.low, turned.high))
    assert first != other
    assert conclude(line(60)).result.e_out == conclude(line(60)).result.e_out


def width(conclusion):
    return conclusion.result.e_out.high - conclusion.result.e_out.low


def test_repeating_the_folds_does_not_pass_for_more_rows():
    once, often = (conclude(line(100), ONE_RIDGE, validation={"folds": 5, "repeats": count}) for count in (1, 9))
    assert width(often) == pytest.approx(width(once), rel=0.15)


def test_copies_within_a_group_do_not_pass_for_more_rows():
    frame = line(60)
    copied = frame.assign(person=range(60)).loc[np.repeat(range(60), 9)]
    assert width(conclude(copied, ONE_RIDGE, group_column="person")) == pytest.approx(
        width(conclude(frame, ONE_RIDGE)), rel=0.15
    )


def test_merging_rows_on_a_large_table_keeps_the_width():
    # Squared standard normal errors have a variance of 2.
    expected = 2 * 1.96 * np.sqrt(np.e - 1) * np.sqrt(2 / 20_000)
    assert width(conclude(line(20_000), ONE_RIDGE)) == pytest.approx(expected, rel=0.1)


def test_rmse_is_the_root_of_mse():
    mse, rmse = (conclude(line(80), ONE_RIDGE, metric=metric).result.e_out for metric in ("mse", "rmse"))
    np.testing.assert_allclose([rmse.estimate, rmse.low, rmse.high], np.sqrt([mse.estimate, mse.low, mse.high]))


@pytest.mark.parametrize("unit", [1e-60, 1e60])
def test_the_targets_unit_only_scales_the_interval(unit):
    frame = line(80)
    plain, scaled = (conclude(frame.assign(y=frame.y * factor)).result.e_out for factor in (1, unit))
    np.testing.assert_allclose([scaled.low, scaled.high], np.array([plain.low, plain.high]) * unit**2)


def test_a_flawless_classifier_is_not_promised_to_stay_so():
    frame = labelled(60)
    e_out = conclude(frame.assign(x0=frame.x0 + 50 * (frame.y == "b")), ONE_RIDGE).result.e_out
    assert e_out.estimate == e_out.low == 0
    assert 0.05 < e_out.high < 0.15


def test_a_rival_that_explodes_on_one_row_does_not_spoil_the_estimate():
    frame = line(80)
    frame.loc[0, "x1"] = 1e6
    result = conclude(frame, {**ONE_RIDGE, "terms": [1, 2]}).result
    assert result.best.params["terms"] == 1
    assert result.e_out.estimate < conclude(frame, {**ONE_RIDGE, "terms": 1}).result.e_out.high
