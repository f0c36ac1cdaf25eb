"""The `module:name` by which a graph knows a function or a source, and back."""

import functools
import importlib
import importlib.util
import os
import sys
import time
from pathlib import Path
from types import ModuleType
from typing import Any

#: The module in the names that hold in this process only.
LOCAL = "pasteup.local"

_named: dict[str, Any] = {}
#: The modules that were imported for a graph's sake, and when.
_imported: dict[str, float] = {}


def name_of(thing: Any) -> str:
    """A name for it. Unless that `is_portable`, only this process knows it."""
    module, inside = getattr(thing, "__module__", None), getattr(thing, "__qualname__", "")
    home = sys.modules.get(module or "")
    if module == "__main__":
        script = getattr(home, "__file__", None)
        module = Path(script).stem if script else None
    found = functools.reduce(lambda at, part: getattr(at, part, None), inside.split("."), home)
    if module and module.replace(".", "_").isidentifier() and found is thing:
        name = f"{module}:{inside}"
    else:
        known = (name for name, other in _named.items() if other is thing)
        name = next(known, f"{LOCAL}:object{len(_named)}")
    _named[name] = thing
    return name


def is_portable(name: str) -> bool:
    return not name.startswith(f"{LOCAL}:")


def find(name: str, folder: Path) -> Any:
    """Raises `LookupError` with the way out, or what importing the module raises."""
    if name in _named:
        return _named[name]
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
    # Importing would wait for a module that is itself still being imported, and runs the graph.
    module = sys.modules.get(name)
    if module is None:
        package = name.partition(".")[0]
        importlib.invalidate_caches()
        if package not in sys.modules and importlib.util.find_spec(package) is None:
            if not ((folder / f"{package}.py").is_file() or (folder / package).is_dir()):
                raise LookupError(f"there is no module `{package}` on Python's path or in {folder}")
            sys.path.append(str(folder))
        started = time.time()
        module = importlib.import_module(name)
        _imported[name] = started
    elif name in _imported and _changed(module) > _imported[name]:
        # So that the designer's next preview shows an edit.
        started = max(time.time(), _changed(module))
        module = importlib.reload(module)
        _imported[name] = started
    return module


def _changed(module: ModuleType) -> float:
    try:
        return os.path.getmtime(getattr(module, "__file__", None) or "")
    except OSError:
        return 0.0
