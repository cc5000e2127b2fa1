"""The model card of a finished job."""

import time
import warnings
from importlib.resources import files
from tempfile import TemporaryFile
from typing import TYPE_CHECKING

import joblib
import pandas as pd
from threadpoolctl import threadpool_limits

from foldwise.errors import shown
from foldwise.export.check_rows import input_columns, is_garbled_by_csv
from foldwise.export.formats import offered, snippet
from foldwise.export.old_models import with_level_parser
from foldwise.learners import learner_of
from foldwise.model.final import FinalModel
from foldwise.model.requirements import installed_versions
from foldwise.schemas.datasets import Column
from foldwise.schemas.model_card import ModelCard, ModelInput
from foldwise.schemas.results import Result

if TYPE_CHECKING:
    from foldwise.planning.job_data import JobData

_TIMED_CALLS = 3


def model_card(job_data: "JobData", result: Result, g: FinalModel) -> ModelCard:
    spec, g = job_data.plan.spec, with_level_parser(job_data, g)
    inputs = input_columns(job_data, g)
    pinned = result.versions | installed_versions("joblib", "skops")
    return ModelCard(
        name=spec.name,
        target=spec.target,
        task="classification" if g.labels else "regression",
        params=result.best.params,
        inputs=[_input(column) for column in inputs],
        labels=g.labels or None,
        metric=result.metric,
        weight_column=spec.weight_column,
        e_out=result.e_out,
        baseline=result.baseline,
        rows=result.rows,
        dataset_hash=job_data.table.profile.content_hash,
        versions=pinned | installed_versions("onnx", "onnxruntime"),
        requirements=[f"{name}=={version}" for name, version in sorted(pinned.items()) if name != "foldwise"],
        size_bytes=_size(g),
        prediction_seconds=_prediction_seconds(job_data, g),
        threshold=g.recipe.threshold,
        positive_label=None if g.recipe.threshold is None else spec.positive_label,
        interval_rule=g.recipe.interval,
        interval_snippet=_interval_snippet(g),
        notes=_notes(job_data, g),
        snippets={format: snippet(format, g) for format in offered(g)},
    )


def _input(column: Column) -> ModelInput:
    number = column.type == "number"
    return ModelInput.model_validate(
        {
            "name": column.name,
            "type": column.type,
            "minimum": column.minimum if number else None,
            "maximum": column.maximum if number else None,
            "levels": None if number else [level.value for level in column.levels],
        }
    )


def _interval_snippet(g: FinalModel) -> str | None:
    if g.recipe.interval is None:
        return None
    code = files("foldwise.decisions").joinpath("bounds.py").read_text(encoding="utf-8")
    call = "intervals(RULE, frame, model.predict(frame))"
    if g.labels:
        call = "label_sets(RULE, model.classes_, model.predict(frame), model.predict_proba(frame))"
    return (
        f"{code}\n\nRULE = {g.recipe.interval.model_dump()!r}\n\n"
        'if __name__ == "__main__":\n'
        "    import joblib\n\n"
        '    model, frame = joblib.load("model.joblib"), pd.read_parquet("table.parquet")\n'
        f"    print({call})\n"
    )


def _size(g: FinalModel) -> int:
    with TemporaryFile() as file:
        joblib.dump(g.pipeline, file)
        return file.tell()


def _prediction_seconds(job_data: "JobData", g: FinalModel) -> float:
    """The least of a few calls, by this thread's clock, so that other requests do not count."""
    row = job_data.table.data.select(g.inputs).slice(0, 1).to_pandas() if g.inputs else pd.DataFrame(index=[0])
    seconds = []
    with threadpool_limits(1, "openmp"), warnings.catch_warnings(action="ignore"):
        for _ in range(_TIMED_CALLS):
            start = time.thread_time()
            g.pipeline.predict(row)
            seconds.append(time.thread_time() - start)
    return float(f"{min(seconds):.2g}")


def _notes(job_data: "JobData", g: FinalModel) -> list[str]:
    notes = [
        "The model takes the typed table, or what `pandas.read_csv` makes of a clean file. For a file with variant "
        "spellings, units or markers of missing values, use Foldwise's own predictions, which read it as the upload "
        "was read."
    ]
    categories = set(job_data.category_names).intersection(g.inputs)
    if garbled := [name for name in g.inputs if name in categories and is_garbled_by_csv(job_data, name)]:
        notes.append(
            f"`pandas.read_csv` makes one value of different levels of {', '.join(map(shown, garbled))}. Read "
            'such a column with `dtype=str, keep_default_na=False, na_values=[""]`.'
        )
    if column := job_data.spec.weight_column:
        notes.append(f"`e_out` and `baseline` are weighted by {shown(column)}.")
    if len(g.members) > 1:
        shares = (f"{member.weight:.0%} {learner_of(member.params).title}" for member in g.recipe.members)
        notes.append(f"g is a weighted mean: {', '.join(shares)}. `params` is m*, which `best_only` downloads alone.")
    for member in g.recipe.members:
        learner = learner_of(member.params)
        notes += learner.notes(member.params)
        if not learner.refittable(member.params, job_data.target.task):
            notes.append(
                f"The estimator of {learner.title} only carries the weights that Foldwise fitted. Use it to predict: "
                "calling `fit` on it would give another model."
            )
    return list(dict.fromkeys(notes))
