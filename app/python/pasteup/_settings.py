"""From Python's values and the launcher's environment to what the engine takes."""

import json
import os
import re
from typing import Any

from pasteup._native import InvalidError


def variable(name: str, value: Any) -> str:
    """The variable as the command line's `--set` takes it."""
    if isinstance(value, str | os.PathLike):
        return f"{name}={os.fsdecode(value)}"
    try:
        # JSON's numbers, booleans, strings and lists are RON's too. NumPy's values have `tolist`.
        return f"{name}={json.dumps(value, ensure_ascii=False, default=lambda v: v.tolist())}"
    except (AttributeError, TypeError):
        raise InvalidError(
            f"the variable {name!r} can't be {value!r}; give a path, text, a number or a list"
        ) from None


def launcher_number(name: str, default: int) -> int:
    text = os.environ.get(name, str(default))
    if not text.isdecimal():
        raise InvalidError(f"the environment variable {name} is {text!r}, not a whole number")
    return int(text)


def launcher_shard() -> tuple[int, int]:
    return launcher_number("RANK", 0), launcher_number("WORLD_SIZE", 1)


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
        "cuda_ordinal": int(match[2]) if match[2] else launcher_number("LOCAL_RANK", 0),
    }


def share_of_cores() -> int | None:
    """The threads for one of the ranks on this machine. `None` leaves a lone process all cores."""
    ranks = launcher_number("LOCAL_WORLD_SIZE", 1)
    return max(1, (os.cpu_count() or 1) // ranks) if ranks > 1 else None
