"""An exported model reads dates as the training file wrote them."""

import pandas as pd

import foldwise

PATTERNS = ["%Y/%m/%d %I:%M:%S %p GMT+5:30", "%a, %B %d, %Y", "%y/%m/%d", "%d-%b-%y", "%b-%y", "%Y-%m-%dT%H:%M+09:00"]


def test_the_pipeline_agrees_with_the_reader(tmp_path):
    moments = pd.date_range("1966-08-08 18:07:50", periods=150, freq="9713min")
    table = pd.DataFrame({f"at {k}": moments.strftime(pattern) for k, pattern in enumerate(PATTERNS)})
    selection = foldwise.select(
        table.assign(y=moments.hour + moments.day), target="y", candidates=[{"learner": "ridge"}]
    )
    typed = selection.model["inputs"].transform(table)
    assert [pd.Timestamp(typed[name][0]).year for name in table] == [1966] * len(PATTERNS)
    assert list(typed["at 0"]) == list(moments)
    pd.testing.assert_series_equal(
        pd.Series(selection.model.predict(table)), selection.predict(table).prediction, check_names=False
    )
    selection.export(tmp_path / "model.joblib")
