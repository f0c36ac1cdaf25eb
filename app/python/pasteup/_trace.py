"""One run of the user's function, and the graph that its calls make."""

import copyreg
import inspect
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from pasteup import _functions
from pasteup._naming import Local
from pasteup._native import Draft, Graph, InvalidError

if TYPE_CHECKING:
    from pasteup._eager import Values

_current: ContextVar["Trace | None"] = ContextVar("trace", default=None)


def _parsed(text: str, folder: os.PathLike[str]) -> Graph:
    return Graph.parse(text, folder)


copyreg.pickle(Graph, lambda graph: (_parsed, (str(graph), graph.folder)))


class Trace:
    def __init__(self, draft: Draft, values: "Values | None" = None) -> None:
        self.draft = draft
        #: The batch's node values in debug mode, and None otherwise.
        self.values = values
        #: The real name of each function and source, by the one that the graph has for it.
        self._code: dict[str, str] = {}
        self._kept: list[Local] = []
        #: Where in the user's program each node was made.
        self._lines: dict[str | None, str] = {}

    def __getstate__(self) -> dict[str, Any]:
        """Pickles only the draft's notes and reader settings, as a run needs no more of it."""
        said = {name: getattr(self.draft, name) for name in ("notes", "shard", "pads_last_batch")}
        return vars(self) | {"draft": SimpleNamespace(**said)}

    @staticmethod
    def current() -> "Trace":
        if (trace := _current.get()) is None:
            raise InvalidError("nodes can be made only inside a function with @pipeline_def")
        return trace

    @contextmanager
    def entered(self) -> Iterator[None]:
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)

    def remember_line(self, node: str) -> None:
        frame, package = inspect.currentframe(), os.path.dirname(__file__)
        while frame and os.path.dirname(frame.f_code.co_filename) == package:
            frame = frame.f_back
        if frame:
            self._lines[node] = f"\n  --> {frame.f_code.co_filename}:{frame.f_lineno}"

    def name_code(self, code: Any, *, is_source: bool) -> str:
        if self.values is None:
            name = real = code if isinstance(code, str) else _functions.name_of(code, self._kept)
        else:
            pinned = self.values.pin(len(self._code), code, is_source)
            name, real = pinned.name, pinned.real_name
        self._code[name] = real
        return name

    def portable(self, graph: Graph) -> Graph:
        """The graph for another process. Fails if a function has no importable name."""
        text = str(graph) if self._code else ""
        for name, real in self._code.items():
            if f'"{name}"' in text and not _functions.is_portable(real):
                raise InvalidError(
                    "the graph has a function or a source that only this process knows; "
                    'define it at the top level of a module, or name it as "module:name"'
                )
            text = text.replace(f'"{name}"', f'"{real}"')
        return Graph.parse(text, graph.folder) if text else graph

    def checked(self, graph: Graph) -> Graph:
        if errors := [text + self._lines.get(node, "") for node, text in graph.errors()]:
            raise InvalidError("\n".join(errors))
        return graph

    def graph(self, outputs: Mapping[str, str]) -> Graph:
        return self.checked(self.draft.graph(list(outputs.items())))
