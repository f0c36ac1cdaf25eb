"""What an ExternalSource takes its samples from."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping, Sized
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class SampleInfo:
    """Which sample a source is asked for. The names are DALI's."""

    #: Its place in the epoch, over all shards.
    idx_in_epoch: int
    idx_in_batch: int
    #: The batch's number in its epoch.
    iteration: int
    epoch_idx: int


class BatchInfo(int):
    """The number in its epoch of the batch that a source is asked for."""

    iteration: int
    epoch_idx: int


def epoch_size_of(source: Any, batch: bool, batch_size: int) -> int | None:
    """The samples that a source with a length has, if all its batches are full."""
    try:
        return len(source) * (batch_size if batch else 1) or None
    except TypeError:
        return None


class Reader:
    """Goes through an iterable, from its start in each epoch and whenever it ends."""

    def __init__(self, begin: Callable[[], Iterator[Any]], restarts: bool) -> None:
        self._begin, self._restarts = begin, restarts
        self._items: Iterator[Any] = iter(())
        #: The latest batch's epoch and number, and its items. The engine may ask for it again.
        self._latest = (-1, -1)
        self._kept: list[Any] = []

    def take(self, epoch: int, batch: int, count: int, full: int) -> list[Any]:
        """`count` items for a batch. Each batch before it has taken `full`."""
        if (epoch, batch) != self._latest:
            is_later = epoch == self._latest[0] and batch > self._latest[1]
            if self._restarts:
                if not is_later:
                    self._items = self._begin()
                for _ in range((batch - self._latest[1] - 1 if is_later else batch) * full):
                    self._next()
            self._latest, self._kept = (epoch, batch), []
        while len(self._kept) < count:
            self._kept.append(self._next())
        return self._kept

    def _next(self) -> Any:
        for item in self._items:
            return item
        self._items = self._begin()
        for item in self._items:
            return item
        raise LookupError(
            "it has nothing more to give; "
            "set `epoch_size` to what it has, and give a function that makes it anew"
        )


#: An iterator can't start again, so all who use one share its reader. It is kept beside its id.
_iterators: dict[int, Reader] = {}


def reader_of(source: Any, takes_batches: bool) -> Reader | None:
    """`None` for what is called or indexed instead."""
    if inspect.isgeneratorfunction(source):
        return Reader(source, restarts=True)
    if isinstance(source, Iterator):
        return _iterators.setdefault(id(source), Reader(lambda: source, restarts=False))
    if isinstance(source, Iterable) and (takes_batches or not _is_indexed(source)):
        return Reader(lambda: iter(source), restarts=True)
    if not callable(source) and not _is_indexed(source):
        raise LookupError(f"it is {type(source).__name__}, not a function or an iterable")
    return None


def _is_indexed(source: Any) -> bool:
    is_sequence = isinstance(source, Sized) and hasattr(source, "__getitem__")
    # PyTorch's IterableDataset has a `__getitem__` that only raises.
    is_stream = any(kind.__name__ == "IterableDataset" for kind in type(source).__mro__)
    return is_sequence and not is_stream and not isinstance(source, Mapping)


def _number(info: SampleInfo | BatchInfo) -> int:
    return info.idx_in_epoch if isinstance(info, SampleInfo) else info


def getter_of(source: Any) -> Callable[[SampleInfo | BatchInfo], Any]:
    """For a source that has no reader."""
    if _is_indexed(source):
        return lambda info: source[_number(info) % len(source)]
    try:
        inspect.signature(source).bind(None)
    except TypeError:
        return lambda _: source()
    except ValueError:
        pass
    return lambda info: source(info)
