"""A model's Pipeline as a joblib or a skops file. Each carries the source of the classes that are Foldwise's own."""

import pickle
from importlib.resources import files
from io import BytesIO
from pathlib import Path
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile

import joblib

from foldwise.errors import InvalidInput, shown
from foldwise.export.carried import carried_json, carried_name, carried_sources
from foldwise.export.readers.carried_package import CarriedPackage, new_instance
from foldwise.export.readers.from_skops import SOURCES, TRUSTED


class _Carrier(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        package, _, path = module.partition(".")
        if package == "foldwise" and path.replace(".", "/") in carried_sources():
            module = f"{carried_name()}.{path}"
        return super().find_class(module, name)


def carried_copy(estimator: Any) -> Any:
    """A copy that is made of the carried package's classes, in place of Foldwise's."""
    CarriedPackage(carried_name(), carried_sources()).install()
    buffers: list[pickle.PickleBuffer] = []  # Arrays are shared, not copied.
    return _Carrier(BytesIO(pickle.dumps(estimator, 5, buffer_callback=buffers.append)), buffers=buffers).load()


def portable(pipeline: Any) -> Any:
    """A copy of a model's Pipeline whose pickles load without Foldwise.

    Its first step is unpickled first, and installs the package in which the other steps' classes are found.
    """
    carried = carried_copy(pipeline)
    loader = files("foldwise.export.readers").joinpath("carried_package.py").read_text(encoding="utf-8")
    first = type(carried[0])
    new_instance(loader, carried_name(), carried_sources(), first.__module__, first.__name__)
    return carried


def write_joblib(pipeline: Any, file: Path | IO[bytes]) -> None:
    joblib.dump(portable(pipeline), file)


def write_skops(pipeline: Any, further_types: list[str], path: Path) -> None:
    import skops.io  # It takes a second to import.

    try:
        skops.io.dump(carried_copy(pipeline), path, compression=ZIP_DEFLATED, compresslevel=1)
    except TypeError as error:
        raise InvalidInput("format", f"skops cannot hold this model: {error} Use joblib.") from None
    trusted, own = {*TRUSTED, *further_types}, f"{carried_name()}."
    others = [
        name for name in skops.io.get_untrusted_types(file=path) if name not in trusted and not name.startswith(own)
    ]
    if others:
        listed = ", ".join(shown(name, 100) for name in others)
        raise InvalidInput("format", f"the model holds types that `skops` is not told to trust: {listed}. Use joblib.")
    with ZipFile(path, "a", ZIP_DEFLATED) as archive:
        archive.writestr(SOURCES, carried_json())
