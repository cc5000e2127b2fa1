"""Where to look next, given what was tried: Optuna's tree-structured Parzen estimator, by ask-and-tell."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from math import inf, isfinite
from typing import TYPE_CHECKING, Any

import numpy as np

from foldwise.candidates.spaces import Interval, Space
from foldwise.learners import identity
from foldwise.schemas.base import Params

if TYPE_CHECKING:
    from optuna.distributions import BaseDistribution

RANDOM_TRIALS = 8
_ASKS_A_POINT = 8


def suggest(
    space: Space,
    tried: Sequence[tuple[Params, float]],
    count: int,
    seed: Sequence[int],
    candidate_of: Callable[[Params], Params | None],
    startup: int = RANDOM_TRIALS,
) -> list[Params]:
    """Up to `count` new candidates; fewer if it keeps repeating itself. The same arguments give the same ones.

    `tried` holds candidates and their errors, NaN for a failure. Their keys outside the space are ignored.
    `candidate_of` completes a point, which has a value for each key of the space, or refuses it with None.
    Give each call another `seed`, such as `(spec.seed, round)`. With fewer than `startup` results it draws at random.
    """
    seen, found = {identity(params) for params, _ in tried}, []
    for params in map(candidate_of, islice(_asked(space, tried, seed, startup), _ASKS_A_POINT * count)):
        if params and identity(params) not in seen:
            seen.add(identity(params))
            found.append(params)
        if len(found) == count:
            break
    return found


def _asked(space: Space, tried: Sequence[tuple[Params, float]], seed: Sequence[int], startup: int) -> Iterator[Params]:
    import optuna  # Few jobs need it.

    distributions = {key: _distribution(values) for key, values in space.items()}
    # The constant liar keeps the points of one batch apart.
    sampler = optuna.samplers.TPESampler(
        seed=int(np.random.SeedSequence(seed).generate_state(1)[0]), n_startup_trials=startup, constant_liar=True
    )
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(sampler=sampler)
    optuna.logging.set_verbosity(verbosity)
    for params, error in tried:
        point = {key: _encoded(space[key], value) for key, value in _within(space, params).items()}
        own = {key: distributions[key] for key in point}
        study.add_trial(optuna.create_trial(params=point, distributions=own, value=error if isfinite(error) else inf))
    while True:
        asked = study.ask(distributions).params
        yield {key: _decoded(values, asked[key]) for key, values in space.items()}


def _within(space: Space, params: Params) -> Params:
    return {key: params[key] for key, values in space.items() if key in params and params[key] in values}


def _distribution(values: Interval | Sequence[Any]) -> "BaseDistribution":
    from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

    if not isinstance(values, Interval):
        return CategoricalDistribution(range(len(values)))
    if values.integer:
        return IntDistribution(int(values.low), int(values.high), values.log)
    return FloatDistribution(values.low, values.high, values.log)


def _encoded(values: Interval | Sequence[Any], value: Any) -> Any:
    """A choice goes by its place, since Optuna takes no list as a value."""
    return value if isinstance(values, Interval) else values.index(value)


def _decoded(values: Interval | Sequence[Any], value: Any) -> Any:
    return values.rounded(value) if isinstance(values, Interval) else values[value]
