"""The answer to a request that missed a file: its job was deleted meanwhile, or storage has lost it."""

from fastapi import Request

from foldwise.errors import FoldwiseError
from foldwise.store import Store
from foldwise.store.errors import DamagedFile, Unavailable
from foldwise.store.jobs import get_job
from foldwise.store.recovery import request_repair


def explain_missing_file(error: DamagedFile | Unavailable, request: Request) -> FoldwiseError:
    """The error to answer with. It may start a repair."""
    store: Store = request.app.state.store
    try:
        if isinstance(error, DamagedFile):
            return request_repair(store, error.key)
        if isinstance(error.__cause__, FileNotFoundError) and "job_id" in request.path_params:
            get_job(store, request.state.owner, request.path_params["job_id"])
    except FoldwiseError as truer:
        return truer
    return error
