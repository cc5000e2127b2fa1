"""Tests and comparisons of jobs' models on other datasets, counted by their rows."""

from contextlib import ExitStack

from foldwise.analysis.comparisons import compare_held_out, compare_on_test
from foldwise.analysis.testing import TrainedModel, evaluate
from foldwise.schemas.api import Page, RecordedEvaluation
from foldwise.schemas.results import Evaluation
from foldwise.schemas.retraining import ComparisonRequest, JobComparison
from foldwise.store import Store
from foldwise.store.datasets import dataset_row, readable
from foldwise.store.db.rows import moment, newest_first, owned
from foldwise.store.db.schema import DatasetRow, EvaluationRow, JobRow
from foldwise.store.files.new_rows import rows_to_test
from foldwise.store.files.table_files import opened_table
from foldwise.store.idempotency import Origin
from foldwise.store.models import model_of, succeeded_job
from foldwise.store.owners import lock_owner
from foldwise.store.stored_jobs import finished_job, job_data_of
from foldwise.store.uses import count_test, used_relatives


def trained_model(store: Store, owner: str, job_id: str) -> TrainedModel:
    """The model of an owner's job, with the record of its training rows."""
    model = model_of(store, owner, job_id)
    return TrainedModel.of(job_data_of(store, job_id), model)


def evaluate_on(store: Store, origin: Origin, job_id: str, dataset_id: str) -> RecordedEvaluation:
    """Test a job's model. The use is committed before the figure is told, so no look goes uncounted."""
    with store.database.read() as session:
        if earlier := origin.earlier(session, EvaluationRow):
            return _view(earlier)
    trained, dataset = trained_model(store, origin.owner, job_id), dataset_row(store, origin.owner, dataset_id)
    with rows_to_test(store, dataset, trained.expected, trained.spec.target) as other:
        evaluation = evaluate(trained, other)
    return _counted(store, origin, dataset, {job_id: evaluation})


def compare_jobs(store: Store, origin: Origin, request: ComparisonRequest) -> JobComparison:
    """Compare two models. On a dataset this is one use of it, which is listed as a test of each job."""
    found, tests = _comparison(store, origin.owner, request)
    if request.dataset_id is None:
        return found
    recorded = _counted(store, origin, dataset_row(store, origin.owner, request.dataset_id), tests)
    uses = [notice for notice in recorded.notices if notice not in tests[request.first].notices]
    return found.model_copy(update={"notices": found.notices + uses, "prior_uses": recorded.prior_uses})


def _comparison(store: Store, owner: str, request: ComparisonRequest) -> tuple[JobComparison, dict[str, Evaluation]]:
    """The computing of a comparison, and of each job's test if there is a dataset. It writes nothing."""
    ids = request.first, request.second
    for job_id in ids:
        succeeded_job(store, owner, job_id)
    if request.dataset_id is None:
        return compare_held_out(finished_job(store, ids[0]), finished_job(store, ids[1])), {}
    dataset, models = dataset_row(store, owner, request.dataset_id), [trained_model(store, owner, i) for i in ids]
    with ExitStack() as stack:
        tables = [stack.enter_context(rows_to_test(store, dataset, each.expected, each.spec.target)) for each in models]
        found, tests = compare_on_test(models[0], models[1], tables)
    return found, dict(zip(ids, tests, strict=True))


def _counted(store: Store, origin: Origin, dataset: DatasetRow, tests: dict[str, Evaluation]) -> RecordedEvaluation:
    """Commit one use of the dataset, and each job's test. Returns the first job's; a retry, the first attempt's."""
    with opened_table(store, dataset) as table:
        relatives = used_relatives(store, origin.owner, table)
    with store.database.write() as session:
        lock_owner(session, origin.owner)
        if earlier := origin.earlier(session, EvaluationRow):
            return _view(earlier)
        for job_id in sorted(tests):
            job = owned(session, JobRow, origin.owner, job_id, lock=True)
            if any(notice.code == "shared_rows" for notice in tests[job_id].notices):  # Those rows were left out.
                relatives.discard(readable(session, origin.owner, job.dataset_id).content_hash)
        uses, rows = count_test(session, origin.owner, dataset.content_hash, relatives), list[EvaluationRow]()
        for job_id, test in tests.items():
            row = EvaluationRow(job_id=job_id, dataset_id=dataset.id, prior_uses=uses.tests)
            row.evaluation = test.model_copy(update={"notices": [*test.notices, *uses.notices]}).model_dump_json()
            rows.append((Origin(origin.owner) if rows else origin).stamp(row))
        session.add_all(rows)
        session.flush()
        return _view(rows[0])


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
