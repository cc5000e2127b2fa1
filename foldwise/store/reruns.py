"""A rerun's comparison with the model that it is to replace. A worker makes it as the job concludes."""

import logging

from sqlalchemy import select

from foldwise.analysis import against_earlier
from foldwise.analysis.comparisons import FinishedJob
from foldwise.analysis.conclusion import Conclusion
from foldwise.analysis.testing import TrainedModel
from foldwise.execution.units import History
from foldwise.schemas.retraining import Rerun
from foldwise.store import Store
from foldwise.store.db.schema import JobRow
from foldwise.store.errors import Conflict, DamagedFile, NotFound, Rebuilding, Unavailable
from foldwise.store.evaluations import trained_model
from foldwise.store.registry.lookup import find_version, trained_version
from foldwise.store.stored_jobs import job_data_of

log = logging.getLogger(__name__)


def earlier_model(store: Store, owner: str, rerun: Rerun) -> TrainedModel:
    if rerun.model is None or rerun.version is None:
        return trained_model(store, owner, rerun.of)
    version = find_version(store, owner, rerun.model, rerun.version)
    if version.job_id != rerun.of:  # The model was deleted, and its name used again.
        raise NotFound("model", rerun.model)
    return trained_version(store, version)


def with_comparison(store: Store, job_id: str, history: History, conclusion: Conclusion) -> Conclusion:
    """The conclusion to store. Whatever has become of the earlier model, the job still succeeds."""
    with store.database.read() as session:
        row = session.execute(select(JobRow.owner, JobRow.rerun).where(JobRow.id == job_id)).first()
    if row is None or row.rerun is None:
        return conclusion
    job = FinishedJob(job_data_of(store, job_id), history, conclusion)
    try:
        return against_earlier.with_comparison(
            job, earlier_model(store, row.owner, Rerun.model_validate_json(row.rerun))
        )
    except Unavailable:
        raise
    except Rebuilding as error:  # The unit is handed back, and tried again once the model has been rebuilt.
        raise Conflict(str(error)) from None
    except NotFound:
        reason = "it was deleted before this job ended."
    except Conflict as error:
        reason = f"it is not available. {error}"
    except DamagedFile:
        reason = "its files are lost or damaged."
    except Exception as error:
        log.exception("The comparison with the earlier model met an unexpected error")
        reason = f"the comparison met an unexpected {type(error).__name__}."
    return against_earlier.without_comparison(conclusion, reason)
