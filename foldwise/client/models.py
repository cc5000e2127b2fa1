"""The routes of named models as methods, which a client offers as `client.models`."""

import re
import time
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import httpx

from foldwise.caller_input.arguments import (
    Data,
    Document,
    FilePath,
    document,
    forecast_frame,
    model_format,
    predictions_frame,
)
from foldwise.client.calls import Calls, form_of, id_of, saved_table
from foldwise.client.connection import Connection
from foldwise.errors import InvalidInput, shown
from foldwise.schemas.api import Job, Page
from foldwise.schemas.model_card import ModelCard, ModelFormat
from foldwise.schemas.models import (
    LIVE,
    NAME_PATTERN,
    AliasMove,
    ModelSummary,
    ModelVersion,
    NamedModel,
    Retraining,
    Usage,
)
from foldwise.schemas.notices import Notice

if TYPE_CHECKING:
    import pandas as pd


class Models(Calls):
    """Named models. Where a `version` defaults to "live", it is a number or an alias."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def __iter__(self) -> Iterator[ModelSummary]:
        """Your models, newest first."""
        return self._items(Page[ModelSummary], "/v1/models", limit=50)

    def add(self, name: str, job: Job | str) -> ModelVersion:
        """Keep a job's model as the next version of a name. The first version gets the alias `live`."""
        return self._create(ModelVersion, _route(name, "versions"), json={"job_id": id_of(job)})

    def get(self, name: str) -> NamedModel:
        """The model with its versions and aliases."""
        return self._connection.value(NamedModel, "GET", _route(name))

    def move_alias(self, name: str, alias: str, version: int, *, reason: str | None = None) -> AliasMove:
        """Have an alias name a version, as to promote it or to roll back."""
        body = document({"version": version, "reason": reason}, "version")
        return self._connection.value(AliasMove, "PUT", _route(name, "aliases", alias), json=body)

    def alias_moves(self, name: str) -> Iterator[AliasMove]:
        """Who moved which alias and when, newest first."""
        return self._items(Page[AliasMove], _route(name, "alias-moves"), limit=100)

    def card(self, name: str, version: int | str = LIVE) -> ModelCard:
        return self._connection.value(ModelCard, "GET", _route(name, "card"), params={"version": version})

    def export(
        self, name: str, path: FilePath, format: ModelFormat | None = None, *, version: int | str = LIVE
    ) -> None:
        """Save a version, in the format that the suffix names unless one is given. The file is not loaded."""
        params = {"format": model_format(path, format), "version": version}
        self._connection.save(Path(path), "GET", _route(name, "file"), params=params)

    def predict(
        self,
        name: str,
        data: Data,
        *,
        version: int | str = LIVE,
        options: Document | None = None,
        keep: Sequence[str] = (),
        warnings: bool = False,
    ) -> "pd.DataFrame":
        """As `Client.predict`, by a version of a named model."""
        save = partial(self.predict_file, name, data, version=version, options=options, keep=keep, warnings=warnings)
        return predictions_frame(*saved_table(save), data)

    def predict_file(
        self,
        name: str,
        data: Data,
        path: FilePath,
        *,
        version: int | str = LIVE,
        options: Document | None = None,
        keep: Sequence[str] = (),
        warnings: bool = False,
    ) -> list[Notice]:
        """As `Client.predict_file`, by a version of a named model."""
        return self._predict_file(_route(name), data, path, keep, options, warnings, version=version)

    def forecast(
        self, name: str, history: Data | None = None, *, version: int | str = LIVE, options: Document | None = None
    ) -> "pd.DataFrame":
        """As `Client.forecast`, by a version of a named model."""
        save = partial(self.forecast_file, name, history=history, version=version, options=options)
        return forecast_frame(*saved_table(save))

    def forecast_file(
        self,
        name: str,
        path: FilePath,
        history: Data | None = None,
        *,
        version: int | str = LIVE,
        options: Document | None = None,
    ) -> list[Notice]:
        """As `Client.forecast_file`, by a version of a named model."""
        return self._forecast_file(_route(name), path, history, options, version=version)

    def usage(self, name: str, version: int | str = LIVE, *, days: int = 7) -> Usage:
        """A version's recent requests, their latency, and how far their rows have drifted from its training table."""
        return self._connection.value(Usage, "GET", _route(name, "usage"), params={"version": version, "days": days})

    def retrain(
        self,
        name: str,
        data: Data,
        *,
        alias: str = LIVE,
        options: Document | None = None,
        wait: bool = True,
        idempotency_key: str | None = None,
    ) -> Retraining:
        """Train a new version on a table, which takes the alias unless it is worse. See `status` and `reason`."""
        with form_of(data, options) as form:
            route = _route(name, "retrainings")
            started = self._create(Retraining, route, idempotency_key, params={"alias": alias}, **form)
        return self.retraining(name, started.job) if wait else started

    def retraining(self, name: str, job: Job | str, *, timeout: float | None = None) -> Retraining:
        """A retraining once it is decided, or as it stands after `timeout` seconds."""
        deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
        while True:
            params = {"wait": max(0, min(30, deadline - time.monotonic()))}
            found = self._connection.value(Retraining, "GET", _route(name, "retrainings", id_of(job)), params=params)
            if found.status != "running" or time.monotonic() >= deadline:
                return found

    def remove_alias(self, name: str, alias: str) -> None:
        self._connection.call(httpx.Response.read, "DELETE", _route(name, "aliases", alias))

    def delete_version(self, name: str, version: int) -> None:
        """Delete a version that no alias names."""
        self._connection.call(httpx.Response.read, "DELETE", _route(name, "versions", str(version)))

    def delete(self, name: str, *, force: bool = False) -> None:
        """Delete a model with all its versions. One that has aliases takes `force`."""
        self._connection.call(httpx.Response.read, "DELETE", _route(name), params={"force": force})


def _route(*parts: str) -> str:
    """Nothing but names gets into a route."""
    for part in parts:
        if not isinstance(part, str) or not re.fullmatch(NAME_PATTERN, part):
            remedy = "Use up to 100 ASCII letters, digits and . _ -, and start with a letter or a digit."
            raise InvalidInput("name", f"{shown(part)} is no name. {remedy}")
    return "/".join(["/v1/models", *parts])
