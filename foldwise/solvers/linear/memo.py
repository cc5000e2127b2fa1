"""What the units of one group would each compute alike."""

from collections.abc import Callable, Hashable
from typing import TypeVar

from foldwise.solvers.base import SolverContext

T = TypeVar("T")


def latest(context: SolverContext, name: str, key: Hashable, make: Callable[[], T]) -> T:
    """Only one value is kept under each name, since a group's units come one after another."""
    if name not in context.memo or context.memo[name][0] != key:
        context.memo.pop(name, None)
        context.memo[name] = key, make()
    found: T = context.memo[name][1]
    return found
