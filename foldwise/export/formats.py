"""The formats of an export, which of them can hold a given model, and the code that loads each."""

import sys
from contextlib import suppress
from importlib.resources import files

from foldwise.export.carried import carried_hash
from foldwise.export.readers.from_skops import TRUSTED
from foldwise.export.weights import why_no_weights
from foldwise.learners import learner_of
from foldwise.model import Model
from foldwise.model.forecaster import NO_EXPORTS
from foldwise.model.old_pipelines import old_pipeline
from foldwise.model.requirements import changed_libraries, listed_changes
from foldwise.onnx_graph import NoOnnxForm
from foldwise.schemas.model_card import MODEL_FORMATS, ModelFormat


def why_not_offered(format: ModelFormat, model: Model) -> str | None:
    if model.description.forecast:
        return NO_EXPORTS
    if model.has_only_graph:
        changes = listed_changes(changed_libraries(model.description.versions))
        return None if format == "onnx" else f"the model was made by {changes}, so only its graph can be used."
    if format != "joblib" and old_pipeline(model.ensemble) is not None:
        return f"`{format}` cannot hold this model of an earlier release. To have it, rerun the job."
    if format == "onnx":
        try:
            _ = model.onnx  # Only writing the graph shows whether there is one.
        except NoOnnxForm as error:
            return f"`onnx` cannot hold this model: {error}."
    return why_no_weights(model) if format == "json" else None


def offered(model: Model) -> list[ModelFormat]:
    return [format for format in MODEL_FORMATS if why_not_offered(format, model) is None]


def further_trusted_types(model: Model) -> list[str]:
    """The types in the model's learners that the skops snippet does not list, as a user's own learner may hold.

    None comes from Python's own library, whose `eval`, `methodcaller` and `system` run whatever a file names.
    """
    types: set[str] = set()
    for member, fit in zip(model.recipe.members, model.ensemble.members, strict=True):
        if (declared := learner_of(member.params).trusted_types) is None:
            import skops.io  # It takes a second to import.

            with suppress(TypeError):  # skops cannot hold it, which an export will say.
                types.update(skops.io.get_untrusted_types(data=skops.io.dumps(fit.learner)))
        else:
            types.update(declared)
    excluded = {"foldwise", *sys.stdlib_module_names}
    return sorted(name for name in types - set(TRUSTED) if name.partition(".")[0] not in excluded)


def snippet(format: ModelFormat, model: Model) -> str:
    """A program that loads `model.FORMAT`, and predicts for the typed table."""
    code = _reader(f"from_{format}")
    if format == "skops":
        code = code.replace("from foldwise.export.readers.carried_package import CarriedPackage\n", _importer())
        code = code.replace('SOURCES_HASH = ""', f'SOURCES_HASH = "{carried_hash()}"')
        code += f"\n\nTRUSTED += {further!r}\n" if (further := further_trusted_types(model)) else ""
    return (
        f'{code}\n\nif __name__ == "__main__":\n'
        "    import pandas as pd\n\n"
        '    predictions, probabilities = load()(pd.read_parquet("table.parquet"))\n'
        "    print(predictions)\n"
    )


def _reader(name: str) -> str:
    return files("foldwise.export.readers").joinpath(f"{name}.py").read_text(encoding="utf-8")


def _importer() -> str:
    """The class `CarriedPackage` with its imports."""
    source = _reader("carried_package")
    return source[source.index("import sys") : source.index("def new_instance")]
