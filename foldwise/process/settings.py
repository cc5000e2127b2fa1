"""What an operator can set, each as the variable `FOLDWISE_<NAME>`. The limits on input are among them."""

import re
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import AnyHttpUrl, Field, PositiveFloat, PositiveInt, ValidationInfo, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from foldwise.schemas.limits import Limits

_SCHEMES = {
    "database_url": ("postgresql", "postgres", "sqlite"),
    "broker_url": ("redis", "rediss"),
    "storage_url": ("s3", "file", ""),
}


class Settings(BaseSettings, Limits):
    """With none set, all state lives under `data_dir`."""

    model_config = SettingsConfigDict(env_prefix="FOLDWISE_", env_ignore_empty=True, hide_input_in_errors=True)

    data_dir: Path = Path("foldwise-data")
    """This host's cache, and whichever of the database, broker and storage has no URL."""
    database_url: str | None = Field(default=None, repr=False)
    """`postgresql://user:password@host/name`; unset, SQLite."""
    broker_url: str | None = Field(default=None, repr=False)
    """`redis://host:6379/0`; unset, the embedded broker."""
    storage_url: str | None = None
    """A folder, or `s3://bucket/prefix` with the usual `AWS_*` variables."""
    cache_bytes: PositiveInt = 2**34
    """The size to which this host's cache is trimmed."""
    model_cache_bytes: PositiveInt = 2**29
    """The memory in which each API process keeps the models that were used last."""
    text_encoder: str = "hub"
    """Where sentence embeddings get their encoder: `hub`, a folder, or `off`."""

    auth: Literal["keys", "none"] = "keys"
    """`none` lets in whoever can reach the service, as the owner `default`."""
    path_prefix: str = ""
    """The path, such as `/foldwise`, under which a proxy offers the service."""
    webhook_allow: Annotated[tuple[AnyHttpUrl, ...], NoDecode] = ()
    """Addresses, with commas between, at or under which a job's `webhook_url` must lie."""

    max_json_bytes: PositiveInt = 2**24
    """The size of a request's body, other than an upload."""
    max_requests_per_minute: PositiveInt = 30_000
    """An owner's requests to one API process."""
    max_request_seconds: PositiveFloat = 1_800
    """The time that the API works on one large request."""
    max_request_memory_bytes: PositiveInt = 2**33
    """The memory of one large request."""
    max_queued_jobs: PositiveInt = 1_000
    """An owner's jobs that have not ended."""
    max_storage_bytes: PositiveInt = 2**38
    """An owner's datasets, models and held-out predictions."""
    max_fit_seconds: PositiveFloat = 1_800
    """The time of one fit."""

    lease_seconds: float = Field(default=15, ge=1)
    """How long a worker may be silent before its units go to another."""
    max_attempts: PositiveInt = 5
    """How often a unit may lose its process before its candidates are blamed."""
    retention_days: PositiveFloat | None = None
    """The age at which ended jobs and unused datasets are deleted; unset, never."""
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    """Only `debug` logs the messages of unexpected errors, which may quote data."""

    @field_validator("webhook_allow", mode="before")
    @classmethod
    def _split_at_commas(cls, value: object) -> object:
        return [part.strip() for part in value.split(",") if part.strip()] if isinstance(value, str) else value

    @field_validator("database_url", "broker_url", "storage_url")
    @classmethod
    def _known_scheme(cls, url: str | None, field: ValidationInfo) -> str | None:
        schemes = _SCHEMES[str(field.field_name)]
        if url is not None and urlsplit(url).scheme.partition("+")[0] not in schemes:
            raise ValueError(f"use an address that starts with {schemes[0]}://, or leave it unset")
        return url

    @field_validator("path_prefix")
    @classmethod
    def _plain_path(cls, prefix: str) -> str:
        if not re.fullmatch(r"(?!/(v1|docs)(/|$))(/[\w~-][\w.~-]*)*/?", prefix, re.ASCII):
            raise ValueError("use a path such as /foldwise, which does not start with the service's own /v1 or /docs")
        return prefix.removesuffix("/")

    @field_validator("text_encoder")
    @classmethod
    def _known_source(cls, source: str) -> str:
        if source not in ("hub", "off") and not Path(source).expanduser().is_dir():
            raise ValueError("use hub, off, or the path of a folder")
        return source

    @field_validator("data_dir")
    @classmethod
    def _absolute(cls, path: Path) -> Path:
        return path.expanduser().resolve()

    @property
    def limits(self) -> Limits:
        """The part that the engine knows."""
        return Limits(**{name: getattr(self, name) for name in Limits.model_fields})
