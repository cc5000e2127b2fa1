"""A calling service, for the fault and load harnesses: it retries as the API asks, and notes every answer."""

import hashlib
import time
import uuid
from collections import Counter, defaultdict
from contextlib import suppress

import httpx

PATIENCE_SECONDS = 180


class Caller:
    """Threads may share one."""

    def __init__(self, url):
        self.http = httpx.Client(base_url=url, timeout=90, limits=httpx.Limits(max_connections=None))
        self.seconds = defaultdict(list)
        self._statuses = []

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.http.close()

    @property
    def statuses(self):
        """How often each status came. A broken connection counts as 0."""
        return Counter(self._statuses)

    def call(self, method, path, *, timed_as=None, key=None, **request):
        """The answer, after as many tries as an outage takes. Any other error is raised."""
        headers = {"Idempotency-Key": key or uuid.uuid4().hex} if method == "POST" else {}
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            started, reply = time.monotonic(), None
            with suppress(httpx.TransportError):
                reply = self.http.request(method, path, headers=headers, **request)
            self._statuses.append(0 if reply is None else reply.status_code)
            if reply is not None and reply.status_code not in (429, 503):
                assert reply.is_success, f"{method} {path}: {reply.status_code} {reply.text}"
                self.seconds[timed_as].append(time.monotonic() - started)
                return reply
            time.sleep(0.2)
        raise TimeoutError(f"{method} {path} had no answer in {PATIENCE_SECONDS} s")

    def upload(self, frame):
        file = {"file": ("table.csv", frame.to_csv(index=False).encode())}
        return self.call("POST", "/v1/datasets", files=file, timed_as="upload").json()["id"]

    def submit(self, spec, key=None):
        return self.call("POST", "/v1/jobs", json=spec, key=key, timed_as="submit").json()["id"]

    def job(self, job_id, wait=0):
        return self.call("GET", f"/v1/jobs/{job_id}", params={"wait": wait}, timed_as=None if wait else "read").json()

    def ended(self, job_id):
        """The job, once it has succeeded. It may take any time, but must not stand still."""
        done, since = None, time.monotonic()
        while (job := self.job(job_id, wait=10))["status"] in ("queued", "running"):
            if job["progress"]["done"] != done:
                done, since = job["progress"]["done"], time.monotonic()
            assert time.monotonic() - since < PATIENCE_SECONDS, f"{job_id} stands still at {job['progress']}"
        assert job["status"] == "succeeded", f"{job_id} {job['status']}: {job['error']}"
        return job

    def items(self, path, **params):
        page = self.call("GET", path, params={"limit": 1000, **params}).json()
        more = self.items(path, **params | {"cursor": page["next_cursor"]}) if page["next_cursor"] else []
        return page["items"] + more

    def findings(self, job_id, rows):
        """All that a job found, in a form that differs if one bit does. `rows` are for g to predict."""
        job, path = self.ended(job_id), f"/v1/jobs/{job_id}"
        indexes = [candidate["index"] for candidate in self.items(f"{path}/candidates")]
        held_out = self.call("GET", f"{path}/candidates/{indexes[0]}/held-out", params={"format": "parquet"})
        return {
            "result": job["result"],
            "progress": job["progress"],
            "candidates": [self.call("GET", f"{path}/candidates/{index}").json() for index in indexes],
            "held_out": hashlib.sha256(held_out.content).hexdigest(),
            "predictions": self.call("POST", f"{path}/predictions", json={"rows": rows}).json(),
        }
