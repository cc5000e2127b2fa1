"""Planning a job for a request, within the service's limits."""

from foldwise.planning.dry_run import dry_run
from foldwise.planning.fit_time import refuse_if_hopeless
from foldwise.planning.plan import Plan, plan_job
from foldwise.process.settings import Settings
from foldwise.schemas.dry_run import DryRun
from foldwise.schemas.spec import Spec
from foldwise.store.large_work import MOST_NUMBERS, leave_api_if
from foldwise.tables import Table


def plan_for(settings: Settings, spec: Spec, table: Table) -> Plan:
    # Planning lists the rows of every split.
    leave_api_if(table.profile.rows * getattr(spec.validation, "repeats", 1) > MOST_NUMBERS)
    plan = plan_job(spec, table, settings.limits)
    refuse_if_hopeless(plan, settings.max_fit_seconds)
    return plan


def dry_run_for(settings: Settings, spec: Spec, table: Table) -> DryRun:
    return dry_run(plan_for(settings, spec, table), table)
