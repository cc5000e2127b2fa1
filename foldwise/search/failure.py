"""When a search that has ended is no basis for a model."""

import re
from collections import Counter

from foldwise.analysis.leaderboard import why_unfinished
from foldwise.analysis.ranking import Ranking
from foldwise.learners import learner_of


def why_no_answer(ranking: Ranking, is_automatic: bool) -> str | None:
    """Why the job fails: no candidate finished, or most failed, so that the best is merely what was left."""
    candidates, finished = ranking.candidates, set(ranking.order)
    unfinished = {index: why_unfinished(ranking, index) for index in range(len(candidates)) if index not in finished}
    if not finished:
        return f"No candidate finished: {_commonest([each['error'] for each in unfinished.values()])}."
    # The constant reads no feature, and so survives whatever is wrong with them.
    readers = {index for index, params in enumerate(candidates) if learner_of(params).reads_features}
    failures = [each["error"] for each in unfinished.values() if each["status"] == "failed"]
    if 2 * len(failures) > len(readers or candidates):
        counts = f"{len(failures):,} of {len(candidates):,}"
        return f"Most candidates failed ({counts}), so the best of the rest says little: {_commonest(failures)}."
    if is_automatic and not readers:
        return "No learner can run on this table within the limits. Name fewer `features`, or raise the limits."
    return None


def _commonest(reasons: list[str]) -> str:
    """Failures that differ only in their numbers are counted together."""
    kinds = [re.sub(r"\d+", "0", reason) for reason in reasons]
    counts = Counter(kinds).most_common(3)
    return "; ".join(f"{count:,} × {reasons[kinds.index(kind)].rstrip('.')}" for kind, count in counts)
