"""Wake-ups for Celery workers. A message carries nothing, so losing or doubling one costs only time."""

import logging
from typing import Any
from urllib.parse import parse_qs, urlsplit

from celery import Celery

from foldwise.process.settings import Settings
from foldwise.store.errors import Unavailable, storage_errors

WORK_TASK = "foldwise.work"

log = logging.getLogger(__name__)


class Broker:
    """The sending side, which never waits long for a broker that is down."""

    def __init__(self, settings: Settings) -> None:
        self._celery = celery_app(settings, max_retries=0, socket_timeout=1, socket_connect_timeout=1)

    def wake(self, count: int = 1) -> bool:
        """Wake workers, after the commit. If that fails, the supervisor's sweep makes up for it."""
        try:
            for _ in range(count):
                self._celery.send_task(WORK_TASK, retry=False, ignore_result=True)
        except Exception as error:  # Each transport has errors of its own.
            log.warning("Could not wake a worker: %s", type(error).__name__)
            return False
        return True

    def check(self) -> None:
        """Raise unless the broker answers."""
        try:
            with self._celery.connection_for_write() as connection:
                connection.default_channel.queue_declare("foldwise")
        except Exception as error:
            raise Unavailable("broker") from error

    def close(self) -> None:
        self._celery.close()


def celery_app(settings: Settings, **transport_options: Any) -> Celery:
    """A Celery application on the broker that the settings name."""
    app = Celery("foldwise", set_as_current=False)
    app.conf.update(task_default_queue="foldwise", task_ignore_result=True, accept_content=["json"])
    url = _verifying(settings.broker_url or "filesystem://localhost")
    app.conf.update(broker_read_url=url, broker_write_url=url)
    if settings.broker_url is not None:
        app.conf.update(broker_transport_options=transport_options)
        return app
    folder = settings.data_dir / "broker"
    with storage_errors():
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    folders = dict.fromkeys(("data_folder_in", "data_folder_out", "control_folder"), str(folder))
    app.conf.update(
        broker_transport="foldwise.store.queue.embedded_broker:Transport",
        broker_transport_options={**transport_options, **folders},
        worker_enable_remote_control=False,
    )
    return app


def _verifying(url: str) -> str:
    """The address with certificates required. Otherwise kombu takes any."""
    parts = urlsplit(url)
    if parts.scheme != "rediss" or "ssl_cert_reqs" in parse_qs(parts.query):
        return url
    return parts._replace(query=f"{parts.query}&ssl_cert_reqs=required".lstrip("&")).geturl()
