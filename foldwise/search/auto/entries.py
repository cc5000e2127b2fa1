"""A trial as a portfolio states it: a family's starting keys, with some changed."""

from dataclasses import dataclass, field
from math import inf
from typing import Any

from foldwise.schemas.base import Params
from foldwise.search.auto.context import AutoContext
from foldwise.search.auto.families import Family
from foldwise.search.auto.generated import with_generated

_SHARE_KEYS = ("colsample_bytree", "rsm", "max_features")


@dataclass(frozen=True)
class PortfolioEntry:
    family: str
    changes: Params = field(default_factory=dict)
    probes: str | None = None
    """The key whose worth it shows, by differing from the opening's boosting trial in that alone."""
    factors: dict[str, float] = field(default_factory=dict)
    """What starting keys are multiplied by, since those follow the table's size."""
    generates: tuple[str, ...] = ()
    """The keys of the generated features that it takes, as far as the table allows them."""
    follows_ensemble: bool = False
    """Whether it takes the generated features that the ensemble relies on so far."""

    def keys(self, start: Params, context: AutoContext, steps: Params, relied_on: tuple[str, ...] = ()) -> Params:
        """`steps` are those whose probes did well, and `relied_on` the ensemble's generated features."""
        keys = start | steps | {key: _times(key, start[key], by) for key, by in self.factors.items() if key in start}
        return with_generated(keys | self.changes, relied_on if self.follows_ensemble else self.generates, context)


def block_of(keys: Params, family: Family) -> Params:
    """A trial's block. A learner that grows in rounds is read off at several, since one fit answers for all."""
    if (rounds_key := family.rounds_key) is None:
        return keys
    stops = {max(1, round(share * keys[rounds_key])) for share in family.shares_of_rounds}
    return {**keys, rounds_key: sorted(stops)}


def _times(key: str, value: Any, factor: float) -> Any:
    if isinstance(value, list):
        return [_times(key, each, factor) for each in value]
    if isinstance(value, int):
        return max(2, round(value * factor))
    return min(float(f"{value * factor:.2g}"), 1.0 if key in _SHARE_KEYS else inf)
