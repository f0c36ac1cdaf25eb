"""Type aliases for the arguments of `fn`. Only type checkers read this."""

import os
from collections.abc import Sequence
from typing import Any, Literal, Protocol, TypeAlias, TypedDict, TypeVar

from pasteup._nodes import DataNode
from pasteup.types import Draw, Variable

_T = TypeVar("_T")


class _ArrayLike(Protocol):
    def tolist(self) -> Any: ...


Path: TypeAlias = str | os.PathLike[str]
#: An argument that is the same for all samples.
Fixed: TypeAlias = _T | Variable
Varying: TypeAlias = _T | Variable | Draw
Number: TypeAlias = float | DataNode | Draw | Variable | _ArrayLike
Numbers: TypeAlias = "Number | Sequence[Numbers]"
#: An array input. Any value but a `DataNode` becomes a constant.
Array: TypeAlias = Numbers


class Placed(TypedDict, total=False):
    device: Literal["cpu", "gpu", "mixed"] | None
    bypass: bool | Variable


class Common(Placed, total=False):
    #: The node's id.
    name: str | None
    #: Accepted as in DALI, but a node's draws are seeded by its id instead.
    seed: int


class Coding(Common, total=False):
    #: DALI's alternative to naming the `outputs`.
    num_outputs: int


class Sourcing(Coding, total=False):
    dtype: str | Sequence[str]
    layout: str | Sequence[str]
    #: Accepted as in DALI, but a source always starts over.
    cycle: bool | str


class Reading(Common, total=False):
    shard_id: int
    num_shards: int
    pad_last_batch: bool
    shuffle_after_epoch: bool
