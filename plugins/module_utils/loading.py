"""Load an operation's modules quickly: on a slow host that is most of a call's time."""

from __future__ import annotations

import gc
import marshal
import sys

# Importing `typing` is among the costs.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import ModuleType
else:
    ModuleSpec, ModuleType = type(sys.__spec__), type(sys)

# The standard library loads these, and we seldom use them.
SELDOM_USED = ("bz2", "inspect", "ipaddress", "locale", "lzma")
# Not for workloads: once they have switched user, Python's own files may be out of reach.
SELDOM_USED_BY = {"boot_entry": ("shutil", "subprocess", "tempfile")}


class Quickly:
    """What is imported inside the `with` block is kept, compiled, in one file, and the next time comes from there.

    It is an import finder and loader. Without that file, or under another Python, imports go their usual way.
    """

    def __init__(self, folder: str, operation: str) -> None:
        self._path = f"{folder}/{operation}.bundle"
        self._deferred = (*SELDOM_USED, *SELDOM_USED_BY.get(operation, ()))
        self._python = (sys.version, sys.prefix)
        # By name: the module's file, a package's folders, and the code.
        self._modules: dict[str, tuple[str, list[str] | None, bytes]] = self._read()

    def __enter__(self) -> None:
        for name in self._deferred:
            _load_on_first_use(name)
        sys.meta_path.insert(0, self)
        gc.disable()

    def __exit__(self, error: object, *_: object) -> None:
        sys.meta_path.remove(self)
        if not (error or self._modules):
            self._write()
        gc.freeze()
        gc.enable()

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if name not in self._modules:
            return None
        spec = ModuleSpec(name, self)  # type: ignore[arg-type]  # the base class would be one more import
        spec.origin, spec.submodule_search_locations, _ = self._modules[name]
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        module.__file__, _, code = self._modules[module.__name__]
        exec(marshal.loads(code), vars(module))

    def _read(self) -> dict[str, tuple[str, list[str] | None, bytes]]:
        try:
            with open(self._path, "rb") as file:
                python, modules = marshal.loads(file.read())
        except (OSError, EOFError, ValueError, TypeError):
            return {}
        return dict(modules) if python == self._python else {}

    def _write(self) -> None:
        from contextlib import suppress
        from pathlib import Path

        from . import files

        specs = {name: vars(module).get("__spec__") for name, module in list(sys.modules.items())}
        modules = {
            name: (spec.origin, spec.submodule_search_locations, marshal.dumps(spec.loader.get_code(name)))
            for name, spec in specs.items()
            if spec and spec.name == name and type(spec.loader).__name__ == "SourceFileLoader"
        }
        # On a full disk too, the operation must run.
        with suppress(OSError):
            files.replace(Path(self._path), marshal.dumps((self._python, modules)), 0o600)


def _load_on_first_use(name: str) -> None:
    """importlib's LazyLoader loads a module at the next `import` of it."""
    stand_in = ModuleType(name)

    def load(attribute: str) -> object:
        if attribute.startswith("__"):
            raise AttributeError(attribute)
        if sys.modules.get(name) is stand_in:
            del sys.modules[name]
        return getattr(__import__(name), attribute)

    vars(stand_in)["__getattr__"] = load
    sys.modules.setdefault(name, stand_in)
