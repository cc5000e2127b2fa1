"""What the units of one group would each compute alike."""

from collections.abc import Callable, Hashable
from typing import TypeVar

from foldwise.solvers.base import Scope

T = TypeVar("T")


def latest(scope: Scope, name: str, key: Hashable, make: Callable[[], T]) -> T:
    """Only one value is kept under each name, since a group's units come one after another."""
    if name not in scope.memo or scope.memo[name][0] != key:
        scope.memo.pop(name, None)
        scope.memo[name] = key, make()
    found: T = scope.memo[name][1]
    return found
