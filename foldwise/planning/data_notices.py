"""Signs in a job's data that validation will flatter a model. They need no fit, so a dry run shows them too."""

from foldwise import data_checks
from foldwise.data_checks.series import possible_series
from foldwise.planning.job_data import JobData
from foldwise.schemas.notices import Notice


def data_notices(job_data: JobData) -> list[Notice]:
    spec, table, rows, target = job_data.spec, job_data.table, job_data.rows, job_data.target
    if spec.forecast:  # Planning has looked at its series, and these signs are what series are like.
        return []
    are_groups_open = spec.group_column is None and not job_data.plan.group_by
    return [
        *data_checks.target_leaks(table.data.select(job_data.plan.features), rows, target),
        *data_checks.possible_ids(table.profile, job_data.plan.features),
        *(data_checks.possible_groups(spec, table, rows, target) if are_groups_open else ()),
        *data_checks.row_order(spec, table, rows, target),
        *possible_series(spec, table, rows, target),
        *(data_checks.duplicate_rows(spec, table, rows) if are_groups_open else ()),
    ]
