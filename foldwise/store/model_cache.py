"""The models that a process keeps in memory."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from weakref import WeakValueDictionary

from foldwise.model import Model

# Beside its file's bytes, a loaded model has its compiled graph and its readers.
_MEMORY_PER_BYTE, _LEAST_MEMORY = 3, 2**20
# A sentence encoder's weights are stored as bytes, and run as floats.
_ENCODER_MEMORY = 180 * 2**20


class ModelCache:
    """Models within a limit on their memory. The one that was used longest ago goes first, and the latest stays."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self._memory: OrderedDict[Model, int] = OrderedDict()
        self._by_key: WeakValueDictionary[Hashable, Model] = WeakValueDictionary()
        self._loading: WeakValueDictionary[Hashable, threading.Semaphore] = WeakValueDictionary()
        self._lock = threading.Lock()

    def get(self, key: Hashable, load: Callable[[], Model]) -> Model:
        """The model of a stored file, which never changes. Requests that come together load it once."""
        with self._lock:
            loading = self._loading.setdefault(key, threading.Semaphore())
        with loading:
            model = self._by_key.get(key) or load()
            if not self.touch(model):
                memory = _MEMORY_PER_BYTE * model.size_bytes + _ENCODER_MEMORY * model.embeds_text
                self._keep(key, model, _LEAST_MEMORY + memory)
        return model

    def touch(self, model: Model) -> bool:
        """Mark a model as just used. False if it is no longer kept."""
        with self._lock:
            if is_kept := model in self._memory:
                self._memory.move_to_end(model)
        return is_kept

    def _keep(self, key: Hashable, model: Model, memory: int) -> None:
        with self._lock:
            while self._memory and memory + sum(self._memory.values()) > self.limit:
                self._memory.popitem(last=False)
            self._by_key[key], self._memory[model] = model, memory


MODELS = ModelCache(2**29)
