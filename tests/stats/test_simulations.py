"""Small seeded versions of `benchmarks/honesty`. Each bar allows for the chance in so few runs."""

import numpy as np
import pytest

from benchmarks.honesty import lectures, real
from benchmarks.honesty.__main__ import main
from benchmarks.honesty.settings import MAIN
from benchmarks.honesty.summary import share, summarise
from benchmarks.honesty.trials import run_trial
from foldwise.tables import read_table
from tests.shared_data import shared_path


@pytest.fixture(scope="module")
def trials():
    return {name: [run_trial(MAIN[name], seed) for seed in range(16 if name == "noise" else 8)] for name in MAIN}


def together(trials, *names):
    return [trial for name in names for trial in trials[name]]


def test_on_noise_most_of_the_optimism_goes(trials):
    e_cv, e_out = (summarise(trials["noise"], claim) for claim in ("e_cv", "e_out"))
    assert e_cv.bias < -0.08
    assert e_cv.coverage < 0.5
    assert abs(e_out.bias) < 0.4 * abs(e_cv.bias)


def test_the_interval_covers_without_being_wide(trials):
    light = together(trials, *(name for name in MAIN if name != "heavy_tails"))
    e_cv, e_out = (summarise(light, claim) for claim in ("e_cv", "e_out"))
    assert e_cv.coverage < 0.85 < 0.92 < e_out.coverage
    assert e_out.width < 1.6


def test_with_signal_the_estimate_is_nearly_unbiased_and_the_best_is_kept(trials):
    signal = together(trials, "regression", "regression_500", "classes", "groups", "imbalanced")
    assert abs(summarise(signal, "e_out").bias) < 0.02
    assert share(signal, "kept_best") >= 0.95
    assert share(trials["regression_500"], "contenders") < 0.7


def test_heavy_tails_are_warned_of(trials):
    assert share(trials["heavy_tails"], "warned") >= 0.75


def test_the_lectures_table_is_reproduced():
    runs = 500
    ours = lectures.mean_errors(range(runs))
    for line, expected in lectures.EXPECTED.items():
        # A run's figures have a deviation of up to about 0.35.
        np.testing.assert_allclose(ours[line], expected, atol=lectures.TOLERANCE + 2 * 0.35 / np.sqrt(runs))
    e_val, e_out, reduced, refit, (by_e_in, by_e_out) = ours.values()
    assert (e_val < e_out).all()
    assert (by_e_out < refit).all()
    assert (refit < np.minimum(reduced, by_e_in)).all()


def test_a_sample_of_a_real_table_foretells_the_rest():
    source = real.TABLES["telco"]
    trial = real.run_sample(read_table(shared_path(f"data/wild/{source.file}")), source.spec, 500, seed=0)
    assert 0.15 < trial.e_out.low < trial.truth < trial.e_out.high < 0.32


def test_the_command_prints_a_table(capsys):
    main(["nested", "time", "--runs", "1"])
    header, rule, row = capsys.readouterr().out.splitlines()
    assert header.count("|") == rule.count("|") == row.count("|") == 8
    assert row.startswith("| Time order")
