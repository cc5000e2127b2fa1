"""A model's file: a zip archive of its description, as JSON, and its fitted Pipeline, as a pickle.

The description can be read, and its versions checked, before anything is unpickled.
"""

import json
import pickle
from pathlib import Path
from zipfile import ZipFile, ZipInfo

from sklearn.pipeline import Pipeline

from foldwise.errors import InvalidInput
from foldwise.model.description import FORMAT_VERSION, Description
from foldwise.model.requirements import ChangedLibraries, changed_libraries, listed_changes

SUFFIX = ".foldwise"
_DESCRIPTION, _PIPELINE = "description.json", "pipeline.pickle"


def write_model(description: Description, pipeline: Pipeline, path: Path) -> None:
    with ZipFile(path, "w") as archive:
        # A `ZipInfo` has a fixed date, so that equal models are equal files.
        archive.writestr(ZipInfo(_DESCRIPTION), description.model_dump_json())
        with archive.open(ZipInfo(_PIPELINE), "w", force_zip64=True) as entry:
            pickle.dump(pipeline, entry, protocol=5)


def read_description(path: Path) -> Description:
    with ZipFile(path) as archive:
        document = json.loads(archive.read(_DESCRIPTION))
    if document["format_version"] > FORMAT_VERSION:
        raise InvalidInput("model", "it was stored by a later Foldwise. Upgrade this one.")
    return Description.model_validate(document)


def read_pipeline(path: Path, description: Description) -> Pipeline:
    """Unpickling runs code, so the file must be one that Foldwise wrote."""
    require_same_libraries(description.versions)
    with ZipFile(path) as archive, archive.open(_PIPELINE) as entry:
        return pickle.load(entry)


def require_same_libraries(versions: dict[str, str]) -> None:
    if changes := changed_libraries(versions):
        remedy = "Install those versions, or train the model again."
        raise ChangedLibraries("model", f"it was made by {listed_changes(changes)}, and may load wrongly. {remedy}")
