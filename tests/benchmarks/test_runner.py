import pytest

from benchmarks.__main__ import BENCHMARKS, main
from benchmarks.contest import Peer, Timing, contest
from benchmarks.generated import generated


def test_it_prints_a_row_whose_peer_agrees_and_is_marked_as_scaled_up(capsys):
    assert main(["knn", "--scale", "0.02"]) == 0
    _, _, row, _, note = capsys.readouterr().out.splitlines()
    assert "200 × 20" in row
    assert " s* |" in row
    assert row.endswith("| E_cv equal |")
    assert "Scaled up" in note


@pytest.mark.parametrize("factor", [1.001, 0.0])
def test_a_peer_with_another_answer_fails_the_run(factor, monkeypatch, capsys):
    peer = Peer("wrong", lambda outcome: Timing(1.0, outcome.errors * factor))
    spec = {"target": "y", "candidates": [{"learner": "ridge"}]}
    monkeypatch.setitem(BENCHMARKS, "trial", lambda options: contest("Ridge", generated(60, 3), spec, [peer], options))
    assert main(["trial"]) == 1
    assert "DIFFERS" in capsys.readouterr().out


def test_an_unknown_name_gets_the_list(capsys):
    with pytest.raises(SystemExit):
        main(["forrest"])
    assert "forest" in capsys.readouterr().err
