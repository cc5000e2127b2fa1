"""A visitor of the workbench, who meets no error, no outside request and no barrier."""

from collections.abc import Iterator
from contextlib import contextmanager

import pandas as pd
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import Locator, Page, expect
from sqlalchemy import insert, select

from foldwise.store.db.rows import new_id
from foldwise.store.db.schema import JobRow
from tests.report.browsing import browsing

WIDE = {"viewport": {"width": 1200, "height": 800}, "color_scheme": "light"}
NARROW = {"viewport": {"width": 360, "height": 700}, "color_scheme": "dark"}

expect.set_options(timeout=90_000)


class Visitor:
    def __init__(self, page: Page):
        self.page, self.main = page, page.locator("main")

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

    def drop(self, content: pd.DataFrame | str, name: str = "table.csv") -> None:
        text = content if isinstance(content, str) else content.to_csv(index=False)
        file = {"name": name, "mimeType": "text/csv", "buffer": text.encode()}
        self.page.locator("input[type=file]").set_input_files(file)

    def download(self, name: str) -> str:
        """The path of the file."""
        with self.page.expect_download() as download:
            self.link(name).click()
        return download.value.path()

    def open_tab(self, name: str, text: str) -> None:
        self.page.get_by_role("navigation", name="Result").get_by_role("link", name=name).click()
        self.sees(text)

    def set_up(self, target: str, *learners: str) -> None:
        """From a dataset's page. Learners take the place of the automatic search, which takes longer."""
        self.link("Set up a job").click()
        self.field("Column to predict").select_option(label=target)
        self.unfold("Effort")
        if not learners:
            self.field("Effort").select_option("Quick")
            return
        self.page.get_by_label("Search automatically").uncheck()
        self.unfold("Your own candidates")
        for learner in learners:
            self.field("Add a learner").select_option(learner)

    def start(self) -> str:
        """The job's ID, once its answer is in view."""
        self.press("Start")
        self.sees("What to worry about")
        return self.page.url.rpartition("/")[2]

    def audit(self) -> None:
        """The page fits its window, and axe finds no serious fault."""
        expect(self.page.locator("[aria-busy=true]")).to_have_count(0)
        assert self.page.evaluate("document.documentElement.scrollWidth") <= self.page.viewport_size["width"]
        found = Axe().run(self.page)
        grave = [each for each in found.response["violations"] if each["impact"] in ("serious", "critical")]
        assert not grave, found.generate_report()


@contextmanager
def visiting(url: str, refusals: tuple[int, ...] = (), **options) -> Iterator[Visitor]:
    """`refusals` are the statuses that the visit is meant to meet, which the browser logs as errors."""
    with browsing(**options) as (browser, errors, requests):
        page = browser.new_page()
        page.goto(url)
        yield Visitor(page)
    unexpected = [error for error in errors if not any(f"status of {status}" in error for status in refusals)]
    outside = [each for each in requests if not each.removeprefix("blob:").startswith(url.partition("#")[0])]
    assert not unexpected + outside, unexpected + outside


def copy_job(database, job_id: str, count: int) -> None:
    """A long history, without the time to run it."""
    with database.write() as session:
        row = dict(session.execute(select(JobRow.__table__).where(JobRow.id == job_id)).mappings().one())
        del row["seq"]
        session.execute(insert(JobRow), [row | {"id": new_id("job"), "name": f"Run {n:04}"} for n in range(count)])
