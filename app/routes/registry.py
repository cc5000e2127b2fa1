"""Named models: their versions and aliases, their files, and retraining."""

import asyncio
import time
from contextlib import suppress
from pathlib import Path as FilePath
from typing import Annotated

from fastapi import APIRouter, Depends, Path, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from foldwise.export import EXPORT_REVISION, ModelCard, ModelFormat, export_model
from foldwise.schemas.api import JobSpec, Page
from foldwise.schemas.models import (
    ALIAS_PATTERN,
    LIVE,
    NAME_PATTERN,
    AliasMove,
    AliasTarget,
    ModelSummary,
    ModelVersion,
    NamedModel,
    NewVersion,
    Retraining,
)
from foldwise.store import Store
from foldwise.store.errors import Unavailable
from foldwise.store.idempotency import Origin
from foldwise.store.large_work import MOST_EXPORTED_BYTES, leave_api_if
from foldwise.store.registry import aliases, catalogue, lookup, retraining, versions

from ..downloads import BINARY, Send, file_responses
from ..forms import UPLOAD
from ..json_bodies import JsonRoute
from ..parameters import (
    Cursor,
    IdempotencyKey,
    JobId,
    Limit,
    ModelName,
    Options,
    Owner,
    TableFile,
    TheStore,
    TheWatcher,
    VersionQuery,
    Wait,
    origin_of_upload,
    position,
    upload_of,
)
from ..problems import problems
from ..threads import slow

router = APIRouter(prefix="/v1/models", tags=["Named models"], route_class=JsonRoute)

_POLL_SECONDS = 0.1


async def _key_id(request: Request) -> str | None:
    key_id: str | None = request.state.key_id
    return key_id


KeyId = Annotated[str | None, Depends(_key_id)]
NewName = Annotated[str, Path(pattern=NAME_PATTERN, description="Up to 100 ASCII letters, digits and `. _ -`.")]
Alias = Annotated[str, Path(pattern=ALIAS_PATTERN, description="Like a model's name, but it starts with a letter.")]


@router.post("/{name}/versions", status_code=201, responses=problems(400, 404, 409, 413))
@slow
def add_model_version(
    store: TheStore,
    owner: Owner,
    key_id: KeyId,
    response: Response,
    name: NewName,
    body: NewVersion,
    idempotency_key: IdempotencyKey = None,
) -> ModelVersion:
    """Keep a job's model under a name. A name's first version gets the alias `live`."""
    origin = Origin.of(owner, idempotency_key, name, body.job_id)
    added = versions.add_version(store, origin, key_id, name, body.job_id)
    response.headers["Location"] = f"/v1/models/{name}/versions/{added.version}"
    return added


@router.get("")
@slow
def list_models(store: TheStore, owner: Owner, limit: Limit = 50, cursor: Cursor = None) -> Page[ModelSummary]:
    """Your models, newest first."""
    return catalogue.list_models(store, owner, limit, position(cursor))


@router.get("/{name}", responses=problems(404))
@slow
def get_model(store: TheStore, owner: Owner, name: ModelName) -> NamedModel:
    """A model with its versions and aliases."""
    return catalogue.get_model(store, owner, name)


@router.get("/{name}/versions/{version}", responses=problems(404))
def get_model_version(
    store: TheStore, owner: Owner, name: ModelName, version: Annotated[str, Path(description="A number, or an alias.")]
) -> ModelVersion:
    """A version's errors, and where it came from."""
    return catalogue.get_version(store, owner, name, version)


@router.put("/{name}/aliases/{alias}", responses=problems(400, 404, 413))
def move_alias(
    store: TheStore, owner: Owner, key_id: KeyId, name: ModelName, alias: Alias, body: AliasTarget
) -> AliasMove:
    """Have an alias name a version. Every API process follows within a second."""
    return aliases.move_alias(store, owner, key_id, name, alias, body)


@router.get("/{name}/alias-moves", responses=problems(404))
def list_alias_moves(
    store: TheStore, owner: Owner, name: ModelName, limit: Limit = 100, cursor: Cursor = None
) -> Page[AliasMove]:
    """Who moved which alias and when, newest first."""
    return aliases.alias_history(store, owner, name, limit, position(cursor))


@router.get("/{name}/card", responses=problems(404))
@slow
def get_version_card(store: TheStore, owner: Owner, name: ModelName, version: VersionQuery = LIVE) -> ModelCard:
    """A version's model card, as it was when the version was added."""
    return catalogue.card_of(store, owner, name, version)


@router.get("/{name}/spec", responses=problems(404, 409))
@slow
def get_version_spec(store: TheStore, owner: Owner, name: ModelName, version: VersionQuery = LIVE) -> JobSpec:
    """The spec of the job that made a version."""
    return lookup.training_of(store, lookup.find_version(store, owner, name, version)).spec


@router.get("/{name}/file", response_class=Response, responses=file_responses(BINARY) | problems(404, 409))
@slow
def download_model_version(
    store: TheStore,
    owner: Owner,
    send: Send,
    name: ModelName,
    version: VersionQuery = LIVE,
    format: Annotated[ModelFormat, Query(description="The card lists those that suit this version.")] = "joblib",
) -> Response:
    """A version's model, to run where Foldwise is not installed. The file has been loaded and compared with it."""
    found = lookup.find_version(store, owner, name, version)

    def write(path: FilePath) -> None:
        model = lookup.load_version(store, found)
        leave_api_if(model.size_bytes > MOST_EXPORTED_BYTES)
        export_model(model, format, path)

    key = f"models/{found.id}/{EXPORT_REVISION}.{format}"
    return send.derived(key, write, f"{name}-{found.number}.{format}", BINARY)


@router.post("/{name}/retrainings", status_code=202, responses=problems(400, 404, 409, 413), dependencies=[UPLOAD])
async def retrain_model(
    store: TheStore,
    watcher: TheWatcher,
    owner: Owner,
    key_id: KeyId,
    response: Response,
    name: ModelName,
    file: TableFile,
    options: Options = None,
    alias: Annotated[str, Query(pattern=ALIAS_PATTERN, description="The alias at stake.")] = LIVE,
    wait: Wait = 0,
    idempotency_key: IdempotencyKey = None,
) -> Retraining:
    """Repeat the job of the version that `live` names on a new file, and add its model as a version.

    The alias moves only if the new model is not worse on rows that neither has seen. `reason` says why.
    """
    upload = upload_of(file, options)
    origin = await origin_of_upload(owner, idempotency_key, upload, name, alias)
    job = await slow(retraining.retrain)(store, origin, key_id, name, alias, upload)
    response.headers["Location"] = f"/v1/models/{name}/retrainings/{job.id}"
    return await _decided(store, watcher, owner, retraining.pending(name, alias, job), wait)


@router.get("/{name}/retrainings/{job_id}", responses=problems(404))
async def get_retraining(
    store: TheStore, watcher: TheWatcher, owner: Owner, name: ModelName, job_id: JobId, wait: Wait = 0
) -> Retraining:
    """What came of a retraining, for as long as its job is kept."""
    found = await run_in_threadpool(retraining.get_retraining, store, owner, name, job_id)
    return await _decided(store, watcher, owner, found, wait) if wait else found


@router.delete("/{name}/aliases/{alias}", status_code=204, responses=problems(404))
def remove_alias(store: TheStore, owner: Owner, key_id: KeyId, name: ModelName, alias: Alias) -> None:
    """Remove an alias. Its version stays."""
    aliases.remove_alias(store, owner, key_id, name, alias)


@router.delete("/{name}/versions/{version}", status_code=204, responses=problems(404, 409))
def delete_model_version(
    store: TheStore, owner: Owner, name: ModelName, version: Annotated[int, Path(description="Its number.")]
) -> None:
    """Delete a version that no alias names."""
    catalogue.delete_version(store, owner, name, version)


@router.delete("/{name}", status_code=204, responses=problems(404, 409))
def delete_model(
    store: TheStore,
    owner: Owner,
    name: ModelName,
    force: Annotated[bool, Query(description="Delete it although it has aliases.")] = False,
) -> None:
    """Delete a model with all its versions. Its jobs stay."""
    catalogue.delete_model(store, owner, name, force=force)


async def _decided(store: Store, watcher: TheWatcher, owner: str, found: Retraining, seconds: float) -> Retraining:
    """The retraining once it is decided, or when the time is over."""
    deadline = time.monotonic() + seconds
    has_ended = (await watcher.outcome(owner, found.job, seconds)).ended
    while True:
        # An accepted request must not be answered with an error, or its caller would send it again.
        with suppress(Unavailable):
            found = await run_in_threadpool(retraining.get_retraining, store, owner, found.name, found.job.id)
        if found.status != "running" or not has_ended or time.monotonic() >= deadline:
            return found
        await asyncio.sleep(_POLL_SECONDS)
