"""What g relies on: how far its predictions move when a column is shuffled, and a linear model's weights.

Shuffling reads no target, so unlike a rise in training error it is not flattered by rows that g has learnt by heart.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from foldwise.arrays import Floats, Ints
from foldwise.model.fit import terms_of
from foldwise.planning.job_data import JobData
from foldwise.preprocessing.polynomial import Transform
from foldwise.report.canvas import BLUE, SERIES, Key, Plot, drawing_rows, number_ticks, shortened
from foldwise.report.formatting import counted, number, percent, quoted
from foldwise.schemas.base import Params

_SHOWN = 10
_MOST_ROWS, _FEWEST_ROWS = 500, 20
# About half a second of predicting, in the units of `_work_per_row`. A clock would make the page vary.
_WORK = 1.5e9
_SCALES = {"standard": "standardised numbers", "minmax": "numbers mapped onto [−1, 1]", "none": "unscaled numbers"}


@dataclass(frozen=True)
class Importances:
    """The plots, and why one is absent."""

    plots: list[Plot]
    note: str = ""


def reliance(job_data: JobData, model: Pipeline, params: Params, rows: Ints) -> Importances:
    """`rows` are rows of the table that the job used."""
    if params["learner"] == "constant":
        return Importances([], "g is a constant: it reads no column.")
    learner, features = model[-1], list(job_data.plan.features)
    weights = [_weights(job_data, model, params)] if hasattr(learner, "coef_") else []
    affordable = int(_WORK / _work_per_row(learner, len(features)) / (len(features) + 1))
    if affordable >= _FEWEST_ROWS:
        sample = np.random.default_rng(0).permutation(rows)[: min(affordable, _MOST_ROWS)]
        frame = job_data.table.data.select(features).take(sample).to_pandas()
        return Importances([_shuffling(model, frame, job_data), *weights])
    if hasattr(learner, "feature_importances_"):
        caption = "Each term's share of what the trees' splits gained. It favours terms with many distinct values."
        names = [term.name for term in terms_of(job_data, model, params)]
        return Importances([_bars("Importances", names, learner.feature_importances_, "Share", caption, share=True)])
    note = f"g has no weights, and shuffling each of its {len(features):,} columns would take too long for a report."
    return Importances(weights, "" if weights else note)


def _work_per_row(learner: Any, features: int) -> float:
    """Roughly the nanoseconds × 3 that g takes to predict a row."""
    terms = learner.n_features_in_
    trees = np.size(getattr(learner, "estimators_", ()))
    if hasattr(learner, "n_trees_per_iteration_"):
        trees = trees or learner.n_trees_per_iteration_ * learner.n_iter_
    neighbours = getattr(learner, "n_samples_fit_", 0) * (terms / 4 + 5)
    supports = len(getattr(learner, "support_", ())) * (3 * terms + 60)
    network = sum(layer.size for layer in getattr(learner, "coefs_", ()))
    return float(600 * features + 50 * terms + 500 * trees + neighbours + supports + network)


def _shuffling(model: Pipeline, frame: pd.DataFrame, job_data: JobData) -> Plot:
    rows, columns = frame.shape
    # One call predicts the sample as it is, and then with each column in turn moved one row on. The sample is in
    # random order, so that is a shuffle in which no row keeps its own value.
    blocks, places = np.divmod(np.arange(rows * (columns + 1)), rows)
    stacked = pd.DataFrame(
        {
            name: frame[name].array.take(np.where(blocks == block, (places + 1) % rows, places))
            for block, name in enumerate(frame, 1)
        }
    )
    share = job_data.plan.spec.task == "classification"
    if not share:
        predicted = model.predict(stacked).reshape(columns + 1, rows)
        moves, measure = np.abs(predicted[1:] - predicted[0]).mean(axis=1), "Mean move of the prediction"
    elif hasattr(model, "predict_proba"):
        predicted = model.predict_proba(stacked).reshape(columns + 1, rows, -1)
        moves, measure = (
            np.abs(predicted[1:] - predicted[0]).sum(axis=2).mean(axis=1) / 2,
            "Mean move of the probabilities",
        )
    else:
        predicted = np.asarray(model.predict(stacked)).reshape(columns + 1, rows)
        moves, measure = (predicted[1:] != predicted[0]).mean(axis=1), "Predictions that change"
    caption = (
        f"How far g's predictions for {counted(rows, 'row')} move when one column is shuffled. "
        "This shows what g uses, not what causes the target; related columns share the credit."
    )
    if idle := int((moves == 0).sum()):
        caption += f" No move at all: {idle:,} of {columns:,}."
    return _bars("Columns", list(frame.columns), moves, measure, caption, share)


def _weights(job_data: JobData, model: Pipeline, params: Params) -> Plot:
    weights, names = (
        np.atleast_2d(np.asarray(model[-1].coef_, float)),
        [term.name for term in terms_of(job_data, model, params)],
    )
    inputs = [_SCALES[Transform.of(params, 1).scale]] * bool(job_data.number_names)
    inputs += ["a 0 or 1 for each level of a category"] * bool(job_data.category_names)
    caption = f"The weights apply to {', and to '.join(inputs)}."
    if len(weights) > 1:
        caption += " Each term has several weights, and this is their root mean square."
        return _bars("Weights", names, np.sqrt((weights**2).mean(axis=0)), "Size of the weights", caption)
    if job_data.plan.spec.task == "classification":
        earlier, later = (quoted(shortened(str(label), 30)) for label in model.classes_[[0, -1]])
        legend = [Key(f"towards {later}", BLUE), Key(f"towards {earlier}", SERIES[2])]
    else:
        legend = [Key("raises the prediction", BLUE), Key("lowers it", SERIES[2])]
    if zeros := int((weights == 0).sum()):
        caption += f" Exactly zero: {zeros:,} of {weights.size:,}."
    return _bars("Weights", names, weights[0], "Weight", caption, legend=legend)


def _bars(
    title: str,
    names: list[str],
    values: Floats,
    measure: str,
    caption: str,
    share: bool = False,
    legend: list[Key] | None = None,
) -> Plot:
    values = np.nan_to_num(values, posinf=0, neginf=0)
    largest = np.argsort(-np.abs(values), kind="stable")[: min(_SHOWN, np.count_nonzero(values) or _SHOWN)]
    title += f": the top {len(largest)} of {len(values):,}" if len(values) > len(largest) else ""
    with drawing_rows(title, len(largest)) as canvas:
        colours = [BLUE if value >= 0 else SERIES[2] for value in values[largest]]
        canvas.axes.barh(range(len(largest)), values[largest], height=0.28, color=colours)
        if values[largest].min() >= 0:
            canvas.axes.set_xlim(left=0)
        figures = [percent(value) if share else number(value, 3) for value in values[largest]]
        canvas.name_rows([names[place] for place in largest], figures)
        canvas.name_axes(measure)
        number_ticks(canvas.axes.xaxis, share)
        return canvas.finish(caption, [key for key in legend or () if key.colour in colours])
