"""The trials for a table of many rows, where a budget buys few boosting fits, and one long fit beats several short.

The opening runs the boosters and the network briefly. That measures their speeds, and shows which booster gets
the first long fit.
"""

from math import sqrt

from foldwise.schemas.base import Params
from foldwise.search.auto.context import AutoContext
from foldwise.search.auto.entries import PortfolioEntry
from foldwise.search.auto.families import FAMILIES, step_choices
from foldwise.search.auto.generated import with_generated
from foldwise.search.auto.trials import TrialResults

_ROWS_A_TREE = 100_000
"""A sample of so many rows places CatBoost's splits as well as more would."""
_NETWORK_BYTES = 32
"""For each value: the table's own, and the copies that scaling makes."""


def applies(context: AutoContext) -> bool:
    """Text needs linear models of its n-grams first, however many rows there are."""
    return context.shape.has_many_rows and not context.is_mostly_text


def opening(context: AutoContext) -> list[PortfolioEntry]:
    """The boosters and the network take about equally long."""
    quick = _lightgbm_keys(context) | {"n_estimators": 100, "learning_rate": 0.2}
    probes = [
        PortfolioEntry("lightgbm", {**quick, key: values[-1]}, key) for key, values in step_choices(context).items()
    ]
    catboost = _catboost_keys(context) | {"iterations": 200, "learning_rate": 0.25}
    network = [PortfolioEntry("network")] if _has_room_for_network(context) else []
    first = [PortfolioEntry("lightgbm", quick), *network, PortfolioEntry("catboost", catboost)]
    return [*first, PortfolioEntry("linear"), *probes]


def portfolio(results: TrialResults) -> list[PortfolioEntry]:
    """The long fits come first, since a later round may have no time for them. Any is shortened to what time allows."""
    context, boosting = results.context, results.families["lightgbm"].start
    shape, leaves = context.shape, boosting["num_leaves"]
    length = min(2, max(1, sqrt(shape.rows / 100_000)))  # More rows bear more rounds.
    lightgbm = _lightgbm_keys(context) | {"n_estimators": int(round(1_000 * length, -2)), "learning_rate": 0.05}
    catboost = _catboost_keys(context) | {"iterations": int(round(1_500 * length, -2)), "learning_rate": 0.06}
    long = [PortfolioEntry("lightgbm", lightgbm), PortfolioEntry("catboost", catboost)]
    long.sort(key=lambda entry: results.opening_error(entry.family))
    shallow = {**lightgbm, "num_leaves": leaves // 4, "learning_rate": 0.08}
    randomised = {**lightgbm, "extra_trees": True, "num_leaves": 2 * leaves, "learning_rate": 0.08}
    shorter = {**lightgbm, "n_estimators": 500, "learning_rate": 0.08}
    native = {**catboost, "categories": "native", "max_levels": None, "one_hot_max_size": 8}
    by_category, arithmetic, interactions = (
        (with_generated(boosting, (key,), context) != boosting, PortfolioEntry("lightgbm", shorter, generates=(key,)))
        for key in ("category_means", "arithmetic", "interactions")
    )
    wanted = [
        (True, PortfolioEntry("linear")),  # The opening may have had no room for it.
        (context.is_in_time_order, PortfolioEntry("linear", {"extrapolation": "near"})),  # No other follows a trend.
        (_has_room_for_network(context), PortfolioEntry("network", factors={"epochs": 3})),
        by_category,
        arithmetic,
        (True, PortfolioEntry("lightgbm", shallow, follows_ensemble=True)),
        (True, PortfolioEntry("lightgbm", randomised, follows_ensemble=True)),
        interactions,
        (context.has_many_levels or bool(shape.kinds.codes), PortfolioEntry("catboost", native)),
        (0 < shape.numbers <= 200, PortfolioEntry("linear", {"splines": 5})),
        (True, PortfolioEntry("catboost", catboost, follows_ensemble=True)),
        (True, PortfolioEntry("forest")),
    ]
    return long + [entry for is_wanted, entry in wanted if is_wanted]


def _has_room_for_network(context: AutoContext) -> bool:
    terms = context.shape.width(context.steps("svd")).terms
    return _NETWORK_BYTES * context.shape.rows * terms <= context.limits.max_fit_bytes


def _lightgbm_keys(context: AutoContext) -> Params:
    """Hiding columns from a tree guards against noise, which many rows do anyway, and costs rounds."""
    return {"colsample_bytree": min(0.8, 2 * FAMILIES["lightgbm"](context).start["colsample_bytree"])}


def _catboost_keys(context: AutoContext) -> Params:
    share = round(min(0.8, max(0.2, _ROWS_A_TREE / context.shape.rows)), 2)
    return {"border_count": 254, "bootstrap_type": "Bernoulli", "subsample": share}
