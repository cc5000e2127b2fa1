import numpy as np
import pytest
from scipy.signal import lfilter

from foldwise.metrics.registry import METRICS
from foldwise.metrics.target import Target
from foldwise.stats.evaluation import e_test_interval
from tests.stats.jobs import ONE_RIDGE, codes, conclude, labelled, line

ROWS = np.arange(60)


@pytest.mark.parametrize(
    ("frame", "keys", "reason"),
    [
        (line(8), {"validation": {"scheme": "loo"}}, "at least 10 scored rows, and there are 8"),
        (line(60), {"validation": {"scheme": "holdout", "size": 1}}, "at least 10 scored rows, and there are 1"),
        (line(60).assign(g=ROWS % 4), {"group_column": "g", "validation": {"folds": 4}}, "at least 5 scored groups"),
        (
            line(60).assign(day=ROWS // 10),
            {"validation": {"scheme": "time_series", "time_column": "day"}},
            "at least 10 scored distinct times, and there are 5",
        ),
        (
            line(60).assign(w=np.where(ROWS < 2, 1e3, 1)),
            {"weight_column": "w", "validation": {"scheme": "loo"}},
            "carry nearly all the weight",
        ),
        (line(60).assign(y=ROWS < 3), {"metric": "roc_auc", "validation": {"folds": 3}}, "rows of the rare class"),
    ],
)
def test_too_little_to_resample_gives_a_reason_and_no_interval(frame, keys, reason):
    conclusion = conclude(frame, **keys)
    e_out = conclusion.result.e_out
    assert (e_out.low, e_out.high) == (None, None)
    assert reason in e_out.caveat
    assert "no_interval" in codes(conclusion)
    assert not any(candidate.ruled_out for candidate in conclusion.candidates)


def test_losses_that_never_differ_give_no_interval():
    frame = line(40).assign(x0=ROWS[:40] % 4 * 10.0, y=ROWS[:40] % 4)
    e_out = conclude(frame, {"learner": "knn", "n_neighbors": 1}, features=["x0"]).result.e_out
    assert (e_out.estimate, e_out.low, e_out.high) == (0, None, None)
    assert "same loss" in e_out.caveat


@pytest.mark.parametrize("metric", ["mse", "rmse", "r2"])
def test_heavy_tails_are_named_and_raise_the_top(metric):
    conclusion = conclude(line(200, noise=np.random.default_rng(1).lognormal(size=200)), metric=metric)
    e_out = conclusion.result.e_out
    assert "heavy_tails" in codes(conclusion)
    assert '"mae"' in e_out.caveat
    assert e_out.high - e_out.estimate > 2 * (e_out.estimate - e_out.low)


@pytest.mark.parametrize(("worst", "expected"), [(slice(85, 100), ["The target is skewed"]), (slice(0, 15), [])])
def test_a_skewed_target_warns_only_if_the_misses_grow_with_it(worst, expected):
    predicted, misses = np.exp(np.linspace(0, 5, 100)), np.resize([-1.0, 1.0], 100)
    misses[worst] *= 2
    notices = e_test_interval(METRICS["mse"], Target(predicted + misses), predicted[None, None], None, None, 0)[2]
    assert [notice.message.partition(",")[0] for notice in notices] == expected


def test_a_few_rows_of_normal_errors_are_seldom_called_heavy_tailed():
    jobs = [conclude(line(30, seed), ONE_RIDGE, validation={"folds": 3}) for seed in range(30)]
    assert sum("heavy_tails" in codes(job) for job in jobs) <= 3


def test_an_error_that_grows_with_time_is_named():
    noise = np.random.default_rng(1).normal(size=600) * np.linspace(0.2, 3, 600)
    assert "error_drifts" in codes(conclude(line(600, noise=noise), validation={"scheme": "time_series"}))
    assert "error_drifts" not in codes(conclude(line(600), validation={"scheme": "time_series"}))


def test_a_drift_too_slow_for_the_stretches_to_show_is_named():
    def warned(memory, seed):
        noise = lfilter([np.sqrt(1 - memory**2)], [1, -memory], np.random.default_rng(seed).normal(size=500))
        return "error_drifts" in codes(
            conclude(line(500, noise=noise), ONE_RIDGE, validation={"scheme": "time_series"})
        )

    assert sum(warned(0.95, seed) for seed in range(10)) >= 9
    assert sum(warned(0.5, seed) for seed in range(10)) <= 1


def test_folds_that_are_sites_widen_the_interval():
    site = np.arange(600) % 6
    frame = line(600).assign(site=site)
    frame["y"] += np.array([-2, -1, 0, 0, 1, 2])[site]
    by_site = conclude(frame, ONE_RIDGE, validation={"scheme": "predefined", "column": "site"})
    best, e_out = by_site.result.best, by_site.result.e_out
    assert "folds_differ" in codes(by_site)
    assert e_out.high - e_out.low > 4 * best.std_error


def test_leave_one_out_does_not_let_noise_beat_an_even_vote():
    conclusion = conclude(line(60).assign(y=ROWS % 2), validation={"scheme": "loo"})
    assert conclusion.result.baseline == 0.5
    assert "no_better_than_baseline" in codes(conclusion)


@pytest.mark.parametrize("metric", ["error_rate", "balanced_accuracy", "f1", "roc_auc", "average_precision"])
def test_only_a_model_without_signal_is_no_better_than_the_baseline(metric):
    assert "no_better_than_baseline" in codes(conclude(labelled(150, slope=0), metric=metric))
    assert "no_better_than_baseline" not in codes(conclude(labelled(150), metric=metric))


def test_the_constant_alone_is_not_told_that_it_is_the_constant():
    assert "no_better_than_baseline" not in codes(conclude(line(40), {"learner": "constant"}))


def test_more_candidates_than_the_rows_bear_are_named():
    block = {**ONE_RIDGE, "lambda": {"from": 0.01, "to": 1, "count": 30}}
    conclusion = conclude(line(60), block, validation={"scheme": "holdout"})
    (notice,) = [notice for notice in conclusion.notices if notice.code == "search_too_large"]
    assert "30 candidates were compared on 12 held-out rows" in notice.message
    assert '"vfold"' in notice.message
