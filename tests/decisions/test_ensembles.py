import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.base import clone

import foldwise
from foldwise.analysis.ensembles import ensemble_weights, steadied_weights
from foldwise.analysis.recipe_choice import sampling_of
from foldwise.decisions.greedy import MOST_MEMBERS, BlendLoss, greedy_weights
from foldwise.execution.results import results_by_name
from foldwise.search.run import run_search
from tests.decisions.tables import LOGISTIC, plane_and_step
from tests.jobs import job_data_of

TREE = {"learner": "decision_tree", "max_depth": 4, "min_samples_leaf": 10}
RIDGE = {"learner": "ridge"}


def select(table, *candidates, **keys):
    keys = {"ensemble": True, "validation": {"folds": 3}, **keys}
    return foldwise.select(table, target="y", candidates=list(candidates), **keys)


def test_greedy_weights_come_near_the_best_of_all_weights_with_few_members():
    random = np.random.default_rng(0)
    y = 1e8 + random.normal(size=400)
    values = y + random.normal(size=(40, 400)) * np.r_[1, 1, 2, np.full(37, 30)][:, None]
    values[-1] = 1e200
    loss = BlendLoss(lambda blend: (blend - y) ** 2, lambda blend: 0.1)
    (weights,) = greedy_weights(values, loss, np.ones((1, 400)), np.array([-1]))
    np.testing.assert_allclose(weights[:3], np.array([4, 4, 1]) / 9, atol=0.06)
    alike = y + random.normal(size=(40, 400))
    assert np.count_nonzero(greedy_weights(alike, loss, np.ones((1, 400)), np.array([5]))) == MOST_MEMBERS


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_g_is_the_weighted_mean_of_its_members_refits(classes):
    table, blocks = plane_and_step(400, classes), [LOGISTIC if classes else RIDGE, TREE]
    found = select(table, *blocks, metric="log_loss" if classes else "mse")
    weights = {member.index: member.weight for member in found.result.ensemble.members}
    assert sum(weights.values()) == pytest.approx(1)
    assert found.result.ensemble.e_cv < found.result.e_out.estimate < found.result.best.e_cv

    def answer(model):
        return model.predict_proba(table) if classes else model.predict(table)

    mean = sum(weight * answer(select(table, blocks[index]).model) for index, weight in weights.items())
    np.testing.assert_allclose(answer(found.model), mean, rtol=1e-7)
    np.testing.assert_allclose(answer(clone(found.model).fit(table.drop(columns="y"), table.y)), mean, atol=0.01)

    held, column = found.g_held_out(), "probability:a" if classes else "predicted"
    np.testing.assert_allclose(held[column], sum(w * found.held_out(index)[column] for index, w in weights.items()))
    errors = [
        metrics.log_loss(fold.actual, fold.filter(like="probability"))
        if classes
        else metrics.mean_squared_error(fold.actual, fold.predicted)
        for _, fold in held.groupby("split")
    ]
    assert found.result.ensemble.e_cv == pytest.approx(np.mean(errors))


@pytest.mark.parametrize(
    "keys",
    [
        {"metric": "mae", "weight_column": "w"},
        {"metric": "gamma_deviance", "group_column": "group"},
        {"metric": "r2", "validation": {"scheme": "time_series", "folds": 3}},
        {"metric": "pinball", "validation": {"scheme": "holdout", "fraction": 0.4}},
        {"metric": "accuracy", "validation": {"folds": 2, "repeats": 2}},
        {"metric": "roc_auc", "group_column": "group"},
        {"metric": "f1", "weight_column": "w"},
        {"metric": "cost", "costs": {"a": {"b": 2}, "b": {"a": 1}}},
    ],
    ids=lambda keys: keys["metric"],
)
def test_an_ensemble_gains_under_any_metric_and_scheme_and_keeps_its_promise(keys):
    classes = 2 * (keys["metric"] in ("accuracy", "roc_auc", "f1", "cost"))
    table = plane_and_step(4000, classes).assign(w=1 + np.arange(4000) % 3, group=np.arange(4000) // 5)
    found = select(table[:600], LOGISTIC if classes else RIDGE, TREE, features=list(table)[:5], **keys)
    assert found.result.ensemble.e_cv < found.result.best.e_cv
    assert found.result.e_out.low < found.test(table[600:]).e_test < found.result.e_out.high


def test_m_star_stays_alone_where_no_mean_is_better_or_none_can_be_taken():
    table = plane_and_step(200)
    assert select(table.assign(y=table.x0), {"learner": "linear_regression"}, TREE).result.ensemble is None
    assert select(table, RIDGE, TREE, ensemble=None).result.ensemble is None
    assert select(plane_and_step(200, 2), {"learner": "ridge", "alpha": [1, 100]}).result.ensemble is None


@pytest.mark.slow
def test_an_ensemble_of_noise_promises_nothing():
    seen, promised = [], []
    for seed in range(5):
        table = pd.DataFrame(np.random.default_rng(seed).normal(size=(120, 8))).add_prefix("x")
        block = {"learner": "knn", "n_neighbors": {"from": 1, "to": 15}, "terms": [2, 4, 8]}
        found = select(table.assign(y=np.arange(120) % 2), block, metric="roc_auc", seed=seed)
        seen.append((found.result.ensemble or found.result.best).e_cv)
        promised.append(found.result.e_out.estimate)
        assert found.result.e_out.low < 0.5 < found.result.e_out.high
    assert 0.5 - np.mean(promised) < 0.3 * (0.5 - np.mean(seen))


def steadied_and_plain(table, *candidates):
    job_data = job_data_of(table, candidates=list(candidates), validation={"folds": 3})
    results = results_by_name(job_data, run_search(job_data)[1])("main")
    best_first = np.argsort(results.errors(range(len(job_data.plan.candidates))).mean(axis=1)).tolist()
    return steadied_weights(results, best_first, sampling_of(job_data)), ensemble_weights(results, best_first, 0)


def test_steadied_weights_trust_a_lucky_winner_less():
    rivals = {"learner": "knn", "n_neighbors": [3, 5, 8, 12, 18, 27]}, RIDGE, TREE
    pairs = [steadied_and_plain(plane_and_step(45, 0, seed=seed), *rivals) for seed in range(5)]
    steadied, plain = np.mean([[max(weights.values()) for weights in pair] for pair in pairs], axis=0)
    assert steadied < plain


def test_steadied_weights_leave_a_sure_winner_alone():
    table = pd.DataFrame({"x": np.random.default_rng(0).normal(size=90)}).eval("y = 3 * x")
    assert steadied_and_plain(table, TREE, {"learner": "ridge", "alpha": 1e-6})[0] == {1: 1.0}
