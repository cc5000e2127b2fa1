"""The learners and transforms that scikit-learn lacks, against plain numpy versions."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special
from sklearn.linear_model import Lasso, LogisticRegression, Ridge
from sklearn.preprocessing import MinMaxScaler, PolynomialFeatures, StandardScaler

from tests.jobs import finished, mixed, splits_of
from tests.oracle import fold_scores, pipeline

RANDOM = np.random.default_rng(3)
X = RANDOM.normal(size=(45, 2))
Y = np.sin(X[:, 0]) + X[:, 0] * X[:, 1] + RANDOM.normal(size=45) * 0.4
SIGN = np.where(Y > 0, 1, -1)
CUBIC = PolynomialFeatures(3).fit(X)
Z, ODD = CUBIC.transform(X), CUBIC.powers_.sum(axis=1) % 2
RAW_CUBIC = {"scale": "none", "transform": "polynomial", "degree": 3}


def frame(y):
    return pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "y": y})


def weights_of(job):
    return np.concatenate([np.ravel(job.g[-1].intercept_), np.ravel(job.g[-1].coef_)])


def counted(regularizer, intercept):
    return ODD if regularizer == "symmetry" else np.r_[intercept == "penalized", np.ones(9)]


def error_rate_by(train_weights, job):
    return np.mean(
        [np.mean((Z[held] @ train_weights(train) > 0) != (SIGN[held] > 0)) for train, held in splits_of(job.job_data)]
    )


@pytest.mark.parametrize("intercept", ["free", "penalized"])
@pytest.mark.parametrize("regularizer", ["l2", "symmetry"])
def test_least_squares_solves_the_penalised_normal_equations(regularizer, intercept):
    block = {
        "learner": "linear_regression",
        **RAW_CUBIC,
        "lambda": 2,
        "regularizer": regularizer,
        "intercept": intercept,
    }
    penalty = 2 * np.diag(counted(regularizer, intercept))
    np.testing.assert_allclose(weights_of(finished(frame(Y), block)), np.linalg.solve(Z.T @ Z + penalty, Z.T @ Y))
    job = finished(frame(SIGN), block)
    expected = error_rate_by(lambda rows: np.linalg.solve(Z[rows].T @ Z[rows] + penalty, Z[rows].T @ SIGN[rows]), job)
    assert job.result.best.e_cv == pytest.approx(expected)


@pytest.mark.parametrize("rows", [7, 45])
def test_equal_minimisers_give_the_shortest_w(rows):
    table = frame(Y).assign(c=1000 * X[:, 0], d=X[:, 0] - X[:, 1] + 5)[:rows]
    z = PolynomialFeatures(2, include_bias=False).fit_transform(table.drop(columns="y"))
    block = {"learner": "linear_regression", "scale": "none", "transform": "quadratic"}
    expected = np.linalg.pinv(z - z.mean(axis=0), rcond=1e-13) @ Y[:rows]
    np.testing.assert_allclose(weights_of(finished(table, block))[1:], expected, atol=1e-6)


def test_l1_least_squares_is_the_lasso_and_converges_on_a_high_degree():
    block = {"learner": "linear_regression", **RAW_CUBIC, "regularizer": "l1", "lambda": 3, "intercept": "penalized"}
    lasso = Lasso(3 / 90, fit_intercept=False, tol=1e-13, max_iter=10**6).fit(Z, Y)
    np.testing.assert_allclose(weights_of(finished(frame(Y), block)), lasso.coef_, atol=1e-8)
    job = finished(frame(Y), {**block, "degree": 10, "lambda": 0.01})
    z, w = PolynomialFeatures(10).fit_transform(X), weights_of(job)
    slope = 2 * z.T @ (Y - z @ w)
    np.testing.assert_allclose(slope[w != 0], 0.01 * np.sign(w[w != 0]), atol=1e-4)
    assert abs(slope).max() < 0.0101
    assert "not_converged" not in job.codes


@pytest.mark.parametrize("intercept", ["free", "penalized"])
@pytest.mark.parametrize("regularizer", ["l2", "symmetry"])
def test_logistic_regression_minimises_its_objective(regularizer, intercept):
    def objective(w):
        return np.logaddexp(0, -SIGN * (Z @ w)).sum() + 0.7 * counted(regularizer, intercept) @ w**2

    keys = {"lambda": 0.7, "regularizer": regularizer, "intercept": intercept}
    job = finished(frame(SIGN), {"learner": "logistic_regression", **RAW_CUBIC, **keys})
    np.testing.assert_allclose(weights_of(job), optimize.minimize(objective, np.zeros(10), tol=1e-10).x, atol=1e-4)


@pytest.mark.parametrize("classes", [2, 3])
def test_c_means_what_it_does_in_scikit_learn_under_l1(classes):
    table = mixed(classes=classes)
    job = finished(table, {"learner": "logistic_regression", "regularizer": "l1", "C": 0.8})
    saga = LogisticRegression(C=0.8, l1_ratio=1, solver="saga", tol=1e-10, max_iter=10**5)
    model = pipeline(table.drop(columns="y"), saga).fit(table, table.y)
    np.testing.assert_allclose(job.g.predict_proba(table), model.predict_proba(table), atol=1e-6)


@pytest.mark.parametrize("regularizer", ["l2", "l1"])
def test_too_many_weights_for_newton_give_the_same_model(regularizer, monkeypatch):
    table, block = mixed(classes=3), {"learner": "logistic_regression", "regularizer": regularizer}
    by_newton = finished(table, block).g.predict_proba(table)
    monkeypatch.setattr("foldwise.learners.optimisers.logistic.MAX_NEWTON_WEIGHTS", 0)
    np.testing.assert_allclose(finished(table, block).g.predict_proba(table), by_newton, atol=1e-6)


def test_separable_classes_without_a_penalty_stay_in_with_a_notice():
    job = finished(frame(X[:, 0] > 0), {"learner": "logistic_regression", "lambda": 0})
    assert (job.result.best.status, job.result.e_in) == ("ok", 0)
    assert "not_converged" in job.codes


@pytest.mark.parametrize("regularizer", ["l2", "l1", "symmetry"])
def test_gradient_descent_takes_t_steps_from_zero(regularizer):
    def descended(rows):
        w, rate, mask = np.zeros(10), 0.3 / len(rows), 1.5 * counted(regularizer, "free")
        for _ in range(40):
            slope = -(SIGN[rows] * special.expit(-SIGN[rows] * (Z[rows] @ w))) @ Z[rows]
            w = w - rate * (slope + (0 if regularizer == "l1" else 2 * mask * w))
            w = np.sign(w) * np.maximum(abs(w) - rate * mask, 0) if regularizer == "l1" else w
        return w

    keys = {"T": 40, "eta": 0.3, "lambda": 1.5, "regularizer": regularizer}
    job = finished(frame(SIGN), {"learner": "logistic_regression", **RAW_CUBIC, **keys})
    np.testing.assert_allclose(weights_of(job), descended(np.arange(45)), atol=1e-12)
    assert job.result.best.e_cv == pytest.approx(error_rate_by(descended, job))


def test_softmax_descent_approaches_the_converged_model():
    table = mixed(classes=3)
    stepped, converged = (finished(table, {"learner": "logistic_regression", "T": T, "eta": 1}) for T in (5000, None))
    np.testing.assert_allclose(stepped.g.predict_proba(table), converged.g.predict_proba(table), atol=1e-6)


@pytest.mark.parametrize("learner", ["pla", "pocket"])
def test_perceptrons_update_on_seeded_random_mistakes(learner):
    def trained(rows):
        seen = [np.zeros(10)]

        def mistakes(w):
            return rows[(Z[rows] @ w > 0) != (SIGN[rows] > 0)]

        for draw in np.random.default_rng(5).random(30):
            if len(wrong := mistakes(seen[-1])):
                row = wrong[int(draw * len(wrong))]
                seen.append(seen[-1] + SIGN[row] * Z[row])
        return seen[-1] if learner == "pla" else min(seen, key=lambda w: len(mistakes(w)))

    job = finished(frame(SIGN), {"learner": learner, **RAW_CUBIC, "T": 30}, seed=5)
    np.testing.assert_allclose(weights_of(job), trained(np.arange(45)))
    assert job.result.best.e_cv == pytest.approx(error_rate_by(trained, job))


@pytest.mark.parametrize("terms", [1, 4, 9, 500])
def test_legendre_terms_are_products_in_polynomial_order(terms):
    job = finished(frame(Y), {"learner": "ridge", "transform": "legendre", "degree": 3, "terms": terms})
    scaled = MinMaxScaler((-1, 1)).fit_transform(X)
    expected = np.column_stack([special.eval_legendre(powers, scaled).prod(axis=1) for powers in CUBIC.powers_[1:]])
    np.testing.assert_allclose(job.g[:-1].transform(frame(Y)), expected[:, :terms], atol=1e-12)


def test_numbers_are_scaled_before_powers_and_levels_are_appended_after():
    table = mixed()
    job = finished(table, {"learner": "ridge", "transform": "polynomial", "degree": 3})
    steps = StandardScaler(), PolynomialFeatures(3, include_bias=False)
    scores = fold_scores(
        table.drop(columns="y"), table.y, splits_of(job.job_data), "neg_mean_squared_error", Ridge(), *steps
    )
    np.testing.assert_allclose(job.fold_errors[0], -scores, rtol=1e-9)


@pytest.mark.parametrize("levels", [100, 130])
def test_the_rarest_levels_are_merged_as_scikit_learn_merges_them(levels):
    random = np.random.default_rng(0)
    codes = np.r_[np.arange(levels), random.integers(0, levels, 400)]
    table = pd.DataFrame({"a": random.normal(size=len(codes)), "shop": [f"s{code}" for code in codes]})
    table.loc[table.shop == "s7", "shop"] = None
    y = codes % 5 + random.normal(size=len(codes))
    job = finished(table.assign(y=y), {"learner": "ridge"})
    scores = fold_scores(table, y, splits_of(job.job_data), "neg_mean_squared_error", Ridge())
    np.testing.assert_allclose(job.fold_errors[0], -scores, rtol=1e-9)
    np.testing.assert_allclose(job.g.predict(table), pipeline(table, Ridge()).fit(table, y).predict(table), rtol=1e-9)
    assert len(job.g[:-1].get_feature_names_out()) == 101


def test_g_reads_none_and_nan_as_the_same_missing_level():
    g = finished(mixed(), {"learner": "ridge"}).g
    places = [pd.Series([value], dtype=object) for value in (None, np.nan, "unseen")]
    none, nan, unseen = (g.predict(pd.DataFrame({"a": [50], "b": [0], "place": place}))[0] for place in places)
    assert none == nan != unseen
