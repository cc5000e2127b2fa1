"""A visitor of the workbench, who meets no error, no outside request and no barrier."""

import json
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from io import BytesIO
from itertools import combinations
from urllib.parse import quote

import numpy as np
import pandas as pd
from axe_playwright_python.sync_playwright import Axe
from matplotlib.path import Path
from playwright.sync_api import Locator, Page, expect
from sqlalchemy import insert, select

from foldwise.store.db.listing_columns import job_listing_columns
from foldwise.store.db.rows import new_id
from foldwise.store.db.schema import JobRow
from tests.app.calls import table
from tests.report.browsing import browsing

WIDE = {"viewport": {"width": 1200, "height": 800}, "color_scheme": "light"}
NARROW = {"viewport": {"width": 360, "height": 700}, "color_scheme": "dark"}

# Of each drawing, its size and the four corners of each text, less the blank above and below the letters.
_TEXT_CORNERS = """(drawings) => drawings.map((drawing) => {
  const frame = drawing.getBoundingClientRect();
  const texts = [...drawing.querySelectorAll("text")].map((text) => {
    const { x, y, width, height } = text.getBBox();
    const corners = [[0, 0.2], [1, 0.2], [1, 0.8], [0, 0.8]].map(([across, down]) =>
      new DOMPoint(x + across * width, y + down * height).matrixTransform(text.getScreenCTM()));
    return [text.textContent, corners.map((corner) => [corner.x - frame.x, corner.y - frame.y])];
  });
  return [[frame.width, frame.height], texts];
})"""

expect.set_options(timeout=90_000)


class Visitor:
    def __init__(self, page: Page):
        self.page, self.main = page, page.locator("main")
        self.downloaded: list[str] = []

    def link(self, name: str) -> Locator:
        return self.page.get_by_role("link", name=name, exact=True)

    def field(self, label: str) -> Locator:
        return self.page.get_by_label(label, exact=True)

    def press(self, name: str) -> None:
        self.page.get_by_role("button", name=name, exact=True).click()

    def unfold(self, summary: str) -> None:
        self.page.locator("summary", has_text=summary).click()

    def sees(self, text) -> None:
        expect(self.main).to_contain_text(text)

    def drop(self, content: pd.DataFrame | str | bytes, name: str = "table.csv", zone: str = "Drop") -> None:
        text = content.to_csv(index=False) if isinstance(content, pd.DataFrame) else content
        file = {"name": name, "mimeType": "text/csv", "buffer": text.encode() if isinstance(text, str) else text}
        self.page.locator(".drop", has_text=zone).locator("input").set_input_files(file)

    def download(self, name: str) -> str:
        """The path of the file."""
        with self.page.expect_download() as download:
            self.press(name)
        self.downloaded.append(download.value.suggested_filename)
        return download.value.path()

    def open_tab(self, name: str, text: str) -> None:
        self.page.get_by_role("navigation", name="Result").get_by_role("link", name=name).click()
        self.sees(text)

    def set_up(self, target: str, *learners: str) -> None:
        """From a dataset's page. Learners take the place of the automatic search, which takes longer."""
        self.link("Set up a job").click()
        self.field("Column to predict").select_option(label=target)
        if not learners:
            self.unfold("Effort")
            self.field("Effort").select_option("Quick")
            return
        self.unfold("Your own candidates")
        for learner in learners:
            self.field("Add a learner").select_option(learner)

    def start(self) -> str:
        """The job's ID, once its answer is in view."""
        self.press("Start")
        self.sees("What to worry about")
        return self.page.url.rpartition("/")[2]

    def submit(self) -> dict:
        """The job that Start makes, without waiting for it to end."""
        with self.page.expect_response(lambda reply: reply.url.endswith("/v1/jobs")) as caught:
            self.press("Start")
        assert caught.value.status == 202, caught.value.text()
        return caught.value.json() | {"sent": caught.value.request.post_data_json}

    def overprinted(self) -> list[tuple[str, ...]]:
        """The texts that lie on each other in the page's drawings, or that leave theirs."""
        found = []
        for size, texts in self.page.locator("svg").evaluate_all(_TEXT_CORNERS):
            shapes = [(text, Path([*corners, corners[0]])) for text, corners in texts if text]
            found += [
                (text,) for text, at in shapes if (at.vertices < -1).any() or (at.vertices > np.add(size, 1)).any()
            ]
            found += [(one, other) for (one, at), (other, by) in combinations(shapes, 2) if at.intersects_path(by)]
        return found

    def audit(self) -> None:
        """The page fits its window, only raw cells are cut off, and axe finds no fault in light or dark."""
        expect(self.page.locator("[aria-busy=true]:not(.drop)")).to_have_count(0)
        assert self.page.evaluate("document.documentElement.scrollWidth") <= self.page.viewport_size["width"]
        cut_off = "all => all.filter(each => each.scrollWidth > each.clientWidth + 1).map(each => each.ariaLabel)"
        assert self.page.locator(".scroll:not(:has(.cells))").evaluate_all(cut_off) == []
        if not self.page.evaluate("'axe' in window"):
            self.page.evaluate(Axe().axe_script)
        is_dark = self.page.evaluate("matchMedia('(prefers-color-scheme: dark)').matches")
        own, other = ("dark", "light") if is_dark else ("light", "dark")
        for scheme, rules in ((other, {"runOnly": ["color-contrast", "link-in-text-block"]}), (own, {})):
            self.page.emulate_media(color_scheme=scheme)
            found = self.page.evaluate("options => axe.run(options)", rules | {"resultTypes": ["violations"]})
            assert [(each["id"], [node["html"] for node in each["nodes"]]) for each in found["violations"]] == [], (
                scheme
            )


@contextmanager
def browser_for_visits() -> Iterator[Callable[..., AbstractContextManager[Visitor]]]:
    """One browser, in which each visit gets a new tab and no cookie."""
    with browsing() as (browser, errors, requests):

        @contextmanager
        def visit(url: str, refusals=(), viewport=WIDE["viewport"], color_scheme="light") -> Iterator[Visitor]:
            """`refusals` are the statuses that the visit is meant to meet, which the browser logs as errors."""
            del errors[:], requests[:]
            browser.clear_cookies()
            page = browser.new_page()
            try:
                page.set_viewport_size(viewport)
                # A turning spinner takes the processor from the service that it waits for.
                page.emulate_media(color_scheme=color_scheme, reduced_motion="reduce")
                page.goto(url)
                yield Visitor(page)
            finally:
                for tab in browser.pages:
                    tab.close()
            unexpected = [error for error in errors if not any(f"status of {status}" in error for status in refusals)]
            outside = [each for each in requests if not each.removeprefix("blob:").startswith(url.partition("#")[0])]
            assert not unexpected + outside, unexpected + outside

        yield visit


def setup_address(service_url, dataset_id, spec) -> str:
    return f"{service_url}/#/datasets/{dataset_id}/setup?spec={quote(json.dumps(spec))}"


def visits(patients=40) -> pd.DataFrame:
    """Patients who come one after another, four times each."""
    frame = table(4 * patients).assign(patient=np.arange(4 * patients) // 4)
    frame["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(frame.index, "D")
    return frame.assign(y=frame.y + 9 * np.random.default_rng(0).normal(size=patients)[frame.patient])


def workbook(**sheets: pd.DataFrame) -> bytes:
    with pd.ExcelWriter(file := BytesIO()) as writer:
        for name, frame in sheets.items():
            frame.to_excel(writer, sheet_name=name, index=False)
    return file.getvalue()


def copy_job(database, job_id: str, count: int) -> None:
    """A long history, without the time to run it."""
    with database.write() as session:
        row = dict(session.execute(select(JobRow.__table__).where(JobRow.id == job_id)).mappings().one())
        del row["seq"]

        def named(name):
            spec = json.dumps(json.loads(row["spec"]) | {"name": name})
            return row | {"id": new_id("job"), "name": name, "spec": spec} | job_listing_columns(spec, row["result"])

        session.execute(insert(JobRow), [named(f"Run {n:04}") for n in range(count)])
