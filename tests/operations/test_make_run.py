"""`make run`, on the environment that the tests run in."""

import os
import signal
import socket
import sys

import httpx
import psutil
import pytest

from tests.operations.installing import ROOT
from tests.services import Server, environment, eventually, free_port, program


def make_run(folder, port):
    # --assume-old keeps make from installing again.
    command = [program("make"), "run", f"PORT={port}", f"VENV={sys.prefix}", f"--assume-old={sys.prefix}/.installed"]
    env = {name: value for name, value in environment(data_dir=folder / "data").items() if "MAKE" not in name}
    return Server(command, folder / "log", options={"cwd": ROOT, "env": env, "start_new_session": True})


def test_it_prints_a_leaderboard_keeps_serving_and_ends_every_process_on_sigterm(tmp_path):
    port = free_port()
    with make_run(tmp_path, port) as make:
        make.answers = lambda: f"serving at http://127.0.0.1:{port}/ " in make.log.read_text()
        assert "E_cv" in make.start().log.read_text()
        (job,) = httpx.get(f"http://127.0.0.1:{port}/v1/jobs").json()["items"]
        assert (job["status"], job["spec"]["auto"]) == ("succeeded", True)
        assert {"listed", "district", "description"} <= set(job["spec"]["features"])
        family = make.family()
        make.process.terminate()
        make.process.wait(30)
        assert_ended(family)


def test_ctrl_c_while_it_starts_ends_every_process(tmp_path):
    with make_run(tmp_path, free_port()) as make:
        make.start(wait=False)
        # make, the script, the service and Celery.
        family = eventually(lambda: len(found := make.family()) >= 4 and found)
        os.killpg(make.process.pid, signal.SIGINT)
        make.process.wait(30)
        assert_ended(family)
    assert "Traceback" not in make.log.read_text()


def test_a_port_in_use_is_reported_and_its_holder_is_sent_nothing(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as holder, make_run(tmp_path, holder.getsockname()[1]) as make:
        assert make.start(wait=False).process.wait(60) != 0
        holder.setblocking(False)
        with pytest.raises(BlockingIOError):
            holder.accept()
    assert "make run PORT=" in make.log.read_text()


def assert_ended(family):
    def ended(process):
        try:
            return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    eventually(lambda: all(map(ended, family)), "every process to end", seconds=10)
