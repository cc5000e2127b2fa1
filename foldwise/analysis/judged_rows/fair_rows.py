"""The rows of a test set on which one model, or two, can be judged fairly."""

import numpy as np

from foldwise.analysis.training_record import Familiarity
from foldwise.data_checks.equal_rows import Mask
from foldwise.errors import InvalidInput
from foldwise.schemas.notices import Notice

FEWEST_ROWS = 10


def fair_rows(*models: Familiarity) -> tuple[Mask, list[Notice]]:
    """Rows that no model was trained on, of new groups if there are enough, and notices of what was left out.

    Raises `InvalidInput` if too few remain.
    """
    who, count = "the model" if len(models) == 1 else "one of the models", len(models[0].seen)
    seen = np.any([model.seen for model in models], axis=0)
    # A job without groups, or without time order, has no say on them.
    known = np.array([model.known_group for model in models if model.groups is not None] or [models[0].known_group])
    past = np.array([model.past for model in models if model.times is not None] or [models[0].past])
    kept, notices = np.ones(count, bool), list[Notice]()

    def leave_out(rows: Mask | np.bool_, code: str, why: str, remedy: str) -> None:
        if not (left_out := np.count_nonzero(rows & kept)):
            return
        kept[rows] = False
        found, remaining = f"{left_out:,} of these {count:,} rows {why}", np.count_nonzero(kept)
        if remaining < FEWEST_ROWS:
            too_few = f"That leaves {remaining or 'none'}, and a verdict needs at least {FEWEST_ROWS}."
            raise InvalidInput("dataset_id", f"{found}. {too_few} {remedy}")
        notices.append(Notice(code=code, message=f"{found}, so they were left out. {remaining:,} remain."))

    other_way = "give the job a `test` part" if len(models) == 1 else "compare without a test set, on held-out rows"
    leave_out(seen, "shared_rows", f"are rows that {who} was trained on", f"Use rows that are new, or {other_way}.")
    why = "lie in a period that only one of the models was trained on"
    leave_out(past.any(axis=0) & ~past.all(axis=0), "earlier_rows_left_out", why, "Use rows that are later than both.")
    if np.count_nonzero(kept & ~known.any(axis=0)) >= FEWEST_ROWS:
        leave_out(known.any(axis=0), "known_groups_left_out", f"belong to groups that {who} was trained on", "")
    why = "belong to groups that only one of the models was trained on"
    leave_out(known.any(axis=0) & ~known.all(axis=0), "known_groups_left_out", why, "Use groups that are new to both.")
    for code, rows, why, other in (
        ("known_groups", known, "belong to groups that were trained on", "new groups"),
        ("test_not_later", past, "are no later than the last training row", "later rows"),
    ):
        if familiar := np.count_nonzero(kept & rows.any(axis=0)):
            message = f"{familiar:,} of the {kept.sum():,} scored rows {why}. The error on {other} may be higher."
            notices.append(Notice(code=code, message=message))
    return kept, notices
