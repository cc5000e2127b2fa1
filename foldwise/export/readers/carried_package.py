"""The model's own classes are imported from their source, as a package that exists only in memory."""

import copyreg
import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from typing import Any


class CarriedPackage:
    """The importer of a package. `sources` has each module's code by its path, such as `model/parts/inputs`."""

    def __init__(self, name: str, sources: dict[str, str]) -> None:
        self.name, self.sources = name, sources

    def install(self) -> None:
        if self.name not in sys.modules:
            sys.meta_path.append(self)
            import_module(self.name)

    def defines(self, name: str) -> bool:
        """Whether a dotted name is that of a class of the package's own, and not of something that it imports."""
        self.install()
        module, _, kind = name.rpartition(".")
        found = getattr(import_module(module), kind, None)
        return isinstance(found, type) and found.__module__ == module and found.__name__ == kind

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        package, *parts = name.split(".")
        if package != self.name:
            return None
        own = "/".join(parts)
        is_package = not parts or any(each.startswith(f"{own}/") for each in self.sources)
        loader: Any = self
        return ModuleSpec(name, loader, is_package=is_package) if is_package or own in self.sources else None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: Any) -> None:
        own = "/".join(module.__name__.split(".")[1:])
        source = self.sources.get(own) or self.sources.get(f"{own}/__init__", "")
        source = source.replace("\nfrom foldwise.", f"\nfrom {self.name}.")
        exec(compile(source, f"<{module.__name__}>", "exec"), vars(module))


def new_instance(loader: str, name: str, sources: dict[str, str], module: str, kind: str) -> Any:
    """An object of a carried class, not yet filled. Pickled again, it brings this code and the sources with it."""
    CarriedPackage(name, sources).install()
    found = getattr(import_module(module), kind)
    call = "exec(loader, names := {}) or names['new_instance'](loader, *rest)"
    arguments = {"loader": loader, "rest": (name, sources, module, kind)}
    copyreg.pickle(found, lambda each: (eval, (call, dict(arguments)), vars(each)))
    return object.__new__(found)
