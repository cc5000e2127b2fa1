"""The manual's tables and links, against the code."""

import json
import re
from pathlib import Path
from typing import get_args

import pytest
from sklearn.datasets import load_diabetes

from foldwise.metrics.registry import METRICS
from foldwise.schemas.schemes import Scheme
from foldwise.schemas.spec import Spec
from scripts.learners_page import page
from tests.jobs import job_data_of

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SPEC = (ROOT / "docs/spec.md").read_text()


def table_rows(heading):
    section = SPEC.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return [
        [re.findall(r"`(\w+)`", cell) for cell in row.split("|")[1:]] for row in re.findall(r"^\|.*", section, re.M)[2:]
    ]


def test_the_learners_page_is_what_the_registry_says():
    assert (ROOT / "docs/learners.md").read_text() == page()


def test_the_spec_page_lists_every_key_scheme_and_metric():
    assert [row[0][0] for row in table_rows("Keys")] == list(Spec.model_fields)
    assert {name for row in table_rows("Metrics") for name in row[0]} == set(METRICS)
    schemes = {
        get_args(scheme.model_fields["scheme"].annotation)[0]: set(scheme.model_fields) - {"scheme"}
        for scheme in get_args(Scheme)
    }
    assert {row[0][0]: set(row[1]) for row in table_rows("Validation")} == schemes


def test_the_spec_pages_example_can_run():
    spec = json.loads(re.search(r"```json\n(.*?)```", SPEC, re.S)[1])
    table = load_diabetes(as_frame=True).frame.rename(columns={"target": "y"})
    assert len(job_data_of(table, **spec).plan.candidates) == 9 + 50 + 25


def test_every_notice_code_is_in_the_manual():
    sources = [path.read_text() for folder in ("foldwise", "app", "worker") for path in (ROOT / folder).rglob("*.py")]
    codes, manual = set(re.findall(r'\bcode="(\w+)"', "".join(sources))), "".join(path.read_text() for path in PAGES)
    assert len(codes) > 20
    assert {code for code in codes if f"`{code}`" not in manual} == set()


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere_and_the_readme_leads_here(path):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", path.read_text(), flags=re.S)
    links = [link for link in re.findall(r"\]\(([^)#]+)", prose) if not link.startswith("http")]
    assert [link for link in links if not (path.parent / link).exists()] == []
    assert path == PAGES[0] or f"(docs/{path.name})" in PAGES[0].read_text()
