"""Write docs/measurements/ and the README's headline figures from benchmarks/results.toml.

python scripts/results_pages.py
"""

import re
import textwrap
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[1]
_NOTE = "<!-- Generated from benchmarks/results.toml. -->"
_HEADLINES = re.compile(r"(?<=\n## Headline figures\n\n).*?(?=\n## )", re.DOTALL)
_CELL_REFERENCE = re.compile(r"\{(.+?) \| (.+?)\}")

Result = dict[str, str]


def pages() -> dict[Path, str]:
    """The text that each page should have."""
    recorded = tomllib.loads((ROOT / "benchmarks/results.toml").read_text(encoding="utf-8"))
    texts = {ROOT / f"docs/measurements/{name}.md": _page(page) for name, page in recorded.items()}
    readme, headlines = ROOT / "README.md", "".join(_headlines(recorded))
    return texts | {readme: _HEADLINES.sub(lambda _: headlines, readme.read_text(encoding="utf-8"))}


def _page(page: dict[str, Any]) -> str:
    parts = [_NOTE, f"# {page['title']}", page["text"]]
    for result in page["results"]:
        parts += [f"## {result['title']}", f"`{result['command']}`", result["method"], result["table"]]
        parts += [result["finding"]] if "finding" in result else []
    return "\n\n".join(part.strip() for part in parts) + "\n"


def _headlines(recorded: dict[str, Any]) -> Iterator[str]:
    for name, page in recorded.items():
        for result in page["results"]:
            if "headline" in result:
                anchor = re.sub(r"[^\w -]", "", result["title"].lower()).replace(" ", "-")
                item = f"- {headline(result)} ([method](docs/measurements/{name}.md#{anchor}))."
                yield textwrap.fill(item, 140, subsequent_indent="  ", break_on_hyphens=False) + "\n"


def headline(result: Result) -> str:
    """The result's sentence for the README, with each {ROW | COLUMN} replaced by that cell of its table."""
    header, _, *rows = (
        [cell.strip() for cell in line.strip("|").split("|")] for line in result["table"].strip().splitlines()
    )

    def cell(reference: re.Match[str]) -> str:
        matching = [row for row in rows if row[0].startswith(reference[1])]
        if len(matching) != 1 or reference[2] not in header:
            raise ValueError(f"{reference[0]} does not name one cell of the table of {result['title']!r}.")
        return matching[0][header.index(reference[2])]

    return _CELL_REFERENCE.sub(cell, " ".join(result["headline"].split()))


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
