"""The base of every value that is sent, stored or documented."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Params = dict[str, Any]
Label = int | float | str


class Value(BaseModel):
    """Frozen, free of NaN and infinity, and documented by the docstring under each field."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, use_attribute_docstrings=True)


def finite_or_none(number: float) -> float | None:
    """JSON holds no NaN or infinity."""
    return float(number) if np.isfinite(number) else None
