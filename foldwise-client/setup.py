"""Copy the source of `foldwise.Client` into `foldwise_client._shared`, and then build as usual.

The copy has a name of its own so that both distributions can be installed together. An sdist holds it already.
"""

import ast
import re
import runpy
import shutil
import tomllib
from pathlib import Path

from setuptools import setup

HERE = Path(__file__).resolve().parent
SOURCE, SHARED = HERE.parent / "foldwise", HERE / "foldwise_client" / "_shared"


def imported_by(file: Path) -> set[Path]:
    """The modules of `foldwise` that a file imports from.

    An `__init__.py` may load the engine, so it counts only where a name is taken from it.
    """
    found = set()
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.module and node.module.startswith("foldwise."):
            place = SOURCE.joinpath(*node.module.split(".")[1:])
            modules = (place / f"{name.name}.py" for name in node.names)
            found |= {
                place.with_suffix(".py"),
                *(each if each.is_file() else place / "__init__.py" for each in modules),
            }
    return {path for path in found if path.is_file()}


def copy_shared_source() -> None:
    needed = {SOURCE / "client" / "client.py"}
    while more := set().union(*map(imported_by, needed)) - needed:
        needed |= more
    # A skops file's own classes are run from the client's copy of their source, never from the file's.
    needed |= {
        file
        for pattern in runpy.run_path(str(SOURCE / "export" / "carried.py"))["CARRIED"]
        for file in SOURCE.glob(pattern)
    }
    shutil.rmtree(SHARED, ignore_errors=True)
    for file in needed:
        copy = SHARED / file.relative_to(SOURCE)
        copy.parent.mkdir(parents=True, exist_ok=True)
        text = re.sub(r"\bfrom foldwise\.", "from foldwise_client._shared.", file.read_text(encoding="utf-8"))
        copy.write_text(text, encoding="utf-8")
    for folder in list(SHARED.glob("**/")):
        (folder / "__init__.py").touch()
    version = tomllib.loads((HERE.parent / "pyproject.toml").read_text(encoding="utf-8"))["project"]["version"]
    (SHARED / "__init__.py").write_text(f'__version__ = "{version}"\n')


if (SOURCE / "client").is_dir():
    copy_shared_source()
setup()
