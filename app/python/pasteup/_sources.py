"""What an ExternalSource takes its samples from."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from typing_extensions import Self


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
    """The number of the batch that a source is asked for, in its epoch and over all shards."""

    iteration: int
    epoch_idx: int

    def __new__(cls, iteration: int, epoch_idx: int) -> "Self":
        info = super().__new__(cls, iteration)
        info.iteration, info.epoch_idx = iteration, epoch_idx
        return info


def epoch_size_of(source: Any, batch: bool, batch_size: int, outputs: int) -> int | None:
    """The samples that a source with a length has. Only a sequence shows a short last batch."""
    try:
        count = len(source)
        if not (batch and count):
            return count or None
        if not isinstance(source, Sequence):
            return count * batch_size
        return (count - 1) * batch_size + len(source[-1][0] if outputs > 1 else source[-1])
    except TypeError:
        return None


class Reader:
    """Finds the items of an iterable by their numbers. That is quick while they ascend."""

    def __init__(self, begin: Callable[[], Iterator[Any]], restarts: bool) -> None:
        self._begin, self._restarts = begin, restarts
        self._items: Iterator[Any] | None = None
        #: The epoch that `_items` was begun in, and the number of its next item.
        self._epoch, self._next = 0, 0
        #: The latest items, which the engine may ask for again.
        self._kept: dict[int, Any] = {}

    def take(self, epoch: int, numbers: set[int], per_epoch: int) -> dict[int, Any]:
        passed = 0 if self._restarts else epoch * per_epoch
        if self._restarts and epoch != self._epoch:
            self._items, self._kept = None, {}
        wanted = sorted(passed + number for number in numbers)
        taken = {at: self._kept[at] if at in self._kept else self._read(at) for at in wanted}
        recent = list(self._kept.items())[-len(taken) :]
        self._epoch, self._kept = epoch, dict(recent) | taken
        return {number: taken[passed + number] for number in numbers}

    def _read(self, number: int) -> Any:
        if self._items is not None and number < self._next and not self._restarts:
            raise LookupError(
                "an iterator can't go back, for an earlier epoch, for padding or for a partner; "
                "give a function that makes it anew"
            )
        if self._items is None or number < self._next:
            self._items, self._next = self._begin(), 0
        has_ended = False
        while True:
            for item in self._items:
                self._next, has_ended = self._next + 1, False
                if self._next > number:
                    return item
            if has_ended:
                raise LookupError(
                    "it has nothing more to give; "
                    "set `epoch_size` to what it has, and give a function that makes it anew"
                )
            self._items, has_ended = self._begin(), True


#: An iterator can't start again, so all who use one share its reader. It is kept beside its id.
_iterators: dict[int, Reader] = {}


def reader_of(source: Any) -> Reader | None:
    """`None` for what is called or indexed instead."""
    if inspect.isgeneratorfunction(source):
        return Reader(source, restarts=True)
    if isinstance(source, Iterator):
        return _iterators.setdefault(id(source), Reader(lambda: source, restarts=False))
    if isinstance(source, Iterable) and not _is_indexed(source):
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
