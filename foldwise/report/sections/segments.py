"""The segments, of all columns, in which the model is clearly worse."""

from foldwise.analysis.segments.errors import HeldOut, clearly_worse, scored_parts
from foldwise.report.formatting import counted
from foldwise.report.reported_job import ReportedJob
from foldwise.schemas.segments import SegmentsSection

_MOST_COLUMNS, _MOST_PREDICTIONS, _MOST_NAMED = 40, 50_000, 10


def segments_section(job: ReportedJob) -> SegmentsSection:
    """Columns that are no features are searched too, since a model can fail a group whose column it never saw."""
    job_data = job.job_data
    if job_data.function:  # Each segment would cost dozens of calls.
        return SegmentsSection(summary="With a function as the metric, ask for a column's segments by name.", worse=[])
    usable = [
        column
        for column in job_data.table.profile.columns
        if column.name != job.spec.target and column.type != "text" and not column.is_id
    ]
    columns = sorted(usable, key=lambda column: column.type != "category")[:_MOST_COLUMNS]
    everything = HeldOut.of(job_data, job.history, job.conclusion.recipe)
    held_out = everything.sample(_MOST_PREDICTIONS)
    scored = [each for column in columns for each in scored_parts(held_out, column.name) if each.p_value is not None]
    if not scored:
        return SegmentsSection(
            summary="No column parts the held-out rows into segments that can be compared.", worse=[]
        )
    worse, tested = clearly_worse(scored), len({each.column for each in scored})
    summary = (
        f"The held-out rows were cut by {counted(tested, 'column')} into {counted(len(scored), 'segment')}. Allowing "
        f"for that many, the model is clearly worse in {len(worse) or 'none'} of them than in the rest of the column."
    )
    if not worse:
        summary += " A small segment can hide a large difference."
    if len(worse) > _MOST_NAMED:
        summary += f" These are the {_MOST_NAMED} clearest."
    if len(usable) > len(columns):
        summary += f" Of {len(usable):,} columns, the first {len(columns)} were looked at, categories before others."
    if held_out is not everything:
        summary += f" The figures are those of {_MOST_PREDICTIONS:,} held-out predictions, drawn at random."
    return SegmentsSection(summary=summary, worse=[scored[place].described(True) for place in worse[:_MOST_NAMED]])
