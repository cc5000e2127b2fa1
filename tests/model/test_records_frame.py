import numpy as np
import pandas as pd
import pytest

import foldwise


@pytest.mark.parametrize("labels", [None, ["no", "yes"], [False, True], [3, 7]])
def test_dicts_get_the_frame_that_a_frame_gets_and_it_is_the_callers_to_change(labels):
    frame = pd.DataFrame({"x": np.random.default_rng(0).normal(size=80)})
    y = frame.x + np.sin(frame.index)
    learner, y = ("lda", np.take(labels, y > 0)) if labels else ("ridge", y)
    found = foldwise.select(frame.assign(y=y), target="y", candidates=[{"learner": learner}], interval=0.8)
    for rows in (frame[:1], frame[:3]):
        given = found.predict(rows.to_dict("records"), warnings=True)
        pd.testing.assert_frame_equal(given, found.predict(rows, warnings=True).rename_axis("row"))
        given.columns.name, given.iloc[0, 0], given["more"] = "changed", given.iloc[-1, 0], 1
