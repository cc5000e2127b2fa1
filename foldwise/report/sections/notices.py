"""A job's notices, sorted into warnings and routine notes."""

from collections.abc import Sequence

from foldwise.schemas.notices import Notice
from foldwise.schemas.report import NoticeGroup
from foldwise.schemas.results import Evaluation, OutOfSample

# The gravest first. A code that is in neither table is a warning, headed by its own words.
_HEADINGS = {
    "target_leak": "A column may give the answer away",
    "test_worse": "The test went worse than expected",
    "no_better_than_baseline": "No better than a simple guess",
    "structure_not_kept": "The validation could not follow the groups or the time order",
    "not_tested": "The test part could not be scored",
    "possible_group": "The rows seem to come in groups",
    "possible_id": "A column may only identify the rows",
    "time_order": "The rows seem to be in time order",
    "possible_series": "The rows seem to be series",
    "series_gaps": "Some series have gaps",
    "repeated_times": "Some times are repeated",
    "mostly_zero": "Most values are 0",
    "sorted_rows": "The rows are sorted",
    "duplicate_rows": "Some rows are repeated",
    "shared_rows": "The test file holds training rows",
    "known_groups": "The test has groups that the model knows",
    "groups_not_given": "The test does not name its groups",
    "test_not_later": "The test is no later than the training rows",
    "no_comparison": "There is no comparison with the earlier model",
    "sealed_rows": "The job learnt from sealed rows",
    "test_seen": "The test rows were not untouched",
    "test_reused": "The test set has been used before",
    "column_drift": "The data have drifted since the earlier job",
    "unknown_label": "The test has a class that the model never saw",
    "unweighted_test": "The test is not weighted",
    "no_interval": "There is no interval",
    "heavy_tails": "A few rows weigh heavily in the error",
    "error_drifts": "The error drifts over time",
    "folds_differ": "The folds disagree",
    "search_too_large": "Many candidates for so few rows",
    "rare_class": "A class is rare",
    "costs_without_threshold": "The threshold ignores the costs",
    "nothing_flagged": "The model flags no row",
    "stopped": "The search was stopped early",
    "time_budget": "Time ran out",
    "candidates_failed": "Some candidates failed",
    "grid_edge": "The best value lies at the edge of those tried",
    "weightless_fold": "A fold has no weight",
    "model_rebuilt": "The model was fitted again",
    "not_converged": "Some fits did not converge",
}
_ROUTINE = (
    "column_left_out",
    "id_column",
    "not_known_ahead",
    "series_stopped",
    "short_series",
    "new_series",
    "series_not_scored",
    "missing_target",
    "pooled_metric",
    "rare_levels_merged",
    "not_raced",
    "ended_early",
    "positive_label",
    "chosen_metric",
    "chosen_groups",
    "chosen_time_order",
    "known_groups_left_out",
    "earlier_rows_left_out",
)


def notices_of_test(test: Evaluation, e_out: OutOfSample) -> list[Notice]:
    """The test's own notices, and one more if its whole interval is worse than the expected one."""
    if test.low is None or e_out.high is None or test.low <= e_out.high:
        return test.notices
    message = (
        "Chance hardly explains the difference. Either the test's rows differ from the training rows, or validation "
        "flattered the model. Go by the test for rows like its own."
    )
    return [*test.notices, Notice(code="test_worse", message=message)]


def warnings_of(notices: Sequence[Notice]) -> list[NoticeGroup]:
    """Those that cast doubt on the answer, gravest first."""
    by_code: dict[str, list[Notice]] = {code: [] for code in _HEADINGS}
    for notice in _unique(notices):
        if notice.code not in _ROUTINE:
            by_code.setdefault(notice.code, []).append(notice)
    return [
        NoticeGroup(code=code, heading=_HEADINGS.get(code, code.replace("_", " ").capitalize()), notices=found)
        for code, found in by_code.items()
        if found
    ]


def routine_notices(notices: Sequence[Notice]) -> list[Notice]:
    """What the job left out or did differently, which casts no doubt on the answer."""
    return [notice for notice in _unique(notices) if notice.code in _ROUTINE]


def _unique(notices: Sequence[Notice]) -> list[Notice]:
    return list({notice.message: notice for notice in notices}.values())
