"""Signing in, and finding one's way among many jobs and columns, on a service with keys under a path prefix."""

import httpx
import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from foldwise.process.settings import Settings
from foldwise.store import open_store
from foldwise.store.owners import create_key
from tests.app.calls import ENDLESS, submit, succeed
from tests.services import serve
from tests.workbench.visiting import NARROW, WIDE, copy_job


@pytest.fixture(scope="module")
def keyed(tmp_path_factory):
    """The workbench's address, and the service's database."""
    folder = tmp_path_factory.mktemp("keyed")
    with serve(folder, workers=1, auth="keys", path_prefix="/tools/foldwise") as server:
        store = open_store(Settings(data_dir=folder / "data"))
        yield f"{server.url}/tools/foldwise/", store.database
        store.close()


def sign_in(user, key):
    user.field("Your key").fill(key)
    user.field("Your key").press("Enter")


def calling(url, key):
    return httpx.Client(base_url=url, headers={"Authorization": f"Bearer {key}"}, timeout=90)


def test_a_whole_job_after_signing_in_and_nothing_of_it_for_the_next_person(visit, keyed):
    url, database = keyed
    with visit(url, refusals=(401, 404), **NARROW) as user:
        sign_in(user, "fw_guess")
        user.sees("unknown or revoked")
        user.audit()
        sign_in(user, create_key(database, "ann"))
        expect(user.page.get_by_role("banner")).to_contain_text("ann")
        assert user.page.evaluate("[document.cookie, localStorage.length, sessionStorage.length]") == ["", 0, 0]
        user.page.get_by_role("link", name="Iris").click()
        user.set_up("species", "lda")
        job_id = user.start()
        user.open_tab("Download", "The report")
        assert "Confusion matrix" in user.download("Download the report").read_text()

        user.press("Sign out")
        user.sees("Your key")
        user.page.goto(f"{url}v1/jobs/{job_id}/report")
        user.link("Sign in to the workbench").click()
        user.sees("Your key")
        user.page.goto(f"{url}#/jobs/{job_id}")
        sign_in(user, create_key(database, "bob"))
        user.sees("There is nothing here")
        user.link("Your jobs").click()
        user.sees("There are no jobs yet")


def test_two_thousand_jobs_are_searched_renamed_and_deleted_a_page_at_a_time(visit, keyed):
    url, database = keyed
    with calling(url, key := create_key(database, "cy")) as http:
        copy_job(database, succeed(http)["id"], 1998)
        running = submit(http, ENDLESS)
    with visit(f"{url}#/jobs/{running['id']}", refusals=(401,), **WIDE) as user:
        sign_in(user, key)
        user.sees("The leaderboard so far")
        user.audit()
        user.press("Cancel the job")
        user.press("Let it run")
        assert user.page.request.get(f"{url}v1/jobs/{running['id']}").json()["ended_at"] is None
        user.press("Cancel the job")
        user.press("Cancel it for good")
        user.sees("This job was cancelled")
        user.link("Jobs").click()
        user.press("Next")
        user.sees("26 to 50 of 2,000 jobs")
        user.field("Search").fill("run 0077")
        expect(user.main.locator("tbody tr")).to_have_count(1)
        user.page.reload()
        user.press("Rename Run 0077")
        user.field("New name").fill("Run 0077, the good one")
        user.audit()
        user.field("New name").press("Enter")
        user.press("Delete Run 0077, the good one")
        user.press("Delete for good")
        user.sees("No jobs match")
        user.link("Datasets").click()
        user.sees("1,998 jobs")
        user.audit()


def test_a_table_of_two_thousand_columns_is_shown_a_few_at_a_time(visit, service_url):
    frame = pd.DataFrame(np.random.default_rng(0).integers(3, size=(30, 2000))).add_prefix("gene")
    # The plan is refused while no column is ticked.
    with visit(f"{service_url}/", refusals=(422,), **WIDE) as user:
        user.drop(frame)
        user.sees("1 to 25 of 2,000 columns")
        user.field("Find a column").fill("gene1999")
        user.field("Type of gene1999").select_option("category")
        user.press("Apply the corrections")
        user.sees("read with your corrections")
        user.set_up("gene1999", "naive bayes")
        user.unfold("Columns")
        user.sees("Search to see the other 1,939")
        assert user.main.locator("*:not(option)").count() < 1000
        user.press("Untick all found")
        user.field("Find a column").fill("gene100")
        user.press("Tick all found")
        user.sees("11 of 1,999 columns ticked")
        user.sees("Classification, by error rateData11 columns and 30 rows")


def test_a_missing_page_and_a_file_that_is_no_table_leave_a_way_on(visit, service_url):
    with visit(f"{service_url}/#/no/such/page", refusals=(404, 422), **WIDE) as user:
        user.sees("There is nothing here")
        user.page.goto(f"{service_url}/nowhere")
        user.audit()
        user.link("Go to the workbench").click()
        user.drop("", "empty.csv")
        expect(user.page.get_by_role("alert")).to_contain_text("empty")
