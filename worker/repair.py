"""Computing a finished job's lost files again."""

from contextlib import suppress

from foldwise.errors import SearchFailed
from foldwise.execution.final_fit import rebuild
from foldwise.execution.running import run_unit
from foldwise.execution.units import Outcome, Unit
from foldwise.search.scheduler import next_round
from foldwise.solvers import OnFit
from foldwise.store import Store, recovery, stored_jobs
from foldwise.store.errors import DamagedFile
from foldwise.store.files.artifacts import JobArtifacts, is_model
from foldwise.store.files.inventory import damaged_among, job_keys
from foldwise.store.queue.leases import Claim


def repair(store: Store, claim: Claim, artifacts: JobArtifacts, on_fit: OnFit) -> list[str]:
    """Make the damaged files again, in the order of their making. Return the keys that could not be restored."""
    job_id = claim.job_id
    job_data = stored_jobs.job_data_of(store, job_id)
    damaged = damaged_among(store, job_keys(store.database, job_id))

    def replace(old: str | None, new: str | None) -> None:
        if old in damaged and old and new and old != new:
            stored_jobs.require_unchanged(store, artifacts)
            recovery.replace_models(store, claim.lease, {old: new})
            damaged.remove(old)

    members = set()
    for payload, outcome in recovery.units_that_made(store, job_id, damaged):
        members.add(member := Outcome.model_validate_json(outcome).model)
        replace(member, run_unit(job_data, Unit.model_validate_json(payload), artifacts, on_fit).model)
    if conclusion := stored_jobs.conclusion_of(store, job_id):
        if assembled := [key for key in damaged if is_model(key) and key not in members]:
            rebuilt = rebuild(job_data, conclusion.recipe, artifacts, on_fit)
            for key in assembled:
                replace(key, rebuilt.model)
        if damaged_among(store, damaged):
            # What is left was written by the job's conclusion.
            with suppress(SearchFailed, DamagedFile):
                next_round(job_data, stored_jobs.history_of(store, job_id, artifacts))
    return damaged_among(store, damaged)
