"""The manual's pages, by their names, and the examples in them."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def page(name):
    (path,) = [path for path in PAGES if path.stem == name]
    return path.read_text(encoding="utf-8")


def examples(name, language):
    return re.findall(rf"```{language}\n(.*?)```", page(name), re.DOTALL)


def run_examples(name, **given):
    """Run a page's Python, and return the names that it has made."""
    exec("".join(examples(name, "python")), given)
    return given
