"""The order of the candidates, and the choice of m*."""

from collections.abc import Sequence

import numpy as np

from foldwise.numerics.arrays import Floats

TIE = 1e-9


def rank_order(e_cv: Floats, std_error: Floats, simplicity: Sequence[int], rule: str) -> list[int]:
    """Places in `e_cv`, m* first and the rest by E_cv. `simplicity` is lowest for the simplest, which wins a tie."""
    order: list[int] = []
    tied: list[int] = []
    for place in np.argsort(e_cv, kind="stable").tolist():
        if tied and not _ties(e_cv[place], e_cv[tied[0]]):
            order += sorted(tied, key=simplicity.__getitem__)
            tied = []
        tied.append(place)
    order += sorted(tied, key=simplicity.__getitem__)
    if rule == "one_se" and order:
        bar = e_cv[order[0]] + np.nan_to_num(std_error[order[0]])
        chosen = min((place for place in order if _ties(e_cv[place], bar)), key=simplicity.__getitem__)
        order.remove(chosen)
        order.insert(0, chosen)
    return order


def _ties(error: float, lower: float) -> bool:
    return error - lower <= TIE * abs(error)
