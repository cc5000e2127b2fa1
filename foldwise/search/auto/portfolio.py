"""The trials that open a search, cheapest and likeliest first, so that a good g exists within seconds."""

from dataclasses import dataclass, field

from foldwise.schemas.base import Params
from foldwise.search.auto.context import AutoContext
from foldwise.search.auto.families import FAMILIES, ROWS_A_TREE, Family, step_choices

MANY_ROWS = 50_000
"""With more training rows, a budget buys few boosting fits."""
_SHARES_OF_ROUNDS = (0.1, 0.25, 0.5, 1.0)


@dataclass(frozen=True)
class PortfolioEntry:
    """A family's starting keys, with some changed."""

    family: str
    changes: Params = field(default_factory=dict)
    probes: str | None = None
    """The key whose worth it shows, by differing from the opening's boosting trial in that alone."""
    generates: tuple[str, ...] = ()
    """The keys of the generated features that it tries. It is left out of a table that allows none of them."""
    follows_ensemble: bool = False
    """Whether it takes the generated features that the ensemble relies on so far."""


def opening(context: AutoContext) -> list[PortfolioEntry]:
    """Quick trials, which also show which steps the later ones should take."""
    quick = {"n_estimators": 100, "learning_rate": 0.12}
    probes = [
        PortfolioEntry("lightgbm", {**quick, key: values[-1]}, key) for key, values in step_choices(context).items()
    ]
    if context.is_only_text:
        return [PortfolioEntry("linear")]  # Trees seldom beat it on text alone, and cost more.
    return [PortfolioEntry("lightgbm", quick), PortfolioEntry("linear"), *probes]


def portfolio(context: AutoContext) -> list[PortfolioEntry]:
    """Unlike one another, since an ensemble gains most from members that err differently."""
    if context.is_only_text:
        return _for_text_alone()
    shape, boosting = context.shape, FAMILIES["lightgbm"](context).start
    leaves, share = boosting["num_leaves"], boosting["colsample_bytree"]
    randomised = {"extra_trees": True, "num_leaves": 2 * leaves, "min_child_samples": 3, "learning_rate": 0.05}
    randomised["colsample_bytree"] = min(1.0, round(1.3 * share, 2))
    # Random thresholds keep trees from overfitting many terms that are alike. The cheaper terms come first.
    by_category, arithmetic, interactions = (
        PortfolioEntry("lightgbm", randomised, generates=(key,))
        for key in ("category_means", "arithmetic", "interactions")
    )
    linear_on_arithmetic = PortfolioEntry("linear", generates=("arithmetic",))
    long = PortfolioEntry("lightgbm", {"n_estimators": 1_000, "learning_rate": 0.05})
    shallow = {"num_leaves": max(3, leaves // 4), "learning_rate": 0.06, "n_estimators": 600}
    native = {"categories": "native", "max_levels": None, "one_hot_max_size": 8}
    wanted = [
        (shape.train > MANY_ROWS, long),
        (shape.train > ROWS_A_TREE, PortfolioEntry("catboost")),  # A later round may have no time for so long a fit.
        (True, PortfolioEntry("linear")),  # The opening may have had no room for it.
        (context.is_in_time_order, PortfolioEntry("linear", {"extrapolation": "near"})),  # No other follows a trend.
        *((context.is_mostly_text, entry) for entry in _on_ngrams()),
        (0 < shape.numbers <= 200, PortfolioEntry("linear", {"splines": 5})),
        (not context.is_mostly_text, by_category),
        # On few rows a kernel costs less than boosting does, and errs unlike it.
        (context.is_regression and shape.train <= 1_000, PortfolioEntry("kernel", {"kernel": "rbf"})),
        (not context.is_mostly_text, arithmetic),
        (context.is_regression and not shape.kinds.texts, linear_on_arithmetic),
        (True, PortfolioEntry("lightgbm", randomised)),
        (shape.train <= 20_000 and not context.is_mostly_text, PortfolioEntry("lightgbm", follows_ensemble=True)),
        (not context.is_mostly_text, interactions),
        (shape.train > 20_000, long),
        (bool(shape.kinds.codes), PortfolioEntry("linear", {"codes": "both"})),
        (True, PortfolioEntry("kernel" if context.is_regression else "forest")),
        (True, PortfolioEntry("catboost", follows_ensemble=True)),
        (True, PortfolioEntry("forest" if context.is_regression else "kernel")),
        (shape.train <= 20_000, PortfolioEntry("lightgbm", shallow)),
        (bool(shape.kinds.texts), PortfolioEntry("linear", {"ngrams": "characters"})),
        (shape.numbers > shape.train, PortfolioEntry("linear", {"select": 100})),
        (shape.numbers <= 50, PortfolioEntry("neighbours")),
        (shape.train <= 20_000, PortfolioEntry("lightgbm")),
        (True, PortfolioEntry("network")),
        (True, PortfolioEntry("kernel", {"kernel": "rbf"})),
        (context.is_skewed and "objective" not in boosting, PortfolioEntry("lightgbm", _log_link(context))),
        (True, PortfolioEntry("catboost")),
        (context.has_many_levels or bool(shape.kinds.codes), PortfolioEntry("catboost", native)),
    ]
    return [entry for applies, entry in wanted if applies]


def block_of(keys: Params, family: Family) -> Params:
    """A trial's block. Boosting is read off at several numbers of rounds, since one fit answers for all."""
    if (rounds_key := family.rounds_key) is None:
        return keys
    return {**keys, rounds_key: sorted({max(1, round(share * keys[rounds_key])) for share in _SHARES_OF_ROUNDS})}


def _for_text_alone() -> list[PortfolioEntry]:
    """A text's leading components alone lose too much of it, so every learner gets the n-grams themselves."""
    network = {"hidden_layer_sizes": 32, "alpha": 0.001, "max_iter": 5, "text_counts": False}
    return [
        PortfolioEntry("linear"),
        PortfolioEntry("multinomial_nb"),
        PortfolioEntry("multinomial_nb", {"ngrams": "words"}),
        *_on_ngrams(),
        PortfolioEntry("linear", {"text_shapes": True}),
        PortfolioEntry("nb_logistic", {"ratio_power": 1.0}),
        PortfolioEntry("neighbours", {"text": "tfidf", "p": 2.0}),
        PortfolioEntry("neighbours", {"text": "tfidf", "p": 2.0, "ngrams": "words"}),  # Quick enough on more rows.
        PortfolioEntry("forest"),
        PortfolioEntry("network", {"text": "tfidf", **network}),
    ]


def _on_ngrams() -> list[PortfolioEntry]:
    """Trees can pick out a telling word, which a linear model weighs against the text's length."""
    terms = {"text": "tfidf", "ngrams": "words", "missing": "median"}
    trees = {"n_estimators": 200, "learning_rate": 0.08, "min_child_samples": 3, "colsample_bytree": 0.2, "max_bin": 15}
    return [
        PortfolioEntry("nb_logistic"),
        PortfolioEntry("nb_logistic", {"text_shapes": True}),
        PortfolioEntry("linear", {"ngrams": "words"}),
        PortfolioEntry("lightgbm", terms | trees),
        PortfolioEntry("linear", {"ngrams": "characters"}),
    ]


def _log_link(context: AutoContext) -> Params:
    """Unlike a transformed target, it predicts the mean."""
    objective = "gamma" if context.target.y.min() > 0 else "poisson"
    return {"objective": objective, "target_transform": "none", "learning_rate": 0.06, "extra_trees": True}
