"""Celery's main process, which the supervisor starts as `python -m foldwise.worker.pool SLOTS PROCESSES`."""

import os
import signal
import socket
import sys
import threading
import warnings

from celery import Celery
from celery.exceptions import SecurityWarning

from foldwise.process.logs import configure_logging
from foldwise.process.settings import Settings
from foldwise.store.queue.broker import celery_app

from . import SETTINGS_VARIABLE, SLOTS_VARIABLE


def run_pool(settings: Settings, processes: int) -> None:
    """Run until killed. There is nothing to wind down: the supervisor hands unfinished units back."""
    app = _configured(settings)
    app.conf.update(imports=[f"{__package__}.child"])
    name = f"{os.getpid()}@{socket.gethostname()}"
    options = dict.fromkeys(("quiet", "without_gossip", "without_mingle", "without_heartbeat"), True)
    app.Worker(hostname=name, concurrency=processes, pool_cls="prefork", **options).start()


def _configured(settings: Settings) -> Celery:
    app = celery_app(settings, socket_keepalive=True, socket_connect_timeout=5, interval_max=2)
    app.conf.update(
        # Together these keep a busy worker from holding wake-ups that an idle one could use.
        task_acks_late=True,
        worker_prefetch_multiplier=1,
        worker_cancel_long_running_tasks_on_connection_loss=False,
        worker_enable_prefetch_count_reduction=False,
        worker_proc_alive_timeout=60,
        worker_lost_wait=1,
        worker_redirect_stdouts=False,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        broker_channel_error_retry=True,
    )
    return app


def _end_with_supervisor(pipe: int) -> None:
    """The pipe closes however the supervisor ends. This process leads its own group, which holds its children."""
    os.read(pipe, 1)
    os.killpg(os.getpid(), signal.SIGKILL)


def take_over_from_supervisor() -> Settings:
    """Read the settings that it sends, pass them on to this process's children, and end when it does."""
    settings = Settings.model_validate_json(sys.stdin.readline())
    os.environ.update({SETTINGS_VARIABLE: settings.model_dump_json(), SLOTS_VARIABLE: sys.argv[1]})
    threading.Thread(target=_end_with_supervisor, args=(os.dup(0),), daemon=True).start()
    configure_logging(settings.log_level)
    return settings


def main() -> None:
    # Celery warns of root because of pickled messages, and ours are JSON.
    warnings.filterwarnings("ignore", category=SecurityWarning)
    run_pool(take_over_from_supervisor(), int(sys.argv[2]))


if __name__ == "__main__":
    main()
