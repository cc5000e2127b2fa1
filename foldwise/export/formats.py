"""The formats of g, and which of them can hold a given g."""

import sys
from contextlib import suppress
from importlib.resources import files
from importlib.util import find_spec

from foldwise.export.fitted_steps import bare_estimator, is_linear, other_step
from foldwise.export.readers.from_skops import TRUSTED
from foldwise.learners import learner_of
from foldwise.model.final import FinalModel
from foldwise.schemas.model_card import MODEL_FORMATS, ModelFormat


def why_not_offered(format: ModelFormat, g: FinalModel) -> str | None:
    """Why a format is not offered."""
    if format not in ("onnx", "json"):
        return None
    if len(g.members) > 1:
        remedy = "For m* alone, pass `best_only` in Python or the API, or `--no-ensemble` to `foldwise run`."
        return f"`{format}` holds one candidate, and g is an ensemble. {remedy}"
    if not g.is_plain:
        return f"`{format}` holds no threshold, calibration or transform of the target, and g has one."
    if step := other_step(g):
        held = "medians, scaling, polynomial terms and one-hot levels"
        return f"`{format}` holds no steps but {held}, and g has the step `{step}`."
    learner = learner_of(g.recipe.members[0].params)
    if format == "json":
        return (
            None
            if learner.is_linear
            else f"`json` holds the weights of a linear model alone, and g is `{learner.name}`."
        )
    if lacking := [name for name in ("onnx", "onnxruntime") if find_spec(name) is None]:
        return f"`onnx` needs {' and '.join(lacking)}, which is not installed where Foldwise runs."
    from foldwise.export.onnx.learners import converter_of

    if converter_of(estimator := bare_estimator(g), is_linear(g)):
        return None
    if hasattr(estimator, "kneighbors"):
        return "`onnx` holds nearest neighbours only with uniform weights and the Euclidean distance."
    return f"`onnx` has no form for {type(estimator).__name__}."


def offered(g: FinalModel) -> list[ModelFormat]:
    return [format for format in MODEL_FORMATS if why_not_offered(format, g) is None]


def further_trusted_types(g: FinalModel) -> list[str]:
    """What g's learners hold that the skops snippet does not list, as a user's own learner may.

    None comes from Python's own library, whose `eval`, `methodcaller` and `system` run whatever a file names.
    """
    types: set[str] = set()
    for member, fit in zip(g.recipe.members, g.members, strict=True):
        if (declared := learner_of(member.params).trusted_types) is None:
            import skops.io  # It takes a second to import.

            with suppress(TypeError):  # skops cannot hold it, which an export will say.
                types.update(skops.io.get_untrusted_types(data=skops.io.dumps(fit[-1])))
        else:
            types.update(declared)
    return sorted(name for name in types - set(TRUSTED) if name.partition(".")[0] not in sys.stdlib_module_names)


def snippet(format: ModelFormat, g: FinalModel) -> str:
    """A program that loads `model.FORMAT`, and predicts for the typed table."""
    reader = files("foldwise.export.readers").joinpath(f"from_{format}.py").read_text(encoding="utf-8")
    further = further_trusted_types(g) if format == "skops" else []
    return (
        f"{reader}\n\n" + (f"TRUSTED += {further!r}\n\n" if further else "") + 'if __name__ == "__main__":\n'
        "    import pandas as pd\n\n"
        '    predictions, probabilities = load()(pd.read_parquet("table.parquet"))\n'
        "    print(predictions)\n"
    )
