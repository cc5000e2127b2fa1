"""Every registered solver gives the held-out predictions of `refit`, on tables made to break shortcuts."""

from dataclasses import dataclass, field

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from foldwise.learners import learner_of
from foldwise.metrics.prediction_format import PredictionFormat
from foldwise.solvers import SOLVERS, SolverContext, groups_of, solve
from tests.solvers.awkward import TRAITS, awkward_problem, awkward_splits, shape_of
from tests.solvers.beside_refit import grid

# tests/forecasting holds each backtest to a job on the earlier rows.
ON_DENSE_TERMS = [name for name in SOLVERS if name not in ("refit", "sparse_logistic_path", "backtest")]
DIRECT, ITERATIVE = 1e-8, 1e-5
PREPARATIONS = [
    {},
    {},
    {"scale": "minmax"},
    {"scale": "none"},
    {"transform": "polynomial", "degree": [1, 2, 3]},
    {"transform": "legendre", "degree": [1, 3]},
    {"transform": "quadratic", "terms": [2, 7, None]},
]
PENALTIES = [{}, {}, {"intercept": "penalized"}, {"regularizer": "symmetry"}]


@dataclass(frozen=True)
class Trial:
    """What to try a solver on. Each case draws one of each list."""

    blocks: list[dict]
    tolerance: float = DIRECT
    answers: float = 0.9
    """The share of (candidate, split) pairs that it must answer itself, over all the cases."""
    cases: int = 1
    """For each trait."""
    rows: tuple[int, ...] = (60,)
    classes: tuple[int, ...] = (0, 0, 2, 3)
    schemes: tuple[str, ...] = ("vfold", "vfold", "monte_carlo", "forward")
    preparations: list[dict] = field(default_factory=lambda: [{}, {"scale": "minmax"}])


SQUARED = [
    *({"learner": "linear_regression", "lambda": [0, 1e-3, 1, 300], **penalty} for penalty in PENALTIES),
    {"learner": "linear_regression"},
    {"learner": "ridge", "alpha": [1e-3, 0.03, 1, 30, 1e4]},
]
TRIALS = {
    "constant": Trial([{"learner": "constant"}], preparations=[{}], schemes=("vfold", "loo")),
    "least_squares": Trial(SQUARED, cases=3, rows=(60, 2_500, 7_000), answers=0.85, preparations=PREPARATIONS),
    "leave_one_out": Trial(SQUARED, cases=2, rows=(30, 300), schemes=("loo",), answers=0.85, preparations=PREPARATIONS),
    "lasso_path": Trial(
        [
            {"learner": "lasso", "alpha": [1e-3, 0.02, 0.3, 50]},
            {"learner": "elastic_net", "alpha": [1e-3, 0.1], "l1_ratio": [0.2, 0.9]},
            {"learner": "linear_regression", "regularizer": "l1", "lambda": [0.1, 10], "intercept": "penalized"},
        ],
        ITERATIVE,
        answers=0.8,
        cases=2,
        rows=(60, 60, 2_500),
        preparations=PREPARATIONS,
    ),
    "logistic_path": Trial(
        [
            *({"learner": "logistic_regression", "lambda": [0, 0.01, 1, 100], **penalty} for penalty in PENALTIES),
            {"learner": "logistic_regression", "C": [0.01, 0.3, 10]},
            {"learner": "logistic_regression", "C": [0.05, 0.3, 3], "regularizer": "l1"},
        ],
        ITERATIVE,
        answers=0.75,
        cases=2,
        rows=(80, 80, 1_500),
        classes=(2, 2, 3),
        preparations=PREPARATIONS,
    ),
    "neighbours": Trial(
        [{"learner": "knn", "n_neighbors": [1, 3, 7], "weights": ["uniform", "distance"], "p": p} for p in (1, 2)],
        answers=0.8,
    ),
    "kernel": Trial([{"learner": "svm", "C": [0.1, 3]}], answers=0.7),
    "stages": Trial(
        [
            *({"learner": name, "n_estimators": [1, 3]} for name in ("random_forest", "extra_trees")),
            {"learner": "gradient_boosting", "n_estimators": [1, 3]},
            {"learner": "hist_gradient_boosting", "max_iter": [1, 3]},
            {"learner": "xgboost", "n_estimators": [1, 3]},
            *({"learner": name, "T": [1, 5, 30]} for name in ("pla", "pocket", "logistic_regression")),
        ],
        cases=2,
    ),
}


def drawn(random, choices):
    return choices[random.integers(len(choices))]


def case_of(name, trait, seed):
    """A context, and a group that the registry gives to the solver. Other draws are passed over."""
    trial, random = TRIALS[name], np.random.default_rng([seed, TRAITS.index(trait)])
    for _ in range(20):
        training_data = awkward_problem(random, trait, drawn(random, trial.rows), drawn(random, trial.classes))
        splits = awkward_splits(random, drawn(random, trial.schemes), training_data)
        shape, block = (
            shape_of(training_data, splits),
            trial.blocks[(seed * len(TRAITS) + TRAITS.index(trait)) % len(trial.blocks)],
        )
        learner, keys = learner_of(block), drawn(random, trial.preparations[: 4 if trait == "wide" else None])
        if shape.task not in learner.tasks or (shape.weighted and not learner.takes_weights):
            continue
        if shape.classes and learner.takes_weights and learner.reads_features and random.random() < 0.3:
            keys = {**keys, "class_weight": "balanced"}
        candidates = grid(**block, **keys)
        groups = [found for solver, found in groups_of(dict(enumerate(candidates)), shape) if solver.name == name]
        if groups:
            group = [candidates[index] for index in max(groups, key=len)]
            assert SOLVERS[name].cost(group, shape).per_split > 0
            return SolverContext(
                training_data, splits, PredictionFormat(shape.classes, ranked=shape.classes == 2)
            ), group
    return None


def solved_by(name, context, group):
    return solve(SOLVERS[name], context, group, range(len(context.splits)), lambda _: None)


def gap(ours, theirs):
    """The largest difference in a prediction, beside its size or the spread of that candidate's predictions."""
    return (np.abs(ours - theirs) / (np.abs(theirs) + theirs.std(axis=2, keepdims=True) + 1e-3)).max()


@pytest.mark.parametrize("name", ON_DENSE_TERMS)
def test_a_solver_equals_refit_and_answers_most_of_its_work(name):
    trial, answered = TRIALS[name], {}
    for trait in TRAITS:
        for seed in range(trial.cases):
            if not (case := case_of(name, trait, seed)):
                continue
            with threadpool_limits(1):
                ours, theirs = solved_by(name, *case), solved_by("refit", *case)
            where = f"{trait}, seed {seed}: {case[1]}"
            assert ours.failures == theirs.failures, where
            assert gap(ours.held, theirs.held) <= trial.tolerance, where
            answered[trait, seed] = ours.answered.mean()
    assert len({trait for trait, _ in answered}) >= len(TRAITS) - 1
    assert np.mean(list(answered.values())) >= trial.answers, answered
    assert answered["plain", 0] > 0.6


@pytest.mark.parametrize("name", ON_DENSE_TERMS)
def test_a_unit_gives_the_same_bits_whatever_its_process_ran_before(name):
    for trait in ("plain", "missing"):
        (context, group), solver = case_of(name, trait, 0), SOLVERS[name]
        first, rest = range(1), range(1, len(context.splits))
        with threadpool_limits(1):
            solve(solver, context, group, first, lambda _: None)
            second_unit = solve(solver, context, group, rest, lambda _: None)
            first_unit = solve(
                solver,
                SolverContext(context.training_data, context.splits, context.prediction_format),
                group,
                rest,
                lambda _: None,
            )
        np.testing.assert_array_equal(second_unit.held, first_unit.held)
