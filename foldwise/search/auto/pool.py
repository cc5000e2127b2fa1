"""The trials that suit any table. They are unlike one another, since an ensemble gains from unlike errors."""

from foldwise.preprocessing.pairs import PAIRING_KEYS
from foldwise.search.auto.entries import PortfolioEntry as Entry

_ALL = PAIRING_KEYS
# Random thresholds keep trees from overfitting many terms that are alike.
_RANDOMISED = {"extra_trees": True, "min_child_samples": 3, "learning_rate": 0.05}
_WIDER = {"num_leaves": 2, "colsample_bytree": 1.3}
_NATIVE = {"categories": "native", "max_levels": None}

POOL = {
    "boosting": Entry("lightgbm"),
    "boosting, all generated": Entry("lightgbm", generates=_ALL),
    "fine boosting": Entry("lightgbm", {"max_bin": 255, "learning_rate": 0.06}),
    "shallow boosting": Entry("lightgbm", {"learning_rate": 0.06, "n_estimators": 600}, factors={"num_leaves": 0.25}),
    "deep boosting, few columns": Entry(
        "lightgbm",
        {"learning_rate": 0.03},
        factors={"num_leaves": 2.5, "min_child_samples": 0.4, "colsample_bytree": 0.5},
        follows_ensemble=True,
    ),
    "deep boosting": Entry(
        "lightgbm",
        {"learning_rate": 0.07, "min_child_samples": 3, "max_bin": 255, "reg_lambda": 0.1},
        factors={"num_leaves": 3, "colsample_bytree": 1.3},
    ),
    "short boosting": Entry(
        "lightgbm", {"n_estimators": 160, "learning_rate": 0.05}, factors={"num_leaves": 0.4, "colsample_bytree": 0.7}
    ),
    "short boosting, all generated": Entry(
        "lightgbm",
        {"n_estimators": 120, "learning_rate": 0.06},
        generates=_ALL,
        factors={"num_leaves": 0.5, "colsample_bytree": 0.6},
    ),
    "short random boosting": Entry("lightgbm", _RANDOMISED | {"n_estimators": 160, "learning_rate": 0.07}),
    "cautious boosting": Entry(
        "lightgbm", {"reg_lambda": 15.0, "subsample": 0.6}, factors={"min_child_samples": 2.5, "colsample_bytree": 0.6}
    ),
    "boosting, native categories": Entry(
        "lightgbm", _NATIVE | {"extra_trees": True, "min_data_per_group": 10, "cat_smooth": 20.0, "cat_l2": 1.0}
    ),
    "random boosting": Entry("lightgbm", _RANDOMISED, factors=_WIDER),
    "shallow random boosting": Entry(
        "lightgbm", _RANDOMISED | {"n_estimators": 800}, factors={"num_leaves": 0.4, "colsample_bytree": 1.3}
    ),
    **{f"random boosting, {key}": Entry("lightgbm", _RANDOMISED, generates=(key,), factors=_WIDER) for key in _ALL},
    "random boosting, all generated": Entry("lightgbm", _RANDOMISED, generates=_ALL, factors=_WIDER),
    "shallow random boosting, all generated": Entry(
        "lightgbm",
        _RANDOMISED | {"n_estimators": 600},
        generates=_ALL,
        factors={"num_leaves": 0.5, "colsample_bytree": 0.7},
    ),
    "catboost": Entry("catboost", follows_ensemble=True),
    "short catboost": Entry("catboost", {"iterations": 200, "learning_rate": 0.1, "depth": 5}),
    "catboost, all generated": Entry("catboost", generates=_ALL, factors={"rsm": 0.6}),
    "catboost, native categories": Entry("catboost", _NATIVE | {"one_hot_max_size": 8}),
    "fine catboost": Entry(
        "catboost",
        _NATIVE | {"one_hot_max_size": 8, "border_count": 254, "learning_rate": 0.11, "random_strength": 0.3},
    ),
    "forest": Entry("forest"),
    "deep forest": Entry("forest", {"n_estimators": 60, "max_features": 0.8, "min_samples_leaf": 1}),
    "forest, arithmetic": Entry(
        "forest", {"max_features": 0.15}, generates=("arithmetic",), factors={"min_samples_leaf": 2}
    ),
    "linear, splines": Entry("linear", {"splines": 5}),
    "linear, ranks": Entry("linear", {"distribution": "normal"}),
    "linear, strong penalty": Entry("linear", {"categories": "hybrid"}, factors={"C": 0.02, "alpha": 30}),
    "linear, arithmetic": Entry("linear", generates=("arithmetic",)),
    "linear, categories paired": Entry("linear", {"splines": 3}, generates=("category_means", "interactions")),
    "linear, codes": Entry("linear", {"codes": "both"}),
    "linear, selected": Entry("linear", {"select": 30}),
    "discriminant": Entry("discriminant"),
    "kernel": Entry("kernel"),
    "smooth kernel": Entry("kernel", {"kernel": "rbf"}),
    "broad smooth kernel": Entry("kernel", {"kernel": "rbf", "distribution": "normal"}, factors={"gamma": 0.2, "C": 2}),
    "network": Entry("network"),
    "cautious network": Entry("network", {"width": 64, "frequency_scale": 0.15}, factors={"weight_decay": 2}),
    "wiggly network": Entry("network", {"frequency_scale": 1.5}, factors={"weight_decay": 0.3}),
    "network, all generated": Entry("network", {"frequency_scale": 0.2}, generates=_ALL),
    "smooth network": Entry("network", {"frequency_scale": 0.1}, factors={"weight_decay": 0.3}),
    "smooth kernel, selected": Entry("kernel", {"kernel": "rbf", "select": 30, "gamma": 0.02}),
    "random boosting, selected": Entry(
        "lightgbm", _RANDOMISED | {"select": 60, "missing": "median", "colsample_bytree": 0.3}
    ),
    "neighbours": Entry("neighbours"),
}
