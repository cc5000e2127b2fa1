"""Tests of g on other datasets, counted by content."""

from foldwise.model.predict import evaluate
from foldwise.schemas.api import Page, RecordedEvaluation
from foldwise.schemas.notices import Notice
from foldwise.schemas.results import Evaluation
from foldwise.store import Store
from foldwise.store.datasets import dataset_row
from foldwise.store.db.rows import moment, newest_first, owned
from foldwise.store.db.schema import EvaluationRow, JobRow
from foldwise.store.idempotency import Origin
from foldwise.store.models import load_model
from foldwise.store.new_rows import expected_rows, rows_to_test
from foldwise.store.owners import content_record, lock_owner
from foldwise.store.stored_jobs import job_data_of


def evaluate_on(store: Store, origin: Origin, job_id: str, dataset_id: str) -> RecordedEvaluation:
    """Test g. The use is committed before the figure is told, so no look goes uncounted."""
    with store.database.read() as session:
        if earlier := origin.earlier(session, EvaluationRow):
            return _view(earlier)
    model = load_model(store, origin.owner, job_id)
    dataset = dataset_row(store, origin.owner, dataset_id)
    job_data, expected = job_data_of(store, job_id), expected_rows(store, origin.owner, job_id)
    with rows_to_test(store, dataset, expected, job_data.spec.target) as other:
        evaluation = evaluate(job_data, model, other, expected.names)
    with store.database.write() as session:
        lock_owner(session, origin.owner)
        if earlier := origin.earlier(session, EvaluationRow):
            return _view(earlier)
        owned(session, JobRow, origin.owner, job_id, lock=True)
        content = content_record(session, origin.owner, dataset.content_hash)
        notices = [*evaluation.notices, *_contamination(content.tests, content.candidates)]
        row = EvaluationRow(job_id=job_id, dataset_id=dataset_id, prior_uses=content.tests)
        row.evaluation = evaluation.model_copy(update={"notices": notices}).model_dump_json()
        content.tests += 1
        session.add(origin.stamp(row))
        session.flush()
        return _view(row)


def list_evaluations(
    store: Store, owner: str, job_id: str, limit: int, cursor: int | None = None
) -> Page[RecordedEvaluation]:
    """A job's tests, newest first."""
    with store.database.read() as session:
        owned(session, JobRow, owner, job_id)
        rows, next_cursor = newest_first(session, EvaluationRow, owner, limit, cursor, EvaluationRow.job_id == job_id)
    return Page[RecordedEvaluation](items=[_view(row) for row in rows], next_cursor=next_cursor)


def _contamination(tests: int, candidates: int) -> list[Notice]:
    notices = []
    if tests:
        message = (
            f"This content has already tested a model {'once' if tests == 1 else f'{tests:,} times'}. If those results "
            "shaped any choice, it has become a validation set, and E_test is optimistic. "
            "Use fresh rows for the last word."
        )
        notices.append(Notice(code="test_reused", message=message))
    if candidates:
        message = (
            f"Your jobs have tried {candidates:,} candidates on this content, so it is no untouched test set. "
            "Seal a test set before the first job."
        )
        notices.append(Notice(code="test_seen", message=message))
    return notices


def _view(row: EvaluationRow) -> RecordedEvaluation:
    evaluation = Evaluation.model_validate_json(row.evaluation)
    return RecordedEvaluation(
        **dict(evaluation), dataset_id=row.dataset_id, prior_uses=row.prior_uses, created_at=moment(row.created_at)
    )
