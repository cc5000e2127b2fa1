"""Arrays and models kept in memory, for a job that runs without a service."""

from typing import Any

from foldwise.execution.units import Artifacts, Outcome
from foldwise.numerics.arrays import Floats


class MemoryArtifacts:
    """Artifacts that last as long as this object."""

    def __init__(self) -> None:
        self._kept: list[Any] = []

    def save_array(self, array: Floats) -> str:
        return self.save_model(array)

    def load_array(self, key: str) -> Floats:
        array: Floats = self.load_model(key)
        return array

    def save_model(self, model: Any) -> str:
        self._kept.append(model)
        return str(len(self._kept) - 1)

    def load_model(self, key: str) -> Any:
        return self._kept[int(key)]

    def moved_to(self, other: Artifacts, outcome: Outcome) -> Outcome:
        """The same outcome, with what it saved here saved in `other`."""
        array = outcome.array and other.save_array(self.load_array(outcome.array))
        model = outcome.model and other.save_model(self.load_model(outcome.model))
        return outcome.model_copy(update={"array": array, "model": model})
