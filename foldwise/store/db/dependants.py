"""The jobs that rest on a dataset, which its owner hears of before it is deleted and for which pruning spares it."""

from sqlalchemy import ColumnElement, exists
from sqlalchemy.orm import aliased

from foldwise.store.db.schema import ContentRow, DatasetRow, EvaluationRow, JobRow


def is_its_sealed_set() -> ColumnElement[bool]:
    """The condition that a dataset is sealed, and has tested a job or was split off that job's table."""
    same_content = (ContentRow.owner == DatasetRow.owner) & (ContentRow.hash == DatasetRow.content_hash)
    sealed = exists().where(same_content, ContentRow.sealed).correlate_except(ContentRow)
    tested = exists().where(EvaluationRow.job_id == JobRow.id, EvaluationRow.dataset_id == DatasetRow.id)
    # A split stores its training part and then its test part, and neither has an original file.
    train = aliased(DatasetRow)
    parts = (
        (train.position == DatasetRow.position - 1) & train.original_key.is_(None) & DatasetRow.original_key.is_(None)
    )
    split = exists().where(train.id == JobRow.dataset_id, parts).correlate_except(train)
    return (JobRow.owner == DatasetRow.owner) & sealed & (tested.correlate_except(EvaluationRow) | split)
