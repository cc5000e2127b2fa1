"""The rule by which a retrained model takes an alias."""

from collections.abc import Sequence

from foldwise.report.formatting import METRIC_WORDS
from foldwise.schemas.api import Job
from foldwise.schemas.notices import Notice

# A model that measures worse still passes if the whole interval is within this share of the earlier model's error.
MARGIN = 0.05
# With these, a lower error on the new table shows a fault of the table rather than a better model.
_DOUBTS = ("target_leak", "no_better_than_baseline")


def judge(job: Job, earlier_notices: Sequence[Notice]) -> tuple[bool, str]:
    """Whether a finished rerun is not worse than the model that it repeats, and why."""
    found = job.result and job.result.against_earlier
    if not found:
        why = [notice.message for notice in job.notices if notice.code == "no_comparison"]
        return False, " ".join(why) or "The two models were not compared."
    known = {(notice.code, notice.column) for notice in earlier_notices}
    for notice in job.notices:
        if notice.code in _DOUBTS and (notice.code, notice.column) not in known:
            return False, f"The new table casts doubt on the comparison. {notice.message}"
    words = METRIC_WORDS[found.metric]
    errors = (
        f"On {found.rows:,} rows that neither model had seen, the new one has {words.phrase(found.first_error)}, "
        f"against {words.figure(found.second_error)} for the earlier one."
    )
    if found.low is None or found.high is None:
        return False, f"{errors} Those rows are too few to tell which is better."
    errors += f" The rise in error has the 95% interval {words.error(found.low, 3)} to {words.error(found.high, 3)}."
    if found.difference <= 0:
        return True, f"{errors} So the new model is not worse."
    if found.low > 0:
        return False, f"{errors} So the new model is worse."
    if found.high <= MARGIN * found.second_error:
        return True, f"{errors} That is chance, and at most {MARGIN:.0%} of the error, so the new model is not worse."
    return False, f"{errors} So the new model may be more than {MARGIN:.0%} worse."
