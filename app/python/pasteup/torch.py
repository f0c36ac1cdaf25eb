"""A pipeline in the place of PyTorch's DataLoader."""

import os
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, Literal

import torch
from torch.utils.dlpack import from_dlpack

from pasteup import Batch, DefinedPipeline, InvalidError, Pipeline, _settings

if TYPE_CHECKING:
    from typing_extensions import Self

__all__ = ["Loader"]


class Loader:
    """Yields batches of `torch.Tensor`s that share the engine's memory. Each loop is one epoch."""

    def __init__(
        self,
        graph: str | os.PathLike[str] | DefinedPipeline,
        /,
        *,
        ragged: Literal["list", "padded"] = "list",
        pad_value: float | Mapping[str, float] = 0,
        as_tuple: bool = False,
        **options: Any,
    ) -> None:
        """Takes the options of `Pipeline.load` too.

        Args:
            graph: A `.ron` file, "example:NAME", or what a function with `pipeline_def` gives.
            ragged: What becomes of an output whose samples may differ in shape: a list, or one
                tensor filled up with `pad_value`, beside the samples' shapes in `NAME_shapes`.
            pad_value: One for all outputs, or one by name, with 0 for the others.
            as_tuple: Whether to yield the outputs in the graph's order, without their names.
        """
        if ragged not in ("list", "padded"):
            raise InvalidError(f'`ragged` is {ragged!r}, but must be "list" or "padded"')
        said = graph._options | options if isinstance(graph, DefinedPipeline) else options
        wants_gpu = (
            said.get("backend", "auto") in ("auto", "cuda") and said.get("device_id") is None
        )
        if wants_gpu and str(said.get("device")) in ("None", "cuda"):
            options["device"] = _own_gpu() or said.get("device")
        shard = None
        if torch.distributed.is_available() and torch.distributed.is_initialized():
            shard = torch.distributed.get_rank(), torch.distributed.get_world_size()
        self.pipeline: Pipeline
        if isinstance(graph, DefinedPipeline):
            self.pipeline = graph._again(options, shard).build()
        else:
            options.setdefault("shard", shard)
            self.pipeline = Pipeline.load(graph, **options)
        self._pad_value = pad_value if ragged == "padded" else None
        self._as_tuple = as_tuple

    @property
    def batch_size(self) -> int:
        return self.pipeline.batch_size

    @property
    def classes(self) -> list[str]:
        """The names of the data set's classes, in the order of their numbers."""
        return self.pipeline.classes

    def __len__(self) -> int:
        return len(self.pipeline)

    def __iter__(self) -> Iterator[Any]:
        batches = map(self._converted, self.pipeline)
        return (tuple(batch.values()) for batch in batches) if self._as_tuple else batches

    def _converted(self, batch: Batch) -> Batch:
        for name, output in list(batch.items()):
            if not isinstance(output, list):
                batch[name] = from_dlpack(output)
                continue
            batch[name] = samples = [from_dlpack(sample) for sample in output]
            if self._pad_value is not None:
                if f"{name}_shapes" in batch:
                    raise InvalidError(f"padding needs the name {name}_shapes; rename that output")
                batch[name], batch[f"{name}_shapes"] = _padded(name, samples, self._pad_value)
        return batch

    def set_epoch(self, epoch: int) -> None:
        self.pipeline.set_epoch(epoch)

    def state_dict(self) -> dict[str, int]:
        return self.pipeline.state_dict()

    def load_state_dict(self, state: Mapping[str, int]) -> None:
        self.pipeline.load_state_dict(state)

    def close(self) -> None:
        self.pipeline.close()

    def __enter__(self) -> "Self":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _own_gpu() -> str | None:
    """The GPU that the program has chosen, or else that of its rank."""
    if not (torch.version.cuda and torch.cuda.is_available()):
        return None
    chosen = torch.cuda.current_device() if torch.cuda.is_initialized() else 0
    return (
        f"cuda:{chosen or _settings.launcher_number('LOCAL_RANK', 0) % torch.cuda.device_count()}"
    )


def _padded(
    name: str, samples: list[torch.Tensor], values: float | Mapping[str, float]
) -> tuple[torch.Tensor, torch.Tensor]:
    """The samples in one tensor, and their shapes on the host."""
    if len({(sample.ndim, sample.dtype) for sample in samples}) > 1:
        raise InvalidError(f"the samples of {name!r} differ in type or axes, so can't be padded")
    value, dtype = values.get(name, 0) if isinstance(values, Mapping) else values, samples[0].dtype
    if (
        not dtype.is_floating_point
        and not torch.iinfo(dtype).min <= value <= torch.iinfo(dtype).max
    ):
        raise InvalidError(f"{name!r} is {dtype}, which has no {value}; give `pad_value` a dict")
    shapes = torch.tensor([sample.shape for sample in samples], dtype=torch.int64)
    padded = samples[0].new_full((len(samples), *shapes.amax(0).tolist()), value)
    for row, sample in zip(padded, samples, strict=True):
        row[tuple(map(slice, sample.shape))] = sample
    return padded, shapes
