"""The faults. Each strikes a stack that the harness started, and has set it going again when it returns."""

import resource
import shutil
import signal
import sqlite3
import time
from collections.abc import Callable
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from random import Random

import kombu
import psutil
import redis

from foldwise.settings import Settings
from foldwise.store.queue.broker import Broker
from tests.services import Stack, eventually, pool_children

LEASE_SECONDS = 3


@dataclass(frozen=True)
class Target:
    """What a fault works with. `submit` has one more job accepted."""

    stack: Stack
    random: Random
    submit: Callable[[], object]

    @property
    def data_dir(self):
        return Path(self.stack.env["FOLDWISE_DATA_DIR"])

    def worker(self):
        return self.random.choice(self.stack.workers)

    def child(self):
        worker = self.worker()
        return self.random.choice(eventually(lambda: pool_children(worker), "a worker's processes"))

    def linger(self):
        time.sleep(self.random.uniform(0.5, 2))

    def outlast_leases(self):
        time.sleep(LEASE_SECONDS * self.random.uniform(1.2, 1.8))


def kill_child(target):
    _send([target.child()], signal.SIGKILL)


def freeze_child(target):
    """It is never thawed: the worker must notice."""
    child = target.child()
    _send([child], signal.SIGSTOP)
    eventually(lambda: not child.is_running(), "the worker to end its frozen process")


def kill_celery(target):
    with suppress(psutil.NoSuchProcess):
        target.child().parent().kill()


def kill_supervisor(target):
    """The worker's first process alone. The others must not outlive it."""
    worker = target.worker()
    family = worker.family()
    worker.process.kill()
    worker.process.wait()
    eventually(lambda: not any(map(_is_alive, family)), "a dead worker's processes to end")
    worker.start()


def kill_worker(target):
    worker = target.worker()
    worker.kill()
    worker.start()


def stop_worker(target):
    worker = target.worker()
    worker.stop()
    worker.start()


def freeze_worker(target):
    """It wakes with lapsed leases, and finishes units that have gone to another."""
    with _frozen(target.worker().family()):
        target.outlast_leases()


def kill_api(target):
    target.stack.api.kill()
    target.stack.api.start()


def duplicate_messages(target):
    with closing(Broker(Settings(data_dir=target.data_dir, broker_url=_broker_url(target)))) as broker:
        assert broker.wake(target.random.randint(20, 200))


def flush_broker(target):
    target.submit()
    if target.stack.redis is None:
        for message in (target.data_dir / "broker").glob("*.msg"):
            message.unlink(missing_ok=True)
    else:
        with redis.Redis.from_url(target.stack.redis.url) as client:
            client.flushall()


def fail_storage(target):
    """A file stands where the folder was, so every read and write fails."""
    folder, away = target.data_dir / "storage", target.data_dir / "storage-away"
    with _frozen([member for server in (target.stack.api, *target.stack.workers) for member in server.family()]):
        folder.rename(away)
        folder.touch()
    target.linger()
    with _frozen([member for server in (target.stack.api, *target.stack.workers) for member in server.family()]):
        folder.unlink()
        shutil.move(away, folder)


def fill_disk(target):
    """No worker can write past a file's first bytes: not to storage, its cache, its log or SQLite."""

    def limit_files(size):
        for member in (member for worker in target.stack.workers for member in worker.family()):
            with suppress(psutil.NoSuchProcess):
                member.rlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    limit_files(100)
    target.linger()
    # Twice, for a process that was forked in between.
    limit_files(resource.RLIM_INFINITY)
    limit_files(resource.RLIM_INFINITY)


def lock_sqlite(target):
    with closing(sqlite3.connect(target.data_dir / "foldwise.db", timeout=60, isolation_level=None)) as connection:
        connection.execute("BEGIN IMMEDIATE")
        target.outlast_leases()


def restart_redis(target):
    """A job is accepted while it is down."""
    target.stack.redis.kill()
    target.submit()
    target.linger()
    target.stack.redis.start()


def freeze_redis(target):
    with _frozen(target.stack.redis.family()):
        target.submit()
        target.linger()


def pass_visibility_timeout(target):
    """kombu's own redelivery of every message that is being worked on, with its timeout of an hour set to nothing."""
    with kombu.Connection(target.stack.redis.url, transport_options={"visibility_timeout": 0}) as connection:
        channel = connection.default_channel
        channel.client.delete(channel.unacked_mutex_key)
        channel.qos.restore_visible(num=100, interval=1)


def restart_postgres(target):
    target.stack.postgres.stop()
    target.linger()
    target.stack.postgres.start()


def crash_postgres(target):
    """SIGQUIT ends it with no checkpoint, so it must recover from its log."""
    target.stack.postgres.process.send_signal(signal.SIGQUIT)
    target.stack.postgres.process.wait()
    target.stack.postgres.start()


def freeze_postgres(target):
    with _frozen(target.stack.postgres.family()):
        target.outlast_leases()


def freeze_s3(target):
    with _frozen(target.stack.s3.family()):
        target.outlast_leases()


def restart_s3(target):
    target.stack.s3.kill()
    target.stack.s3.start()


_EVERYWHERE = [
    kill_child,
    freeze_child,
    kill_celery,
    kill_supervisor,
    kill_worker,
    stop_worker,
    freeze_worker,
    kill_api,
    duplicate_messages,
    flush_broker,
    fill_disk,
]
_SERVERS = [restart_redis, freeze_redis, pass_visibility_timeout, restart_postgres, crash_postgres, freeze_postgres]
FAULTS = {
    "sqlite": [*_EVERYWHERE, fail_storage, lock_sqlite],
    "postgres": [*_EVERYWHERE, *_SERVERS, fail_storage],
    "s3": [*_EVERYWHERE, *_SERVERS, freeze_s3, restart_s3],
}


def _broker_url(target):
    return target.stack.redis and target.stack.redis.url


def _is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def _send(processes, which):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(which)


@contextmanager
def _frozen(processes):
    _send(processes, signal.SIGSTOP)
    try:
        yield
    finally:
        _send(reversed(processes), signal.SIGCONT)
