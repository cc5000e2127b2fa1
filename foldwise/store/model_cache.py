"""The models that a process keeps in memory."""

import threading
from collections.abc import Callable, Hashable

from foldwise.model import Model

# Beside its file's bytes, a loaded model has its compiled graph and its readers.
_MEMORY_PER_BYTE, _LEAST_MEMORY = 3, 2**20


class ModelCache:
    """Models within a limit on their memory. The one that was used longest ago goes first, and the latest stays."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._models: dict[Hashable, Model] = {}
        self._lock = threading.Lock()

    def get(self, key: Hashable, load: Callable[[], Model]) -> Model:
        """`key` must name a stored file, which never changes."""
        with self._lock:
            if (model := self._models.pop(key, None)) is not None:
                self._models[key] = model
                return model
        model = load()
        memory = _memory(model)
        with self._lock:
            self._models.pop(key, None)
            while self._models and memory + sum(map(_memory, self._models.values())) > self._limit:
                del self._models[next(iter(self._models))]
            self._models[key] = model
        return model


def _memory(model: Model) -> int:
    return _LEAST_MEMORY + _MEMORY_PER_BYTE * model.size_bytes


MODELS = ModelCache(2**29)
