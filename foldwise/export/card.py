"""A model's card."""

import platform
import time
import timeit
import warnings
from collections.abc import Callable
from contextlib import suppress
from importlib.resources import files
from tempfile import TemporaryFile

from threadpoolctl import threadpool_limits

from foldwise.embeddings.source import MOST_TOKENS
from foldwise.errors import InvalidInput, shown
from foldwise.export.check_rows import CheckRows
from foldwise.export.formats import offered, snippet
from foldwise.export.pickles import write_joblib
from foldwise.learners import learner_of
from foldwise.model import Model
from foldwise.model.assembly import encoder_of
from foldwise.model.coefficients import coefficients_of
from foldwise.model.forecaster import NO_EXPORTS
from foldwise.model.input_columns import fragile_columns
from foldwise.model.monotone import monotone_sentence
from foldwise.model.requirements import installed_versions
from foldwise.model.trial_rows import trial_rows
from foldwise.schemas.base import Task
from foldwise.schemas.datasets import Column
from foldwise.schemas.model_card import ModelCard, ModelInput
from foldwise.tables.types.text import listed

_TIMED_CALLS = 3
_MOST_LEVELS = 100
_MOST_NAMED = 5


def model_card(model: Model) -> ModelCard:
    about, recipe, formats = model.description, model.recipe, offered(model)
    assert about.validation is not None, "only a finished job's model has a card"
    task: Task = "classification" if model.labels else "regression"
    # Each snippet ends by reading a Parquet file.
    readers = [
        "joblib",
        "pyarrow",
        *(["skops"] if "skops" in formats else []),
        *(["onnxruntime"] if "onnx" in formats or model.embeds_text else []),
    ]
    pinned, python = about.versions | installed_versions(*readers), platform.python_version()
    return ModelCard(
        name=about.name,
        target=about.target,
        task=task,
        params=about.validation.best_params,
        inputs=[_input(column) for column in about.input_columns],
        labels=model.labels,
        metric=about.validation.metric,
        weight_column=about.weight_column,
        e_out=about.validation.e_out,
        baseline=about.validation.baseline,
        rows=about.rows,
        dataset_hash=about.profile.content_hash,
        versions=pinned | installed_versions("onnx", "onnxruntime"),
        requirements=[
            f"# Python {python}",
            *(f"{name}=={pinned[name]}" for name in sorted(pinned) if name != "foldwise"),
        ],
        python=python,
        retains=model.retained,
        size_bytes=None if "joblib" not in formats else _size(model),
        prediction_seconds=None if "joblib" not in formats else _prediction_seconds(model),
        row_seconds=None if about.forecast else _row_seconds(model),
        threshold=recipe.threshold,
        positive_label=about.positive_label if recipe.threshold is not None or about.monotone else None,
        monotone=about.monotone,
        coefficients=coefficients_of(model),
        interval_rule=recipe.interval,
        interval_snippet=_interval_snippet(model),
        notes=_notes(model, task),
        snippets={format: snippet(format, model) for format in formats},
    )


def _input(column: Column) -> ModelInput:
    number = column.type == "number"
    return ModelInput.model_validate(
        {
            "name": column.name,
            "type": column.type,
            "minimum": column.minimum if number else None,
            "maximum": column.maximum if number else None,
            "levels": None if number else [level.value for level in column.levels[:_MOST_LEVELS]],
        }
    )


def _interval_snippet(model: Model) -> str | None:
    if model.recipe.interval is None:
        return None
    code = files("foldwise.decisions").joinpath("bounds.py").read_text(encoding="utf-8")
    call = "intervals(RULE, frame, model.predict(frame))"
    if model.labels:
        call = "label_sets(RULE, model.classes_, model.predict(frame), model.predict_proba(frame))"
    return (
        f"{code}\n\nRULE = {model.recipe.interval.model_dump()!r}\n\n"
        'if __name__ == "__main__":\n'
        "    import joblib\n\n"
        '    model, frame = joblib.load("model.joblib"), pd.read_parquet("table.parquet")\n'
        f"    print({call})\n"
    )


def _size(model: Model) -> int:
    with TemporaryFile() as file:
        write_joblib(model.pipeline, file)
        return file.tell()


def _prediction_seconds(model: Model) -> float:
    row = next(CheckRows(model, None).typed())[0][1][:1]
    with threadpool_limits(1, "openmp"), warnings.catch_warnings(action="ignore"):
        return _least_seconds(lambda: model.pipeline.predict(row))


def _row_seconds(model: Model) -> float | None:
    """None if the model refuses the made-up row."""
    row = trial_rows(model.description.input_columns, 2).to_pylist()[0]
    with suppress(InvalidInput):
        return _least_seconds(lambda: model.predict_records([dict.fromkeys(model.description.required) | row]))
    return None


def _least_seconds(call: Callable[[], object]) -> float:
    """The least of a few calls, by this thread's clock, so that other requests do not count."""
    return float(f"{min(timeit.repeat(call, timer=time.thread_time, number=1, repeat=_TIMED_CALLS)):.2g}")


def _notes(model: Model, task: Task) -> list[str]:
    if model.description.forecast:
        return [NO_EXPORTS[0].upper() + NO_EXPORTS[1:], *_retention(model)]
    notes = [
        "The model takes the typed table, or what `pandas.read_csv` makes of a clean file. For a file with variant "
        "spellings, units or markers of missing values, use Foldwise's own predictions, which read it as the upload "
        "was read."
    ]
    if garbled := list(fragile_columns(model.description.profile, model.inputs)):
        notes.append(
            f"`pandas.read_csv` makes one value of different levels of {_listed(garbled)}. Read such a column with "
            "`dtype=str, keep_default_na=False`."
        )
    if commas := [each.name for each in model.description.input_columns if each.spelling.decimal == ","]:
        notes.append(
            f"The training file had decimal commas in {_listed(commas)}. "
            'Read such a file with `decimal=",", thousands="."`.'
        )
    if column := model.description.weight_column:
        notes.append(f"`e_out` and `baseline` are weighted by {shown(column)}.")
    if len(members := model.recipe.members) > 1:
        shares = ", ".join(f"{member.weight:.0%} {learner_of(member.params).title}" for member in members)
        notes.append(
            f"The model is a weighted mean: {shares}. "
            "`params` is the best candidate, which `best_only` downloads alone."
        )
    if sentence := monotone_sentence(model.description):
        notes.append(f"{sentence} Calling `fit` on the exported model may not keep that.")
    notes += _embeddings(model) + _retention(model)
    for member in members:
        learner = learner_of(member.params)
        notes += learner.notes(member.params)
        if not learner.refittable(member.params, task):
            notes.append(
                f"The estimator of {learner.title} only carries the weights that Foldwise fitted. Use it to predict: "
                "calling `fit` on it would give another model."
            )
    return list(dict.fromkeys(notes))


def _embeddings(model: Model) -> list[str]:
    if model.has_only_graph or (encoder := encoder_of(model.ensemble)) is None:
        return []
    return [
        f"The model reads text with a pretrained sentence encoder ({encoder.name}), up to its first {MOST_TOKENS} "
        f"tokens. Every export holds that encoder and its tokenizer ({encoder.file.nbytes / 1e6:.0f} MB), and runs "
        "them with `onnxruntime`: it needs neither the network nor the extra `embeddings`. The encoder's own licence "
        "applies to that part."
    ]


def _retention(model: Model) -> list[str]:
    by_kind: dict[str, list[str]] = {}
    for each in model.retained:
        by_kind.setdefault(each.kind, []).append(each.column)
    held = "; ".join(f"the {kind} of {_listed(names)}" for kind, names in by_kind.items())
    note = f"Of the training rows, the model holds {held}. A tree's thresholds, too, can be values of those rows."
    return [note] if held else []


def _listed(names: list[str]) -> str:
    return listed([shown(name) for name in names], most=_MOST_NAMED)
