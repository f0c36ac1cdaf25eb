"""The operators as functions, with DALI's spelling. `fn.pyi` has their types."""

from collections.abc import Callable as _Callable
from types import SimpleNamespace as _Group
from typing import Any as _Any

from pasteup import _native, _nodes


def _function(name: str, description: str) -> _Callable[..., _Any]:
    def function(*positional: _Any, **named: _Any) -> _Any:
        return _nodes.call(name, positional, named)

    function.__name__, function.__qualname__ = name.rpartition(".")[2], name
    function.__doc__ = description
    return function


for _name, _description in _native.functions():
    _group, _, _own = _name.rpartition(".")
    _home = vars(globals().setdefault(_group, _Group())) if _group else globals()
    _home.setdefault(_own, _function(_name, _description))
