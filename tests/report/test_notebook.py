from xml.etree import ElementTree

import foldwise
from tests.jobs import mixed


def test_a_notebook_shows_the_verdict_the_leaders_and_the_notices_with_names_as_text():
    name = "<b onclick='x'>price</b> & tax"
    frame = mixed().rename(columns={"y": name}).assign(same=1)
    selection = foldwise.select(frame, target=name, candidates=[{"learner": "ridge", "alpha": range(1, 13)}])
    shown = ElementTree.fromstring(selection._repr_html_())

    text = "".join(shown.itertext())
    assert str(selection).splitlines()[0] in text
    assert "<b onclick=" in text
    assert shown.find(".//b") is None
    assert "first 10 of 12 candidates" in text
    assert selection.notices
    assert all(notice.code in text for notice in selection.notices)
    errors = [row[3].text for row in shown.find(".//tbody")]
    assert errors == [f"{each.e_cv:.4g}" for each in selection.candidates[:10]]


def test_the_types_of_a_result_can_be_imported():
    selection = foldwise.select(mixed().assign(same=1), target="y", candidates=[{"learner": "ridge"}])
    assert isinstance(selection.result, foldwise.Result)
    assert isinstance(selection.result.best, foldwise.Candidate)
    assert isinstance(selection.notices[0], foldwise.Notice)
    assert isinstance(selection.card(), foldwise.ModelCard)
    assert isinstance(selection.test(mixed(seed=1)), foldwise.Evaluation)
