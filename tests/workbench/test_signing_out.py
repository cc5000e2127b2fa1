"""A link signs the whole browser in, and signing out anywhere signs all of it out."""

import pytest
from playwright.sync_api import expect

import foldwise
from tests.app.calls import table
from tests.services import serve
from tests.workbench.test_swagger_and_report import executed, opened


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """A client of a service that has one dataset, and the service's key."""
    folder = tmp_path_factory.mktemp("served")
    with serve(folder, workers=1, auth="keys") as server:
        key = (folder / "data" / "key").read_text().strip()
        with foldwise.Client(server.url, key) as client:
            client.upload(table(), name="Salaries")
            yield client, key


@pytest.mark.parametrize("where", ["workbench", "Swagger UI"])
def test_signing_out_ends_the_session_and_empties_every_tab(visit, served, where):
    client, key = served
    with visit(f"{client.url}/", refusals=(401,)) as user:
        user.sees("Your key")
        other, docs = user.page.context.new_page(), user.page.context.new_page()
        other.goto(f"{client.link()}#/datasets")
        expect(other.locator("main")).to_contain_text("Salaries")
        assert other.url == f"{client.url}/#/datasets"
        user.link("Datasets").click()
        user.sees("Salaries")
        docs.goto(f"{client.url}/docs")
        docs.get_by_role("button", name="Authorize", exact=True).click()
        docs.locator(".auth-container input").first.fill(key)
        docs.get_by_role("button", name="Apply credentials").first.click()
        docs.locator(".close-modal").click()
        executed(opened(docs, "list_datasets"))
        expect(docs.locator("body")).to_contain_text("Salaries")

        with docs.expect_event("load"):
            if where == "workbench":
                user.press("Sign out")
            else:
                docs.get_by_role("button", name="Authorize", exact=True).click()
                docs.get_by_role("button", name="Remove authorization").click()
        for tab in (user.page, other):
            expect(tab.locator("main")).to_contain_text("Your key")
        assert ["Salaries" in tab.content() for tab in (user.page, other, docs)] == [False] * 3
        assert docs.evaluate("fetch('v1/datasets').then(reply => reply.status)") == 401
