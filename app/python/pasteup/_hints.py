"""What the arguments of `fn` take. Only type checkers read this."""

import os
from collections.abc import Sequence
from typing import Any, Literal, Protocol, TypeAlias, TypedDict, TypeVar

from pasteup._nodes import DataNode
from pasteup.types import Draw, Variable

_T = TypeVar("_T")


class _ArrayLike(Protocol):
    def tolist(self) -> Any: ...


Path: TypeAlias = str | os.PathLike[str]
#: The same for all samples.
Fixed: TypeAlias = _T | Variable
Varying: TypeAlias = _T | Variable | Draw
Number: TypeAlias = float | DataNode | Draw | Variable | _ArrayLike
Numbers: TypeAlias = "Number | Sequence[Numbers]"
#: What is no wire becomes a constant.
Array: TypeAlias = Numbers


class Placed(TypedDict, total=False):
    device: Literal["cpu", "gpu", "mixed"] | None
    bypass: bool | Variable


class Common(Placed, total=False):
    #: The node's id.
    name: str | None
    #: Draws go by the id instead.
    seed: int


class Coding(Common, total=False):
    #: In place of `outputs`.
    num_outputs: int


class Sourcing(Coding, total=False):
    dtype: str | Sequence[str]
    layout: str | Sequence[str]
    #: A source always starts over.
    cycle: bool | str


class Reading(Common, total=False):
    shard_id: int
    num_shards: int
    pad_last_batch: bool
    shuffle_after_epoch: bool
