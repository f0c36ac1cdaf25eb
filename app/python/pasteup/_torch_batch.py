"""Batches of `torch.Tensor`s that keep `epoch`, `index`, `sources` and `padding` when moved.

DistributedDataParallel, Lightning's precision plugins and Hugging Face's Trainer don't call `to`.
They iterate over a batch and call its type on the results. So a new batch inherits the attributes
of the one that its thread last iterated over.
"""

import collections
import functools
import threading
from collections.abc import Iterator, Mapping, Sized
from typing import TYPE_CHECKING, Any

import torch

from pasteup._pipeline import Batch

if TYPE_CHECKING:
    from typing_extensions import Self

_visited = threading.local()


def _visit(batch: Sized) -> None:
    # Skip this under `torch.compile`, which would have to trace it and doesn't need it.
    if not _is_compiling():
        _visited.last = type(batch), len(batch), vars(batch)


def _inherit(batch: Sized) -> None:
    if not _is_compiling():
        kind, size, attributes = vars(_visited).pop("last", (None, 0, {}))
        if (kind, size) == (type(batch), len(batch)):
            vars(batch).update(attributes)


# `is_compiling` was added in PyTorch 2.3.
_is_compiling = getattr(torch.compiler, "is_compiling", lambda: False)


def _moved(value: Any, device: Any, non_blocking: bool) -> Any:
    """Moves every tensor in a nested value to the device. A batch may hold anything."""
    if type(value) in (list, tuple):
        return type(value)(_moved(item, device, non_blocking) for item in value)
    if type(value) is dict:
        return {name: _moved(item, device, non_blocking) for name, item in value.items()}
    if isinstance(value, torch.Tensor):
        return value.to(device, non_blocking=non_blocking)
    return value.to(device) if hasattr(value, "to") else value


class DictBatch(Batch):
    def __init__(self, *outputs: Any, **named: Any) -> None:
        super().__init__(*outputs, **named)
        _inherit(self)

    def __iter__(self) -> Iterator[str]:
        _visit(self)
        return super().__iter__()

    def items(self) -> Any:
        _visit(self)
        return super().items()

    def copy(self) -> "DictBatch":
        return dict_batch(self, vars(self))

    def to(self, device: Any, non_blocking: bool = False) -> "DictBatch":
        """The batch with all its tensors on this device."""
        return dict_batch(_moved(dict(self), device, non_blocking), vars(self))


class TupleBatch(tuple[Any, ...]):
    """A tuple batch. It is a named tuple, as DistributedDataParallel keeps only those types."""

    __slots__ = ()

    def __new__(cls, *outputs: Any) -> "Self":
        # As for any tuple, one iterable may stand for all items.
        size = len(cls._fields)  # type: ignore[attr-defined]
        if len(outputs) == 1 and (size > 1 or isinstance(outputs[0], Iterator)):
            outputs = outputs[0]
        batch = tuple.__new__(cls, outputs)
        _inherit(batch)
        return batch

    def __iter__(self) -> Iterator[Any]:
        _visit(self)
        return super().__iter__()

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple_batch, (dict(enumerate(self)), vars(self))

    def to(self, device: Any, non_blocking: bool = False) -> "TupleBatch":
        """The batch with all its tensors on this device."""
        return tuple_batch(_moved(dict(enumerate(self)), device, non_blocking), vars(self))


@functools.cache
def _tuple_type(size: int) -> type:
    named = collections.namedtuple("Outputs", [f"output{at}" for at in range(size)])  # type: ignore[misc]
    return type("TupleBatch", (TupleBatch, named), {})


def dict_batch(outputs: Mapping[str, Any], attributes: Mapping[str, Any]) -> DictBatch:
    batch = DictBatch(outputs)
    vars(batch).update(attributes)
    return batch


def tuple_batch(outputs: Mapping[Any, Any], attributes: Mapping[str, Any]) -> TupleBatch:
    batch: TupleBatch = _tuple_type(len(outputs))(*outputs.values())
    vars(batch).update(attributes)
    return batch
