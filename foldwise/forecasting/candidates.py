"""A forecast's blocks, checked and expanded into candidates."""

from collections.abc import Iterator, Sequence
from itertools import product
from math import prod

from foldwise.candidates.blocks import expand
from foldwise.candidates.values import GridValues
from foldwise.errors import InvalidInput, shown, suggestion
from foldwise.learners import LEARNERS, Parameter, identity, learner_of
from foldwise.learners.forecasters import ACROSS_SERIES, FORECASTERS
from foldwise.learners.registry import BoundName
from foldwise.schemas.base import Params


def expand_forecasters(blocks: list[Params], limit: int) -> list[Params]:
    """The distinct candidates, in the order of the spec."""
    found: dict[str, Params] = {}
    for number, block in enumerate(blocks):
        for params in _candidates(block, f"candidates.{number}", limit):
            found[identity(params)] = params
            if len(found) > limit:
                raise _too_many(limit)
    return list(found.values())


def _candidates(block: Params, field: str, limit: int) -> Iterator[Params]:
    if "learner" not in block:
        raise InvalidInput(f"{field}.learner", f"a block needs a learner. {suggestion('', FORECASTERS)}")
    given = GridValues.of(block["learner"], f"{field}.learner")
    bound = [name for name in given.given if isinstance(name, BoundName)] if isinstance(given.given, list) else []
    names = given.values(Parameter("learner", "", None, choices=(*FORECASTERS, *LEARNERS, *bound)))
    own = {name: [key.name for key in learner_of({"learner": name}).declared("regression")] for name in names}
    known = dict.fromkeys(["learner", *(key.name for name in names for key in _keys(name))])
    known |= dict.fromkeys(key for keys in own.values() for key in keys)
    for key in block:
        if key not in known:
            message = f"{shown(key)} is no key of {' or '.join(names)} in a forecast. {suggestion(key, known)}"
            raise InvalidInput(field, message)
    for name in names:
        axes = {key: GridValues.of(block[key.name], f"{field}.{key.name}") for key in _keys(name) if key.name in block}
        if prod(axis.size for axis in axes.values()) > limit:
            raise _too_many(limit)
        bases = [{"learner": name}]
        if name not in FORECASTERS:
            try:
                bases = expand([bases[0] | {key: block[key] for key in own[name] if key in block}], "regression", limit)
            except InvalidInput as error:
                raise InvalidInput(error.field.replace("candidates.0", field), error.message) from None
        for base, *values in product(bases, *(axis.values(key) for key, axis in axes.items())):
            yield base | {key.name: value for key, value in zip(axes, values, strict=True)}


def _keys(name: str) -> Sequence[Parameter]:
    return FORECASTERS[name].parameters if name in FORECASTERS else ACROSS_SERIES


def _too_many(limit: int) -> InvalidInput:
    return InvalidInput("candidates", f"the blocks make more than {limit:,} candidates. Try fewer values of each key.")
