"""Lists that are searched and sorted in SQL, which both databases must do alike."""

from sqlalchemy import event, update

from foldwise.store import datasets, history, jobs
from foldwise.store.db.schema import EvaluationRow
from foldwise.store.evaluations import evaluate_on
from foldwise.store.idempotency import Origin
from tests.store.test_backups import submit, work


def test_names_are_folded_and_sorted_as_python_does(store):
    names = ["Zebra", "Straße 100%", "a_b", "ÉTÉ apples", "apples", "a b"]
    for name in names:
        job = submit(store)
        history.rename_job(store, "ann", job.id, name)
        history.rename_dataset(store, "ann", job.dataset_id, name)
    submit(store, "bob")
    for listing in history.job_history, history.dataset_history:
        assert [each.name for each in listing(store, "ann", 9, 0, order="name").items] == sorted(
            names, key=str.casefold
        )
        for search, found in {
            "STRASSE": "Straße 100%",
            "%": "Straße 100%",
            "a_": "a_b",
            "été\0APP": "ÉTÉ apples",
        }.items():
            assert [each.name for each in listing(store, "ann", 9, 0, search=search).items] == [found]


def test_jobs_with_errors_come_first_and_the_lowest_leads(store):
    for _ in range(3):
        submit(store)
    work(store)
    waiting = submit(store)
    *finished, last = history.job_history(store, "ann", 9, 0, order="error").items
    assert ([each.e_out.estimate for each in finished], last.id) == (
        sorted(job.result.e_out.estimate for job in jobs.list_jobs(store, "ann", 9, statuses=["succeeded"]).items),
        waiting.id,
    )
    assert history.job_history(store, "ann", 1, 0, search="RIDGE").total == 3


def test_a_list_answers_whenever_an_item_of_it_is_deleted(store):
    for listing in history.job_history, history.dataset_history:
        kept, doomed = submit(store), [submit(store)]

        @event.listens_for(store.database.engine, "after_cursor_execute")
        def delete_once_listed(connection, cursor, statement, *more, doomed=doomed):
            if "ORDER BY" in statement and doomed:
                jobs.delete_job(store, "ann", (job := doomed.pop()).id)
                datasets.delete_dataset(store, "ann", job.dataset_id)

        assert {kept.id, kept.dataset_id} & {each.id for each in listing(store, "ann", 9, 0).items}
        assert not doomed


def test_the_earlier_of_two_equal_tests_is_shown_in_whatever_order_the_rows_lie(store):
    job = submit(store)
    work(store)
    tests = [evaluate_on(store, Origin("ann"), job.id, submit(store).dataset_id) for _ in range(2)]
    assert tests[0].e_test != tests[1].e_test
    # As when Postgres puts a new row in the place of a deleted one.
    with store.database.write() as session:
        session.execute(update(EvaluationRow).values(position=99 - EvaluationRow.position))
    assert history.job_history(store, "ann", 1, 0, order="oldest").items[0].test.e_test == tests[1].e_test
