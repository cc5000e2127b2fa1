"""Predictions by named models over HTTP, with keys on, beside a bare FastAPI route and MLflow's server.

python -m benchmarks.service.serving TABLES [--mlflow PYTHON] [--keep FOLDER]
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import httpx
import numpy as np
import pandas as pd
import psutil

import foldwise
from tests.services import Server, environment, free_port, serve

MODELS, TURNS, BATCH_ROWS, FILE_ROWS = 20, 200, 100, 1_000_000
_SAVE_FOR_MLFLOW = (
    "import sys, joblib, mlflow.sklearn; mlflow.sklearn.save_model("
    "joblib.load(sys.argv[1]), sys.argv[2], serialization_format='cloudpickle', pip_requirements=[])"
)


@dataclass
class Served:
    name: str
    frame: pd.DataFrame
    """Its training rows, without the target."""

    @property
    def route(self):
        return f"/v1/models/{self.name}/predictions"

    def body(self, first, rows=1, key="rows"):
        return f'{{"{key}": {self.frame[first : first + rows].to_json(orient="records")}}}'.encode()


def register(client, folder):
    """An automatic model for each of the folder's first tables, unless the service has it already."""
    known = {model.name for model in client.models}
    for table in json.loads((folder / "index.json").read_text())[:MODELS]:
        file = folder / f"{table['name']}.train.csv.gz"
        if table["name"] not in known:
            spec = {key: table[key] for key in ("target", "task", "metric")} | {"effort": "quick"}
            client.models.add(table["name"], client.wait(client.submit(file, spec)))
        yield Served(table["name"], pd.read_csv(file, low_memory=False).drop(columns=table["target"]))


def seconds(http, route, body):
    started = time.perf_counter()
    reply = http.post(route, content=body)
    took = time.perf_counter() - started
    assert reply.is_success, reply.text[:300]
    return took


def in_turn(ours, bare, models, rows, turns):
    """Median milliseconds [models, ours and bare], with each request to another model than the last."""
    bodies = [[model.body(turn, rows) for turn in range(turns + 1)] for model in models]
    times = [
        [
            (seconds(ours, model.route, body[turn]), seconds(bare, "/predictions", body[turn]))
            for model, body in zip(models, bodies, strict=True)
        ]
        for turn in range(turns + 1)
    ]
    return 1000 * np.median(times[1:], axis=0)


def requests_a_second(http, route, body, callers=4, duration=5):
    def call(until):
        count = 0
        while time.perf_counter() < until:
            count += bool(seconds(http, route, body))
        return count

    seconds(http, route, body)
    with ThreadPoolExecutor(callers) as threads:
        return sum(threads.map(call, [time.perf_counter() + duration] * callers)) / duration


def large_file(http, service, model, folder):
    """The seconds for a file of a million rows, and by how many MB the API and all its processes grew."""
    model.frame.sample(FILE_ROWS, replace=True, random_state=0).to_csv(path := folder / "large.csv", index=False)

    def megabytes():
        sizes = []
        for process in service.family():
            with suppress(psutil.Error):
                sizes.append(process.memory_info().rss / 2**20)
        return np.array([sizes[0], sum(sizes)])

    before = peak = megabytes()
    with ThreadPoolExecutor(1) as thread, path.open("rb") as file:
        started = time.perf_counter()
        reply = thread.submit(http.post, f"{model.route}/file", files={"file": file})
        while not reply.done():
            peak = np.maximum(peak, megabytes())
            time.sleep(0.05)
    assert reply.result().content.count(b"\n") == FILE_ROWS + 1, reply.result().text[:300]
    return time.perf_counter() - started, path.stat().st_size / 2**20, *(peak - before)


def peer_server(command, folder, probe, env=None):
    url = f"http://127.0.0.1:{(port := free_port())}"
    server = Server([*command, "--port", str(port)], folder / "peer.log", lambda: httpx.get(url + probe), url)
    server.options = {"env": env}
    return server


def mlflow_server(python, client, model, folder):
    client.models.export(model.name, folder / "model.joblib")
    subprocess.run([python, "-c", _SAVE_FOR_MLFLOW, folder / "model.joblib", folder / "mlflow"], check=True)
    env = environment() | {"MLFLOW_DISABLE_TELEMETRY": "true"}
    env["PATH"] = f"{python.parent}:{env['PATH']}"
    command = [python, "-m", "mlflow", "models", "serve", "-m", folder / "mlflow", "--env-manager", "local"]
    return peer_server(command, folder, "/ping", env)


def json_client(url, **headers):
    return httpx.Client(base_url=url, headers={"Content-Type": "application/json", **headers}, timeout=600)


def measure(given, folder):
    kept = given.keep or folder
    uvicorn = [sys.executable, "-m", "uvicorn", "benchmarks.service.bare_route:app", "--no-access-log"]
    with (
        serve(kept, workers=1, auth="keys", max_requests_per_minute=10**7) as service,
        peer_server(uvicorn, folder, "/docs").start() as peer,
        foldwise.Client(service.url, key := (kept / "data" / "key").read_text().strip()) as client,
        json_client(service.url, Authorization=f"Bearer {key}") as ours,
        json_client(peer.url) as bare,
    ):
        models = list(register(client, given.tables))
        single, batch = in_turn(ours, bare, models, 1, TURNS), in_turn(ours, bare, models, BATCH_ROWS, TURNS // 20)
        ratios = single[:, 0] / single[:, 1]
        print(f"| Model | One row, ms | Bare route, ms | Ratio | {BATCH_ROWS} rows, ms | Bare route, ms |")
        for model, one, ratio, many in zip(models, single, ratios, batch, strict=True):
            print(f"| {model.name} | {one[0]:.2f} | {one[1]:.2f} | {ratio:.1f} | {many[0]:.1f} | {many[1]:.2f} |")
        print(
            f"One row takes {np.median(ratios):.1f} times the bare route's at the median, {ratios.max():.1f} at worst."
        )
        median = models[np.argsort(ratios)[len(models) // 2]]
        print(f"{median.name}: {requests_a_second(ours, median.route, median.body(0)):.0f} requests a second")
        if given.mlflow:
            with mlflow_server(given.mlflow, client, median, folder).start() as mlflow, json_client(mlflow.url) as http:
                rate = requests_a_second(http, "/invocations", median.body(0, key="dataframe_records"))
            print(f"MLflow, on the same model: {rate:.0f} requests a second")
        del ours.headers["Content-Type"]
        took, size, api, in_all = large_file(ours, service, median, folder)
        print(f"{FILE_ROWS:,} rows, {size:.0f} MB: {took:.1f} s; the API grew by {api:.0f} MB, all by {in_all:.0f} MB")


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.service.serving", description=__doc__)
    parser.add_argument("tables", type=Path, help="a folder of tables with its index.json, as for `benchmarks.auto`")
    parser.add_argument("--mlflow", type=Path, metavar="PYTHON", help="one that has MLflow and the models' libraries")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keeps the models for the next run")
    with tempfile.TemporaryDirectory() as folder:
        measure(parser.parse_args(), Path(folder))


if __name__ == "__main__":
    main()
