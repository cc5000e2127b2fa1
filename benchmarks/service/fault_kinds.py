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

from foldwise.process.settings import Settings
from foldwise.store.queue.broker import Broker
from tests.operations.s3 import bucket
from tests.services import Stack, eventually, pool_children

LEASE_SECONDS = 2
# Faults come so thick that one unit could meet five by chance, and be blamed for them.
SETTINGS = {"lease_seconds": LEASE_SECONDS, "max_attempts": 100}
_NEWEST = 20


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
        time.sleep(self.random.uniform(0.3, 1))

    def outlast_leases(self):
        time.sleep(LEASE_SECONDS * self.random.uniform(1.2, 1.5))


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
        assert broker.wake(target.random.randint(5, 40))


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


def zero_stored_file(target):
    _harm_stored(target, lambda content: content[: len(content) // 2].ljust(len(content), b"\0"))


def cut_stored_file(target):
    _harm_stored(target, lambda content: content[: target.random.randrange(len(content) or 1)])


def lose_stored_file(target):
    _harm_stored(target, lambda content: None)


def damage_cache(target):
    """One of the newest copies on some host, which processes may have mapped into memory."""
    server = target.random.choice([target.stack.api, *target.stack.workers])
    cache = Path(server.options["env"]["FOLDWISE_DATA_DIR"], "cache")
    harm = target.random.choice([lambda content: bytes(len(content)), lambda content: content[:200], lambda _: None])
    tables, others = _newest(cache, "datasets/*/*"), _newest(cache, "jobs/*/*")
    for path in target.random.sample(tables, min(1, len(tables))) + target.random.sample(others, min(1, len(others))):
        _rewrite(path, harm)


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
    zero_stored_file,
    cut_stored_file,
    lose_stored_file,
    damage_cache,
]
_SERVERS = [restart_redis, freeze_redis, pass_visibility_timeout, restart_postgres, crash_postgres, freeze_postgres]
FAULTS = {
    "sqlite": [*_EVERYWHERE, fail_storage, lock_sqlite],
    "postgres": [*_EVERYWHERE, *_SERVERS, fail_storage],
    "s3": [*_EVERYWHERE, *_SERVERS, freeze_s3, restart_s3],
}

# How often a round has each. The others take seconds, to start a program or outlast a lease, and come once.
TIMES_A_ROUND = {
    **dict.fromkeys((zero_stored_file, cut_stored_file, lose_stored_file, damage_cache), 14),
    **dict.fromkeys((duplicate_messages, pass_visibility_timeout), 10),
    **dict.fromkeys((kill_child, flush_broker), 5),
}


def _harm_stored(target, harm):
    """One of the jobs' newest files, so mostly a running job's. A dataset's could not be made again."""
    if s3 := getattr(target.stack, "s3", None):
        store = bucket(s3)
        newest = sorted(store.list("service/jobs").collect(), key=lambda item: item["last_modified"])[-_NEWEST:]
        key = target.random.choice(newest)["path"]
        harmed = harm(bytes(store.get(key).bytes()))
        store.delete(key) if harmed is None else store.put(key, harmed)
    else:
        _rewrite(target.random.choice(_newest(target.data_dir / "storage", "jobs/*/*.*")), harm)


def _newest(folder, pattern):
    written = {}
    for path in folder.glob(pattern):
        # With a # in its name, a file is still being written.
        with suppress(FileNotFoundError):
            if "#" not in path.name:
                written[path] = path.stat().st_mtime
    return sorted(written, key=written.get)[-_NEWEST:]


def _rewrite(path, harm):
    """In place, as a failing disk would."""
    with suppress(FileNotFoundError), path.open("r+b") as file:
        if (harmed := harm(file.read())) is None:
            path.unlink()
        else:
            file.seek(0)
            file.write(harmed)
            file.truncate()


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
