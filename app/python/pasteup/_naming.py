"""Converts functions and sources to and from the `module:name` by which a graph names them."""

import functools
import importlib
import importlib.util
import os
import sys
import time
import uuid
import weakref
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

#: The pseudo-module of names that are valid only in this process.
LOCAL = "pasteup.local"


class Local:
    """A function or a source with no portable name. Whoever holds this keeps the name valid."""

    def __init__(self, name: str, code: Any) -> None:
        self.name, self.code = name, code
        #: Keeps each runner alive for as long as the engine holds its `_WeakRunner`, the key.
        self.runners: weakref.WeakKeyDictionary[Any, Any] = weakref.WeakKeyDictionary()
        local[name] = self

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (self.name, self.code)


def _unpickled(name: str, code: Any) -> Local:
    return local.get(name) or Local(name, code)


local: weakref.WeakValueDictionary[str, Local] = weakref.WeakValueDictionary()
_permanent_names: list[Local] = []
_portable: dict[str, Any] = {}
#: The modules that were imported for a graph's sake, and when.
_imported: dict[str, float] = {}
#: The graph folders added to `sys.path`, and the folder in which each package was found.
_folders: set[str] = set()
_homes: dict[str, Path] = {}


def name_of(thing: Any, keeper: list[Local] = _permanent_names) -> str:
    """Names a function or source. A name that isn't portable is valid while `keeper` lives."""
    module, inside = getattr(thing, "__module__", None), getattr(thing, "__qualname__", "")
    home = sys.modules.get(module or "")
    if module == "__main__":
        script = getattr(home, "__file__", None)
        module = Path(script).stem if script else None
    found = functools.reduce(lambda at, part: getattr(at, part, None), inside.split("."), home)
    name = f"{module}:{inside}"
    is_importable = module and module.replace(".", "_").isidentifier() and found is thing
    # Don't rebind a name, as an earlier graph may still run the object that had it.
    if is_importable and _portable.setdefault(name, thing) is thing:
        return name
    keeper.append(Local(f"{LOCAL}:object_{uuid.uuid4().hex[:12]}", thing))
    return keeper[-1].name


def is_portable(name: str) -> bool:
    return not name.startswith(f"{LOCAL}:")


def find(name: str, folder: Path) -> Any:
    """Resolves a name. Raises `LookupError` with advice, or what importing the module raises."""
    if name in _portable:
        return _portable[name]
    if (known := local.get(name)) is not None:
        return known.code
    if not is_portable(name):
        raise LookupError(
            "it was an object in the program that built the graph; "
            "define it at the top level of a module, and name that"
        )
    module, _, inside = name.partition(":")
    found = _module(module, folder.absolute())
    try:
        return functools.reduce(getattr, inside.split("."), found)
    except AttributeError:
        raise LookupError(f"{getattr(found, '__file__', module)} has no `{inside}`") from None


def _module(name: str, folder: Path) -> ModuleType:
    package = name.partition(".")[0]
    is_beside = (folder / f"{package}.py").is_file() or (folder / package).is_dir()
    # Unload a module that is another folder's or has changed. Running functions keep the old one.
    if is_beside and _homes.get(package, folder) != folder:
        for other in [other for other in sys.modules if other.partition(".")[0] == package]:
            del sys.modules[other]
    elif name in _imported and _changed(sys.modules.get(name)) > _imported[name]:
        del sys.modules[name]
    # Importing would deadlock on a module that runs the graph while it is being imported.
    if name in sys.modules:
        return sys.modules[name]
    importlib.invalidate_caches()
    own_path = [entry for entry in sys.path if entry not in _folders]
    if package in _homes or not (package in sys.modules or PathFinder.find_spec(package, own_path)):
        if is_beside:
            _folders.add(str(folder))
            others = [entry for entry in sys.path if entry in _folders and entry != str(folder)]
            sys.path[:], _homes[package] = [*own_path, str(folder), *others], folder
        elif importlib.util.find_spec(package) is None:
            raise LookupError(f"there is no module `{package}` on Python's path or in {folder}")
    started = time.time()
    module = importlib.import_module(name)
    _imported[name] = max(started, _changed(module))
    return module


def _changed(module: ModuleType | None) -> float:
    try:
        return os.path.getmtime(getattr(module, "__file__", None) or "")
    except OSError:
        return 0.0
