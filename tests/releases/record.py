"""Record what a release stores and answers: `python -m tests.releases.record FOLDWISE`.

FOLDWISE is that release's own command. Run this once for a release, and never again. It makes <version>/ with

    table.csv, answers.json     the table, and what each spec of `jobs.REPEATED` found on it
    stored.zip                  data/, a data folder; run/, a folder of `foldwise run`; said.json, what was said of both
"""

import io
import json
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pandas as pd

from benchmarks.caller import Caller
from tests import services
from tests.releases.jobs import DATE_AND_TEXT, FEATURES, FORECAST, REPEATED, RUN, STORED, series, table

HERE = Path(__file__).parent
RELEASES = sorted(path.parent for path in HERE.glob("*/stored.zip"))
NEW_ROWS = 6
# A worker shows no lease between two turns, and this one ends there.
_SOME_TURNS = """
import os, sys, types
from foldwise.process.settings import Settings
from foldwise.store import open_store
from foldwise.worker.units import drain

turns = iter(range(int(sys.argv[1]) - 1, -1, -1))
show = lambda lease, *more, **named: lease is None and next(turns) == 0 and os._exit(0)
drain(open_store(Settings()), types.SimpleNamespace(show=show))
"""


def columns_of(text):
    return json.loads(pd.read_csv(io.StringIO(text)).to_json(double_precision=15))


def new_rows(folder):
    return pd.read_csv(folder / "table.csv").filter(FEATURES + DATE_AND_TEXT).head(NEW_ROWS)


def predicted_file(caller, place, rows):
    file = {"file": ("new.csv", rows.to_csv(index=False).encode())}
    return columns_of(caller.call("POST", f"/v1/{place}/predictions/file", files=file).text)


def findings(caller, job_id, rows):
    best = caller.ended(job_id)["result"]["best"]
    candidates = sorted(caller.items(f"/v1/jobs/{job_id}/candidates"), key=lambda each: each["index"])
    return {
        "best": best["params"],
        "candidates": [{name: each[name] for name in ("params", "status", "e_cv")} for each in candidates],
        "predicted": predicted_file(caller, f"jobs/{job_id}", rows),
    }


def said_of(caller, job_id, rows):
    path = f"/v1/jobs/{job_id}"
    first, second = (each["index"] for each in caller.items(f"{path}/candidates")[:2])
    routes = ["", "/candidates", f"/candidates/{first}", "/splits", f"/comparison?first={first}&second={second}"]
    tables = [f"/candidates/{first}/held-out", "/splits?format=csv"]
    return {
        "routes": {path + each: caller.call("GET", path + each).json() for each in routes},
        "tables": {path + each: columns_of(caller.call("GET", path + each).text) for each in tables},
        "card": caller.call("GET", f"{path}/model/card").json(),
        "findings": findings(caller, job_id, rows),
    }


def answers_by_name(caller, rows):
    return {
        "versions": [caller.call("GET", f"/v1/models/{name}/versions/1").json() for name in ("demand", "buyers")],
        "forecast": columns_of(caller.call("GET", "/v1/models/demand/forecast").text),
        "predicted": predicted_file(caller, "models/buyers", rows),
    }


def change(stack, statements):
    path = Path(stack.env["FOLDWISE_DATA_DIR"], "foldwise.db")
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.executescript(statements)


def stop_halfway(caller, stack, spec, units):
    """Copies of a job that takes this many units, each stopped at another stage."""
    stack.workers[0].stop()
    python, copies = Path(services.FOLDWISE).with_name("python"), []
    for turns in (3, units // 2, units * 3 // 2):
        copies.append(caller.submit(spec))
        subprocess.run([python, "-P", "-c", _SOME_TURNS, str(turns)], env=stack.env, check=True)
        # Its units are put off, so that the next copy has every turn.
        change(stack, f"UPDATE units SET due_at = due_at + 1e6 WHERE status = 'waiting' AND job_id = '{copies[-1]}'")
    change(stack, "UPDATE units SET due_at = due_at - 1e6 WHERE status = 'waiting'")
    stopped = {job_id: caller.job(job_id) for job_id in copies}
    assert [job["status"] for job in stopped.values()] == ["running"] * len(copies)
    return {job_id: job["progress"] for job_id, job in stopped.items()}


def record_answers(folder, release):
    with services.serve(folder, 1) as server, Caller(server.url) as caller:
        dataset = {"dataset_id": caller.upload(table())}
        found = {
            name: {"spec": spec} | findings(caller, caller.submit(spec | dataset), new_rows(release))
            for name, spec in REPEATED.items()
        }
    lines = ",\n".join(f"{json.dumps(name)}: {json.dumps(answer)}" for name, answer in found.items())
    (release / "answers.json").write_text(f"{{\n{lines}\n}}\n")


def record_stored(folder, release):
    kept, rows = folder / "kept", new_rows(release)
    with services.stack("sqlite", folder, processes=1, data_dir=kept / "data") as stack, Caller(stack.url) as caller:
        dataset = {"dataset_id": caller.upload(table())}
        ids = {name: caller.ended(caller.submit(spec | dataset))["id"] for name, spec in STORED.items()}
        said = {"jobs": {name: {"id": job_id} | said_of(caller, job_id, rows) for name, job_id in ids.items()}}
        forecast = caller.ended(caller.submit(FORECAST | {"dataset_id": caller.upload(series())}))["id"]
        for model, job_id in {"demand": forecast, "buyers": ids["a monotone decision with a test part"]}.items():
            caller.call("POST", f"/v1/models/{model}/versions", json={"job_id": job_id})
        said["models"] = answers_by_name(caller, rows)
        name = "raced and refined"
        units = caller.job(ids[name])["progress"]["total"]
        said["stopped"] = {name: stop_halfway(caller, stack, STORED[name] | dataset, units)}
    change(stack, "DELETE FROM workers; VACUUM")  # Heartbeats name the host that this ran on.
    for derived in ("run", "cache", "broker"):
        shutil.rmtree(kept / "data" / derived)
    (kept / "data" / "reserve").unlink()  # Large, and written anew at each start.

    env, spec = services.environment(), json.dumps(RUN)
    services.run_foldwise("run", release / "table.csv", "--spec", spec, "--out", kept / "run", env=env)
    (kept / "run" / "report.html").unlink()
    said["run"] = columns_of(services.run_foldwise("predict", kept / "run", release / "table.csv", env=env).stdout)
    (kept / "said.json").write_text(json.dumps(said))
    shutil.make_archive(release / "stored", "zip", kept)


def main(command):
    services.FOLDWISE = command
    release = HERE / services.run_foldwise("--version", env=services.environment()).stdout.split()[-1]
    release.mkdir()
    table().to_csv(release / "table.csv", index=False)
    for record in (record_stored, record_answers):
        with tempfile.TemporaryDirectory(prefix="foldwise-release-") as folder:
            record(Path(folder), release)


if __name__ == "__main__":
    main(*sys.argv[1:])
