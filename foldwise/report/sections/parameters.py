"""The keys that varied, with the candidates that had each value."""

from collections import defaultdict
from collections.abc import Sequence

from foldwise.schemas.report import KeyValue, VariedKey
from foldwise.schemas.results import Candidate


def by_rank(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Best first; those with no rank last."""
    return sorted(candidates, key=lambda each: (each.rank is None, each.rank or 0, each.index))


def parameters_section(candidates: Sequence[Candidate]) -> list[VariedKey]:
    """`learner` first, then the keys of the best candidates. A key counts for the learners within which it varied."""
    finished = [each for each in by_rank(candidates) if each.status == "ok" and each.e_cv is not None]
    found = []
    for key in dict.fromkeys(["learner", *(key for each in finished for key in each.params)]):
        values = _values(key, finished)
        if key != "learner":
            learners = [each.learner for each in values]
            varied = {learner for learner in set(learners) if learners.count(learner) > 1}
            values = [each for each in values if each.learner in varied]
        if len(values) > 1:
            found.append(VariedKey(key=key, values=values))
    return found


def _values(key: str, finished: list[Candidate]) -> list[KeyValue]:
    groups = defaultdict(list)
    for each in finished:
        if key in each.params or key == "transform":
            groups[each.params["learner"], repr(each.params.get(key, "linear"))].append(each)
    return [
        KeyValue(learner=learner, value=kin[0].params.get(key, "linear"), candidates=[each.index for each in kin])
        for (learner, _), kin in groups.items()
    ]
