"""How far to trust a selection: e_out, who else might be best, and paired comparisons."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from foldwise.arrays import Floats, Ints
from foldwise.execution.results import Ledger
from foldwise.metrics.target import Target
from foldwise.planning.job_data import Study
from foldwise.schemas.notices import Notice
from foldwise.schemas.results import Comparison, HoeffdingBound, OutOfSample
from foldwise.search.choosing import Selection
from foldwise.stats.cluster_losses import Tally
from foldwise.stats.contenders import difference_margin, ruled_out
from foldwise.stats.evaluation import e_test_interval
from foldwise.stats.hoeffding import hoeffding_bound
from foldwise.stats.interval_checks import why_no_interval
from foldwise.stats.out_of_sample import no_better_than_baseline, outlook, search_too_large
from foldwise.stats.sampling import Sampling


@dataclass(frozen=True)
class Assessment:
    e_out: OutOfSample
    ruled_out: dict[int, bool]
    hoeffding: HoeffdingBound | None
    notices: list[Notice]


@np.errstate(all="ignore")
def assess(study: Study, selection: Selection, baseline: Ledger) -> Assessment:
    """`baseline` holds the constant learner as its candidate 0. Only candidates with every fold take part."""
    sampling, best, tried = _sampling(study), selection.order[0], len(selection.candidates)
    finished = sorted(selection.order, key=selection.simplicity.__getitem__)
    tally, chosen = _tally(sampling, selection.ledger, finished), finished.index(best)
    constants = Tally.of(sampling, _constant_predictions(study, baseline))
    held, constant = selection.ledger.held_out([best]), float(constants.prospects.min())
    found = outlook(tally, chosen, held, study.spec.rule, constant)
    out = (
        np.zeros(len(finished), bool)
        if why_no_interval(sampling)
        else ruled_out(tally, found.top, found.doubts.widening)
    )
    out[chosen] = False
    notices = found.notices + search_too_large(tally, chosen, found, tried)
    if any(params["learner"] != "constant" for params in selection.candidates):
        notices += no_better_than_baseline(tally, chosen, found, constants)
    # Refining picks its candidates by the held-out rows, and the bound is for a list that was fixed beforehand.
    fixed = tried == len(study.plan.candidates)
    hoeffding = hoeffding_bound(sampling, float(selection.e_cv[best]), tried) if fixed else None
    verdicts = dict.fromkeys(selection.dropped, True) | dict(zip(finished, out.tolist(), strict=True))
    return Assessment(found.e_out, verdicts, hoeffding, notices)


@np.errstate(all="ignore")
def paired(study: Study, selection: Selection, first: int, second: int) -> Comparison:
    """Both candidates have finished."""
    sampling, difference = _sampling(study), selection.e_cv[first] - selection.e_cv[second]
    pair = None if why_no_interval(sampling) else _tally(sampling, selection.ledger, [first, second])
    margin = np.nan if pair is None else difference_margin(pair)
    low, high = (difference - margin, difference + margin) if np.isfinite(margin) else (None, None)
    return Comparison(first=first, second=second, difference=difference, low=low, high=high)


def interval_of_test(
    study: Study, target: Target, held: Floats, groups: Ints | None
) -> tuple[float | None, float | None, list[Notice]]:
    """The 95% interval of g's error on other rows, from its predictions [1, width, rows].

    For a time series, the rows' order stands for the time.
    """
    times = None if study.keys.times is None else np.arange(len(target.y))
    return e_test_interval(study.metric, target, held, groups, times, study.spec.seed)


def _sampling(study: Study) -> Sampling:
    return Sampling(study.scoring, study.spec.seed, study.keys.groups, study.keys.times)


def _tally(sampling: Sampling, ledger: Ledger, indexes: Sequence[int]) -> Tally:
    return Tally.of(sampling, ledger.held_out_in_runs(indexes))


def _constant_predictions(study: Study, baseline: Ledger) -> Iterator[Floats]:
    """The constant learner's, and a fixed label's: leaving a row out tips an even vote against it every time."""
    held, target = baseline.held_out([0]), study.target
    # Should the constant have no result, predicting 0 everywhere stands in.
    yield np.nan_to_num(held)
    if target.classes and study.metric.needs == "predictions":
        for label in {int(np.bincount(target.y, target.weights).argmax()), target.positive or 0}:
            yield np.full_like(held, label)
