"""Converts Python options to the settings that the native module takes."""

import contextlib
import json
import operator
import os
import re
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from pasteup._native import InvalidError

#: A batch's outputs, and its samples' sources and whether they are padding.
RawBatch: TypeAlias = tuple[dict[str, Any], list[str], list[bool]]


def of_run(
    *,
    data: str | os.PathLike[str] | None = None,
    variables: Mapping[str, Any] | None = None,
    device: object = None,
    backend: str = "auto",
    threads: int | None = None,
    seed: int | None = None,
    batch_size: int | None = None,
    shard: Sequence[int] | None = None,
    last_batch: str = "partial",
    on_error: str = "stop",
    allow_code: bool = False,
) -> dict[str, Any]:
    """Converts the options of `Pipeline.load` to native settings. `Launch` fills in the Nones."""
    given = {**(variables or {}), **({} if data is None else {"data": data})}
    return {
        "variables": [variable(*item) for item in given.items()],
        "threads": whole("threads", threads),
        "seed": whole("seed", seed),
        "batch_size": whole("batch_size", batch_size),
        "shard": None if shard is None else _shard(shard),
        "in_blocks": False,
        "last_batch": last_batch,
        "on_error": on_error,
        "allow_code": allow_code,
        **placement(device, backend),
    }


def path(given: str | os.PathLike[str]) -> str:
    """Makes an existing path absolute, so that it survives a `chdir`. Other text is left alone."""
    text = os.fsdecode(given)
    return os.path.abspath(text) if os.path.exists(text) else text


def variable(name: str, value: Any) -> str:
    """The variable as the command line's `--set` takes it."""
    if isinstance(value, str | os.PathLike):
        return f"{name}={value if isinstance(value, str) and name != 'data' else path(value)}"
    # JSON's numbers, booleans, strings and lists are RON's too. NumPy's values have `tolist`.
    with contextlib.suppress(AttributeError, TypeError):
        if value is not None:
            return f"{name}={json.dumps(value, ensure_ascii=False, default=lambda v: v.tolist())}"
    raise InvalidError(
        f"the variable {name!r} can't be {value!r}; give a path, text, a number or a list"
    )


def whole(name: str, value: Any) -> int | None:
    with contextlib.suppress(TypeError):
        if value is None or 0 <= operator.index(value) < 2**64:
            return None if value is None else int(value)
    raise InvalidError(f"`{name}` is {value!r}, but must be a whole number from 0")


def _shard(given: Sequence[int]) -> tuple[int, int]:
    if not isinstance(given, Sequence) or len(given) != 2:
        raise InvalidError(f"`shard` is {given!r}, but must be (index, count)")
    return whole("shard", given[0]) or 0, whole("shard", given[1]) or 0


def placement(device: object, backend: str) -> dict[str, Any]:
    """Where the work runs, and where its results arrive."""
    match = re.fullmatch(r"|cpu|(cuda)(?::(\d{1,4}))?", "" if device is None else str(device))
    if match is None:
        raise InvalidError(f'`device` is {device!r}, but must be "cpu", "cuda" or "cuda:N"')
    if match[1] and backend in ("cpu", "wgpu"):
        raise InvalidError(
            f'the back end {backend!r} can\'t hand over on CUDA; pass device="cpu", '
            "and move the tensors yourself"
        )
    return {
        "backend": "cuda" if match[1] and backend == "auto" else backend,
        "on_host": match[0] == "cpu",
        "cuda_ordinal": int(match[2]) if match[2] else None,
    }
