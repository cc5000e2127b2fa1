"""Uploading tables, and getting them back."""

from typing import Annotated

from fastapi import APIRouter, Form, Query, Response

from foldwise.schemas.api import Dataset, DatasetParts, Page
from foldwise.schemas.splits import SplitOff
from foldwise.store import datasets
from foldwise.store.errors import NotFound
from foldwise.store.files.blobs import copy_to
from foldwise.store.idempotency import Origin
from foldwise.tables.formats.workbooks import sheet_names

from ..downloads import BINARY, PARQUET, Send, file_responses
from ..forms import UPLOAD
from ..json_bodies import JsonRoute
from ..parameters import (
    Cursor,
    DatasetId,
    IdempotencyKey,
    Limit,
    Options,
    Owner,
    TableFile,
    TheStore,
    position,
    upload_of,
)
from ..problems import problems
from ..threads import slow

router = APIRouter(prefix="/v1/datasets", tags=["Datasets"], route_class=JsonRoute)


@router.post("", status_code=201, responses=problems(400, 409, 413), dependencies=[UPLOAD])
@slow
def upload_dataset(
    store: TheStore,
    owner: Owner,
    response: Response,
    file: TableFile,
    name: Annotated[
        str | None, Form(max_length=255, description="A label, in place of the file's name.", examples=[""])
    ] = None,
    sealed: Annotated[
        bool, Form(description="Keep this content for tests, for good: no job may select or train on it.")
    ] = False,
    options: Options = None,
    idempotency_key: IdempotencyKey = None,
) -> Dataset:
    """Upload a table. The answer shows how it was read: look at its `notices` and its columns' types."""
    upload = upload_of(file, options)
    origin = Origin.of(owner, idempotency_key, idempotency_key and upload.fingerprint(), name, sealed)
    dataset = datasets.create_dataset(store, origin, upload, name, sealed)
    response.headers["Location"] = f"/v1/datasets/{dataset.id}"
    return dataset


@router.post("/sheets", responses=problems(400, 413), dependencies=[UPLOAD])
@slow
def list_sheets(store: TheStore, owner: Owner, file: TableFile) -> list[str]:
    """A workbook's sheets that hold anything, first the one read by default. Another file has none."""
    with store.blobs.scratch() as folder:
        copy_to(file.file, folder / "original")
        return sheet_names(folder / "original", store.settings.limits, folder)


@router.get("")
@slow
def list_datasets(store: TheStore, owner: Owner, limit: Limit = 50, cursor: Cursor = None) -> Page[Dataset]:
    """Your datasets, newest first."""
    return datasets.list_datasets(store, owner, limit, position(cursor))


@router.get("/{dataset_id}", responses=problems(404))
@slow
def get_dataset(store: TheStore, owner: Owner, dataset_id: DatasetId) -> Dataset:
    """How a file was read, and each column's profile."""
    return datasets.get_dataset(store, owner, dataset_id)


@router.post("/{dataset_id}/split", status_code=201, responses=problems(400, 404, 409, 413))
@slow
def split_off_test_set(
    store: TheStore, owner: Owner, dataset_id: DatasetId, how: SplitOff, idempotency_key: IdempotencyKey = None
) -> DatasetParts:
    """Make two new datasets of this one: a part to select and train on, and a sealed part to test on."""
    origin = Origin.of(owner, idempotency_key, dataset_id, how.model_dump(mode="json"))
    return datasets.split_dataset(store, origin, dataset_id, how)


@router.get("/{dataset_id}/table", response_class=Response, responses=file_responses(PARQUET) | problems(404))
@slow
def download_table(store: TheStore, owner: Owner, send: Send, dataset_id: DatasetId) -> Response:
    """The typed table as Parquet: exactly what jobs see, and what the model takes."""
    return send.stored(datasets.dataset_row(store, owner, dataset_id).table_key, f"{dataset_id}.parquet", PARQUET)


@router.get("/{dataset_id}/file", response_class=Response, responses=file_responses(BINARY) | problems(404))
@slow
def download_original_file(store: TheStore, owner: Owner, send: Send, dataset_id: DatasetId) -> Response:
    """The file as it was uploaded, byte for byte. A part that was split off another dataset has none."""
    row = datasets.dataset_row(store, owner, dataset_id)
    if row.original_key is None:
        raise NotFound("uploaded file for the split-off part", dataset_id)
    return send.stored(row.original_key, str(row.original_name), BINARY)


@router.delete("/{dataset_id}", status_code=204, responses=problems(404, 409))
@slow
def delete_dataset(
    store: TheStore,
    owner: Owner,
    dataset_id: DatasetId,
    force: Annotated[bool, Query(description="Delete it although it is the sealed test set of some jobs.")] = False,
) -> None:
    """Delete a dataset that no job uses; a 409 names those that do. Its content's seal and counts of use remain."""
    datasets.delete_dataset(store, owner, dataset_id, force=force)
