"""A job's arrays and models, as files in storage."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import sklearn
from numpy.typing import NDArray

from foldwise.embeddings.vectors import ArrayCache
from foldwise.model import ChangedLibraries, Model
from foldwise.model.stored import SUFFIX, own_bytes, read_encoder
from foldwise.store import Store
from foldwise.store.errors import Conflict, storage_errors
from foldwise.store.files.cache import Cache
from foldwise.store.files.checksums import version_of
from foldwise.store.large_work import MOST_MODEL_BYTES, leave_api_if

# Each mapping holds a file descriptor, and a job may have thousands of small arrays.
_MAP_FROM_BYTES = 2**20
_MADE_BY = ".scikit-learn-"


class JobArtifacts:
    """The engine's `Artifacts`. Trouble with storage escapes as `Unavailable` or `DamagedFile`."""

    def __init__(self, store: Store, job_id: str) -> None:
        self.job_id = job_id
        self.bytes_saved = 0
        self._blobs = store.blobs
        self._checked: dict[str, tuple[Path, tuple[int, int, int]]] = {}

    def save_array(self, array: NDArray[Any]) -> str:
        with self._blobs.scratch() as folder, storage_errors():
            np.save(folder / "array.npy", array, allow_pickle=False)
            self.bytes_saved += (folder / "array.npy").stat().st_size
            return self._blobs.put(f"jobs/{self.job_id}", folder / "array.npy", ".npy")

    def load_array(self, key: str) -> NDArray[Any]:
        path = self._path(key)
        with storage_errors(key):
            mapped = path.stat().st_size >= _MAP_FROM_BYTES
            return np.asarray(np.load(path, mmap_mode="r" if mapped else None, allow_pickle=False))

    def save_model(self, model: Any) -> str:
        """Store a `Model`, or one member of it."""
        with self._blobs.scratch() as folder, storage_errors():
            if is_whole := isinstance(model, Model):
                model.save(folder / "model", with_graph=False)
            else:
                joblib.dump(model, folder / "model")
            self.bytes_saved += (folder / "model").stat().st_size
            suffix = f"{_MADE_BY}{sklearn.__version__}{SUFFIX if is_whole else '.joblib'}"
            return self._blobs.put(f"jobs/{self.job_id}", folder / "model", suffix)

    def load_model(self, key: str) -> Any:
        """Unpickle only the very bytes that a worker with this scikit-learn wrote."""
        if not is_loadable(key):
            raise Conflict(
                f"The model was made by scikit-learn {made_by(key)}, and may load wrongly. It must be rebuilt."
            )
        path = self._path(key)
        with storage_errors(key):
            leave_api_if(own_bytes(path) > MOST_MODEL_BYTES)
            try:
                return Model.load(path) if key.endswith(SUFFIX) else joblib.load(path)
            except ChangedLibraries as error:
                raise Conflict(f"The model cannot be used: {error.message}") from None

    def load_encoder(self, key: str) -> NDArray[np.uint8] | None:
        """The sentence encoder in a stored model, whichever libraries made that."""
        path = self._path(key)
        with storage_errors(key):
            return read_encoder(path) if key.endswith(SUFFIX) else None

    def are_unchanged(self) -> bool:
        """Whether the files that were read are still as they were when they were checked."""
        try:
            return all(version_of(path) == version for path, version in self._checked.values())
        except OSError:
            return False

    def _path(self, key: str) -> Path:
        """An array holds many candidates' predictions, so it is read often, but hashed once."""
        if key not in self._checked:
            file = self._blobs.open(key)
            self._checked[key] = file.path, file.version
        return self._checked[key][0]


@dataclass(frozen=True)
class JobArrayCache(ArrayCache):
    """A job's part of this host's cache, whose files are checked, trimmed, and deleted with the job."""

    cache: Cache

    @classmethod
    def of(cls, store: Store, job_id: str) -> "JobArrayCache":
        return cls(store.blobs.cache.folder / "jobs" / job_id, store.blobs.cache)

    def get(self, name: str, make: Callable[[], NDArray[Any]], waits: bool) -> NDArray[Any] | None:
        with storage_errors():
            return super().get(name, make, waits)

    def _file(self, name: str, write: Callable[[Path], None]) -> Path:
        return self.cache.get(f"jobs/{self.folder.name}/{name}", write).path


def is_model(key: str) -> bool:
    """Whether a key is that of a model or of one of its members."""
    return _MADE_BY in key


def made_by(model_key: str) -> str:
    """The version of scikit-learn that made a stored model."""
    return model_key.rpartition(_MADE_BY)[2].rpartition(".")[0]


def is_loadable(model_key: str) -> bool:
    return made_by(model_key) == str(sklearn.__version__)
