"""Loading exports by their model card's snippets, and running a service's jobs in this process."""

import json
import tempfile
from pathlib import Path

from foldwise.worker.slots import Slot
from foldwise.worker.units import drain

from tests.app.calls import body, get_job


def by_snippet(snippet, path):
    """The snippet's function from a frame to the predictions and the probabilities."""
    names = {"__name__": "snippet"}
    exec(snippet, names)
    return names["load"](str(path))


def exports_of(selection, folder):
    """Each format on offer, loaded."""
    loaded = {}
    for format, snippet in selection.card().snippets.items():
        selection.export(path := folder / f"model.{format}")
        loaded[format] = by_snippet(snippet, path)
    return loaded


def work(api):
    with tempfile.TemporaryDirectory() as folder:
        drain(api.app.state.store, Slot(Path(folder)))


def served(api, text, options=None, **spec):
    """The address of a job that has succeeded on this CSV file."""
    files, data = (
        {"file": ("table.csv", text.encode())},
        {"spec": json.dumps(spec), "options": json.dumps(options or {})},
    )
    job = body(api.post("/v1/jobs/upload", files=files, data=data), 202)
    work(api)
    assert get_job(api, job)["status"] == "succeeded"
    return f"/v1/jobs/{job['id']}"


def downloaded(api, address, format, folder, **params):
    reply = api.get(f"{address}/model", params={"format": format, **params})
    assert reply.status_code == 200, reply.text
    (path := folder / f"downloaded.{format}").write_bytes(reply.content)
    return path
