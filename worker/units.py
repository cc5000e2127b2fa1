"""What a child does when it is woken: claim and run units until none is left."""

import logging
import math
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from foldwise.analysis.reasons.overall import reasons_of
from foldwise.errors import InvalidInput, SearchFailed
from foldwise.execution.final_fit import rebuild
from foldwise.execution.running import run_unit
from foldwise.execution.units import Round, Unit
from foldwise.learners.registry import check_plugins
from foldwise.planning.fit_time import why_hopeless
from foldwise.process.logs import logged_with
from foldwise.search.scheduler import next_round
from foldwise.store import Store, models, reasons, recovery, reruns, stored_jobs
from foldwise.store.errors import Conflict, DamagedFile, NotFound, Unavailable
from foldwise.store.files.artifacts import JobArtifacts, is_loadable
from foldwise.store.large_work import memory_limit
from foldwise.store.queue import follow_ups, leases, outcomes
from foldwise.store.queue.heartbeats import live_processes
from foldwise.store.queue.leases import Claim
from foldwise.store.registry import retraining

from .repair import repair
from .slots import Slot

# For what is no fit, such as fetching the table or drawing conclusions, unless a fit may take longer still.
_OTHER_WORK_SECONDS = 3_600
_RETRY_SECONDS, _LONGEST_PAUSE = 1, 15
_COMMIT_ATTEMPTS = 10

Commit = Callable[[], None]

log = logging.getLogger(__name__)


def drain(store: Store, slot: Slot, most_seconds: float = math.inf) -> None:
    """Run units until none is left, which spares each a trip through the broker."""
    try:
        while claim := leases.claim(store, slot.show, most_seconds):
            with logged_with(job_id=claim.job_id, unit=claim.lease.unit_id):
                commit = _attempt(store, slot, claim)
                slot.show(claim.lease)
                _persist(commit)
            slot.show(None)
    except Unavailable as error:
        log.warning("Work must wait. %s", error)
    finally:
        slot.show(None)


def _attempt(store: Store, slot: Slot, claim: Claim) -> Commit:
    """Do the unit's computing, and return what to tell the database."""
    slot.show(claim.lease, max(_OTHER_WORK_SECONDS, store.settings.max_fit_seconds))
    try:
        return _compute(store, slot, claim)
    except DamagedFile as error:
        return partial(recovery.redo_or_fail, store, claim, error.key)
    except (Unavailable, NotFound, Conflict) as error:
        # Storage is down, the job was just deleted, or it awaits a worker of a later release.
        log.warning("Handing the unit back. %s", error)
        return partial(leases.hand_back, store, claim.lease, min(claim.lease.attempt * _RETRY_SECONDS, _LONGEST_PAUSE))
    except MemoryError:
        stored_jobs.forget_job_data(store, claim.job_id)
        reason = f"it passed the memory limit of {store.settings.max_fit_bytes:,} bytes"
        return partial(leases.give_up, store, claim.lease, reason)
    except InvalidInput as error:
        log.warning("This worker cannot run the unit. %s", error)
        return partial(leases.give_up, store, claim.lease, error.message.rstrip("."))
    except Exception as error:
        log.exception("The unit met an unexpected error")
        stored_jobs.forget_job_data(store, claim.job_id)
        return partial(leases.give_up, store, claim.lease, f"it met an unexpected {type(error).__name__}")


def _compute(store: Store, slot: Slot, claim: Claim) -> Commit:
    artifacts = JobArtifacts(store, claim.job_id)
    try:
        if claim.kind in ("schedule", "work"):  # A finished job's model is rebuilt with the installed version.
            check_plugins(stored_jobs.job_data_of(store, claim.job_id).plan.plugins)
        return _schedule(store, claim, artifacts) if claim.kind == "schedule" else _fit(store, slot, claim, artifacts)
    finally:
        # Neither a result nor an error counts if it came of a file that was damaged meanwhile.
        stored_jobs.require_unchanged(store, artifacts)


def _schedule(store: Store, claim: Claim, artifacts: JobArtifacts) -> Commit:
    history = stored_jobs.history_of(store, claim.job_id, artifacts)
    # A member of the model that was fitted before an upgrade may not be loaded. Without its record it is fitted again.
    usable = [each for each in history.records if not each.outcome.model or is_loadable(each.outcome.model)]
    try:
        scheduled = next_round(stored_jobs.job_data_of(store, claim.job_id), replace(history, records=usable))
    except (SearchFailed, InvalidInput) as error:
        log.info("The job failed")
        return partial(outcomes.fail, store, claim.lease, str(error))
    if isinstance(scheduled, Round):
        return partial(outcomes.add_round, store, claim.lease, scheduled)
    scheduled = reruns.with_comparison(store, claim.job_id, history, scheduled)
    log.info("The job succeeded")
    stored_jobs.require_unchanged(store, artifacts)
    stored_jobs.forget_job_data(store, claim.job_id)
    return partial(outcomes.conclude, store, claim.lease, scheduled, artifacts.bytes_saved)


def _fit(store: Store, slot: Slot, claim: Claim, artifacts: JobArtifacts) -> Commit:
    started = time.monotonic()
    job_data = stored_jobs.job_data_of(store, claim.job_id)

    def on_fit(fits: float) -> None:
        slot.show(claim.lease, max(fits, 1) * store.settings.max_fit_seconds)

    finish = partial(follow_ups.finish, store, claim.lease)
    with memory_limit(store.settings.max_fit_bytes):
        if claim.kind == "repair":
            left = repair(store, claim, artifacts, on_fit)
            return partial(finish, failure=f"the work no longer gives the very bits of {left[0]}" if left else None)
        if claim.kind == "promote":
            retraining.decide(store, claim)
            return finish
        if claim.kind in ("rebuild", reasons.KIND):
            models.reuse_encoder(store, artifacts)
        if claim.kind == "rebuild":
            rebuilt = rebuild(job_data, stored_jobs.recipe_of(store, claim.job_id), artifacts, on_fit)
            return partial(models.finish_rebuild, store, claim.lease, rebuilt)
        if claim.kind == reasons.KIND:
            model = models.stored_model(artifacts, store, str(claim.payload))
            try:
                return partial(finish, outcome=reasons_of(job_data, model, on_fit).model_dump_json())
            except SearchFailed as error:
                return partial(finish, failure=str(error).rstrip("."))
        unit = Unit.model_validate_json(str(claim.payload))
        for params in (params for batch in unit.batches for params in batch.params):
            if reason := why_hopeless(params, job_data.plan.shape, store.settings.max_fit_seconds):
                return partial(leases.give_up, store, claim.lease, reason)
        if unit.threads > 1:  # The scheduler counts the workers of every host.
            here = live_processes(store.database, here=True)
            unit = unit.model_copy(update={"threads": max(1, min(unit.threads, here))})
        outcome = run_unit(job_data, unit, artifacts, on_fit)
    seconds = time.monotonic() - started
    return partial(outcomes.finish_unit, store, claim.lease, outcome, artifacts.bytes_saved, seconds)


def _persist(commit: Commit) -> None:
    """Commit finished work, waiting out a restart of the database. A repeated commit does nothing."""
    for _ in range(_COMMIT_ATTEMPTS - 1):
        with suppress(Unavailable):
            return commit()
        time.sleep(_RETRY_SECONDS)
    return commit()
