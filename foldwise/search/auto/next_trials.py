"""What is worth trying next, likeliest first."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain
from math import inf

from foldwise.schemas.base import Params
from foldwise.search.auto.portfolio import portfolio
from foldwise.search.auto.trials import CLOSE, TrialResults
from foldwise.search.suggesting import suggest

Idea = tuple[str, Params]
"""A family, and the keys of a trial in it."""

HIGHEST_RATE = 0.25
_MOST_ROUNDS = 6_000
_SUGGESTIONS_A_ROUND = 16


def next_trials(results: TrialResults) -> Iterator[Idea]:
    """Taking one marks it as used in the state."""
    return chain(_longer_boosting(results), _from_portfolio(results), _near_the_best(results))


def _longer_boosting(results: TrialResults) -> Iterator[Idea]:
    """Three times the rounds, where the last doubling helped and another as good would come close to the leader."""
    # The opening's trials are short on purpose, and the portfolio has their longer forms.
    for trial in sorted((trial for trial in results.state.trials if trial.round), key=results.error_of):
        key = results.families[trial.family].rounds_key
        if key is None or trial.is_extended or len(trial.indexes) < 2 or trial.keys[key] >= _MOST_ROUNDS:
            continue
        before, last = (results.errors.get(index, inf) for index in trial.indexes[-2:])
        if last < 0.985 * before and last * (last / before) <= CLOSE * results.lead:
            trial.is_extended = True
            rate = min(HIGHEST_RATE, trial.keys["learning_rate"] * (1.3 if last < 0.95 * before else 1))
            yield trial.family, {**trial.keys, key: 3 * trial.keys[key], "learning_rate": float(f"{rate:.2g}")}


def _from_portfolio(results: TrialResults) -> Iterator[Idea]:
    for entry in portfolio(results.context)[results.state.entries_used :]:
        results.state.entries_used += 1
        start = results.families[entry.family].start
        keys = start | results.helpful_steps
        if start.get("target_transform") == "standard" and keys["target_transform"] == "log1p":
            keys["target_transform"] = "log1p_standard"
        yield entry.family, keys | entry.changes


def _near_the_best(results: TrialResults) -> Iterator[Idea]:
    """Each turn goes to the family that has had least of the work that its weight in the ensemble would earn it."""
    view, tried = results.view, defaultdict[str, list[tuple[Params, float]]](list)
    earned, spent = Counter[str](), Counter[str]()
    for trial in results.state.trials:
        if trial.indexes[0] < len(view.candidates) and results.families[trial.family].space:
            tried[trial.family].append((trial.keys, results.error_of(trial)))
            earned[trial.family] += sum(results.weights.get(index, 0) for index in trial.indexes)
            spent[trial.family] += view.work([view.candidates[index] for index in trial.indexes])
    best = {family: min(own, key=lambda pair: pair[1]) for family, own in tried.items()}
    shares = {
        family: earned[family] + (0.1 if error <= 1.1 * results.lead else 0.01)
        for family, (_, error) in best.items()
        if error < inf
    }
    for turn in range(_SUGGESTIONS_A_ROUND if shares else 0):
        family = min(shares, key=lambda name: spent[name] / shares[name])
        spent[family] *= 1 + 1 / len(tried[family])
        seed = (results.context.spec.seed, results.state.rounds, turn)
        for keys in suggest(results.families[family].space, tried[family], 1, seed, best[family][0].__or__, startup=1):
            yield family, keys
