"""The time in which a model predicts one row, which `max_row_seconds` limits.

It is the time from a row's cells to the answer of the model's ONNX graph. It is estimated from the candidates' keys and
the table's shape, so no machine changes a result. `python -m benchmarks.row_time` sets it beside the measured time.
"""

from collections.abc import Mapping, Sequence
from math import inf

from foldwise.errors import InvalidInput, shown
from foldwise.learners import learner_of
from foldwise.preprocessing.builder import Preprocessing
from foldwise.preprocessing.pairs import PAIRING_KEYS
from foldwise.preprocessing.text import uses_embeddings
from foldwise.schemas.base import Params
from foldwise.schemas.notices import Notice
from foldwise.solvers import JobShape

_MARGIN = 1.5
"""The figures below are those of a server's core. This leaves room for a slower one."""
_CALL, _MEMBER, _CELL, _DATE_CELL = 3e-5, 6e-6, 6e-7, 1.5e-5
_TERM, _CATEGORY, _DATE, _PAIRING, _RANKS = 1e-8, 3e-6, 3e-5, 3e-5, 4e-5
_TEXT, _NGRAMS, _NGRAMS_A_CHARACTER = 4e-5, 1.2e-4, 2e-6
# Steps and learners that have no graph run as they do in scikit-learn, where each call costs far more.
_WITHOUT_GRAPH = 30
_FEWEST_ROUNDS = 10


def row_seconds(members: Sequence[Params], shape: JobShape) -> float:
    """Of a model made of these candidates, for a row whose texts have their column's mean length."""
    kinds, whole = shape.kinds, shape.model_copy(update={"train": shape.rows})
    readers = [params for params in members if learner_of(params).reads_features]
    seconds = _CALL + _CELL * (shape.numbers + len(kinds.level_counts) + len(kinds.texts))
    seconds += _DATE_CELL * len(kinds.dates)
    seconds += sum(_MEMBER + learner_of(params).latency(whole.size(params), params) for params in readers)
    seconds += sum(_of_steps(steps, shape) for steps in dict.fromkeys(map(shape.preprocessing, readers)))
    if kinds.quantities and any(shape.preprocessing(params).keys["quantities"] != "category" for params in readers):
        seconds *= _WITHOUT_GRAPH
    if kinds.encoder and any(map(uses_embeddings, readers)):
        seconds += sum(map(kinds.encoder.seconds, kinds.texts.values()))
    return _MARGIN * seconds


def _of_steps(steps: Preprocessing, shape: JobShape) -> float:
    keys, kinds = steps.keys, shape.kinds
    made = Preprocessing.of(keys | {"learner": "ridge", "select": None}, shape).width(shape)
    categories = len(kinds.level_counts) + len(kinds.codes) * (keys["codes"] != "number")
    seconds: float = _TERM * made.nonzeros + _CATEGORY * categories
    seconds += _DATE * len(kinds.dates) * (keys["dates"] != "drop")
    seconds += _PAIRING * sum(bool(keys[key]) for key in PAIRING_KEYS) + _CATEGORY * (keys["interactions"] or 0) ** 2
    seconds += (_RANKS + 3e-7 * shape.numbers) * (bool(keys["splines"]) + (keys["distribution"] == "normal"))
    if keys["text"] != "drop":
        ngrams = 0 if uses_embeddings(keys) else 1 + (keys["ngrams"] == "both") + keys["text_shapes"]
        passes = ngrams + keys["text_counts"]
        seconds += sum(_TEXT + passes * (_NGRAMS + _NGRAMS_A_CHARACTER * length) for length in kinds.texts.values())
    return float(seconds)


def is_quick_enough(members: Sequence[Params], shape: JobShape) -> bool:
    return shape.max_row_seconds is None or row_seconds(members, shape) <= shape.max_row_seconds


def row_time_obstacle(params: Params, shape: JobShape) -> InvalidInput | None:
    if is_quick_enough([params], shape):
        return None
    name, seconds = shown(params["learner"]), row_seconds([params], shape)
    if seconds == inf:
        reason = f"the time that {name} takes for a row is not known with these keys. Use another learner."
    elif learner_of(params).reads_features:
        reason = f"{name} would take about {seconds:.2g} s for a row. Raise the limit, or use a smaller model."
    else:
        reason = f"reading a row takes about {seconds:.2g} s. Raise the limit, or name fewer `features`."
    return InvalidInput("max_row_seconds", reason)


def quick_candidates(candidates: list[Params], shape: JobShape) -> tuple[list[Params], list[Notice]]:
    """The listed candidates that keep the limit. If none does, the quickest, whose obstacle then refuses the job."""
    kept = [params for params in candidates if is_quick_enough([params], shape)]
    if len(kept) == len(candidates):
        return candidates, []
    message = (
        f"{len(candidates) - len(kept):,} of {len(candidates):,} listed candidates were left out, because they would "
        f"take over {shape.max_row_seconds:g} s for a row. To try them, raise `max_row_seconds`."
    )
    quickest = min(candidates, key=lambda params: row_seconds([params], shape))
    return kept or [quickest], [Notice(code="slow_candidates", message=message)]


def quick_members(
    weights: dict[int, float], leader: int, candidates: Mapping[int, Params], shape: JobShape
) -> dict[int, float]:
    """The part of an ensemble that keeps the limit: its leader, and then each member that fits, heaviest first."""
    if is_quick_enough([candidates[index] for index in weights], shape):
        return weights
    kept: list[int] = []
    for index in sorted(weights, key=lambda index: (index != leader, -weights[index])):
        if is_quick_enough([candidates[each] for each in (*kept, index)], shape):
            kept.append(index)
    total = sum(weights[index] for index in kept)
    return {index: weight / total for index, weight in weights.items() if index in kept}


def quick_rounds(keys: Params, rounds_key: str, shape: JobShape) -> int | None:
    """For boosting that would pass the limit, the most rounds that keep it, unless those are too few."""
    if shape.max_row_seconds is None or is_quick_enough([keys], shape):
        return None
    none, one = (row_seconds([keys | {rounds_key: rounds}], shape) for rounds in (0, 1))
    rounds = 0 if one == none else int((shape.max_row_seconds - none) / (one - none))
    return rounds if rounds >= _FEWEST_ROUNDS else None
