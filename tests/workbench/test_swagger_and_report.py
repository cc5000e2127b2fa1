"""What an analyst does, in Chromium."""

from pathlib import Path

from playwright.sync_api import expect

from tests.report.browsing import browsing
from tests.report.reports import AWKWARD, awkward_frame, finished, generated


def opened(docs, operation_id):
    """A route's form, ready to be filled in."""
    route = docs.locator(f".opblock[id$='-{operation_id}']")
    route.locator(".opblock-summary-control").click()
    route.get_by_role("button", name="Try it out").click()
    return route


def executed(route):
    """The service's reply."""
    with route.page.expect_response(lambda reply: "/v1/" in reply.url) as caught:
        route.get_by_role("button", name="Execute").click()
    return caught.value


def test_swagger_uis_forms_work_as_prefilled_and_say_what_is_missing(service_url):
    upload = {"name": "from-browser.csv", "mimeType": "text/csv", "buffer": generated(40).to_csv(index=False).encode()}
    with browsing() as (browser, errors, requests):
        docs = browser.new_page()
        docs.goto(f"{service_url}/docs")
        expect(docs.locator(".information-container")).to_contain_text("To predict, open")
        route = opened(docs, "upload_and_submit_job")
        route.get_by_role("button", name="Execute").click()
        said = route.locator("input[type=file]:focus").evaluate("input => input.validationMessage")
        assert said == "Choose a file, and press Execute again."
        route.locator("input[type=file]").set_input_files(upload)
        job = executed(route).json()
        assert job.get("status") == "succeeded", job

        route = opened(docs, "upload_dataset")
        route.locator("input[type=file]").set_input_files(upload)
        dataset = executed(route).json()
        assert (next(iter(dataset)), dataset["name"], dataset["sealed"]) == ("id", "from-browser.csv", False)
        for operation_id in ("predict_file", "rerun_job"):
            route = opened(docs, operation_id)
            route.get_by_placeholder("job_id").fill(job["id"])
            route.locator("input[type=file]").set_input_files(upload)
            assert executed(route).ok, operation_id
    assert errors == []
    assert [url for url in requests if not url.removeprefix("blob:").startswith((f"{service_url}/", "data:"))] == []


def test_a_saved_report_needs_no_network_and_fits_a_phone_whatever_the_names(tmp_path: Path):
    frame = awkward_frame().rename(columns={"売上高": "非常に長い列の名前" * 12, "two\nlines": "Среднемесячный" * 12})
    job = finished(frame, target=AWKWARD[0], name="W" * 200, candidates=[{"learner": "lda"}])
    (saved := tmp_path / "report.html").write_text(job.html(dataset=AWKWARD[1]), encoding="utf-8")
    with browsing(viewport={"width": 360, "height": 700}, offline=True) as (browser, errors, requests):
        page = browser.new_page()
        page.goto(saved.as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        edges = "texts => texts.map(text => [text.textContent, text.getBoundingClientRect().toJSON()])"
        boxes = page.locator("svg text").evaluate_all(edges)
    assert len(boxes) > 50
    assert [text for text, box in boxes if box["left"] < 0 or box["right"] > 360] == []
    assert (errors, requests) == ([], [saved.as_uri()])
