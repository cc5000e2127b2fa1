import json
import re

import pytest

from tests.manual.pages import run_examples
from tests.report.reports import generated

SPEC = json.dumps({"target": "y", "candidates": [{"learner": "ridge"}], "validation": {"folds": 2}})
ROW = {"noise": 0, "weak": 0, "strong": 2}


def test_a_service_gives_the_reasons_that_a_local_run_does(foldwise, service_url, here):
    generated().to_csv("data.csv", index=False)
    printed = foldwise("run", "data.csv", "--spec", SPEC, "--out", "out", "--reasons", "--workers", 1).stdout
    assert re.search(r"Importance.*strong.*weak.*noise", printed, re.S)
    assert "The effect of strong" in (here / "out/report.html").read_text()
    assert "no training rows" in foldwise("explain", "out", code=2).stderr

    job = json.loads(foldwise("run", "data.csv", "--spec", SPEC, "--json", "--url", service_url).stdout)["id"]
    remote = json.loads(foldwise("explain", job, "--json", "--url", service_url).stdout)
    assert remote == json.loads((here / "out/reasons.json").read_text())

    (here / "row.csv").write_text(f"{','.join(ROW)}\n{','.join(map(str, ROW.values()))}\n")
    (predicted,) = json.loads(foldwise("predict", "out", "row.csv", "--json").stdout)["items"]
    said = json.loads(foldwise("explain", job, "--row", json.dumps(ROW), "--json", "--url", service_url).stdout)
    assert said["base"] + sum(said["contributions"][0].values()) == pytest.approx(predicted["prediction"])
    assert re.search(
        r"typical row.*strong", foldwise("explain", job, "--row", json.dumps(ROW), "--url", service_url).stdout, re.S
    )


def test_the_manuals_example_adds_up():
    names = run_examples("reasons")
    total = names["explanation"].base + sum(names["explanation"].contributions[0].values())
    assert total == pytest.approx(names["selection"].predict(names["patients"][:1]).prediction[0])
