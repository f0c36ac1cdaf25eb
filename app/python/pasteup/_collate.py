"""Converts the engine's batch to what a `Loader` yields."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import torch
from torch.utils.dlpack import from_dlpack

from pasteup._detection import PREFIX, Detr, Ultralytics
from pasteup._native import InvalidError, RunInfo, Tensor
from pasteup._pipeline import Batch
from pasteup._torch_batch import dict_batch, tuple_batch


@dataclass(frozen=True)
class Collator:
    """Its fields are the options of `Loader` with these names."""

    ragged: str
    pad_value: float | Mapping[str, float]
    as_tuple: bool
    dtype: torch.dtype | None
    channels_last: bool
    collate: Ultralytics | Detr | None

    def __post_init__(self) -> None:
        if self.ragged not in ("list", "padded"):
            raise InvalidError(f'`ragged` is {self.ragged!r}, but must be "list" or "padded"')
        is_float = isinstance(self.dtype, torch.dtype) and self.dtype.is_floating_point
        if not (self.dtype is None or is_float):
            raise InvalidError(f"`dtype` is {self.dtype!r}, but must be one like torch.float32")
        if self.collate and (self.as_tuple or self.ragged != "list"):
            raise InvalidError("`collate` decides a batch's form; remove `as_tuple` and `ragged`")

    def __call__(self, batch: Batch, facts: RunInfo) -> Any:
        outputs: dict[str, Any] = {}
        shapes: dict[str, torch.Tensor] = {}
        labels = facts.labels
        for name, output in batch.items():
            if not isinstance(output, list):
                outputs[name] = self._tensor(output, name in labels)
                continue
            outputs[name] = samples = [self._tensor(sample, name in labels) for sample in output]
            if self.ragged == "padded":
                if f"{name}_shapes" in batch:
                    raise InvalidError(f"padding needs the name {name}_shapes; rename that output")
                value = self._pad_value(name, samples[0].dtype, facts)
                padded, shapes[f"{name}_shapes"] = _padded(name, samples, value)
                outputs[name] = self._in_memory_format(padded, output[0])
        if self.collate:
            outputs = self._collated(self.collate, batch, outputs)
        return (tuple_batch if self.as_tuple else dict_batch)(outputs | shapes, vars(batch))

    def _collated(
        self, collate: Ultralytics | Detr, batch: Batch, outputs: dict[str, Any]
    ) -> dict[str, Any]:
        """The trainer's fields, and then the graph's other outputs."""
        added = [name for name in outputs if name.startswith(PREFIX)]
        ports = {name.removeprefix(PREFIX): outputs.pop(name) for name in added}
        made, images = batch[f"{PREFIX}image"], ports["image"]
        if isinstance(made, list):
            ports["image"] = [self._as_chw(*pair) for pair in zip(images, made, strict=True)]
        else:
            ports["image"] = self._as_chw(images, made)
        fields = collate(ports, batch.sources)
        if self.channels_last:
            # The image comes first. One that was stacked from a list has lost its memory format.
            name = next(iter(fields))
            fields[name] = fields[name].contiguous(memory_format=torch.channels_last)
        if taken := [name for name in outputs if name in fields.keys() | collate.optional]:
            raise InvalidError(f"`collate` needs the names {taken}; rename those outputs")
        return fields | outputs

    def _as_chw(self, image: torch.Tensor, source: Tensor) -> torch.Tensor:
        if source.layout.endswith("HWC"):
            return image if self.channels_last else image.movedim(-1, -3).contiguous()
        if not source.layout.endswith("HW"):
            raise InvalidError(
                "`collate` needs the image as the first output that isn't of Targets"
            )
        return image if "C" in source.layout else image.unsqueeze(-3)

    def _tensor(self, output: Tensor, is_label: bool) -> torch.Tensor:
        tensor = from_dlpack(output)
        if self.channels_last and output.layout.endswith("HWC"):
            tensor = tensor.movedim(-1, -3)
        tensor = self._in_memory_format(tensor, output)
        if is_label and tensor.dtype == torch.int32:
            return tensor.long()
        if self.dtype is not None and output.layout and tensor.is_floating_point():
            return tensor.to(self.dtype)
        return tensor

    def _in_memory_format(self, tensor: torch.Tensor, source: Tensor) -> torch.Tensor:
        """Applies `channels_last`. This copies only a batch of images that is not already HWC."""
        if self.channels_last and tensor.ndim == 4 and "C" in source.layout:
            return tensor.contiguous(memory_format=torch.channels_last)
        return tensor

    def _pad_value(self, name: str, dtype: torch.dtype, facts: RunInfo) -> float:
        """An output's padding value. Labels get 0, a real class, only if asked for by name."""
        if isinstance(self.pad_value, Mapping):
            if name in self.pad_value:
                return self.pad_value[name]
        elif self.pad_value != 0:
            return self.pad_value
        no_class = facts.no_class.get(name, 0)
        return no_class if no_class >= 0 or dtype.is_signed else torch.iinfo(dtype).max


def _padded(
    name: str, samples: list[torch.Tensor], value: float
) -> tuple[torch.Tensor, torch.Tensor]:
    """Pads the samples into one tensor. Returns it, and their shapes on the host."""
    if len({(sample.ndim, sample.dtype) for sample in samples}) > 1:
        raise InvalidError(f"the samples of {name!r} differ in type or axes, so can't be padded")
    dtype = samples[0].dtype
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
