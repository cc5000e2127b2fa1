"""The recipes for models that a reviewer signs run as written, and show what their pages say."""

import numpy as np
import pytest

from tests.manual.pages import run_examples

pytestmark = pytest.mark.slow


def test_credit_risk_falls_with_income_and_the_weak_segment_is_named(here):
    made = run_examples("credit")
    assert np.diff(made["risks"]).max() <= 1e-12
    assert made["risks"].iloc[0] > made["risks"].iloc[-1] + 0.3
    assert [each.segment for each in made["segments"] if each.worse] == ["casual"]
    assert "never rises as" in (here / "credit.html").read_text(encoding="utf-8")


def test_odds_ratios_are_near_those_that_made_the_table():
    found = run_examples("odds-ratios")["odds_ratios"].set_index("term")
    assert list(found.index) == ["age", "smoker = yes"]
    assert found.odds_ratio["age"] == pytest.approx(1.06, abs=0.02)
    assert 2.5 < found.odds_ratio["smoker = yes"] < 6.5
