"""A short run of the fault harness. `python -m benchmarks.service.faults` is the long one."""

import math
from functools import wraps

import psutil
import pytest
from foldwise.worker.slots import read_slot

from benchmarks.service import fault_kinds
from benchmarks.service.faults import SPECS, disturb, schedule, start_stack
from benchmarks.service.model_faults import disturb_model
from tests.services import eventually, slot_of


class MidUnitTarget(fault_kinds.Target):
    """Its child is held still in mid-unit. With so few faults, all could otherwise land between units."""

    def child(self):
        child = super().child()
        slot = slot_of(child, self.data_dir)

        def caught():
            child.suspend()
            eventually(lambda: child.status() == psutil.STATUS_STOPPED, "the child to stop")
            if not (computing := read_slot(slot).computing):
                child.resume()
            return computing

        eventually(caught, "the child to compute")
        return child


def in_mid_unit(fault):
    return wraps(fault)(lambda target: fault(MidUnitTarget(**vars(target))))


QUICK = {
    "sqlite": [
        in_mid_unit(fault_kinds.kill_child),
        fault_kinds.kill_worker,
        fault_kinds.fill_disk,
        fault_kinds.flush_broker,
        fault_kinds.fail_storage,
        fault_kinds.zero_stored_file,
        fault_kinds.damage_cache,
    ],
    "postgres": [
        in_mid_unit(fault_kinds.freeze_child),
        fault_kinds.kill_worker,
        fault_kinds.restart_redis,
        fault_kinds.pass_visibility_timeout,
        fault_kinds.crash_postgres,
        fault_kinds.lose_stored_file,
        fault_kinds.duplicate_messages,
    ],
}


@pytest.mark.parametrize("kind", QUICK)
def test_every_accepted_job_ends_with_the_undisturbed_result(kind, tmp_path):
    with start_stack(kind, tmp_path, workers=1, **fault_kinds.SETTINGS) as running:
        report = disturb(running, QUICK[kind], seed=0, specs=SPECS[:1])
    assert report.jobs >= 2
    assert report.units_run_again >= 1
    assert not report.differing


def test_each_answer_of_a_named_model_is_that_of_the_version_which_it_names(tmp_path):
    with start_stack("postgres", tmp_path, workers=1, **fault_kinds.SETTINGS) as running:
        report = disturb_model(running, 10, [fault_kinds.kill_api, fault_kinds.restart_postgres], seed=0)
    assert report.answers > 10
    assert (report.wrong, report.retrainings.total(), report.retrainings["failed"]) == (0, 2, 0)
    # A busy machine stretches lags, so only the long run bounds them. This one would be a version that was never live.
    assert report.longest_lag < math.inf


@pytest.mark.parametrize("kind", fault_kinds.FAULTS)
def test_a_long_run_is_seeded_and_leaves_no_fault_out(kind):
    faults = schedule(kind, 200, seed=0)
    assert faults == schedule(kind, 200, seed=0) != schedule(kind, 200, seed=1)
    assert (len(faults), set(faults)) == (200, set(fault_kinds.FAULTS[kind]))
