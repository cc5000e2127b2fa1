"""What an analyst does, in Chromium."""

import json
from pathlib import Path

from tests.report.browsing import browsing
from tests.report.reports import AWKWARD, awkward_frame, finished, generated


def test_swagger_ui_carries_a_file_to_its_result_and_report_with_no_error_and_no_outside_request(service_url):
    upload = {"name": "from-browser.csv", "mimeType": "text/csv", "buffer": generated(40).to_csv(index=False).encode()}
    with browsing() as (browser, errors, requests):
        docs = browser.new_page()
        docs.goto(f"{service_url}/docs")
        route = docs.locator(".opblock").first
        route.locator(".opblock-summary-control").click()
        route.get_by_role("button", name="Try it out").click()
        route.locator("input[type=file]").set_input_files(upload)
        route.get_by_role("button", name="Execute").click()
        job = json.loads(route.locator(".live-responses-table .highlight-code pre").inner_text())
        assert job.get("status") == "succeeded", job

        with browser.expect_page() as opened:
            docs.locator(".information-container").get_by_role("link", name="your jobs").click()
        report = opened.value
        report.locator(f"a[href*='{job['id']}']").click()
        report.wait_for_url("**/report")  # Until the whole page has loaded.
        assert f"best of {job['result']['candidates']} candidates" in report.locator("#answer").inner_text()
        assert report.get_by_role("img", name="Predicted against actual").is_visible()
    assert errors == []
    assert [url for url in requests if not url.startswith((f"{service_url}/", "data:"))] == []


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
