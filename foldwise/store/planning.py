"""Planning a job for a request. A plan lists every split's rows, so a large one is made in a child process."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from foldwise.errors import InvalidInput
from foldwise.planning.dry_run import dry_run
from foldwise.planning.fit_time import refuse_if_hopeless
from foldwise.planning.plan import Plan, plan_job
from foldwise.schemas.datasets import Profile
from foldwise.schemas.dry_run import DryRun
from foldwise.schemas.spec import Spec
from foldwise.settings import Settings
from foldwise.store.child_process import MOST_NUMBERS, in_child
from foldwise.store.errors import storage_errors
from foldwise.tables import Table, open_mapped

Answer = TypeVar("Answer")


def plan_for(settings: Settings, spec: Spec, table: Table, mapped: Path) -> Plan:
    """`mapped` is the table's file on this host."""
    return _by_size(_plan, settings, spec, table, mapped)


def dry_run_for(settings: Settings, spec: Spec, table: Table, mapped: Path) -> DryRun:
    return _by_size(_dry_run, settings, spec, table, mapped)


def _by_size(
    function: Callable[[Settings, Spec, Table], Answer], settings: Settings, spec: Spec, table: Table, mapped: Path
) -> Answer:
    if table.profile.rows * getattr(spec.validation, "repeats", 1) <= MOST_NUMBERS:
        return function(settings, spec, table)
    too_large = InvalidInput("validation", "its splits do not fit in this host's memory. Use fewer repeats or rows.")
    answer: Answer = in_child(too_large, _on_table, function, settings, spec, mapped, table.profile)
    return answer


def _on_table(
    function: Callable[[Settings, Spec, Table], Answer], settings: Settings, spec: Spec, mapped: Path, profile: Profile
) -> Answer:
    with storage_errors():
        table = open_mapped(mapped, profile)
    return function(settings, spec, table)


def _plan(settings: Settings, spec: Spec, table: Table) -> Plan:
    plan = plan_job(spec, table, settings.limits)
    refuse_if_hopeless(plan, settings.max_fit_seconds)
    return plan


def _dry_run(settings: Settings, spec: Spec, table: Table) -> DryRun:
    return dry_run(_plan(settings, spec, table), table)
