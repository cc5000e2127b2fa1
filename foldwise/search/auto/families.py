"""The families of candidates that `auto` draws on. Each has keys that it starts from, and ranges to search.

A trial is one block of a family: candidates that differ only in their rounds, or in the strength of their penalty.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from math import sqrt

from foldwise.candidates.spaces import Interval
from foldwise.schemas.base import Params
from foldwise.search.auto.context import AutoContext

_LIGHTGBM_OBJECTIVES = {
    "mae": "regression_l1",
    "mape": "mape",
    "pinball": "quantile",
    "poisson_deviance": "poisson",
    "gamma_deviance": "gamma",
}
_HIGHEST_RATE = 0.25

Space = dict[str, Interval | tuple[object, ...]]

_TEXT_SPACE: Space = {
    "ngrams": ("both", "words", "characters"),
    "text_counts": (False, True),
    "text_shapes": (False, True),
}


@dataclass(frozen=True)
class Family:
    start: Params
    """A block. The one key that holds a list is the path that a trial covers."""
    space: Space = field(default_factory=dict)
    rounds_key: str | None = None
    """The key that counts rounds or epochs. A trial is given its most, and read off at fewer too."""
    fewest_rounds: int = 20
    shares_of_rounds: tuple[float, ...] = (0.1, 0.25, 0.5, 1.0)


def linear(context: AutoContext) -> Family:
    shape = context.shape
    # TF-IDF's terms are far smaller than standardised numbers, and so need a weaker penalty.
    weakest = 2 if context.is_mostly_text else int(bool(context.texts))
    learner: Params = {"learner": "logistic_regression", "C": [0.03, 0.12, 0.48, 1.9, 7.5, 30.0][weakest : weakest + 4]}
    if context.is_regression:
        alphas = [0.3, 1.0, 5.0] if context.is_mostly_text else [0.2, 3.0, 30.0, 300.0]
        if shape.numbers >= 50 and not context.texts:
            # Spectra need next to no penalty, and many noisy columns a far stronger one. With such a range, ridge
            # regression does what partial least squares would.
            alphas = [0.0003, 0.01, *alphas, 3_000.0, 30_000.0]
        learner = {"learner": "ridge", "alpha": alphas}
    start = {**learner, **context.steps("tfidf"), "max_levels": None, **_within_range(context)}
    start |= {"missing": "indicator"} if shape.kinds.incomplete else {}
    space: Space = {"distribution": ("original", "normal")} if shape.numbers else {}
    space |= {"splines": (None, 3, 5, 9)} if 0 < shape.numbers <= 200 else {}
    space |= _TEXT_SPACE if context.texts else {}
    return Family(start, space | _step_space(context))


def nb_logistic(context: AutoContext) -> Family:
    """For classes and text."""
    start = {**linear(context).start, "learner": "nb_logistic", "C": [4.0, 24.0], "ratio_power": 0.5}
    return Family(start, {"ratio_power": (0.25, 0.5, 1.0), **_TEXT_SPACE} | _step_space(context))


def multinomial_nb(context: AutoContext) -> Family:
    """For classes and text alone. It errs unlike logistic regression, and costs next to nothing."""
    start = {"learner": "multinomial_nb", **context.steps("tfidf"), "alpha": [0.05, 0.2, 0.8]}
    return Family(start, {key: _TEXT_SPACE[key] for key in ("ngrams", "text_shapes")})


def discriminant(context: AutoContext) -> Family:
    """For classes. Its shrunk covariance suits few rows of many related numbers."""
    return Family({"learner": "lda", **_smooth_steps(context), "shrinkage": [0.003, 0.05, 0.3, 0.8]})


def lightgbm(context: AutoContext) -> Family:
    rows = context.shape.train
    leaves = min(255, max(6, round(sqrt(rows) / 3)))
    start = {
        "learner": "lightgbm",
        **_tree_steps(context),
        "n_estimators": 400,
        "learning_rate": 0.04,
        "num_leaves": leaves,
        "min_child_samples": min(50, max(3, round(sqrt(rows) / 5))),
        "colsample_bytree": _column_share(context),
        "subsample": 0.8,
        "subsample_freq": 1,
        "reg_lambda": 1.0,
        "max_bin": 63 if rows < 20_000 else 255,
        "extra_trees": False,
    }
    if objective := _LIGHTGBM_OBJECTIVES.get(str(context.spec.metric)):
        start |= {
            "objective": objective,
            **({"alpha": context.spec.quantile or 0.5} if objective == "quantile" else {}),
        }
    space: Space = {
        "num_leaves": _between(3, 4 * leaves),
        "min_child_samples": _between(2, 4 * start["min_child_samples"]),
        "colsample_bytree": _between(0.1, 1.0),
        "reg_lambda": _between(0.01, 30.0),
        "extra_trees": (False, True),
    }
    if context.has_many_levels:
        space["categories"] = ("hybrid", "one_hot")
    return Family(start, space | _step_space(context), "n_estimators")


def catboost(context: AutoContext) -> Family:
    start = {
        "learner": "catboost",
        **_tree_steps(context),
        "iterations": 500,
        "learning_rate": 0.06,
        "depth": 4 if context.shape.train < 400 else 6 if context.shape.train < 50_000 else 7,
        "rsm": min(1.0, 1.5 * _column_share(context)),
        "l2_leaf_reg": 3.0,
        "random_strength": 1.0,
        "border_count": 64 if context.shape.train < 20_000 else 128,
        "leaf_estimation_iterations": 1 if context.is_regression or context.shape.classes > 2 else 2,
        "max_ctr_complexity": 1,
    }
    start |= {"loss_function": "MAE"} if context.spec.metric == "mae" else {}
    space: Space = {"depth": _between(3, 8), "l2_leaf_reg": _between(0.5, 20.0), "random_strength": _between(0.2, 5.0)}
    return Family(start, space | _step_space(context), "iterations")


def forest(context: AutoContext) -> Family:
    start = {
        "learner": "extra_trees",
        **_tree_steps(context),
        "missing": "median",
        "n_estimators": 100,
        "max_features": min(0.5, _column_share(context)),
        "min_samples_leaf": 1 + context.shape.train // 5_000,
    }
    if context.is_only_text:  # Even a tenth of the n-grams at each split would take many times as long.
        return Family(start | {"text": "tfidf", "n_estimators": 50, "max_features": "sqrt"})
    space: Space = {"max_features": _between(0.1, 1.0), "min_samples_leaf": _between(1, 10)}
    return Family(start, space | _step_space(context))


def kernel(context: AutoContext) -> Family:
    """Exact while the kernel matrix is small. The Laplacian kernel suits tables as trees do: it is not smooth."""
    start: Params = {**_smooth_steps(context), "kernel": "laplacian"}
    components = min(context.shape.train, 700)
    if not context.is_regression:
        start |= {"learner": "nystroem", "n_components": components, "C": 10.0}
    elif context.shape.train <= 4_000 and not context.is_slow_to_predict(start | {"learner": "kernel_ridge"}):
        start |= {"learner": "kernel_ridge", "alpha": 0.1}
    else:
        start |= {"learner": "nystroem", "n_components": components, "alpha": 0.1}
    start["gamma"] = _rounded(0.7 / _columns(context))
    space: Space = {
        "kernel": ("laplacian", "rbf"),
        "gamma": _between(start["gamma"] / 10, start["gamma"] * 6),
        **({"alpha": _between(0.003, 3.0)} if context.is_regression else {"C": _between(0.5, 300.0)}),
        **({"distribution": ("original", "normal")} if context.shape.numbers else {}),
    }
    return Family(start, space | _step_space(context))


def network(context: AutoContext) -> Family:
    """Noisy tables are best after two epochs, and clean ones after dozens."""
    rows = context.shape.train
    decay = _rounded(min(4.0, 4_000 / rows))
    start = {
        "learner": "periodic_mlp",
        **_smooth_steps(context),
        "epochs": min(48, max(4, round(1_400 / sqrt(rows)))),
        "batch_size": 64 if rows < 1_000 else 128 if rows < 8_000 else 256,
        "weight_decay": decay,
    }
    space: Space = {"weight_decay": _between(0.15 * decay, 3 * decay), "frequency_scale": _between(0.05, 3.0)}
    return Family(start, space | _step_space(context), "epochs", 2, (0.03, 0.06, 0.12, 0.25, 0.5, 1.0))


def text_network(context: AutoContext) -> Family:
    """For text alone, whose n-grams are too many for the other network."""
    start = {
        "learner": "mlp",
        **_smooth_steps(context),
        "text": "tfidf",
        "text_counts": False,
        "hidden_layer_sizes": 32,
        "alpha": 0.001,
        "learning_rate_init": 0.003,
        "max_iter": 5,
        "batch_size": min(512, max(32, context.shape.train // 20)),
        **({"target_transform": "standard"} if context.is_regression else {}),
    }
    return Family(start, {"alpha": _between(0.0001, 0.1), "learning_rate_init": _between(0.0007, 0.01)})


def neighbours(context: AutoContext) -> Family:
    counts = [count for count in (3, 8, 20, 50) if 4 * count <= context.shape.train]
    start = {"learner": "knn", **_smooth_steps(context), "n_neighbors": counts, "weights": "distance", "p": 1.0}
    start["ties"] = "first"  # Otherwise no export could promise the same neighbours.
    return Family(start, {"distribution": ("original", "normal"), "p": (1.0, 2.0)} if context.shape.numbers else {})


FAMILIES: dict[str, Callable[[AutoContext], Family]] = {
    family.__name__: family
    for family in (
        linear,
        nb_logistic,
        multinomial_nb,
        discriminant,
        lightgbm,
        catboost,
        forest,
        kernel,
        network,
        text_network,
        neighbours,
    )
}


def with_rate(keys: Params, factor: float) -> Params:
    """Boosting with larger steps, which make up for fewer rounds. A network's rate stays as it is."""
    if "learning_rate" not in keys:
        return keys
    return keys | {"learning_rate": _rounded(min(_HIGHEST_RATE, factor * keys["learning_rate"]))}


def shortened(keys: Params, rounds_key: str, rounds: int) -> Params:
    return with_rate(keys, keys[rounds_key] / rounds) | {rounds_key: rounds}


def step_choices(context: AutoContext) -> dict[str, tuple[object, ...]]:
    """Steps whose worth only validation can tell. Each key's default comes first."""
    choices = {
        "codes": context.shape.kinds.codes and not context.is_wide and ("number", "both"),
        "target_transform": context.is_skewed and ("none", context.logarithm),
        "class_weight": context.spec.metric in ("balanced_accuracy", "f1", "recall", "mcc", "kappa")
        and (None, "balanced"),
    }
    return {key: values for key, values in choices.items() if values}


def _step_space(context: AutoContext) -> Space:
    space: Space = {**step_choices(context)}
    space |= {"target_transform": ("none", "sqrt", context.logarithm)} if context.is_skewed else {}
    return space | ({"select": (10, 30, 100, 300, 1_000)} if context.shape.numbers > context.shape.train else {})


def _tree_steps(context: AutoContext) -> Params:
    missing = (
        {"missing": "native"}
        if context.shape.kinds.incomplete and not context.shape.numbers > context.shape.train
        else {}
    )
    return {**context.steps("svd"), "categories": "hybrid", "scale": "none", **({} if context.is_wide else missing)}


def _smooth_steps(context: AutoContext) -> Params:
    missing = {"missing": "indicator"} if context.shape.kinds.incomplete else {}
    return {**context.steps("svd"), "categories": "hybrid", **missing, **_within_range(context)}


def _within_range(context: AutoContext) -> Params:
    """In time order every new row is past the training dates, and so is any number that grows with them."""
    return {"extrapolation": "clip"} if context.is_in_time_order else {}


def _columns(context: AutoContext) -> int:
    """Roughly how many independent directions z has."""
    kinds = context.shape.kinds
    return min(1_000, context.shape.numbers + len(kinds.level_counts) + 4 * len(kinds.dates) + 2 * len(context.texts))


def _column_share(context: AutoContext) -> float:
    """The more columns, the fewer of them a tree needs to see."""
    columns = _columns(context) + 30 * len(context.texts)
    return _rounded(min(0.8, max(0.1, 2.2 / sqrt(columns))))


def _rounded(number: float) -> float:
    return float(f"{number:.2g}")


def _between(low: float, high: float) -> Interval:
    """Searched by ratio, and among whole numbers if both ends are."""
    return Interval(low, high, log=True, integer=isinstance(low, int) and isinstance(high, int))
