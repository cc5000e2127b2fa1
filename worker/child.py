"""The task of Celery's children. One that is spawned, as on macOS, inherits nothing and imports this module itself."""

import logging
import math
import os
from functools import cache
from pathlib import Path

from celery import shared_task, signals

from foldwise.process.imports import lasting_imports
from foldwise.process.logs import configure_logging
from foldwise.process.settings import Settings
from foldwise.store import Store, open_store
from foldwise.store.queue.broker import WORK_TASK

from . import SETTINGS_VARIABLE, SLOTS_VARIABLE
from .slots import Slot

with lasting_imports():
    from .units import drain


def _settings() -> Settings:
    return Settings.model_validate_json(os.environ[SETTINGS_VARIABLE])


@cache
def _connections() -> tuple[Store, Slot]:
    return open_store(_settings()), Slot(Path(os.environ[SLOTS_VARIABLE]))


def work(most_seconds: float = math.inf) -> None:
    """Run the units that are waiting, of those expected to take no longer."""
    drain(*_connections(), most_seconds)


def _is_not_about_a_kill(record: logging.LogRecord) -> bool:
    """Celery calls every kill an error, although most are the supervisor's, and it reports the others."""
    return not any(words in record.getMessage() for words in ("exited with 'signal", "WorkerLostError"))


def set_up_logging(**_: object) -> None:
    configure_logging(_settings().log_level)
    for name in ("multiprocessing", "celery.worker.request"):
        logging.getLogger(name).addFilter(_is_not_about_a_kill)


shared_task(name=WORK_TASK)(work)
signals.setup_logging.connect(set_up_logging)
signals.worker_process_init.connect(lambda **_: _connections(), weak=False)
