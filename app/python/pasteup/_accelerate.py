"""What Accelerate expects of a loader that it has prepared. Nothing here imports it."""

import contextlib
import sys
from collections.abc import Iterator
from typing import Any


class Progress:
    """What `accumulate` and `gather_for_metrics` read of the loop that is under way."""

    end_of_dataloader = False
    #: How many of the last step's gathered samples are not padding, or 0 if none is padding.
    remainder = 0


def device() -> Any:
    """The device of this process's Accelerator, or None if it has none."""
    state = sys.modules.get("accelerate.state")
    return state.AcceleratorState().device if state and state.is_initialized() else None


@contextlib.contextmanager
def loop() -> Iterator[Progress]:
    progress = Progress()
    if device() is None:
        yield progress
        return
    gradients = sys.modules["accelerate.state"].GradientState()
    gradients._add_dataloader(progress)
    try:
        yield progress
    finally:
        gradients._remove_dataloader(progress)
