"""The base of every value that is sent, stored or documented."""

import math
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

Params = dict[str, Any]
Label = bool | int | float | str
Task = Literal["regression", "classification"]
Direction = Literal["increasing", "decreasing"]


class Value(BaseModel):
    """Frozen, free of NaN and infinity, and documented by the docstring under each field."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, use_attribute_docstrings=True)


def label_text(label: Label) -> str:
    """A label as a key or in a column's name. Booleans are spelled as JSON spells them."""
    return str(label).lower() if isinstance(label, bool) else str(label)


def finite_or_none(number: float) -> float | None:
    """JSON holds no NaN or infinity."""
    return float(number) if math.isfinite(number) else None


def optional(default: Any = None) -> Any:
    """A field that JSON leaves out while it has its default, which keeps it small and readable by earlier clients."""
    return Field(default, exclude_if=lambda value: value == default)
