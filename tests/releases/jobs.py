"""The table and the specs whose answers are recorded for a release. They use only what 1.0.0 has."""

import numpy as np
import pandas as pd

FEATURES = ["a", "b", "count", "place", "member"]


def table(rows=120):
    """Numbers with gaps, categories, groups, times, weights, and a target of each kind."""
    random = np.random.default_rng(5)
    a, b = random.normal(size=(2, rows))
    count, member = random.integers(0, 40, rows), random.random(rows) < 0.4
    place = random.choice(["coast", "hill", "plain", None], rows, p=[0.3, 0.3, 0.3, 0.1])
    y = 2 * a - b**2 / 2 + (place == "hill") + member + count / 40 + random.normal(size=rows) * 0.7
    b[random.random(rows) < 0.1] = np.nan
    features = {"a": (50 + 10 * a).round(4), "b": b.round(4), "count": count, "place": place, "member": member}
    roles = {
        "shop": [f"shop {k}" for k in random.integers(0, 15, rows)],
        "day": pd.date_range("2024-01-01", periods=rows // 2).repeat(2).strftime("%Y-%m-%d"),
        "weight": random.uniform(0.5, 2, rows).round(2),
        "fold": np.arange(rows) % 3,
    }
    targets = {"y": y.round(4), "bought": y > 1.2, "grade": pd.qcut(y, 3, labels=["low", "mid", "top"]).astype(str)}
    return pd.DataFrame(features | roles | targets)


def spec(target, *candidates, **keys):
    return {"target": target, "features": FEATURES, "validation": {"folds": 3}, "candidates": [*candidates], **keys}


def block(learner, **keys):
    return {"learner": learner, **keys}


RIDGE = block("ridge", alpha=[0.01, 1, 100, 10_000])
SMALL_TREES = {"n_estimators": [3, 6], "max_depth": [2, 3]}

# Kept whole in a data folder. Between them, their g has every format.
STORED = {
    "raced and refined": spec(
        "y",
        RIDGE,
        block("knn", n_neighbors=[1, 60]),
        validation={"folds": 10, "repeats": 2},
        racing=True,
        refine=True,
        diagnostics=["learning_curve", "holdout_curve"],
    ),
    "nested in groups": spec(
        "grade",
        block("logistic_regression", C=[0.1, 10], transform="quadratic"),
        metric="log_loss",
        group_column="shop",
        nested=True,
    ),
    "trees over time": spec(
        "y",
        block(["gradient_boosting", "random_forest"], n_estimators=[3, 6], max_depth=2),
        validation={"scheme": "time_series", "folds": 3, "time_column": "day"},
        weight_column="weight",
    ),
    "holdout": spec(
        "bought",
        block("hist_gradient_boosting", max_iter=[3, 6], min_samples_leaf=5),
        validation={"scheme": "holdout", "fraction": 0.3},
        e_in=True,
    ),
}

# Only their answers are kept.
REPEATED = STORED | {
    "constant": spec("grade", block("constant", class_weight=[None, "balanced"]), metric="brier"),
    "least squares": spec(
        "y",
        block("linear_regression", transform=["polynomial", "legendre"], degree=[1, 2, 3], **{"lambda": [0, 0.5]}),
        block("linear_regression", transform="legendre", degree=3, terms=[2, 5, 9]),
        rule="one_se",
    ),
    "penalties": spec(
        "y",
        block(
            "linear_regression",
            transform="quadratic",
            regularizer=["l1", "l2", "symmetry"],
            intercept=["free", "penalized"],
            scale=["standard", "minmax"],
            **{"lambda": 2},
        ),
        metric="rmse",
    ),
    "ridge path": spec(
        "y",
        block("ridge", alpha={"from": 1e-3, "to": 1e3, "count": 25, "log": True}, scale=["standard", "none"]),
        weight_column="weight",
        metric="r2",
    ),
    "ridge on classes": spec("grade", RIDGE | {"class_weight": [None, "balanced"]}, metric="balanced_accuracy"),
    "leave one out": spec("y", RIDGE, block("linear_regression", transform="quadratic"), validation={"scheme": "loo"}),
    "leave one group out": spec("y", RIDGE, validation={"scheme": "loo"}, group_column="shop"),
    "leave a sample out": spec("y", RIDGE, block("knn"), validation={"scheme": "loo", "sample": 20}),
    "lasso path": spec("y", block(["lasso", "elastic_net"], alpha=[0.003, 0.03, 0.3]), metric="mae", refine=True),
    "logistic path": spec(
        "bought", block("logistic_regression", C=[0.03, 1, 30], regularizer=["l1", "l2"]), metric="log_loss"
    ),
    "gradient steps": spec("grade", block("logistic_regression", T=[5, 50], eta=[0.1, 1]), metric="brier"),
    "perceptrons": spec("bought", block(["pla", "pocket"], T=[10, 100]), seed=3),
    "neighbours": spec("y", block("knn", n_neighbors=[1, 4, 9], weights=["uniform", "distance"], p=[1, 2])),
    "neighbours on classes": spec("bought", block("knn", n_neighbors={"from": 1, "to": 9}), metric="roc_auc"),
    "kernels": spec("y", block("svm", kernel=["linear", "poly", "rbf"], C=[0.3, 3], tol=1e-9)),
    "kernels on classes": spec("bought", block("svm", C=[0.3, 3], gamma=["scale", 0.05], tol=1e-9), metric="f1"),
    "a tree": spec(
        "grade", block("decision_tree", max_depth=[1, 2, 3]), validation={"scheme": "predefined", "column": "fold"}
    ),
    "forests": spec("bought", block(["random_forest", "extra_trees"], **SMALL_TREES), metric="average_precision"),
    "boosting": spec(
        "y",
        block("gradient_boosting", **SMALL_TREES),
        block("hist_gradient_boosting", max_iter=[3, 9], min_samples_leaf=5),
        validation={"scheme": "monte_carlo", "repeats": 3},
    ),
    "network": spec("grade", block("mlp", hidden_layer_sizes=4, max_iter=[5, 15]), metric="log_loss"),
    "generative": spec("grade", block("naive_bayes"), block("lda", shrinkage=[None, 0.3]), metric="accuracy"),
    "plain refits": spec("y", RIDGE, block("lasso", alpha=0.1), solver="refit", validation={"shuffle": False}),
}
