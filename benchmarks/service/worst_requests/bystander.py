"""Another owner, who keeps making small requests from a process of their own, and watches the API's memory."""

import multiprocessing
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import httpx
import psutil

from tests.app.calls import succeed

_PAUSE_SECONDS = 0.01


@dataclass
class Seen:
    """The worst of what happened during one request."""

    seconds: float = 0
    api_seconds: float = 0
    """The processor time of the API during that slowest request. If it is far less, the machine was busy."""
    api_bytes: int = 0
    """The growth of the API's own process."""
    child_bytes: int = 0
    """The size of its largest child."""


class Bystander:
    def __init__(self, url, key, api_pid):
        context = multiprocessing.get_context("spawn")
        self._connection, theirs = context.Pipe()
        self._process = context.Process(target=_live, args=(theirs, url, key, api_pid), daemon=True)

    def __enter__(self):
        self._process.start()
        self._connection.recv()
        return self

    def __exit__(self, *error):
        self._process.kill()
        self._process.join()

    @contextmanager
    def watching(self):
        """What is seen during the block, which is filled in when it ends."""
        seen = Seen()
        self._connection.send("start")
        self._connection.recv()
        yield seen
        self._connection.send("stop")
        vars(seen).update(vars(self._connection.recv()))


def _live(connection, url, key, api_pid):
    http = httpx.Client(base_url=url, headers={"Authorization": f"Bearer {key}"}, timeout=120)
    job, api = succeed(http), psutil.Process(api_pid)
    # One that reads the database, one that predicts, and one that takes a turn with the slow threads.
    requests = [
        lambda: http.get(f"/v1/jobs/{job['id']}"),
        lambda: http.post(f"/v1/jobs/{job['id']}/predictions", json={"rows": [{"a": 0, "b": 1, "kind": "red"}]}),
        lambda: http.get(f"/v1/datasets/{job['dataset_id']}/histograms"),
    ]
    for request in requests:
        request().raise_for_status()
    connection.send("ready")
    while connection.recv():
        seen, ended = Seen(), threading.Event()
        (watcher := threading.Thread(target=_watch_memory, args=(api, api.memory_info().rss, seen, ended))).start()
        connection.send("watching")
        while not ended.is_set():
            for request in requests:
                started, spent = time.monotonic(), sum(api.cpu_times()[:2])
                request().raise_for_status()
                if (seconds := time.monotonic() - started) > seen.seconds:
                    seen.seconds, seen.api_seconds = seconds, sum(api.cpu_times()[:2]) - spent
            if connection.poll(_PAUSE_SECONDS):
                ended.set()
        watcher.join()
        connection.recv()
        connection.send(seen)


def _watch_memory(api, before, seen, ended):
    children, listed = [], 0
    while not ended.wait(_PAUSE_SECONDS):
        seen.api_bytes = max(seen.api_bytes, api.memory_info().rss - before)
        if time.monotonic() > listed + 0.5:
            children, listed = api.children(recursive=True), time.monotonic()
        for child in children:
            with suppress(psutil.Error):
                seen.child_bytes = max(seen.child_bytes, child.memory_info().rss)
