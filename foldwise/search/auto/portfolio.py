"""The trials that open a search, cheapest and likeliest first, so that a good model exists within seconds."""

from collections.abc import Sequence
from math import inf

from foldwise.schemas.base import Params
from foldwise.search.auto import learnt_order
from foldwise.search.auto.context import AutoContext
from foldwise.search.auto.entries import PortfolioEntry
from foldwise.search.auto.families import FAMILIES, step_choices
from foldwise.search.auto.pool import POOL
from foldwise.search.auto.trials import TrialResults

_FEW_ROWS, _FEW_GROUPS = 1_000, 100
_MOST_ROWS_FOR_A_KERNEL = 8_000
"""On more, a network does what a kernel would, in less time."""
_LEAST_FALL = 0.003
HEAD = 8
"""So many of the learnt order's trials gain most of what all do."""
_QUICK = {"n_estimators": 100, "learning_rate": 0.12}
OPENING = {"opening boosting": PortfolioEntry("lightgbm", _QUICK), "linear": PortfolioEntry("linear")}


def opening(context: AutoContext) -> list[PortfolioEntry]:
    """Quick trials, which also show which steps the later ones should take."""
    if context.is_only_text:
        return [OPENING["linear"]]  # Trees seldom beat it on text alone, and cost more.
    choices = step_choices(context).items()
    return [*OPENING.values(), *(PortfolioEntry("lightgbm", _QUICK | {key: on[-1]}, key) for key, on in choices)]


def is_still_falling(errors: Sequence[float]) -> bool:
    """Whether a trial's last doubling of its rounds gained much. Such a table bears deeper and longer fits."""
    return len(errors) < 2 or errors[-2] - errors[-1] > _LEAST_FALL * abs(errors[-1])


def portfolio(results: TrialResults) -> list[PortfolioEntry]:
    """The learnt order, with the trials that codes, text, a trend or a skewed target call for."""
    context = results.context
    if context.is_only_text:
        return _for_text_alone()
    learnt = [POOL[name] for name in _learnt_order(results)]
    if context.shape.train > _MOST_ROWS_FOR_A_KERNEL:
        learnt = [entry for entry in learnt if entry.family != "kernel"]
    first = [PortfolioEntry("linear")]  # The opening may have had no room for it.
    if context.is_in_time_order:
        first.append(PortfolioEntry("linear", {"extrapolation": "near"}))  # No other follows a trend.
    if context.shape.kinds.codes:
        first.append(POOL["linear, codes"])  # It costs little, and a short budget would not reach its learnt place.
    if context.is_mostly_text:
        first += _on_ngrams()
    boosting = FAMILIES["lightgbm"](context).start
    if context.spec.monotone and not context.candidates(boosting):
        first.append(POOL["forest"])  # It may be the only learner left that follows a curve.
    later = [PortfolioEntry("linear", {"ngrams": "characters"})] if context.texts else []
    if context.is_skewed and "objective" not in boosting:
        later.append(PortfolioEntry("lightgbm", _log_link(context)))
    return [*first, *learnt[:HEAD], *later, *learnt[HEAD:]]


def _learnt_order(results: TrialResults) -> tuple[str, ...]:
    if results.context.shape.rows <= _FEW_ROWS or results.context.independent_rows <= _FEW_GROUPS:
        return learnt_order.FEW_ROWS
    errors = [results.errors.get(index, inf) for trial in results.opening("lightgbm") for index in trial.indexes]
    return learnt_order.SLOWLY_LEARNT if is_still_falling(errors) else learnt_order.SOON_LEARNT


def _for_text_alone() -> list[PortfolioEntry]:
    """A text's leading components alone lose too much of it, so every learner gets the n-grams themselves."""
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
        PortfolioEntry("text_network"),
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
