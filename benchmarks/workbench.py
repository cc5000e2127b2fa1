"""How long the workbench takes to answer, with 2,000 jobs and with 2,000 columns: python -m benchmarks.workbench"""

import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path

import httpx
import numpy as np
import pandas as pd
from playwright.sync_api import expect

from foldwise.process.settings import Settings
from foldwise.store import open_store
from tests.app.calls import succeed
from tests.services import serve
from tests.workbench.visiting import WIDE, browser_for_visits, copy_job

COUNT = 2_000


@contextmanager
def timed(step):
    started = time.monotonic()
    yield
    print(f"| {step} | {time.monotonic() - started:.1f} s |", flush=True)


def many_jobs(user):
    with timed("List 2,000 jobs"):
        user.link("Jobs").click()
        user.sees("1 to 25 of 2,000 jobs")
    with timed("Turn the page"):
        user.press("Next")
        user.sees("26 to 50 of 2,000 jobs")
    with timed("Search them"):
        user.field("Search").fill("run 0077")
        expect(user.main.locator("tbody tr")).to_have_count(1)


def many_columns(user):
    text = (
        pd.DataFrame(np.random.default_rng(0).normal(size=(200, COUNT))).add_prefix("gene").round(3).to_csv(index=False)
    )
    with timed("Upload 200 rows of 2,000 columns, and show them"):
        user.drop(text)
        user.sees("1 to 25 of 2,000 columns")
    with timed("Find a column"):
        user.field("Find a column").fill("gene1999")
        expect(user.field("Type of gene1999")).to_be_visible()
    with timed("Open the set-up"):
        user.link("Set up a job").click()
        expect(user.field("Column to predict")).to_be_visible()
    with timed("Choose the target, and see the plan"):
        user.field("Column to predict").select_option(label="gene1999")
        user.sees("1,999 columns and 200 rows")


def main():
    with tempfile.TemporaryDirectory() as name, serve(Path(name), workers=1) as server:
        with httpx.Client(base_url=server.url, timeout=90) as http:
            job = succeed(http)
        with closing(open_store(Settings(data_dir=Path(name, "data")))) as store:
            copy_job(store.database, job["id"], COUNT - 1)
        print("| Step | Time |\n| --- | ---: |")
        for steps in many_jobs, many_columns:
            with browser_for_visits() as visit, visit(f"{server.url}/", **WIDE) as user:
                steps(user)


if __name__ == "__main__":
    main()
