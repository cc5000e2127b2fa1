"""What g relies on, with no further fit: how far its predictions move when a column is shuffled, and its weights.

Shuffling reads no target, so unlike a rise in training error it is not flattered by rows that g has learnt by heart.
"""

from typing import Any

import numpy as np

from foldwise.analysis.reasons.mixing import moves
from foldwise.arrays import Floats
from foldwise.model.final import FinalModel
from foldwise.model.fit import terms_of
from foldwise.planning.job_data import JobData
from foldwise.preprocessing.polynomial import Transform
from foldwise.report.formatting import counted, quoted
from foldwise.schemas.report import ModelSection, NamedValue, RankedValues

SHOWN = 10
_MOST_ROWS, _FEWEST_ROWS = 500, 20
# About half a second of predicting, in the units of `_work_per_row`. A clock would make the page vary.
_WORK = 1.5e9
_WORK_OF_TEXT = 5e5
_SCALES = {"standard": "standardised numbers", "minmax": "numbers mapped onto [−1, 1]", "none": "unscaled numbers"}


def model_section(job_data: JobData, g: FinalModel) -> ModelSection:
    if not g.inputs:
        return ModelSection(moves=None, weights=None, note="g is a constant: it reads no column.")
    moved, weights = _moves(job_data, g), _weights(job_data, g)
    note = "" if moved or weights else "Shuffling each of its columns would take too long for a report."
    return ModelSection(moves=moved, weights=weights, note=note)


def _moves(job_data: JobData, g: FinalModel) -> RankedValues | None:
    names = g.inputs
    texts = sum(job_data.features[name].type == "text" for name in names)
    work = sum(_work_per_row(member[-1], len(names)) + _WORK_OF_TEXT * texts for member in g.members)
    if (affordable := int(_WORK / work / (len(names) + 1))) < _FEWEST_ROWS:
        return None
    sample = np.random.default_rng(0).permutation(job_data.rows)[: min(affordable, _MOST_ROWS)]
    # The sample is in random order, so moving a column one row on is a shuffle in which no row keeps its own value.
    own, table = np.arange(len(sample)), job_data.table.data.select(names).take(sample)
    found = moves(g, table, own, np.roll(own, -1), list(np.arange(len(names))[:, None]))
    caption = (
        f"How far g's predictions for {counted(len(sample), 'row')} move when one column is shuffled. "
        "This shows what g uses, not what causes the target; related columns share the credit."
    )
    if idle := int((found == 0).sum()):
        caption += f" No move at all: {idle:,} of {len(names):,}."
    output = "prediction" if g.labels is None else "probabilities" if g.has_probabilities else "scores"
    return _ranked(names, found, f"Mean move of the {output}", caption)


def _work_per_row(learner: Any, features: int) -> float:
    """Roughly the nanoseconds × 3 that a member takes to predict a row."""
    terms = getattr(learner, "n_features_in_", features)
    rounds = getattr(learner, "n_estimators", None) or getattr(learner, "tree_count_", 0)
    if hasattr(learner, "n_trees_per_iteration_"):
        rounds = learner.n_trees_per_iteration_ * (rounds or learner.n_iter_)
    neighbours = getattr(learner, "n_samples_fit_", 0) * (terms / 4 + 5)
    supports = len(getattr(learner, "support_", getattr(learner, "X_fit_", ()))) * (3 * terms + 60)
    network = sum(layer.size for layer in getattr(learner, "coefs_", ()))
    return float(600 * features + 50 * min(terms, 20_000) + 500 * rounds + neighbours + supports + network)


def _weights(job_data: JobData, g: FinalModel) -> RankedValues | None:
    member, params = g.members[0], g.recipe.members[0].params
    if len(g.members) > 1 or not hasattr(member[-1], "coef_"):
        return None
    coefficients, names = member[-1].coef_, [term.name for term in terms_of(job_data, member, params)]
    weights = np.atleast_2d(np.asarray(coefficients.toarray() if hasattr(coefficients, "toarray") else coefficients))
    if weights.shape[1] != len(names):
        return None
    caption = f"The weights apply to {_SCALES[Transform.of(params, 1).scale]}. " * bool(job_data.number_names)
    caption += "Other columns have a weight for each term that is made of them. " * (g.inputs != job_data.number_names)
    if len(weights) > 1:
        caption += "Each term has several weights, and this is their root mean square."
        return _ranked(names, np.sqrt((weights**2).mean(axis=0)), "Size of the weights", caption)
    signs = [f"towards {quoted(str(label))}" for label in g.labels[::-1]] if g.labels else None
    if zeros := int((weights == 0).sum()):
        caption += f"Exactly zero: {zeros:,} of {weights.size:,}."
    return _ranked(names, weights[0], "Weight", caption, signs or ["raises the prediction", "lowers it"])


def _ranked(
    names: list[str], values: Floats, measure: str, caption: str, signs: list[str] | None = None
) -> RankedValues:
    values = np.nan_to_num(values, posinf=0, neginf=0)
    places = np.argsort(-np.abs(values), kind="stable")[: min(SHOWN, np.count_nonzero(values) or SHOWN)]
    largest = [NamedValue(name=names[place], value=values[place]) for place in places]
    return RankedValues(measure=measure, caption=caption.strip(), count=len(values), largest=largest, signs=signs)
