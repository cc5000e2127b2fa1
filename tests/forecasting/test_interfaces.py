"""A forecast through a real service, the client, the command line and the report."""

import json

import httpx
import pandas as pd
import pytest
from typer.testing import CliRunner

from foldwise import Client, select
from foldwise.cli import app
from foldwise.client import ServiceError
from tests.forecasting.tables import FORECAST, TREES, parted, sales
from tests.manual.pages import run_examples

SPEC = {
    "target": "sold",
    "forecast": FORECAST | {"known": []},
    "candidates": [{"learner": ["theta", "autoregression"]}, TREES],
    "ensemble": True,
    "interval": 0.8,
}


def command(*words):
    result = CliRunner().invoke(app, [str(word) for word in words], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def same(first, second):
    pd.testing.assert_frame_equal(first, second, check_dtype=False)


def test_a_service_forecasts_as_select_does_and_a_named_forecaster_outlives_its_job(service_url, tmp_path):
    past, newer = parted(sales())
    local = select(past, SPEC)
    with Client(service_url) as client:
        job = client.run(past, SPEC)
        assert job.result.forecast == local.result.forecast
        same(client.forecast(job), local.forecast())
        assert list(client.predict(job, newer).prediction) == pytest.approx(list(local.forecast().prediction))
        command("forecast", job.id, "--url", service_url, "--out", tmp_path / "ahead.csv")
        same(pd.read_csv(tmp_path / "ahead.csv", parse_dates=["day"]), local.forecast())
        client.report(job, tmp_path / "report.html")
        assert "Error by periods ahead" in (tmp_path / "report.html").read_text()
        charts = httpx.get(f"{service_url}/v1/jobs/{job.id}/report/charts/forecast", timeout=120).json()
        assert [chart["title"] for chart in charts][:2] == ["Error by periods ahead", "1. shop 0"]
        assert client.test(job, client.upload(newer)).e_test == pytest.approx(local.test(newer).e_test)
        with pytest.raises(ServiceError, match="has no export"):
            client.export(job, tmp_path / "model.joblib")
        client.models.add("demand", job)
        client.delete_job(job)
        same(client.models.forecast("demand", newer), local.forecast(newer))
        command("models", "forecast", "demand", "--url", service_url, "--out", tmp_path / "named.parquet")
        assert len(pd.read_parquet(tmp_path / "named.parquet")) == len(local.forecast())
        used = client.models.usage("demand")
        assert (used.requests, used.rows) == (2, 2 * len(local.forecast()))
        assert list(client.models.predict("demand", newer).high) == pytest.approx(list(local.forecast().high))
        assert client.models.card("demand").snippets == {}
        assert client.models.retrain("demand", sales()).version == 2
        assert client.models.forecast("demand", version=2).day.min() > newer.day.max()
        client.models.delete("demand", force=True)


def test_the_manuals_example_forecasts_from_the_table_and_from_newer_history():
    made = run_examples("forecasts")
    assert made["selection"].result.e_out.estimate < made["selection"].result.baseline
    assert list(made["ahead"].columns) == ["shop", "day", "prediction", "low", "high"]
    assert (str(made["ahead"].day.min().date()), str(made["later"].day.min().date())) == ("2024-07-01", "2024-07-19")


def test_the_command_line_saves_a_folder_that_forecasts_from_newer_history(tmp_path):
    past, newer = parted(sales().replace({"shop 0": "<b>north</b>"}))
    past.to_csv(tmp_path / "sales.csv", index=False)
    newer.to_csv(tmp_path / "newer.csv", index=False)
    flags = ["--target", "sold", "--time-column", "day", "--horizon", 7, "--series", "shop", "--folds", 2]
    spec = json.dumps({"candidates": [{"learner": "theta"}], "interval": 0.8})
    printed = command("run", tmp_path / "sales.csv", *flags, "--spec", spec, "--out", tmp_path / "out", "--workers", 1)
    assert "2 backtests of 7 periods" in " ".join(printed.split())
    rows = json.loads(command("forecast", tmp_path / "out", tmp_path / "newer.csv", "--json"))["items"]
    assert (len(rows), rows[0]["shop"], rows[0]["day"]) == (28, "<b>north</b>", "2024-05-30")
    page = (tmp_path / "out" / "report.html").read_text()
    assert page.count("forecast, with its 80% interval") == 4
    assert "<b>north</b>" not in page
    command("rerun", tmp_path / "out", tmp_path / "sales.csv", "--out", tmp_path / "again")
    assert command("forecast", tmp_path / "again") == command("forecast", tmp_path / "out")
