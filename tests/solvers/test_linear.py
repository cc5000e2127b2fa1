"""The linear solvers on real tables, beside independent answers, and where they must decline."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from foldwise.metrics.prediction_format import PredictionFormat
from foldwise.metrics.target import Target
from foldwise.planning.job_data import JobData
from foldwise.planning.plan import plan_job
from foldwise.resampling.splits import Splits
from foldwise.resampling.training_data import TrainingData
from foldwise.schemas.limits import Limits
from foldwise.schemas.read_options import ReadOptions
from foldwise.schemas.spec import Spec
from foldwise.solvers import SOLVERS, SolverContext, solve
from foldwise.tables import read_table
from tests.shared_data import shared_path
from tests.solvers.beside_refit import both, grid, messy
from tests.solvers.test_against_refit import gap


def problem_of(numbers, y, classes=0, codes=None):
    codes = np.empty((len(y), 0), np.intp) if codes is None else codes
    return TrainingData(numbers.T.copy(), codes, tuple(codes.max(axis=0) + 1), Target(y, None, classes), seed=0)


def each_row(training_data):
    rows = len(training_data)
    return SolverContext(
        training_data,
        Splits(rows, np.arange(rows), np.arange(rows + 1)),
        PredictionFormat(training_data.target.classes),
    )


def solved(name, context, group, block=None):
    return solve(SOLVERS[name], context, group, block or range(len(context.splits)), lambda _: None)


def real_problem(file, target, **keys):
    table = read_table(shared_path(f"data/wild/{file}"), ReadOptions(), Limits())
    spec = Spec.model_validate({"target": target, "candidates": [{"learner": "constant"}], **keys})
    return JobData(plan_job(spec, table, Limits()), table).training_data


@pytest.fixture(scope="module")
def ames():
    return real_problem("ames_housing.csv", "SalePrice")


def test_ames_is_served_despite_exact_collinearity_and_levels_seen_once(ames):
    found = both(
        ames, [{"learner": "linear_regression"}, *grid("ridge", alpha=[1e-3, 10])], held=[np.arange(0, 2930, 10)]
    )
    assert found.solver == "least_squares"
    assert found.shared.answered.all()
    assert gap(found.shared.held, found.refit.held) < 1e-8


def test_ames_is_served_under_leave_one_out(ames):
    once = next(np.bincount(codes)[codes].argmin() for codes in ames.codes.T if np.bincount(codes).min() == 1)
    context, group = each_row(ames), grid("ridge", alpha=[1e-3, 10])
    ours = solved("leave_one_out", context, group)
    assert ours.answered.all()
    for row in (int(once), 7):
        theirs = solved("refit", context, group, range(row, row + 1))
        np.testing.assert_allclose(ours.held[..., row], theirs.held[..., 0], rtol=1e-8)


def test_telco_is_served_by_the_logistic_path():
    training_data = real_problem("Telco-Customer-Churn.csv", "Churn")
    found = both(training_data, grid("logistic_regression", C=[1e-3, 1, 1e3]), folds=3)
    assert found.solver == "logistic_path"
    assert found.shared.answered.all()
    found.agree(1e-5)


@pytest.mark.parametrize("regularizer", ["l2", "l1"])
def test_logistic_folds_warm_started_from_a_fit_to_all_rows_reach_their_own_minimum(regularizer):
    random = np.random.default_rng(0)
    x = random.lognormal(sigma=0.5, size=(9_000, 12))
    training_data = problem_of(x, (x[:, 0] - x[:, 1] + random.normal(size=len(x)) > 0.5) * 1, classes=2)
    found = both(training_data, grid("logistic_regression", C=[3e-3, 0.1, 1e4], regularizer=regularizer), folds=3)
    assert found.shared.answered.all()
    assert gap(found.shared.held, found.refit.held) < 1e-5


@pytest.mark.parametrize(("noise", "unit"), [(1, None), (0.03, None), (1, 1e-50), (1, 1e50)])
def test_a_large_logistic_path_reaches_each_minimum_whatever_the_unit_of_the_weights(noise, unit):
    random = np.random.default_rng(0)
    x = random.normal(size=(6_000, 30))
    y = (x[:, 0] - x[:, 1] + noise * random.normal(size=len(x)) > 0.5) * 1
    weights = unit and unit * random.uniform(0.1, 2, len(x))
    training_data = replace(problem_of(x, y, classes=2), target=Target(y, weights, 2))
    strengths = [(unit or 1) * strength for strength in (1e6, 100, 1, 1e-3)]
    found = both(training_data, grid("logistic_regression", **{"lambda": strengths}), folds=5)
    assert found.shared.answered.all()
    assert gap(found.shared.held, found.refit.held) < 1e-5


def test_leave_one_out_rescales_for_each_row_as_a_pipeline_does():
    random = np.random.default_rng(0)
    x = random.lognormal(sigma=1.5, size=(40, 4))
    y = np.log(x).sum(axis=1)
    exact = cross_val_predict(make_pipeline(StandardScaler(), Ridge(20)), x, y, cv=LeaveOneOut())
    scaled_once = cross_val_predict(Ridge(20), StandardScaler().fit_transform(x), y, cv=LeaveOneOut())
    ours = solved("leave_one_out", each_row(problem_of(x, y)), grid("ridge", alpha=20))
    assert ours.answered.all()
    np.testing.assert_allclose(ours.held[0, 0], exact, atol=1e-8)
    assert np.abs(scaled_once - exact).max() > 0.1


@pytest.mark.parametrize(("spread", "unit"), [(0.1, 1), (1.0, 1), (1.0, 1e-60), (1.0, 1e60)])
def test_small_penalties_that_share_their_rescaling_still_equal_refit(spread, unit):
    random = np.random.default_rng(0)
    x = np.asfortranarray(random.lognormal(sigma=spread, size=(3_000, 6)))
    y = unit * (x[:, 0] + random.normal(size=3_000))
    training_data = TrainingData(x.T, np.empty((3_000, 0), np.intp), (), Target(y), seed=0)
    rows = np.unique([*x.argmax(axis=0), *range(10)])
    found = both(training_data, grid("ridge", alpha=list(np.logspace(-4, 2, 13))), held=rows[:, None].tolist())
    assert (found.solver, found.shared.answered.all()) == ("leave_one_out", True)
    found.shared.held /= unit
    found.refit.held /= unit
    found.agree(1e-9)


@pytest.mark.parametrize("classes", [0, 3])
@pytest.mark.parametrize("weighted", [False, True])
def test_small_and_large_penalties_on_a_messy_table_both_equal_refit(classes, weighted):
    training_data = messy(rows=200, classes=classes, weighted=weighted)
    alphas = [1e6, 0, *np.logspace(-3, 1.5, 10), 1e4]
    rows = np.unique([*np.nanargmax(training_data.columns, axis=1), *range(12)])
    found = both(training_data, grid("ridge", alpha=alphas), held=rows[:, None].tolist())
    assert found.shared.answered.all()
    found.agree(1e-9)


def test_leave_one_out_takes_memory_in_proportion_to_the_rows_and_few_fits():
    training_data, fits = messy(rows=100_000), []
    tracemalloc.start()
    ours = solve(
        SOLVERS["leave_one_out"], each_row(training_data), grid("ridge", alpha=[1, 100]), range(100_000), fits.append
    )
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert ours.answered.all()
    assert peak < 1_000 * len(training_data)
    assert len(fits) <= 3  # The medians that leaving out one row can give.


@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"scale": "minmax", "class_weight": "balanced"},
        {"scale": "none"},
        {"transform": "polynomial", "degree": [2, 3], "terms": [7, None]},
        {"transform": "legendre", "degree": [1, 3]},
    ],
)
def test_folds_of_a_table_large_enough_to_share_its_gram_matrix_equal_refit(keys):
    training_data = messy(rows=4_000, classes=3, weighted=True)
    numbers = np.log(training_data.columns)
    training_data = replace(training_data, columns=np.nan_to_num(numbers) if "transform" in keys else numbers)
    found = both(training_data, grid("ridge", alpha=[1, 300], **keys), folds=4)
    assert found.shared.answered.all()
    found.agree(1e-9)


def test_a_fold_of_a_large_table_takes_no_copy_of_its_training_rows():
    random = np.random.default_rng(0)
    x = random.normal(size=(200_000, 20))
    training_data = problem_of(x, x[:, 0] + random.normal(size=len(x)))
    context = SolverContext(
        training_data, Splits.of(len(x), [np.arange(100), np.arange(100, 200)]), PredictionFormat(0)
    )
    solved("least_squares", context, grid("ridge"), range(1))  # The one pass over the table.
    tracemalloc.start()
    second = solved("least_squares", context, grid("ridge"), range(1, 2))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert second.answered.all()
    assert peak < x.nbytes / 4


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize("twin_noise", [1, 1e-3, 1e-7, 0])
def test_a_ridge_path_on_offset_columns_in_mixed_units_with_a_near_twin_equals_refit(classes, twin_noise):
    random = np.random.default_rng(classes)
    numbers = random.lognormal(sigma=0.5, size=(2_000, 45))
    numbers[:, -1] = numbers[:, 0] + twin_noise * random.normal(size=2_000)
    y = numbers[:, :5].sum(axis=1) + random.normal(size=2_000)
    numbers = (numbers + 100) * 10 ** random.uniform(-4, 4, 45)
    numbers[random.random(2_000) < 0.1, 2] = np.nan
    training_data = problem_of(numbers, np.argsort(np.argsort(y)) * classes // 2_000 if classes else y + 1e4, classes)
    weighted = replace(training_data.target, weights=random.uniform(0.2, 3, 2_000))
    found = both(replace(training_data, target=weighted), grid("ridge", alpha=[0.1, 1, 30]))
    assert found.shared.answered.all()
    found.agree(1e-10)


def test_a_held_out_outlier_does_not_cost_the_other_rows_their_digits():
    training_data = messy(rows=4_000)
    training_data.columns[0, 0], training_data.target.y[1] = 1e9, 1e12
    found = both(training_data, grid("ridge", alpha=[1, 300]), folds=4)
    assert found.shared.answered.all()
    np.testing.assert_allclose(found.shared.held, found.refit.held, rtol=1e-8)


def test_columns_that_agree_to_eight_digits_are_not_taken_for_equal():
    random = np.random.default_rng(0)
    x, difference = random.normal(size=(2, 200))
    found = both(problem_of(np.column_stack([x, x + 1e-8 * difference]), difference), grid("linear_regression"))
    np.testing.assert_allclose(found.shared.held[0, 0], difference.reshape(-1, 2).T.ravel(), atol=1e-5)


def test_a_score_of_zero_is_left_to_the_plain_fit():
    x, y = np.repeat([-1.0, 0, 1], 8)[:, None], np.repeat([0, 0, 1, 1], 6)
    for candidates in (grid("ridge"), grid("logistic_regression")):
        found = both(problem_of(x, y, classes=2), candidates)
        assert not found.shared.answered.any()
        found.agree()


def test_the_lasso_declines_only_the_fold_whose_rows_tell_equal_columns_apart():
    random = np.random.default_rng(0)
    x = random.normal(size=(60, 1)).repeat(2, axis=1)
    x[0, 1] += 1e-3
    found = both(problem_of(x, x[:, 0] + random.normal(size=60) / 9), grid("lasso", alpha=0.1), folds=3)
    assert found.shared.answered.tolist() == [[False, True, True]]


def test_separable_classes_with_no_penalty_are_declined_and_reported():
    x = np.linspace(-1, 1, 40)[:, None]
    found = both(
        problem_of(x, (x[:, 0] > 0.1) * 1, classes=2), grid("logistic_regression", **{"lambda": [0, 1]}), folds=4
    )
    assert found.shared.answered.all(axis=1).tolist() == found.shared.converged.tolist() == [False, True]
    found.agree(1e-5)


def test_a_degree_that_overflows_fails_alone():
    x = np.linspace(1, 2, 30)[:, None] * 1e30
    keys = {"transform": "polynomial", "degree": [1, 12], "scale": "none"}
    found = both(problem_of(x, np.sin(x[:, 0] / 1e30)), grid("linear_regression", **keys))
    assert list(found.shared.failures) == [1]
    assert found.shared.answered[0].all()
    found.agree(1e-9)
