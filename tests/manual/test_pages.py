"""The manual's tables and links, against the code."""

import re
import tomllib
from typing import get_args

import pytest

from foldwise.metrics.registry import METRICS
from foldwise.preprocessing.registry import step_parameters
from foldwise.schemas.schemes import Scheme
from foldwise.schemas.spec import Spec
from scripts import learners_page
from tests.manual.pages import PAGES, ROOT, page

SPEC = page("spec")


def table_rows(heading):
    section = SPEC.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return [
        [re.findall(r"`(\w+)`", cell) for cell in row.split("|")[1:]] for row in re.findall(r"^\|.*", section, re.M)[2:]
    ]


def test_the_learners_page_is_what_the_registry_says():
    assert page("learners") == learners_page.page()


def test_the_steps_page_names_every_key_and_choice():
    words = [word for key in step_parameters() for word in (key.name, *key.choices) if isinstance(word, str)]
    assert [word for word in words if f"`{word}`" not in page("steps")] == []


def test_the_spec_page_lists_every_key_scheme_and_metric():
    assert [row[0][0] for row in table_rows("Keys")] == list(Spec.model_fields)
    assert {name for row in table_rows("Metrics") for name in row[0]} == set(METRICS)
    schemes = {
        get_args(scheme.model_fields["scheme"].annotation)[0]: set(scheme.model_fields) - {"scheme"}
        for scheme in get_args(Scheme)
    }
    assert {row[0][0]: set(row[1]) for row in table_rows("Validation")} == schemes


def test_every_notice_code_is_in_the_manual():
    sources = [path.read_text() for folder in ("foldwise", "app", "worker") for path in (ROOT / folder).rglob("*.py")]
    codes, manual = set(re.findall(r'\bcode="(\w+)"', "".join(sources))), "".join(path.read_text() for path in PAGES)
    assert len(codes) > 20
    assert {code for code in codes if f"`{code}`" not in manual} == set()


def outside_examples(path):
    return re.sub(r"```.*?```", "", path.read_text(encoding="utf-8"), flags=re.S)


def anchors(path):
    """As GitHub makes them of the headings."""
    headings = re.findall(r"^#+ (.*)", outside_examples(path), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("path", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda path: path.name)
def test_links_lead_to_a_file_and_a_heading(path):
    def leads_somewhere(link):
        file, _, anchor = link.partition("#")
        target = path.parent / file if file else path
        return target.exists() and (not anchor or anchor in anchors(target))

    links = re.findall(r"\]\(([^)]+)", re.sub(r"`[^`\n]*`", "", outside_examples(path)))
    assert [link for link in links if not link.startswith("http") and not leads_somewhere(link)] == []


def test_the_readme_leads_to_the_index_and_the_index_to_every_page():
    names = [str(path.relative_to(ROOT / "docs")) for path in PAGES[1:]]
    assert "(docs/index.md)" in page("README")
    assert [name for name in names if f"({name})" not in page("index")] == ["index.md"]


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_the_source_files_and_folders_that_a_page_names_exist(path):
    named = re.findall(
        r"`((?:app|benchmarks|examples|foldwise|scripts|tests|worker)/[\w./-]*)`", outside_examples(path)
    )
    assert [name for name in named if not (ROOT / name).exists()] == []


def test_the_architecture_lists_the_engines_packages_in_the_order_that_is_enforced():
    contracts = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]["contracts"]
    listed = re.findall(r"^\| `foldwise/(\w+)/` \|", page("architecture"), re.M)
    assert [f"foldwise.{name}" for name in listed] == contracts[0]["layers"][1:]
