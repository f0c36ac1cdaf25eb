"""A pipeline in the place of PyTorch's DataLoader."""

import os
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, Literal

import torch
from torch.utils.data import DataLoader

from pasteup import DefinedPipeline, InvalidError, Pipeline, _detection
from pasteup._collate import Collator
from pasteup._detection import Detr, Ultralytics
from pasteup._loader_parts import (
    GraphBatchSampler,
    GraphDataset,
    GraphSampler,
    LazyRun,
    UltralyticsDataset,
)

if TYPE_CHECKING:
    from typing_extensions import Self

__all__ = ["Loader", "Ultralytics"]


class _NoWorkers(int):
    """A `num_workers` of 0 that never compares as too few, or Lightning would advise more."""

    def __lt__(self, other: int) -> bool:
        return False


def _as_it_is(batch: Any) -> Any:
    return batch


def _plain_options(batch_sampler: Any) -> dict[str, Any]:
    """The options of a plain DataLoader that yields the batches of a `GraphBatchSampler`."""
    return {
        "dataset": batch_sampler.dataset,
        "batch_sampler": batch_sampler,
        "collate_fn": _as_it_is,
        "num_workers": _NoWorkers(),
    }


class Loader(DataLoader[Any]):
    """Yields batches of `torch.Tensor`s that share the engine's memory. Each loop is one epoch.

    It checks the graph at once, and finds its shard, GPU and threads when it is first used.
    """

    batch_size: int
    # Accelerate then doesn't shard it a second time, and saves its state with its own.
    _is_accelerate_prepared = True
    use_stateful_dataloader = True

    def __new__(cls, *_: Any, **options: Any) -> Any:
        # To predict, Lightning calls a loader's class again with a batch sampler of its own.
        if "batch_sampler" in options:
            return DataLoader(**_plain_options(options["batch_sampler"]))
        return super().__new__(cls)

    def __init__(
        self,
        graph: str | os.PathLike[str] | DefinedPipeline,
        /,
        *,
        ragged: Literal["list", "padded"] = "list",
        pad_value: float | Mapping[str, float] = 0,
        as_tuple: bool = False,
        dtype: torch.dtype | None = None,
        channels_last: bool = False,
        collate: Literal["ultralytics", "detr"] | Ultralytics | None = None,
        **options: Any,
    ) -> None:
        """Takes the options of `Pipeline.load` too.

        Args:
            graph: A `.ron` file, "example:NAME", or what a function with `pipeline_def` gives.
            ragged: What becomes of an output whose samples may differ in shape: a list, or one
                tensor filled up with `pad_value`, beside the samples' shapes in `NAME_shapes`.
            pad_value: One for all outputs, or one by name, with 0 for the others. Unless they are
                named, objects' classes get -1 for 0, and a segmentation its `ignore_index`.
            as_tuple: Whether to yield the outputs in the graph's order, without their names.
            dtype: What floating-point images are converted to, if not the graph's type.
            channels_last: Whether images come as NCHW tensors in `torch.channels_last` memory.
            collate: The trainer whose batches to give, made of the graph's image and its objects.
        """
        trainer = _detection.named(collate)
        if isinstance(trainer, Detr):
            dtype = dtype or torch.float32
        collator = Collator(ragged, pad_value, as_tuple, dtype, channels_last, trainer)
        pipeline: Pipeline
        if isinstance(graph, DefinedPipeline):
            pipeline, options = graph._with_options(options), graph._options | options
        else:
            pipeline = Pipeline._unstarted(graph, **options)
        if channels_last and not options.get("debug"):
            loaded, settings = pipeline._job()
            pipeline._loaded = loaded.with_hwc_outputs(), settings
        if trainer:
            if options.get("debug"):
                raise InvalidError("`collate` rewires the graph, so it can't go with `debug`")
            loaded, settings = pipeline._job()
            pipeline._loaded = trainer.rewire(loaded), settings
        batch_size, drop_last = pipeline._check(), options.get("last_batch") == "drop"
        run = LazyRun(pipeline, collator, options)
        sampler = GraphSampler(
            (UltralyticsDataset if isinstance(trainer, Ultralytics) else GraphDataset)(run)
        )
        super().__init__(**_plain_options(GraphBatchSampler(sampler, batch_size, drop_last)))
        self.graph, self._run = graph, run
        vars(self).update(sampler=sampler, batch_size=batch_size, drop_last=drop_last)
        # Fabric's wrapper has only what is in a loader's `__dict__`.
        for name in ("set_epoch", "state_dict", "load_state_dict", "close"):
            if getattr(type(self), name) is getattr(Loader, name):
                vars(self)[name] = getattr(run, name)

    @property
    def pipeline(self) -> Pipeline:
        """The underlying `Pipeline`, which is started on first use."""
        return self._run.pipeline()

    @property
    def classes(self) -> list[str]:
        """The names of the data set's classes, in the order of their numbers."""
        return self.pipeline.classes

    def __iter__(self) -> Iterator[Any]:  # type: ignore[override]
        # DataLoader's own `__iter__` would consume PyTorch's global random numbers.
        dataset: Any = self.dataset
        return (dataset.__getitems__(step) for step in self._index_sampler)

    def __getitems__(self, _: object) -> Any:
        """Raises a helpful error when a DataLoader is given this loader as its data set."""
        raise TypeError(
            "a Loader stands in for a DataLoader, not for its data set; with Hugging Face's "
            "Trainer, return it from get_train_dataloader or get_eval_dataloader"
        )

    def set_epoch(self, epoch: int) -> None:
        """Sets the next loop's epoch. A state loaded from the middle of that epoch is kept."""
        self._run.set_epoch(epoch)

    def reset(self) -> None:
        """Does nothing. Ultralytics calls it for `close_mosaic`; a graph uses `Schedule`."""

    def state_dict(self) -> dict[str, int]:
        """The position after the last batch that was taken. It is the same on every rank."""
        return self._run.state_dict()

    def load_state_dict(self, state: Mapping[str, int]) -> None:
        """Resumes the next loop from a saved position, even with other ranks or batch size."""
        self._run.load_state_dict(state)

    def close(self) -> None:
        """Stops the work and frees its memory. Batches that were taken stay valid."""
        self._run.close()

    def __enter__(self) -> "Self":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
