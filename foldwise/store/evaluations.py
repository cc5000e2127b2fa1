"""Tests of g on other datasets, counted by their rows."""

from collections.abc import Iterator
from contextlib import contextmanager

from foldwise.analysis.job_comparison import FinishedJob, compare_held_out, compare_on_test, require_comparable
from foldwise.model.predict import evaluate, evaluation_of, scored_rows
from foldwise.schemas.api import Page, RecordedEvaluation
from foldwise.schemas.results import Evaluation
from foldwise.schemas.retraining import ComparisonRequest, JobComparison
from foldwise.store import Store
from foldwise.store.datasets import dataset_row
from foldwise.store.db.rows import moment, newest_first, owned
from foldwise.store.db.schema import DatasetRow, EvaluationRow, JobRow
from foldwise.store.errors import NotFound
from foldwise.store.files.artifacts import JobArtifacts
from foldwise.store.files.table_files import opened_table
from foldwise.store.idempotency import Origin
from foldwise.store.models import load_model, succeeded_job
from foldwise.store.new_rows import expected_rows, rows_to_test
from foldwise.store.owners import lock_owner
from foldwise.store.stored_jobs import conclusion_of, history_of, job_data_of
from foldwise.store.uses import count_test, used_relatives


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
    with _counted_test(store, origin, job_id, dataset, evaluation) as row:
        return _view(row)


def compare_jobs(store: Store, origin: Origin, request: ComparisonRequest) -> JobComparison:
    """On a dataset, this is one use of it, which is recorded as a test of the first job."""
    ids = request.first, request.second
    for job_id in ids:
        succeeded_job(store, origin.owner, job_id)
    jobs = job_data_of(store, ids[0]), job_data_of(store, ids[1])
    require_comparable(*jobs)
    if request.dataset_id is None:
        return compare_held_out(_finished(store, ids[0]), _finished(store, ids[1]))
    dataset, scored = dataset_row(store, origin.owner, request.dataset_id), []
    for job_id, job_data in zip(ids, jobs, strict=True):
        model, expected = load_model(store, origin.owner, job_id), expected_rows(store, origin.owner, job_id)
        with rows_to_test(store, dataset, expected, job_data.spec.target) as other:
            scored.append(scored_rows(job_data, model, other, expected.names))
    found, evaluation = compare_on_test(jobs, scored[0], scored[1]), evaluation_of(jobs[0], scored[0])
    with _counted_test(store, origin, ids[0], dataset, evaluation) as row:
        uses = [notice for notice in _view(row).notices if notice not in evaluation.notices]
        return found.model_copy(update={"notices": found.notices + uses, "prior_uses": row.prior_uses})


def _finished(store: Store, job_id: str) -> FinishedJob:
    if (conclusion := conclusion_of(store, job_id)) is None:
        raise NotFound("job", job_id)
    return FinishedJob(job_data_of(store, job_id), history_of(store, JobArtifacts(store, job_id)), conclusion.recipe)


@contextmanager
def _counted_test(
    store: Store, origin: Origin, job_id: str, dataset: DatasetRow, evaluation: Evaluation
) -> Iterator[EvaluationRow]:
    """The test's row, which is committed as the block ends. A retry gets the first attempt's."""
    with opened_table(store, dataset) as table:
        relatives = used_relatives(store, origin.owner, table)
    with store.database.write() as session:
        lock_owner(session, origin.owner)
        if (row := origin.earlier(session, EvaluationRow)) is None:
            owned(session, JobRow, origin.owner, job_id, lock=True)
            uses = count_test(session, origin.owner, dataset.content_hash, relatives)
            row = EvaluationRow(job_id=job_id, dataset_id=dataset.id, prior_uses=uses.tests)
            notices = [*evaluation.notices, *uses.notices]
            row.evaluation = evaluation.model_copy(update={"notices": notices}).model_dump_json()
            session.add(origin.stamp(row))
            session.flush()
        yield row


def list_evaluations(
    store: Store, owner: str, job_id: str, limit: int, cursor: int | None = None
) -> Page[RecordedEvaluation]:
    """A job's tests, newest first."""
    with store.database.read() as session:
        owned(session, JobRow, owner, job_id)
        rows, next_cursor = newest_first(session, EvaluationRow, owner, limit, cursor, EvaluationRow.job_id == job_id)
    return Page[RecordedEvaluation](items=[_view(row) for row in rows], next_cursor=next_cursor)


def _view(row: EvaluationRow) -> RecordedEvaluation:
    evaluation = Evaluation.model_validate_json(row.evaluation)
    return RecordedEvaluation(
        **dict(evaluation), dataset_id=row.dataset_id, prior_uses=row.prior_uses, created_at=moment(row.created_at)
    )
