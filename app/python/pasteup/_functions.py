"""Calls the functions and sources that graphs name, when the engine asks."""

import atexit
import contextlib
import importlib
import os
import threading
import traceback
import weakref
from collections.abc import Callable, Iterator, Sequence, Sized
from pathlib import Path
from typing import Any

from pasteup import _arrays, _naming, _native, _sources
from pasteup._naming import is_portable, name_of
from pasteup._sources import BatchInfo, SampleInfo, epoch_size_of

__all__ = ["BatchInfo", "SampleInfo", "epoch_size_of", "is_portable", "name_of"]

#: A sample's position in the epoch, its index in the batch, and its parameters.
Sample = tuple[int, int, list[float]]
#: The epoch, the batch's number in it, the full batch size, and the epoch's length.
BatchContext = tuple[int, int, int, int]


class Failure(Exception):
    """A failure of the user's code. Its `args` are the sample's index or None, and a message."""


def _is_own(file: str) -> bool:
    return Path(file).parent == Path(__file__).parent or "importlib" in file


def _count(items: Any) -> int:
    return len(items) if isinstance(items, Sized) else 0


class Runner:
    """One node's function. It always runs on one thread, as libraries keep state for each."""

    def __init__(
        self,
        flavour: str,
        name: str,
        folder: str | Path,
        outputs: list[str],
        parameters: list[str],
        takes_batches: bool,
        is_shuffled: bool,
        gpu: int | None,
    ) -> None:
        from concurrent.futures import ThreadPoolExecutor

        self._name, self._outputs, self._parameters = name, outputs, parameters
        self._is_source, self._takes_batches = flavour == "source", takes_batches
        self._is_shuffled = is_shuffled
        #: The CUDA device on which the function gets its inputs, or None for the host.
        self.gpu = gpu
        self._thread = ThreadPoolExecutor(1, "pasteup-function")
        self._thread.submit(self._load, flavour, Path(folder)).result()

    def _load(self, flavour: str, folder: Path) -> None:
        with self._errors_as_failures(None, "can't be loaded"):
            self._function = _naming.find(self._name, folder)
            self._convert = _arrays.converter(flavour, self.gpu)
            if flavour == "torch" and self.gpu is not None:
                self.gpu = (
                    self.gpu if importlib.import_module("torch").cuda.is_available() else None
                )
            if self._is_source:
                self._reader = _sources.reader_of(self._function)
                if self._reader is None:
                    self._get = _sources.getter_of(self._function)
                has_reader = self._reader is not None
                self._is_numbered = has_reader or _sources.is_numbered(self._function)
                if self._is_shuffled and self._is_numbered:
                    _sources.refuse_shuffling(self._function, has_reader, self._takes_batches)
            elif not callable(self._function):
                raise LookupError(f"it is {type(self._function).__name__}, not a function")

    @contextlib.contextmanager
    def _errors_as_failures(self, sample: int | None, verb: str) -> Iterator[None]:
        """Turns whatever is raised into a `Failure`, with the traceback if it is the user's."""
        try:
            yield
        except Failure:
            raise
        except BaseException as error:  # noqa: BLE001
            report = traceback.TracebackException.from_exception(error)
            report.stack[:] = [frame for frame in report.stack if not _is_own(frame.filename)]
            if type(error) is LookupError and not report.stack:
                raise Failure(sample, f"`{self._name}` {verb}: {error}") from None
            if type(error) is StopIteration:
                advice = "set `epoch_size` to what it has"
                raise Failure(None, f"`{self._name}` has nothing more to give; {advice}") from None
            text = "".join(report.format()).rstrip()
            raise Failure(sample, f"`{self._name}` {verb}:\n{text}") from None

    def __call__(
        self, inputs: list[list[Any]], samples: list[Sample], moment: BatchContext
    ) -> list[list[Any]]:
        """Runs the function on a batch. Returns the results by output, then by sample."""
        return self._thread.submit(self._run, inputs, samples, moment).result()

    def _run(
        self, inputs: list[list[Any]], samples: list[Sample], moment: BatchContext
    ) -> list[list[Any]]:
        with self._errors_as_failures(None, "failed"), _arrays.current_device(self.gpu):
            arrays = [[self._convert(tensor) for tensor in tensors] for tensors in inputs]
            if self._is_source:
                results = self._supplied(samples, moment)
            elif self._takes_batches:
                results = self._batch(arrays, samples)
            else:
                results = [self._sample(at, arrays, samples[at]) for at in range(len(samples))]
            return [list(output) for output in zip(*results, strict=True)]

    def _sample(self, at: int, arrays: list[list[Any]], sample: Sample) -> list[Any]:
        # Python joins this thread at exit, as after Ctrl-C, so stop early.
        if getattr(threading, "_SHUTTING_DOWN", False):
            raise Failure(None, "Python is shutting down")
        with self._errors_as_failures(at, "failed"):
            parameters = dict(zip(self._parameters, sample[2], strict=True))
            result = self._function(*(each[at] for each in arrays), **parameters)
        return [self._take(at, *output) for output in self._named(at, result)]

    def _batch(self, arrays: list[list[Any]], samples: list[Sample]) -> list[list[Any]]:
        values = zip(*(sample[2] for sample in samples), strict=True)
        parameters = dict(zip(self._parameters, map(list, values), strict=True))
        outputs = self._named(None, self._function(*arrays, **parameters))
        for name, items in outputs:
            if (count := _count(items)) != len(samples):
                problem = f"gave {count} samples as `{name}`, for a batch of {len(samples)}"
                raise Failure(None, f"`{self._name}` {problem}; return a list with one for each")
        return [
            [self._take(at, name, items[at]) for name, items in outputs]
            for at in range(len(samples))
        ]

    def _supplied(self, samples: list[Sample], moment: BatchContext) -> list[list[Any]]:
        """Fetches a source's samples by epoch position, so that shards are disjoint."""
        epoch, batch, batch_size, epoch_len = moment
        positions = [position for position, _, _ in samples]
        if self._reader is None and not self._takes_batches:
            return [
                self._asked(at, SampleInfo(position, index, batch, epoch))
                for at, (position, index, _) in enumerate(samples)
            ]
        if self._is_shuffled and not self._is_numbered:
            # The source ignores positions, so ask for consecutive ones and waste no sample.
            positions = list(range(len(samples)))
        each = batch_size if self._takes_batches else 1
        wanted: dict[int, set[int]] = {}
        for position in sorted(positions):
            wanted.setdefault(position // each, set()).add(position % each)
        if self._reader is not None:
            items = self._reader.take(epoch, set(wanted), -(-epoch_len // each), self._copied)
        else:
            items = {n: self._copied(self._get(BatchInfo(n, epoch)), wanted[n]) for n in wanted}
        return [
            self._row(at, items[position // each], position % each)
            for at, position in enumerate(positions)
        ]

    def _asked(self, at: int, info: SampleInfo) -> list[Any]:
        with self._errors_as_failures(at, "failed"):
            item = self._get(info)
        return [self._take(at, *output) for output in self._named(at, item)]

    def _copied(self, item: Any, wanted: set[int] | None = None) -> Any:
        """Copies an item's samples, by output. A `Failure` is stored, and raised only if used."""

        def attempt(function: Callable[..., Any], *arguments: Any) -> Any:
            try:
                return function(None, *arguments)
            except Failure as failure:
                return failure

        if isinstance(outputs := attempt(self._named, item), Failure):
            return outputs
        if not self._takes_batches:
            outputs = [(name, [value]) for name, value in outputs]
        return [
            [
                attempt(self._take, name, values[at]) if wanted is None or at in wanted else None
                for at in range(_count(values))
            ]
            for name, values in outputs
        ]

    def _row(self, at: int, copied: Any, index: int) -> list[Any]:
        if isinstance(copied, Failure):
            raise Failure(None if self._takes_batches else at, copied.args[1])
        for name, samples in zip(self._outputs, copied, strict=True):
            if len(samples) <= index:
                problem = f"gave a batch of only {len(samples)} samples as `{name}`"
                raise Failure(None, f"`{self._name}` {problem}; set `epoch_size` to what it has")
            if isinstance(samples[index], Failure):
                raise Failure(at, samples[index].args[1])
        return [samples[index] for samples in copied]

    def _named(self, at: int | None, result: Any) -> list[tuple[str, Any]]:
        is_many = len(self._outputs) > 1
        parts = result if isinstance(result, Sequence if is_many else tuple) else [result]
        if len(parts) != len(self._outputs):
            problem = f"gave {len(parts)} results, but `outputs` is {self._outputs}"
            raise Failure(at, f"`{self._name}` {problem}; return a tuple with one for each")
        return list(zip(self._outputs, parts, strict=True))

    def _take(self, at: int | None, name: str, value: Any) -> Any:
        try:
            may_be_reused = self._is_source or not self._takes_batches
            return _returned(*_arrays.exported(value, may_be_reused))
        except (BufferError, TypeError, ValueError) as error:
            raise Failure(at, f"the `{name}` that `{self._name}` gave {error}") from None


#: By a function's name, the factory to call instead of `Runner`, in debug mode.
runner_factories: weakref.WeakValueDictionary[str, Any] = weakref.WeakValueDictionary()


class _WeakRunner:
    """The engine's weak reference to a runner, whose function may refer to the pipeline.

    The garbage collector can't see into the engine, so a strong reference would keep both for good.
    """

    def __init__(self, runner: Any) -> None:
        self._runner, self.gpu = weakref.proxy(runner), runner.gpu

    def __call__(self, *arguments: Any) -> Any:
        return self._runner(*arguments)


def _load(name: str, **declared: Any) -> Any:
    owner = runner_factories.get(name) or _naming.local.get(name)
    runner = runner_factories.get(name, Runner)(name=name, **declared)
    if owner is None:
        return runner
    owner.runners[weak := _WeakRunner(runner)] = runner
    return weak


_returned, _close = _native.host_functions(_load)
atexit.register(_close)
if hasattr(os, "register_at_fork"):
    # A forked child must not wait at exit for calls that run in the parent.
    os.register_at_fork(after_in_child=lambda: atexit.unregister(_close))
