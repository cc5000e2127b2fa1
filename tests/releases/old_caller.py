"""A program written against 1.0.0's client: `python old_caller.py URL TABLE SPEC JOB...`. It prints what it saw."""

import json
import sys
from pathlib import Path

import pandas as pd

import foldwise

url, table, spec, *later_jobs = sys.argv[1:]
frame = pd.read_csv(table)
with foldwise.Client(url, retry_for=0) as client:
    client.ping()
    parts = client.split(client.upload(frame, name="old caller"), size=20, seed=11)
    job = client.run(parts.train, foldwise.Spec(**json.loads(spec)))
    again = client.run(spec=job.spec)
    client.export(job, "model.json")
    client.report(job, "report.html")
    try:
        client.submit(parts.train, target="absent")
    except foldwise.ServiceError as error:
        refused = error.problem.errors[0].field
    seen = {
        "module": foldwise.__file__,
        "job": job.id,
        "e_cv": [job.result.best.e_cv, again.result.best.e_cv, float(client.leaderboard(job).e_cv.min())],
        "held_out": len(client.held_out(job)),
        "tested": client.test(job, parts.test).rows,
        "predicted": client.predict(job, frame.head(3)).prediction.tolist(),
        "loaded": client.load_model(job).predict(frame.head(3)).tolist(),
        "files": sorted(path.name for path in Path().glob("*.*")),
        "refused": refused,
        "jobs": [each.id for each in client.jobs()],
        "datasets": [each.id for each in client.datasets()],
        "later": {
            each: [client.wait(each).result.best.e_cv, client.candidates(each)[0].e_cv, client.card(each).rows]
            for each in later_jobs
        },
    }
    client.delete_job(client.cancel(again))
print(json.dumps(seen))
