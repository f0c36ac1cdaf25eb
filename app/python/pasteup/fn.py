"""The operators as functions, with DALI's spelling. `fn.pyi` has their types."""

from collections.abc import Callable as _Callable
from types import SimpleNamespace as _Group
from typing import Any as _Any

from pasteup import _code, _native, _nodes


def _function(name: str, description: str, runs_code: bool) -> _Callable[..., _Any]:
    def function(*positional: _Any, **named: _Any) -> _Any:
        return (_code if runs_code else _nodes).call(name, positional, named)

    function.__name__, function.__qualname__ = name.rpartition(".")[2], name
    function.__doc__ = description
    return function


for _name, _description, _runs_code in _native.functions():
    _group, _, _own = _name.rpartition(".")
    _home = vars(globals().setdefault(_group, _Group())) if _group else globals()
    _home[_own] = _function(_name, _description, _runs_code)
