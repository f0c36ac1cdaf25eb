"""Memoises the user's code in debug mode, which recomputes a value each time it is needed."""

import hashlib
import itertools
import weakref
from typing import Any

from pasteup import _functions
from pasteup._functions import BatchContext, Sample
from pasteup._naming import Local

_serials = itertools.count()


class Pinned:
    """One node's function or source, kept across all batches of a debug run."""

    def __init__(self, code: Any, is_source: bool) -> None:
        #: The latest function, as each trace may define a new one. A source stays the first.
        self.code = code
        self._kept: list[Local] = []
        self.real_name = code if isinstance(code, str) else _functions.name_of(code, self._kept)
        self._called = self.real_name
        if not (is_source or _functions.is_portable(self.real_name)):
            self._called = _functions.name_of(self._call_latest, self._kept)
        self.name = f"{self.real_name}#{next(_serials)}"
        self._runner: _MemoizedRunner | None = None
        self.runners: weakref.WeakKeyDictionary[Any, Any] = weakref.WeakKeyDictionary()
        _functions.runner_factories[self.name] = self

    def _call_latest(self, *arrays: Any, **named: Any) -> Any:
        return self.code(*arrays, **named)

    def __call__(self, name: str, **declared: Any) -> "_MemoizedRunner":
        if self._runner is None:
            runner = _functions.Runner(name=self._called, **declared)
            self._runner = _MemoizedRunner(runner, declared["takes_batches"])
        return self._runner


class _MemoizedRunner:
    def __init__(self, runner: _functions.Runner, takes_batches: bool) -> None:
        self._runner, self._takes_batches, self.gpu = runner, takes_batches, runner.gpu
        self._moment: BatchContext | None = None
        #: The cached results, keyed by the sample and a digest of its inputs.
        self._results: dict[tuple[Any, ...], tuple[Any, ...]] = {}

    def __call__(
        self, inputs: list[list[Any]], samples: list[Sample], moment: BatchContext
    ) -> list[list[Any]]:
        if moment != self._moment:
            self._moment, self._results = moment, {}
        keys = [
            (position, index, *parameters, *(_digest(each[at]) for each in inputs))
            for at, (position, index, parameters) in enumerate(samples)
        ]
        if missing := [at for at, key in enumerate(keys) if key not in self._results]:
            asked = range(len(keys)) if self._takes_batches else missing
            some = [[each[at] for at in asked] for each in inputs]
            try:
                outputs = self._runner(some, [samples[at] for at in asked], moment)
            except _functions.Failure as failure:
                at, message = failure.args
                raise _functions.Failure(None if at is None else asked[at], message) from None
            for at, results in zip(asked, zip(*outputs, strict=True), strict=True):
                self._results[keys[at]] = results
        return [list(output) for output in zip(*map(self._results.__getitem__, keys), strict=True)]


def _digest(tensor: Any) -> tuple[Any, ...]:
    import numpy

    return tensor.shape, hashlib.sha256(numpy.asarray(tensor).tobytes()).digest()
