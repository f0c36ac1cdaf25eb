"""A DataLoader's `dataset`, `sampler` and `batch_sampler`, by which trainers steer a `Loader`.

They hold the run, not the loader: with no reference cycle, a dropped loader stops at once.
"""

import contextlib
import dataclasses
import functools
import inspect
from collections.abc import Iterator, Mapping
from typing import Any

import torch
from torch.utils.data import Dataset, DistributedSampler

from pasteup import _accelerate, _arrays
from pasteup._collate import Collator
from pasteup._launch import Launch
from pasteup._native import InvalidError, Run
from pasteup._pipeline import Pipeline


class LazyRun:
    """A pipeline that starts at first use, and restarts at its position if the rank changes.

    Trainers take a loader before they fork or spawn, and before they make their process group.
    """

    def __init__(self, pipeline: Pipeline, collator: Collator, options: Mapping[str, Any]) -> None:
        self._pipeline, self._collator = pipeline, collator
        self._may_use_cuda = options.get("backend", "auto") in ("auto", "cuda")
        self._has_device = options.get("device") is not None
        #: Whether a loop has begun. From then on, the GPU and the thread count are fixed.
        self._has_begun_loop = False
        #: How far a trainer's count of epochs is ahead of the data's.
        self._trainer_epoch_offset = 0
        #: The loaded state's epoch and the trainer's latest, until the first batch after resuming.
        self._resumed: tuple[int, int | None] | None = None

    def pipeline(self, *, for_loop: bool = False) -> Pipeline:
        """The started pipeline. Without `for_loop` it only answers queries, and may restart."""
        pipeline, launch = self._pipeline, Launch.detect()
        if launch.shard is not None and _accelerate.device() is not None:
            launch = dataclasses.replace(launch, in_blocks=launch.shard[1] > 1)
        if self._has_begun_loop and (old := pipeline._launch) is not None:
            if (old.process, old.shard) == (launch.process, launch.shard):
                return pipeline
            self._has_begun_loop = False
        if not for_loop:
            launch = dataclasses.replace(launch, refusal=None)
        if self._may_use_cuda and torch.version.cuda:
            launch = _with_gpu(launch, for_loop)
        try:
            pipeline._start(launch)
        except InvalidError:
            if not launch.lists_only:
                raise
            # The graph may have a kernel that only a GPU can run.
            pipeline._start(_with_gpu(dataclasses.replace(launch, lists_only=False), True))
        self._has_begun_loop = for_loop
        return pipeline

    def batch(self, epoch: int, sample: int) -> Any:
        made, self._resumed = self._pipeline._batch(epoch, sample), None
        device = None if self._has_device else _accelerate.device()
        with _outside_captures():
            batch = self._collator(made, self._pipeline._facts)
            return batch if device is None else batch.to(device)

    def listing(self) -> list[tuple[str, list[int], list[list[float]]]]:
        """Each sample's source, classes and boxes, as the label files have them."""
        run = self.pipeline()._source()
        assert isinstance(run, Run)
        return run.listing()

    def set_epoch(self, epoch: int) -> None:
        self._pipeline.set_epoch(epoch)

    def follow_trainer(self, epoch: int) -> None:
        """Sets the epoch from a trainer's count, less the epochs in which it read nothing.

        With `max_steps`, Lightning counts an empty epoch when it resumes at an epoch's end.
        """
        if self._resumed is not None:
            first, latest = self._resumed
            is_unread = latest == epoch - 1 and not self._pipeline._sample
            self._trainer_epoch_offset += is_unread and epoch - self._trainer_epoch_offset > first
            self._resumed = first, epoch
        self.set_epoch(max(0, epoch - self._trainer_epoch_offset))

    def state_dict(self) -> dict[str, int]:
        return self.pipeline().state_dict() | (
            {"trainer_lead": self._trainer_epoch_offset} if self._trainer_epoch_offset else {}
        )

    def load_state_dict(self, state: Mapping[str, int]) -> None:
        self.pipeline().load_state_dict(state)
        self._trainer_epoch_offset, self._resumed = (
            state.get("trainer_lead", 0),
            (state["epoch"], None),
        )

    def close(self) -> None:
        self._pipeline.close()


@contextlib.contextmanager
def _outside_captures() -> Iterator[None]:
    """Keeps collation out of this thread's CUDA graph capture, and from invalidating another's."""
    cuda = torch.cuda
    is_capturing = cuda.is_initialized() and cuda.is_current_stream_capturing()
    stream = cuda.stream(cuda.default_stream()) if is_capturing else contextlib.nullcontext()
    with _arrays.relaxed_capture_mode(), stream:
        yield


def _with_gpu(launch: Launch, for_loop: bool) -> Launch:
    """Picks the GPU that the program has chosen, or else that of its rank."""
    cuda = torch.cuda
    if not (for_loop or launch.shard or cuda.is_initialized()):
        # The process may yet fork, which CUDA doesn't survive. Counting devices doesn't start it.
        return dataclasses.replace(launch, lists_only=cuda.device_count() > 0)
    if not cuda.is_available():
        return launch
    gpu = launch.gpu % cuda.device_count()
    if cuda.is_initialized():
        # GPU 0 is also the current one of a program that has chosen none.
        current = cuda.current_device()
        if current or (cuda.memory_reserved(0) and not cuda.memory_reserved(gpu)):
            gpu = current
    return dataclasses.replace(launch, gpu=gpu, prefers_cuda=True)


class Step(list[int]):
    """The positions of one batch's samples in their epoch."""

    epoch: int
    #: The batch's offset in its epoch, counted over all shards.
    sample: int
    is_taken = False


def _remainder(pipeline: Pipeline, step: Step) -> int:
    """Accelerate's `remainder`: the gathered rows to keep in an epoch's last step, or 0 for all."""
    facts, launch = pipeline._facts, pipeline._launch
    is_alone = facts.shards == 1 and launch is not None and launch.shard in (None, (0, 1))
    # Hugging Face's Trainer weights a short batch's loss by the remainder. Accelerate would also
    # truncate each sample's boxes to it, so with ragged outputs it is set only to drop padding.
    has_lists = len(pipeline._stacked) < len(facts.outputs)
    rows = (len(step) if has_lists else facts.batch_size) * facts.shards
    left = facts.samples - step.sample
    return left if (facts.in_blocks or is_alone) and left < rows else 0


class GraphDataset(Dataset[Any]):
    """A dataset as long as an epoch over all shards. It gives only whole batches."""

    def __init__(self, run: LazyRun) -> None:
        self.run = run

    @property
    def classes(self) -> list[str]:
        return self.run.pipeline().classes

    def __len__(self) -> int:
        return self.run.pipeline()._facts.samples

    def __getitem__(self, index: Any) -> Any:
        raise TypeError("a Loader makes whole batches and has no single samples; loop over it")

    def __getitems__(self, step: Any) -> Any:
        if not isinstance(step, Step):
            return self[step]
        step.is_taken = True
        return self.run.batch(step.epoch, step.sample)


class UltralyticsDataset(GraphDataset):
    """Adds the attributes that Ultralytics reads for label plots, class weights and `max_det`."""

    @functools.cached_property
    def labels(self) -> list[dict[str, Any]]:
        return [
            {
                "im_file": source,
                "cls": torch.tensor(classes, dtype=torch.float32).view(-1, 1).numpy(),
                "bboxes": torch.tensor(boxes, dtype=torch.float32).view(-1, 4).numpy(),
            }
            for source, classes, boxes in self.run.listing()
        ]

    @property
    def im_files(self) -> list[str]:
        return [label["im_file"] for label in self.labels]


class GraphSampler(DistributedSampler[int]):
    """A DistributedSampler, so that trainers call `set_epoch` on it and don't replace it."""

    def __init__(self, dataset: GraphDataset) -> None:
        self.dataset, self._run = dataset, dataset.run

    def __len__(self) -> int:
        return self._run.pipeline()._facts.slots

    def __iter__(self) -> Iterator[int]:
        pipeline = self._run.pipeline()
        return (at for start in pipeline._starts(0) for at in pipeline._facts.positions(start))

    def set_epoch(self, epoch: int) -> None:
        # Fabric calls this before each loop with a count of its own, which is 0 after resuming.
        frame = inspect.currentframe()
        for _ in range(2):
            frame = frame.f_back if frame else None
        if not (frame and frame.f_globals.get("__name__", "").endswith("fabric.wrappers")):
            self._run.follow_trainer(epoch)


class GraphBatchSampler:
    """Yields a `Step` for each batch of an epoch. A step that a trainer skips loads no data.

    Lightning makes another with a BatchSampler's arguments, to predict or for `overfit_batches`.
    """

    def __init__(self, sampler: Any, batch_size: int, drop_last: bool) -> None:
        self.sampler, self.batch_size, self.drop_last = sampler, batch_size, drop_last
        self.dataset: GraphDataset = (
            sampler.data_source if hasattr(sampler, "data_source") else sampler.dataset
        )

    def __len__(self) -> int:
        return len(self.dataset.run.pipeline())

    def set_epoch(self, epoch: int) -> None:
        self.dataset.run.set_epoch(epoch)

    def __iter__(self) -> Iterator[Step]:
        """The epoch is chosen at the first step, as Lightning sets it only after `iter`."""
        if not isinstance(self.sampler, GraphSampler):
            self.set_epoch(0)
        pipeline = self.dataset.run.pipeline(for_loop=True)
        facts, (epoch, starts) = pipeline._facts, pipeline._next_loop()
        with _accelerate.loop() as progress:
            for start in starts:
                step = Step(facts.positions(start))
                step.epoch, step.sample = epoch, start
                progress.end_of_dataloader = start == starts[-1]
                progress.remainder = _remainder(pipeline, step)
                # A loaded state is already past the batches that `skip_first_batches` skips,
                # so repeat the first step until it is fetched.
                for _ in range(facts.batches if 0 < start == starts[0] else 1):
                    if not step.is_taken:
                        yield step
