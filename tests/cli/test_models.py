"""The commands for named models against a real service, which go through the client's methods."""

import json
import shlex

import pandas as pd
import pytest

from foldwise import Client, InvalidInput
from tests.app.calls import RIDGE, table
from tests.manual.pages import examples, page


def test_the_manuals_commands_promote_roll_back_and_predict(foldwise, service_url, here):
    frames = {"january": table(), "february": table(200).assign(y=lambda rows: rows.y + 3 * rows.b), "march": table(5)}
    for month, frame in frames.items():
        frame.rename(columns={"y": "left"}).to_csv(f"{month}.csv", index=False)

    def run(*words, code=0):
        return foldwise(*words, code=code, FOLDWISE_URL=service_url).stdout

    with Client(service_url) as client:
        job = client.run("january.csv", RIDGE, target="left")
        (script,) = examples("models", "sh")
        lines = [line for line in script.replace("$job", job.id).splitlines() if line.startswith("foldwise")]
        printed = "".join(run(*shlex.split(line, comments=True)[1:]) for line in lines)
        assert "Version 2 took live from version 1" in printed
        expected = client.predict(job, "march.csv").prediction
        assert list(pd.read_csv("predictions.csv").prediction) == pytest.approx(list(expected))
        assert list(client.models.predict("churn", "march.csv", version=2).prediction) != pytest.approx(list(expected))
        assert client.models.card("churn", 2).rows == 200

        refused = json.loads(run("models", "retrain", "churn", "january.csv", "--json", code=6))
        assert (refused["status"], refused["version"]) == ("not_promoted", 3)
        assert "live: 1" in run("models", "list")
        run("models", "delete", "churn", "--version", 3)
        run("models", "delete", "churn", code=2)
        run("models", "delete", "churn", "--alias", "live")
        run("models", "delete", "churn")
        assert "churn" not in [model.name for model in client.models]
        with pytest.raises(InvalidInput, match="is no name"):
            client.models.get("../jobs")
        methods = [name for name in vars(type(client.models)) if not name.startswith("_")]
        assert [name for name in methods if f"`{name}`" not in page("models")] == []
