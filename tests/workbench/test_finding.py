"""Finding jobs again, telling them apart, and learning what depends on a thing before it is deleted."""

import re

import pytest
from playwright.sync_api import expect

from tests.app.calls import body, succeed
from tests.workbench.customers import LEAVES, STAYS

pytestmark = pytest.mark.service


@pytest.fixture
def listed(visit, service_url, jobs):
    """A visitor who sees the two jobs' rows."""
    with visit(f"{service_url}/#/jobs?dataset_id={jobs[0]['dataset_id']}") as user:
        expect(user.main.locator("tbody tr")).to_have_count(2)
        yield user


def search_for_nothing(user):
    user.field("Search").fill("1 Jan 1999")
    user.sees("No jobs match")


@pytest.mark.parametrize("search", ["Predicting outcome", "outcome {day}"])
def test_jobs_are_found_by_the_title_and_the_date_that_their_rows_show(listed, search):
    day = listed.main.locator("tbody small").first.inner_text().rpartition(" · ")[2].partition(",")[0]
    search_for_nothing(listed)
    listed.field("Search").fill(search.format(day=day))
    expect(listed.main.locator("tbody tr")).to_have_count(2)


def test_a_job_that_a_filter_hides_is_no_longer_ticked(listed):
    for box in listed.field("Compare Predicting outcome").all():
        box.check()
    expect(compare := listed.page.get_by_role("button", name="Compare two jobs")).to_be_enabled()
    search_for_nothing(listed)
    expect(compare).to_be_disabled()


def test_a_comparison_leads_with_what_differs_in_the_pages_words(visit, service_url, jobs):
    with visit(f"{service_url}/#/compare?first={jobs[0]['id']}&second={jobs[1]['id']}", refusals=(409, 422)) as user:
        costs = f"What each mistake costs–“{LEAVES}” taken for “{STAYS}”: 10"
        user.sees(re.compile(f"MetricError rateMean cost.*{costs}.*Is the gap real"))


def test_deleting_a_dataset_names_its_jobs(visit, service_url, jobs):
    with visit(f"{service_url}/#/datasets/{jobs[0]['dataset_id']}") as user:
        user.press("Delete table.csv")
        expect(user.page.get_by_role("dialog").get_by_role("link", name="Predicting outcome")).to_have_count(2)


def test_a_job_is_made_a_names_live_version_and_deleting_it_names_that(visit, service_url, http, jobs):
    name = f"churn-{jobs[0]['id'][-8:]}"
    path = f"/v1/models/{name}"
    body(http.post(f"{path}/versions", json={"job_id": succeed(http)["id"]}), 201)
    with visit(f"{service_url}/#/jobs/{jobs[0]['id']}/download") as user:
        user.field("Name").fill(name)
        user.sees("That model predicts “y”, and this one “outcome”")
        user.page.get_by_label("Make the new version live").check()
        user.press("Keep it")
        user.sees("version 1 to version 2")
        assert body(http.get(path))["aliases"] == {"live": 2}
        user.page.go_back()
        user.press("Delete Predicting outcome")
        expect(user.page.get_by_role("dialog").get_by_role("link")).to_have_text([f"{name}, version 2"])
