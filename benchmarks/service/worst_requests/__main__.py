"""The worst legal and the worst malformed requests to each route, while another owner keeps making small ones.

python -m benchmarks.service.worst_requests [malformed] [crowd] [specs] [SUBJECT...] [--routes OPERATION_ID...]

It fails if the other owner waits 250 ms, if the API's process grows by 200 MB during a request, if one gets a 500,
or if the OpenAPI document has a route that is not tried. It starts its own service on loopback.
"""

import argparse
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import get_args

import httpx

from benchmarks.service.worst_requests.bystander import Bystander
from benchmarks.service.worst_requests.legal import LEGAL, SHOW_A_SPEC, Session, longest_specs, uncovered
from benchmarks.service.worst_requests.malformed import malformed
from benchmarks.service.worst_requests.subjects import SUBJECTS
from foldwise.schemas.written_tables import TableName
from tests.services import run_foldwise, stack

MOST_SECONDS, MOST_BYTES = 0.25, 200e6
_MAKE_THE_JOB = ("upload_dataset", "submit_job")
_AT_ONCE = 12
_PATIENCE_SECONDS = 1_800


def operations_of(document):
    return {
        operation["operationId"]: operation | {"method": method, "path": path}
        for path, methods in document["paths"].items()
        for method, operation in methods.items()
    }


class Trial:
    """One owner's requests, each with what the bystander saw meanwhile."""

    def __init__(self, http, bystander, routes):
        self._http, self._bystander = http, bystander
        self.operations = operations_of(http.get("/openapi.json").json())
        self._routes = routes or list(self.operations)
        self.records, self.faults, self._part = [], [], ""

    def run(self, part):
        self._part = part
        self.legal(part) if part in SUBJECTS else getattr(self, part)()

    def legal(self, subject):
        session = self._prepared(subject)
        for name, requests in LEGAL.items():
            if name in self._routes and name not in _MAKE_THE_JOB:
                for number, request in enumerate(requests(session)):
                    reply = self._send(name, f"{subject} #{number + 1}", session, request)
                    if reply.status_code == 202:
                        self._cancel(session, reply.json())

    def malformed(self):
        session = self._prepared("long-small")
        session.ids |= {"section": "search", "table": get_args(TableName)[0]}
        self._http.post(f"/v1/models/{session.ids['name']}/versions", json={"job_id": session.ids["job_id"]})
        # Deletions come last, since one with an odd header is still carried out.
        for name in (name for name in LEGAL if name in self._routes):
            for label, request in malformed(self.operations[name]):
                if (reply := self._send(name, label, session, request, "malformed")).status_code == 202:
                    self._cancel(session, reply.json())

    def crowd(self):
        """Many slow requests at once, to the API's own threads and to its children."""
        for subject in ("long-small", "wide-large"):
            session = self._prepared(subject)
            for name in ("list_histograms", "get_report_held_out", "predict_file"):
                self._send(name, f"{subject}, {_AT_ONCE} at once", session, LEGAL[name](session)[0], copies=_AT_ONCE)

    def specs(self):
        """A job whose spec is long, which every answer about it repeats."""
        session = Session("specs", SUBJECTS["candidates-small"]())
        session.ids["dataset_id"] = self._http.post("/v1/datasets", **session.file).json()["id"]
        for label, spec in longest_specs(session).items():
            if (reply := self._send("submit_job", label, session, {"json": spec})).is_success:
                session.ids["job_id"] = reply.json()["id"]
                for name in SHOW_A_SPEC:
                    self._send(name, label, session, LEGAL[name](session)[0])

    def _prepared(self, subject):
        session = Session(subject, SUBJECTS[subject]())
        for name, made in zip(_MAKE_THE_JOB, ("dataset_id", "job_id"), strict=True):
            reply = self._send(name, subject, session, LEGAL[name](session)[0])
            assert reply.is_success, reply.text
            session.ids[made] = reply.json()["id"]
        session.ids["other_id"] = self._http.post("/v1/datasets", **session.other_file).json()["id"]
        deadline, path = time.monotonic() + _PATIENCE_SECONDS, f"/v1/jobs/{session.ids['job_id']}"
        while (job := self._http.get(path, params={"wait": 60}).json())["status"] != "succeeded":
            assert job["ended_at"] is None, job["error"]
            assert time.monotonic() < deadline
        return session

    def _cancel(self, session, accepted):
        """Only accepting it is the API's work."""
        job_id = accepted.get("job", accepted)["id"]
        session.ids["retraining"] = job_id
        self._http.post(f"/v1/jobs/{job_id}/cancel").raise_for_status()

    def _send(self, name, label, session, request, kind="legal", copies=1):
        operation, options = self.operations[name], dict(request)
        path = operation["path"].format(**session.ids | options.pop("ids", {}))

        def send(_):
            return self._http.request(operation["method"], path, **options)

        started = time.monotonic()
        with self._bystander.watching() as seen, ThreadPoolExecutor(copies) as threads:
            reply, *_ = threads.map(send, range(copies))
        line = (
            f"{name}, {label}: {reply.status_code} in {time.monotonic() - started:.1f} s; the other waited "
            f"{seen.seconds * 1000:.0f} ms ({seen.api_seconds * 1000:.0f} ms of the API's CPU), "
            f"the API grew {seen.api_bytes / 1e6:.0f} MB, a child had {seen.child_bytes / 1e6:.0f} MB"
        )
        print(line, flush=True)
        self.records.append((self._part, name, kind, seen, reply.status_code))
        if seen.seconds >= MOST_SECONDS or seen.api_bytes >= MOST_BYTES or reply.status_code == 500:
            self.faults.append(line)
        return reply

    def summary(self):
        yield "| Part | Requests | The other owner's slowest | The API's growth | The largest child |"
        yield "| --- | --- | --- | --- | --- |"
        for part, records in groupby(self.records, itemgetter(0)):
            seen = [each for *_, each, _ in records]
            seconds, _, api, child = (max(values) for values in zip(*(vars(s).values() for s in seen), strict=True))
            yield f"| {part} | {len(seen)} | {seconds * 1000:.0f} ms | {api / 1e6:.0f} MB | {child / 1e6:.0f} MB |"

    def never_answered(self):
        """The routes whose every legal request was refused, and so proved nothing."""
        answered = {name for _, name, kind, _, status in self.records if kind == "legal" and status < 400}
        return sorted(set(self._routes) - answered)


def main():
    parts = [*SUBJECTS, "malformed", "crowd", "specs"]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", default=parts, help=", ".join(parts))
    parser.add_argument("--routes", nargs="+", help="only these operation IDs")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"no part is named {unknown.pop()}")
    with (
        tempfile.TemporaryDirectory(prefix="foldwise-worst-") as folder,
        stack("sqlite", Path(folder), processes=1, auth="keys", log_level="warning") as running,
    ):
        heavy, other = (run_foldwise("keys", "create", name, env=running.env).stdout.strip() for name in ("ann", "bob"))
        with (
            httpx.Client(
                base_url=running.url, headers={"Authorization": f"Bearer {heavy}"}, timeout=_PATIENCE_SECONDS
            ) as http,
            Bystander(running.url, other, running.api.process.pid) as bystander,
        ):
            trial = Trial(http, bystander, options.routes)
            trial.faults += [f"{name} has no worst request" for name in uncovered(trial.operations)]
            for part in options.parts:
                trial.run(part)
        if options.parts == parts:
            trial.faults += [f"{name} refused every legal request" for name in trial.never_answered()]
        errors = [line for line in running.api.log.read_text().splitlines() if '"level": "error"' in line]
    print("", *trial.summary(), *(f"FAULT: {fault}" for fault in [*trial.faults, *errors]), sep="\n")
    return bool(trial.faults or errors)


if __name__ == "__main__":
    raise SystemExit(main())
