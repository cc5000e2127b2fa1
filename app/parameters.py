"""What routes take: the request's context, and the parameters that many share."""

from collections.abc import Sequence
from typing import Annotated, Any, TypeVar

from fastapi import Depends, File, Form, Header, Path, Query, Request, UploadFile
from pydantic import BeforeValidator, Json, WithJsonSchema
from starlette.datastructures import UploadFile as FormFile

from foldwise.schemas.api import Page
from foldwise.schemas.read_options import ReadOptions
from foldwise.store import Store
from foldwise.store.datasets import Upload
from foldwise.store.idempotency import Origin

from .forms import FORM_FIELD_BYTES
from .json_bodies import leave_api_if_many_values
from .threads import slow
from .watching import Watcher

Item = TypeVar("Item")


async def _store(request: Request) -> Store:
    store: Store = request.app.state.store
    return store


async def _owner(request: Request) -> str:
    return str(request.state.owner)


async def _watcher(request: Request) -> Watcher:
    watcher: Watcher = request.app.state.watcher
    return watcher


TheStore = Annotated[Store, Depends(_store)]
Owner = Annotated[str, Depends(_owner)]
TheWatcher = Annotated[Watcher, Depends(_watcher)]

ModelName = Annotated[str, Path(description="The model's name.")]
VersionQuery = Annotated[str, Query(max_length=100, description="A version's number, or an alias.")]
JobId = Annotated[str, Path(description="The job's `id`.")]
DatasetId = Annotated[str, Path(description="The dataset's `id`.")]
Index = Annotated[int, Path(ge=0, description="The candidate's `index`.")]
Limit = Annotated[int, Query(ge=1, le=1000, description="The most items to return.")]
Cursor = Annotated[str | None, Query(pattern=r"^[0-9]{1,18}$", description="The last page's `next_cursor`.")]
Wait = Annotated[
    float,
    Query(ge=0, le=60, description="Hold the answer until the job ends, for at most this many seconds."),
]
IdempotencyKey = Annotated[
    str | None,
    Header(
        min_length=1,
        max_length=255,
        description="Any text that is new for each request. A retry with the same key gets what the first one made.",
    ),
]
TableFile = Annotated[
    UploadFile,
    File(description="Delimited text, an Excel workbook, Parquet, JSON records or lines, or gzip or zip of one."),
]


def json_field(model: type, description: str, example: str) -> tuple[Any, ...]:
    """The annotations of a form field that holds JSON. Swagger UI shows it as a prefilled text box."""
    content = {"contentSchema": {"title": model.__name__, "type": "object"}}
    schema = WithJsonSchema({"type": "string", **content, "examples": [example]})
    return BeforeValidator(_text_of_part), schema, Form(description=description)


def _text_of_part(value: object) -> object:
    """`curl -F spec=@spec.json` sends the text as a file."""
    text = value.file.read(FORM_FIELD_BYTES) if isinstance(value, FormFile) else value
    if isinstance(text, str | bytes):
        leave_api_if_many_values(text)
    return text


Options = Annotated[
    Json[ReadOptions] | None,
    *json_field(ReadOptions, "How to read the file, as JSON: see the schema `ReadOptions`. Seldom needed.", "{}"),
]


def upload_of(file: UploadFile, options: ReadOptions | None) -> Upload:
    """A form's file under its own name. Some browsers send its whole path."""
    return Upload(file.file, (file.filename or "").replace("\\", "/").rpartition("/")[2][:255] or "table", options)


async def origin_of_upload(owner: str, idempotency_key: str | None, upload: Upload, *request: object) -> Origin:
    """The origin of a request with a file, which is hashed only if a retry has to be recognised."""
    return Origin.of(owner, idempotency_key, idempotency_key and await slow(upload.fingerprint)(), *request)


def position(cursor: str | None) -> int | None:
    return None if cursor is None else int(cursor)


def page_of(items: Sequence[Item], limit: int, cursor: str | None) -> Page[Item]:
    """A page of a list that has a fixed order."""
    end = (start := position(cursor) or 0) + limit
    return Page(items=list(items[start:end]), next_cursor=str(end) if end < len(items) else None)
