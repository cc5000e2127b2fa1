"""`make run`, on the environment that the tests run in."""

import os
import re
import signal
import socket
import subprocess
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


def test_it_ends_with_a_link_to_a_finished_job_keeps_serving_and_ends_every_process_on_sigterm(tmp_path):
    port = free_port()
    with make_run(tmp_path, port) as make:
        make.answers = lambda: f"serving at http://127.0.0.1:{port}/ " in make.log.read_text()
        printed = make.start().log.read_text()
        assert (tmp_path / "data" / "key").read_text().strip() not in printed
        link, job_id = re.search(r"(http\S+)#/jobs/(\w+)", printed).groups()
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", follow_redirects=True) as browser:
            assert browser.get(f"/v1/jobs/{job_id}").status_code == 401
            browser.get(link).raise_for_status()
            job = browser.get(f"/v1/jobs/{job_id}").json()
        assert (job["status"], job["spec"]["auto"]) == ("succeeded", True)
        assert {"listed", "district", "description"} <= set(job["spec"]["features"])
        family = make.family()
        # To the whole group, as a container's end sends it, so that the service hears it twice.
        os.killpg(make.process.pid, signal.SIGTERM)
        make.process.wait(30)
        assert_ended(family)
    assert "Traceback" not in make.log.read_text()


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


@pytest.mark.parametrize("found", [True, False], ids=["another in range", "none in range"])
def test_a_python_without_wheels_is_passed_over_or_named_at_once(tmp_path, found):
    # Each passes for one version when it is asked, and says what else it was told to do.
    for name, version in {"python3": (3, 15), "python3.12": (3, 12 if found else 10)}.items():
        (tmp_path / name).write_text(
            f"#!{sys.executable} -S\nimport sys\nsys.version_info = {version}\n"
            f"exec(sys.argv[2]) if sys.argv[1] == '-c' else print('{name}', *sys.argv[1:3])"
        )
        (tmp_path / name).chmod(0o755)
    command = [program("make"), f"{tmp_path}/venv/bin/pip", f"VENV={tmp_path}/venv"]
    done = subprocess.run(command, cwd=ROOT, env={"PATH": str(tmp_path)}, capture_output=True, text=True)
    assert (done.returncode == 0, "python3.12 -m venv" in done.stdout) == (found, found)
    assert ("needs Python 3.11 to 3.14" in done.stderr) != found


def assert_ended(family):
    def ended(process):
        try:
            return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    eventually(lambda: all(map(ended, family)), "every process to end", seconds=10)
