"""What the units of one group would each compute alike."""

from collections.abc import Callable, Hashable
from typing import TypeVar

from foldwise.solvers.base import SolverContext

T = TypeVar("T")


def latest(context: SolverContext, name: str, identity: Hashable, make: Callable[[], T]) -> T:
    """The value for this identity. One is kept under each name, since a group's units come one after another."""
    if name not in context.memo or context.memo[name][0] != identity:
        context.memo.pop(name, None)
        context.memo[name] = identity, make()
    found: T = context.memo[name][1]
    return found
