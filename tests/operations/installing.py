"""Environments outside the checkout that hold the locked dependencies, and none of the tools for development.

To need no network, they link to the copies that the tests run on. With FULL_INSTALL=1, pip fetches them all instead.
"""

import os
import shutil
import subprocess
import sysconfig
from collections.abc import Iterable
from importlib.metadata import distribution
from pathlib import Path

from packaging.requirements import Requirement

from tests.services import environment

ROOT = Path(__file__).resolve().parents[2]
FULL_INSTALL = bool(os.environ.get("FULL_INSTALL"))
PACKAGES = {
    "foldwise": "foldwise",
    "app": "foldwise/app",
    "worker": "foldwise/worker",
    "migrations": "foldwise/migrations",
}


def run(*command, **options):
    done = subprocess.run([*map(str, command)], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def locked(name="requirements.lock") -> list[Requirement]:
    return [Requirement(line) for line in (ROOT / name).read_text().splitlines()]


def copy_source(folder: Path) -> Path:
    """What a build needs, apart from the checkout, so that nothing is built there or read from it."""
    for package in PACKAGES:
        shutil.copytree(ROOT / package, folder / package, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "requirements.lock", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    return folder


def site_packages(venv: Path) -> Path:
    return Path(sysconfig.get_path("purelib", "venv", {"base": venv}))


def lend_dependencies(venv: Path) -> None:
    if not FULL_INSTALL:
        names = [each.name for each in locked() if each.marker is None or each.marker.evaluate()]
        (site_packages(venv) / "lent.pth").write_text(str(linked(names, venv / "lent")))


def pip_environment(folder: Path) -> dict[str, str]:
    """The variables under which pip builds and installs."""
    if FULL_INSTALL:
        return environment()
    # pip reads "0" for this option as "no isolation".
    offline = {"PIP_NO_INDEX": "1", "PIP_NO_BUILD_ISOLATION": "0", "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
    return environment() | offline | {"PYTHONPATH": str(linked(["setuptools"], folder / "build-tools"))}


def linked(names: Iterable[str], folder: Path) -> Path:
    folder.mkdir(parents=True)
    for installed in map(distribution, names):
        for top in {file.parts[0] for file in installed.files} - {"..", "__pycache__"}:
            if not (folder / top).exists():
                (folder / top).symlink_to(installed.locate_file(top))
    return folder
