"""Racing: drop the candidates that are clearly worse after the first splits."""

from collections.abc import Sequence

from foldwise.search.arenas import Arena
from foldwise.search.ledger import Ledger
from foldwise.spec import Spec


def checkpoints(arena: Arena) -> list[int]:
    """After how many splits the candidates are compared, rising."""
    return []


def losers(spec: Spec, ledger: Ledger, runners: Sequence[int], stop: int) -> dict[int, str]:
    """The runners to drop, with the evidence. It may read only the first `stop` splits, since it is replayed."""
    return {}
