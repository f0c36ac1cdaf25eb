"""One run of the user's function, and the graph that its calls make."""

import inspect
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

from pasteup._native import Draft, Graph, InvalidError

if TYPE_CHECKING:
    from pasteup._eager import Values

_current: ContextVar["Trace | None"] = ContextVar("trace", default=None)


class Trace:
    def __init__(self, draft: Draft, values: "Values | None" = None) -> None:
        self.draft = draft
        #: Only in debug mode.
        self.values = values
        #: Where in the user's program each node was made.
        self._lines: dict[str | None, str] = {}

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

    def checked(self, graph: Graph) -> Graph:
        if errors := [text + self._lines.get(node, "") for node, text in graph.errors()]:
            raise InvalidError("\n".join(errors))
        return graph

    def graph(self, outputs: Mapping[str, str]) -> Graph:
        return self.checked(self.draft.graph(list(outputs.items())))
