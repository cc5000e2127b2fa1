"""A model's file, a zip archive. Its versions can be checked before anything is unpickled.

description.json    the `Description`, with the format's version
ensemble.pickle     the fitted steps and learners, their weights, and any calibration and threshold
encoder.onnx        the sentence encoder, if a step holds one; it can be read when the pickle may not be loaded
model.onnx          the checked graph, if it was asked for; it serves when the pickle may no longer be loaded
"""

import json
import pickle
from itertools import repeat
from pathlib import Path
from zipfile import ZipFile, ZipInfo

import numpy as np
from numpy.typing import NDArray

from foldwise.errors import InvalidInput
from foldwise.model.assembly import Ensemble, encoder_of
from foldwise.model.description import FORMAT_VERSION, Description
from foldwise.model.requirements import changed_libraries, require_same_libraries

SUFFIX = ".foldwise"
_DESCRIPTION, _ENSEMBLE, _ENCODER, _GRAPH = "description.json", "ensemble.pickle", "encoder.onnx", "model.onnx"


def write_model(description: Description, ensemble: Ensemble, graph: bytes | None, path: Path) -> None:
    encoder = encoder_of(ensemble)

    def stays_in_pickle(buffer: pickle.PickleBuffer) -> bool:
        return encoder is None or buffer.raw() != encoder.file.data

    with ZipFile(path, "w") as archive:
        # A `ZipInfo` has a fixed date, so that equal models are equal files.
        archive.writestr(ZipInfo(_DESCRIPTION), description.model_dump_json())
        with archive.open(ZipInfo(_ENSEMBLE), "w", force_zip64=True) as entry:
            pickle.dump(ensemble, entry, protocol=5, buffer_callback=stays_in_pickle)
        if encoder is not None:
            archive.writestr(ZipInfo(_ENCODER), encoder.file.tobytes())
        if graph:
            archive.writestr(ZipInfo(_GRAPH), graph)


def read_description(path: Path) -> Description:
    with ZipFile(path) as archive:
        document = json.loads(archive.read(_DESCRIPTION))
    if document["format_version"] > FORMAT_VERSION:
        raise InvalidInput("model", "it was stored by a later Foldwise. Upgrade this one.")
    return Description.model_validate(document)


def read_model(path: Path) -> tuple[Description, Ensemble | None, bytes | None]:
    """The file's parts, of which the last two are never both absent. Raises `ChangedLibraries`."""
    description = read_description(path)
    with ZipFile(path) as archive:
        graph = archive.read(_GRAPH) if _GRAPH in archive.namelist() else None
        if graph and changed_libraries(description.versions):
            return description, None, graph
        require_same_libraries(description.versions)
        with archive.open(_ENSEMBLE) as entry:
            return description, pickle.load(entry, buffers=repeat(read_encoder(path))), graph


def read_encoder(path: Path) -> NDArray[np.uint8] | None:
    with ZipFile(path) as archive:
        return np.frombuffer(archive.read(_ENCODER), np.uint8) if _ENCODER in archive.namelist() else None


def own_bytes(path: Path) -> int:
    """Any file's size, less that of a model's sentence encoder, which is one block of bytes and so quick to load."""
    if path.suffix != SUFFIX:
        return path.stat().st_size
    with ZipFile(path) as archive:
        sizes = {entry.filename: entry.file_size for entry in archive.infolist()}
    return path.stat().st_size - sizes.get(_ENCODER, 0) * (1 + (_GRAPH in sizes))
