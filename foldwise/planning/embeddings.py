"""Whether a job uses sentence embeddings. Planning settles it, so that the search never depends on the network."""

from foldwise.embeddings.source import Encoder, NoEncoder, expected_encoder, find_encoder, is_enabled
from foldwise.errors import InvalidInput
from foldwise.planning.effort import work_allowed
from foldwise.preprocessing.text import uses_embeddings
from foldwise.schemas.base import Params
from foldwise.schemas.datasets import Profile
from foldwise.schemas.notices import Notice
from foldwise.schemas.spec import Spec
from foldwise.solvers import JobShape

# The share of a time budget that `auto` may spend on embedding: where text is most of the table, and where it is not.
# They gain most on few texts. On many, n-grams catch up, and the time is better spent on the search.
_SHARE_IF_MOSTLY_TEXT, _SHARE_OTHERWISE = 0.2, 0.05
_TIMES_WITHOUT_DEADLINE = 2
"""An `effort` may spend more, since embedding then takes no work from the search."""
_SHORTEST_SENTENCE = 30
_CHARACTERS_A_COLUMN = 10
_LOADING_SECONDS = 2.0
_DOWNLOAD_SECONDS, _DOWNLOAD_SHARE = 30.0, 0.25


def with_encoder(spec: Spec, shape: JobShape, profile: Profile, listed: list[Params]) -> tuple[JobShape, list[Notice]]:
    """The shape with the encoder, if a listed candidate needs it or `auto` can afford it."""
    is_needed = any(map(uses_embeddings, listed))
    if not shape.kinds.texts or not (is_needed or _is_wanted(spec, shape, profile)):
        return shape, []
    wait = min(_DOWNLOAD_SECONDS, _DOWNLOAD_SHARE * spec.time_budget) if spec.time_budget else _DOWNLOAD_SECONDS
    try:
        if not is_needed and not _is_affordable(expected_encoder(), spec, shape, profile):
            return shape, []
        encoder = find_encoder(None if is_needed else wait)[0]
    except NoEncoder as error:
        if is_needed:
            raise InvalidInput("candidates", f'`text` cannot be "embeddings": {error}. Use "tfidf" or "svd".') from None
        message = f"Sentence embeddings were not tried, because {error}. Text was used by its n-grams alone."
        return shape, [Notice(code="no_embeddings", message=message)]
    return shape.model_copy(update={"kinds": shape.kinds.model_copy(update={"encoder": encoder})}), []


def _is_wanted(spec: Spec, shape: JobShape, profile: Profile) -> bool:
    """Only for sentences. Names and codes mean nothing to the encoder, and a category is learnt by its levels."""
    long = (name for name, length in shape.kinds.texts.items() if length >= _SHORTEST_SENTENCE)
    has_sentences = any(profile.column(name, "features").type == "text" for name in long)
    return bool(spec.auto) and spec.defaults > 1 and not spec.wants_simple_model and has_sentences and is_enabled()


def _is_affordable(encoder: Encoder, spec: Spec, shape: JobShape, profile: Profile) -> bool:
    lengths, others = shape.kinds.texts, shape.numbers + len(shape.kinds.level_counts)
    if spec.max_row_seconds and sum(map(encoder.seconds, lengths.values())) > spec.max_row_seconds:
        return False
    counts = {name: min(shape.rows, profile.column(name, "features").distinct) for name in lengths}
    seconds = sum(counts[name] * encoder.seconds(length) for name, length in lengths.items())
    share = _SHARE_IF_MOSTLY_TEXT if sum(lengths.values()) > _CHARACTERS_A_COLUMN * others else _SHARE_OTHERWISE
    if spec.time_budget:
        return _LOADING_SECONDS + seconds <= share * spec.time_budget
    return seconds <= _TIMES_WITHOUT_DEADLINE * share * work_allowed(spec, shape.rows, others + len(lengths))
