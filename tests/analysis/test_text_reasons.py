import numpy as np
import pandas as pd

import foldwise
from foldwise.preprocessing.transformers import ngrams


def test_the_reasons_of_a_text_job_cut_no_more_texts_into_ngrams_than_the_job_did(monkeypatch):
    random, cut, cutter = np.random.default_rng(0), [], ngrams.cutter
    words = np.array([f"{first}{second}ord" for first in "bcdfghjk" for second in "aeiou"])
    drawn = random.integers(len(words), size=(1_200, 40))
    frame = pd.DataFrame(random.normal(size=(len(drawn), 4)), columns=list("abcd"))
    frame = frame.assign(note=[" ".join(row) for row in words[drawn]], y=(drawn < 4).sum(axis=1) + frame.a / 2)
    monkeypatch.setattr(ngrams, "cutter", lambda *how: lambda text: cut.append(text) or cutter(*how)(text))

    selection = foldwise.select(
        frame, target="y", candidates=[{"learner": "ridge", "text": "tfidf"}], validation={"folds": 5}
    )
    by_the_job = len(cut)
    assert [each.column for each in selection.reasons().importances[:2]] == ["note", "a"]
    assert len(cut) - by_the_job <= 1.5 * by_the_job
