import socket
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from foldwise.cli import app
from foldwise.errors import FoldwiseError
from tests.services import environment, run_foldwise


@pytest.fixture
def run(tmp_path):
    def invoke(*arguments):
        return CliRunner().invoke(app, [*arguments, "--data-dir", str(tmp_path)], catch_exceptions=False).stdout

    return invoke


def test_keys_are_made_listed_and_revoked(run):
    with pytest.raises(FoldwiseError, match="foldwise migrate"):
        run("keys", "create")
    run("migrate")
    first = run("keys", "create", "--if-none")
    assert run("keys", "create", "--if-none") == ""
    second = run("keys", "create", "ann")
    run("keys", "revoke", first.split("_")[1])
    listed = [line.split("\t") for line in run("keys", "list").splitlines()]
    assert [(key_id, owner, state) for key_id, owner, _, state in listed] == [
        (first.split("_")[1], "default", "revoked"),
        (second.split("_")[1], "ann", "active"),
    ]
    with pytest.raises(FoldwiseError, match="no key"):
        run("keys", "revoke", "unknown")


def test_the_health_check_fails_without_a_worker(run):
    run("migrate")
    with pytest.raises(FoldwiseError, match="No worker"):
        run("worker-health")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("MAX_ROWS", "many"),
        ("DATABASE_URL", "mysql://u:secret@h/d"),
        ("BROKER_URL", "secret"),
        ("STORAGE_URL", "ftp://a"),
    ],
)
def test_a_bad_setting_is_named_and_its_value_is_not(run, monkeypatch, name, value):
    monkeypatch.setenv(f"FOLDWISE_{name}", value)
    with pytest.raises(FoldwiseError, match=f"FOLDWISE_{name}") as raised:
        run("migrate")
    assert "secret" not in str(raised.value)


def test_a_port_in_use_is_one_line_and_leaves_nothing_behind(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = run_foldwise("serve", "--port", taken.getsockname()[1], env=environment(data_dir=tmp_path), check=False)
    assert (done.returncode, done.stderr.count("\n"), list(tmp_path.iterdir())) == (1, 1, [])
    assert "--port" in done.stderr


def test_help_and_the_supervisor_do_without_the_engine():
    code = "import sys, foldwise.cli, foldwise.worker.supervisor; print({'sklearn', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
