"""The columns that a model relies on. A worker measures them on the first request, so these routes may have to wait."""

import asyncio
import time
from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.concurrency import run_in_threadpool

from foldwise.schemas.api import Page
from foldwise.schemas.reasons import Importance, Reasons
from foldwise.store.errors import Rebuilding
from foldwise.store.reasons import request_reasons

from ..parameters import Cursor, JobId, Limit, Owner, TheStore, page_of
from ..problems import problems

router = APIRouter(prefix="/v1/jobs/{job_id}", tags=["The model"], responses=problems(404, 409))

Patience = Annotated[
    float, Query(ge=0, le=60, description="Wait at most this many seconds for a worker; after that the answer is 503.")
]
_POLL_SECONDS = 0.2


@router.get("/importances")
async def list_importances(
    store: TheStore, owner: Owner, job_id: JobId, wait: Patience = 60, limit: Limit = 200, cursor: Cursor = None
) -> Page[Importance]:
    """How much the error on held-out rows rises when each column is shuffled, largest first."""
    found = (await get_reasons(store, owner, job_id, wait)).importances
    return page_of(found, limit, cursor)


@router.get("/reasons")
async def get_reasons(store: TheStore, owner: Owner, job_id: JobId, wait: Patience = 60) -> Reasons:
    """The importances, and each leading column's effect as a curve. From then on the report shows them too."""
    deadline = time.monotonic() + wait
    while (reasons := await run_in_threadpool(request_reasons, store, owner, job_id)) is None:
        if time.monotonic() >= deadline:
            raise Rebuilding("A worker is measuring the importances. Try again shortly.")
        await asyncio.sleep(_POLL_SECONDS)
    return reasons
