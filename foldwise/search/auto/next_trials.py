"""What is worth trying next, likeliest first."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, combinations
from math import ceil, floor, inf
from typing import Any

import numpy as np

from foldwise.candidates.spaces import Interval
from foldwise.preprocessing.registry import with_step_defaults
from foldwise.schemas.base import Params
from foldwise.search.auto import large
from foldwise.search.auto.families import Space, with_rate
from foldwise.search.auto.portfolio import HEAD, portfolio
from foldwise.search.auto.trials import CLOSE, TrialResults
from foldwise.search.suggesting import suggest

Idea = tuple[str, Params]
"""A family, and the keys of a trial in it."""

_MOST_ROUNDS = 6_000
_LARGE_GAIN, _LEAST_GAIN = 0.04, 0.01
_SUGGESTIONS_A_ROUND = 16
_KEYS_CHANGED, _NEAR = 2, 3.0


def next_trials(results: TrialResults) -> Iterator[Idea]:
    """Taking one marks it as used in the state."""
    return chain(
        _longer_fits(results, _LEAST_GAIN if results.state.entries_used > HEAD else _LARGE_GAIN),
        _from_portfolio(results),
        _longer_fits(results, _LEAST_GAIN),
        _near_the_best(results),
    )


def _longer_fits(results: TrialResults, least_gain: float) -> Iterator[Idea]:
    """Three times the rounds, where the gains of the last two doublings promise enough to come close to the leader."""
    # The opening's trials are short on purpose, and the portfolio has their longer forms.
    for trial in sorted((trial for trial in results.state.trials if trial.round), key=results.error_of):
        key, errors = results.families[trial.family].rounds_key, [results.errors.get(index) for index in trial.indexes]
        if key is None or trial.is_extended or len(errors) < 3 or not all(errors) or trial.keys[key] >= _MOST_ROUNDS:
            continue
        earlier, latest = -np.diff(np.log(np.array(errors[-3:], float)))
        promised = latest * min(1, latest / earlier) if min(earlier, latest) > 0 else 0
        if promised > least_gain and results.error_of(trial) * (1 - promised) <= CLOSE * results.lead:
            trial.is_extended = True
            yield trial.family, with_rate(trial.keys, 1.3 if latest > 0.05 else 1) | {key: 3 * trial.keys[key]}


def _from_portfolio(results: TrialResults) -> Iterator[Idea]:
    entries = large.portfolio(results) if large.applies(results.context) else portfolio(results)
    for entry in entries[results.state.entries_used :]:
        results.state.entries_used += 1
        start = results.families[entry.family].start
        yield entry.family, entry.keys(start, results.context, results.helpful_steps, results.helpful_generated)


def _near_the_best(results: TrialResults) -> Iterator[Idea]:
    """Each turn goes to the family that has had least of the work that its weight in the ensemble would earn it."""
    view, tried = results.view, defaultdict[str, list[tuple[Params, float]]](list)
    earned, spent = defaultdict[str, float](float), defaultdict[str, float](float)
    for trial in results.state.trials:
        if trial.indexes[0] < len(view.candidates) and (space := results.families[trial.family].space):
            # A step that was left out was tried at its default, and must not be suggested as new.
            unsaid = {key: value for key, value in with_step_defaults({}).items() if key in space}
            tried[trial.family].append((unsaid | trial.keys, results.error_of(trial)))
            earned[trial.family] += sum(results.weights.get(index, 0) for index in trial.indexes)
            spent[trial.family] += view.work([view.candidates[index] for index in trial.indexes])
    # Each trial is also one more chance to fit the folds' noise, so even a cheap one is charged something.
    charge = sum(spent.values()) / max(len(results.state.trials), 1) / 2
    spent.update({family: spent[family] + charge * len(own) for family, own in tried.items()})
    best = {family: min(own, key=lambda pair: pair[1]) for family, own in tried.items()}
    shares = {
        family: earned[family] + (0.05 if error <= 1.05 * results.lead else 0.01)
        for family, (_, error) in best.items()
        if error < inf
    }
    for turn in range(_SUGGESTIONS_A_ROUND):
        if not shares:
            return
        family = min(shares, key=lambda name: spent[name] / shares[name])
        spent[family] *= 1 + 1 / len(tried[family])
        seed = (results.context.spec.seed, results.state.rounds, turn)
        started = len(results.state.trials)
        for space in _around(best[family][0], results.families[family].space, np.random.default_rng(seed)):
            for keys in suggest(space, tried[family], 1, seed, best[family][0].__or__, startup=3):
                yield family, keys
            # Choices can run out where other keys have new ones. A range cannot, so its trial was too costly.
            if len(results.state.trials) > started or any(isinstance(values, Interval) for values in space.values()):
                break
        # A family that has run out of new or affordable settings would take every turn, and so end the search.
        if len(results.state.trials) == started:
            del shares[family]


def _around(keys: Params, space: Space, random: np.random.Generator) -> Iterator[Space]:
    """A few of the keys at a time, near their values. A minute buys too few trials to search them all at once."""
    for names in combinations(random.permutation(list(space)).tolist(), min(_KEYS_CHANGED, len(space))):
        yield {name: _near(keys.get(name), space[name]) for name in names}


def _near(value: Any, values: Interval | tuple[object, ...]) -> Interval | tuple[object, ...]:
    if not isinstance(values, Interval) or value not in values:
        return values
    low, high = max(values.low, value / _NEAR), min(values.high, value * _NEAR)
    return replace(values, low=floor(low) if values.integer else low, high=ceil(high) if values.integer else high)
