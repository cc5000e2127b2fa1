"""The page on input files lists what the code has."""

import re
from pathlib import Path

import foldwise.tables
from foldwise.schemas.limits import Limits
from foldwise.schemas.read_options import ReadOptions
from tests.manual.pages import page

PAGE = page("input-files")


def table_under(heading):
    section = PAGE.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return [line.split(" | ") for line in section.splitlines() if line.startswith("| `")]


def first_column(heading):
    return {name for row in table_under(heading) for name in re.findall("`(.*?)`", row[0])}


def test_every_option_is_listed():
    assert first_column("Options") == set(ReadOptions.model_fields)


def test_the_limits_are_the_defaults():
    stated = {row[0].strip("|` "): int(row[1].replace(",", "")) for row in table_under("Limits")}
    assert len(stated) == 5
    assert stated == {name: getattr(Limits(), name) for name in stated}


def test_every_notice_is_listed():
    source = "".join(path.read_text(encoding="utf-8") for path in Path(foldwise.tables.__file__).parent.rglob("*.py"))
    assert first_column("Notices") == set(re.findall(r'(?:code=|notice\(\s*|skip_rows\(\s*)"(\w+)"', source))
