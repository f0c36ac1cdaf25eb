"""What an ExternalSource takes its samples from."""

import inspect
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from typing_extensions import Self


@dataclass(frozen=True)
class SampleInfo:
    """Which sample a source is asked for. The names are DALI's."""

    #: The item to give: its place in the epoch over all shards, unless the source is shuffled.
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
    """How many samples a sized source has. A short last batch is detected only in a sequence."""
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

    def take(
        self, epoch: int, numbers: set[int], per_epoch: int, copy: Callable[[Any], Any]
    ) -> dict[int, Any]:
        """Each item goes through `copy` before the next is read, which may reuse its memory."""
        passed = 0 if self._restarts else epoch * per_epoch
        if self._restarts and epoch != self._epoch:
            self._items, self._kept = None, {}
        wanted = sorted(passed + number for number in numbers)
        kept = self._kept
        taken = {at: kept[at] if at in kept else copy(self._read(at)) for at in wanted}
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


#: The readers of plain iterators, by `id`. An iterator can't restart, so its users share a reader.
_iterators: weakref.WeakValueDictionary[int, Reader] = weakref.WeakValueDictionary()


def reader_of(source: Any) -> Reader | None:
    """A `Reader` for an iterable source, or `None` for one that is called or indexed."""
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
    """The function that fetches an item from a source that is called or indexed."""
    if _is_indexed(source):
        return lambda info: source[_number(info) % len(source)]
    return source if _takes_info(source) else lambda _: source()


def _takes_info(function: Any) -> bool:
    try:
        inspect.signature(function).bind(None)
    except TypeError:
        return False
    except ValueError:
        pass
    return True


def refuse_shuffling(source: Any, has_reader: bool, takes_batches: bool) -> None:
    """Raises `LookupError` for a source that can't be shuffled, as it has no random access."""
    if has_reader or (takes_batches and not _is_indexed(source)):
        raise LookupError(
            "it gives its items in one order, but is to be shuffled, by its `random_shuffle` or to "
            "stay with the samples of a reader that shuffles; give a sequence or a function of "
            "single samples, or set its `random_shuffle` to false if its order doesn't matter"
        )


def is_numbered(source: Any) -> bool:
    """Whether a called or indexed source's item depends on the index that it is asked for."""
    return _is_indexed(source) or _takes_info(source)
