"""A continuous λ: bisect, on a log scale, the gaps on both sides of the winner's `lambda`, `alpha` or `C`."""

from math import sqrt

from foldwise.candidates.blocks import differ_only_in
from foldwise.schemas.base import Params

ROUNDS = 5
_KEYS = ("lambda", "alpha", "C")


def between_neighbours(winner: Params, candidates: list[Params]) -> list[Params]:
    """Up to two new candidates; none if the winner has no such key or no neighbour."""
    key = next((key for key in _KEYS if key in winner), None)
    if key is None:
        return []
    siblings = [params for params in candidates if key in params and differ_only_in(key, winner, params)]
    below = max((params for params in siblings if params[key] < winner[key]), key=lambda p: p[key], default=None)
    above = min((params for params in siblings if params[key] > winner[key]), key=lambda p: p[key], default=None)
    added = []
    for low, high in ((below, winner), (winner, above)):
        if low is not None and high is not None:
            middle = float(f"{sqrt(low[key]) * sqrt(high[key]) or high[key] / 4:.6g}")
            if low[key] < middle < high[key] and (params := {**high, key: middle}) not in candidates:
                added.append(params)
    return added
