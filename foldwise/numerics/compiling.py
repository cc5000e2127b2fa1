"""numba's `njit`, for installations in which it has nowhere to keep its cache."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def njit(**options: Any) -> Callable[[Function], Function]:
    """Where neither the installation nor the home folder is writable, each process compiles for itself."""

    def compiled(function: Any) -> Any:
        try:
            return numba.njit(**options)(function)
        except RuntimeError:
            uncached: dict[str, Any] = options | {"cache": False}
            return numba.njit(**uncached)(function)

    return compiled
