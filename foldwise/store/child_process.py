"""Superseded by `large_work`."""

from collections.abc import Callable
from typing import Any, TypeVar

from foldwise.errors import FoldwiseError
from foldwise.store.large_work import MOST_NUMBERS, leave_api_if

__all__ = ["MOST_NUMBERS", "in_child"]
Answer = TypeVar("Answer")


def in_child(if_it_dies: FoldwiseError, function: Callable[..., Answer], *arguments: Any) -> Answer:
    leave_api_if(True)
    return function(*arguments)
