"""The model that a request means, from memory where that is known to be current."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from weakref import ref

from fastapi import Request

from foldwise.model import Model
from foldwise.store import Store
from foldwise.store.model_cache import MODELS
from foldwise.store.models import model_of
from foldwise.store.registry.lookup import Version, find_version, load_version

from ..threads import slow


@dataclass(frozen=True)
class Found:
    model: Model
    job_id: str
    version: Version | None = None
    """None for a job's own model."""


async def of_job(request: Request, job_id: str) -> Found:
    def find(store: Store, owner: str) -> Found:
        return Found(model_of(store, owner, job_id), job_id)

    return await _remembered(request, job_id, find)


async def of_name(request: Request, name: str, number_or_alias: str) -> Found:
    def find(store: Store, owner: str) -> Found:
        version = find_version(store, owner, name, number_or_alias)
        return Found(load_version(store, version), version.job_id, version)

    return await _remembered(request, (name, number_or_alias), find)


async def _remembered(request: Request, address: Hashable, find: Callable[[Store, str], Found]) -> Found:
    state, owner = request.app.state, request.state.owner
    remembered = state.revision.remembered()
    # The reference is weak, so that the cache alone decides which models stay in memory.
    if (known := remembered.get((Found, owner, address))) and (model := known[0]()) and MODELS.touch(model):
        return Found(model, *known[1:])
    found = await slow(find)(state.store, owner)
    remembered[Found, owner, address] = ref(found.model), found.job_id, found.version
    return found
