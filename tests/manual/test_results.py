"""The manual's measured figures are those of benchmarks/results.toml."""

import pytest

from scripts.results_pages import ROOT, headline, pages

RESULT = {"title": "Grids", "table": "| Job | Ratio |\n| --- | ---: |\n| Ridge, small | 3× |\n| Ridge, large | 40× |"}


def test_the_pages_of_measurements_and_the_headlines_are_generated():
    expected = pages()
    assert set(expected) == {ROOT / "README.md", *(ROOT / "docs/measurements").iterdir()}
    for path, text in expected.items():
        assert path.read_text(encoding="utf-8") == text, "Run `python scripts/results_pages.py`."


def test_a_headline_takes_its_figure_from_the_table():
    assert headline(RESULT | {"headline": "It is {Ridge, large | Ratio} as fast"}) == "It is 40× as fast"


@pytest.mark.parametrize("reference", ["{Ridge | Ratio}", "{Lasso | Ratio}", "{Ridge, small | Time}"])
def test_a_headline_must_name_one_cell(reference):
    with pytest.raises(ValueError, match="does not name one cell"):
        headline(RESULT | {"headline": reference})
