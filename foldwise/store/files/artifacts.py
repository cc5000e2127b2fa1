"""A job's arrays and models, as files in storage."""

from typing import Any

import joblib
import numpy as np
import sklearn
from numpy.typing import NDArray
from sklearn.pipeline import Pipeline

from foldwise.store import Store
from foldwise.store.errors import Conflict
from foldwise.store.files.blobs import file_hash, key_hash, storage_errors

# Each mapping holds a file descriptor, and a job may have thousands of small arrays.
_MAP_FROM_BYTES = 2**20
_MADE_BY = ".scikit-learn-"


class JobArtifacts:
    """The engine's `Artifacts`. Trouble with storage escapes as `Unavailable`."""

    def __init__(self, store: Store, job_id: str) -> None:
        self.job_id = job_id
        self.bytes_saved = 0
        self._blobs = store.blobs

    def save_array(self, array: NDArray[Any]) -> str:
        with self._blobs.scratch() as folder, storage_errors():
            np.save(folder / "array.npy", array, allow_pickle=False)
            self.bytes_saved += (folder / "array.npy").stat().st_size
            return self._blobs.put(f"jobs/{self.job_id}", folder / "array.npy", ".npy")

    def load_array(self, key: str) -> NDArray[Any]:
        path = self._blobs.path(key)
        with storage_errors(key):
            mapped = path.stat().st_size >= _MAP_FROM_BYTES
            return np.asarray(np.load(path, mmap_mode="r" if mapped else None, allow_pickle=False))

    def save_model(self, model: Pipeline) -> str:
        with self._blobs.scratch() as folder, storage_errors():
            joblib.dump(model, folder / "model")
            self.bytes_saved += (folder / "model").stat().st_size
            return self._blobs.put(f"jobs/{self.job_id}", folder / "model", f"{_MADE_BY}{sklearn.__version__}.joblib")

    def load_model(self, key: str) -> Pipeline:
        """Unpickle only the very bytes that a worker with this scikit-learn wrote."""
        if made_by(key) != sklearn.__version__:
            raise Conflict(f"g was made by scikit-learn {made_by(key)}, and may load wrongly. It must be rebuilt.")
        path = self._blobs.path(key)
        with storage_errors(key):
            if file_hash(path) != key_hash(key):
                raise OSError(f"{key} does not match its hash")
            return joblib.load(path)


def made_by(model_key: str) -> str:
    """The version of scikit-learn that made a stored model."""
    return model_key.rpartition(_MADE_BY)[2].removesuffix(".joblib")
