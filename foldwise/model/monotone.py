"""A model's monotone constraints, in words."""

from foldwise.errors import shown
from foldwise.model.description import Description
from foldwise.tables.types.text import listed

_MOST_NAMED = 20


def monotone_sentence(about: Description) -> str | None:
    if not about.monotone:
        return None
    answer = "the prediction"
    if about.labels:
        answer = f"the {'probability' if about.has_probabilities else 'score'} of {shown(about.positive_label)}"
    clauses = [
        f"never {verb} as {listed(names, most=_MOST_NAMED)} {'grows' if len(names) == 1 else 'grow'}"
        for direction, verb in (("increasing", "falls"), ("decreasing", "rises"))
        if (names := [shown(name) for name, way in about.monotone.items() if way == direction])
    ]
    return f"With the other columns unchanged, {answer} {', and '.join(clauses)}."
