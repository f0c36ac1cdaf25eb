"""A graph that runs, epoch after epoch."""

import dataclasses
import os
import sys
import traceback
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, Protocol

from pasteup import _settings
from pasteup._launch import Launch
from pasteup._native import Graph, InvalidError, Run, RunInfo, check

if TYPE_CHECKING:
    from typing_extensions import Self

STATE_VERSION = 2
#: The keys of a state, by its version.
STATE_KEYS = {1: {"epoch", "batch", "samples", "batch_size", "shards"}}
STATE_KEYS[2] = STATE_KEYS[1] | {"offset", "seed", "data"}


def _callers_level() -> int:
    """The `stacklevel` that blames a warning on the nearest code outside this package."""
    frames = enumerate(traceback.walk_stack(sys._getframe(1)), start=1)
    outside = (
        level for level, (frame, _) in frames if frame.f_globals.get("__package__") != __package__
    )
    return next(outside, 1)


class Batch(dict[str, Any]):
    """Each output by its name: one tensor if it is stacked, or else a list with one per sample."""

    epoch: int
    #: The batch's number in its epoch.
    index: int
    #: Each sample's file, relative to the data set.
    sources: list[str]
    #: Whether each sample is a repeat that only fills a slot.
    padding: list[bool]


class Source(Protocol):
    """The engine's side of a pipeline: a native `Run`, or an `EagerRun` in debug mode."""

    @property
    def facts(self) -> RunInfo: ...
    def batch(self, place: tuple[int, int], stacked: list[str]) -> _settings.RawBatch: ...
    def close(self) -> None: ...


class Pipeline:
    """Each loop over it is one epoch. It works a few batches ahead, also across epochs."""

    def __init__(self, loaded: tuple[Graph, dict[str, Any]] | None, stack: Sequence[str]) -> None:
        """Use `Pipeline.load`."""
        self._loaded, self._stack = loaded, [stack] if isinstance(stack, str) else stack
        self._run: Source | None = None
        #: The launch that `_run` was started with.
        self._launch: Launch | None = None
        self._is_closed = False
        #: The position after the last batch taken: an epoch, and an offset over all shards.
        self._epoch, self._sample = 0, 0
        #: Whether the next loop resumes in the middle of an epoch.
        self._resumes = False

    def __getstate__(self) -> dict[str, Any]:
        """Leaves the run out, so that a copy starts its own at the same position."""
        state = vars(self) | {"_run": None, "_launch": None}
        state.pop("_facts", None)
        return state

    @classmethod
    def load(
        cls,
        graph: str | os.PathLike[str],
        /,
        *,
        data: str | os.PathLike[str] | None = None,
        variables: Mapping[str, Any] | None = None,
        device: object = None,
        backend: Literal["auto", "cpu", "cuda", "wgpu"] = "auto",
        threads: int | None = None,
        seed: int | None = None,
        batch_size: int | None = None,
        shard: tuple[int, int] | None = None,
        last_batch: Literal["partial", "drop", "pad"] = "partial",
        on_error: Literal["stop", "skip"] = "stop",
        stack: Sequence[str] = (),
        allow_code: bool = False,
    ) -> "Self":
        """Starts on a `.ron` file or on "example:NAME".

        Args:
            data: The graph's variable of that name. `variables` has the others.
            device: Where tensors arrive: "cpu", "cuda" or "cuda:N". By default, on the GPU if the
                back end is CUDA.
            shard: `(index, count)`. By default, those of the process group or of torchrun.
            on_error: With "skip", a bad sample's slot takes the next good one, marked as padding,
                and a warning names each such file once.
            stack: Outputs to stack although the graph doesn't fix their shape.
            allow_code: Whether the Python and CUDA code that the graph carries may run. It can do
                whatever your program can.
        """
        pipeline = cls._unstarted(
            graph,
            stack=stack,
            data=data,
            variables=variables,
            device=device,
            backend=backend,
            threads=threads,
            seed=seed,
            batch_size=batch_size,
            shard=shard,
            last_batch=last_batch,
            on_error=on_error,
            allow_code=allow_code,
        )
        pipeline._source()
        return pipeline

    @classmethod
    def _unstarted(
        cls, graph: str | os.PathLike[str], /, *, stack: Sequence[str] = (), **options: Any
    ) -> "Self":
        settings = _settings.of_run(**options)
        return cls((Graph.load(_settings.path(graph)), settings), stack)

    def _job(self) -> tuple[Graph, dict[str, Any]]:
        """The graph, and the settings that its options give."""
        assert self._loaded is not None
        return self._loaded

    def _check(self) -> int:
        """Refuses a wrong graph or option without touching the data, and gives the batch size."""
        graph, settings = self._job()
        return check(graph, dataclasses.replace(Launch.detect(), refusal=None).complete(settings))

    def _open(self, launch: Launch) -> tuple[Source, list[str]]:
        """Opens the run. Returns it, and any warnings besides those that it has itself."""
        graph, settings = self._job()
        return Run(graph, launch.complete(settings)), []

    def _start(self, launch: Launch) -> Source:
        """Opens the run, unless it is already open for this launch. The position is kept."""
        if self._run is not None and (launch == self._launch or self._is_closed):
            return self._run
        if self._is_closed:
            raise InvalidError("the pipeline is closed")
        self._run = self._launch = None
        run, notes = self._open(launch)
        self._facts = facts = run.facts
        outputs = [name for name, _ in facts.outputs]
        if unknown := [name for name in self._stack if name not in outputs]:
            raise InvalidError(f"`stack` has {unknown}, but the outputs are {outputs}")
        self._stacked = [name for name, uniform in facts.outputs if uniform or name in self._stack]
        self._run, self._launch = run, launch
        for note in [] if launch.lists_only else [*notes, *facts.notes]:
            warnings.warn(note, stacklevel=_callers_level())
        return run

    def _source(self) -> Source:
        return self._run or self._start(Launch.detect())

    def _started_facts(self) -> RunInfo:
        self._source()
        return self._facts

    @property
    def backend(self) -> str:
        """The back end in use; never "auto"."""
        return self._started_facts().backend

    @property
    def batch_size(self) -> int:
        return self._started_facts().batch_size

    @property
    def classes(self) -> list[str]:
        """The names of the data set's classes, in the order of their numbers."""
        return self._started_facts().classes

    def cache_usage(self) -> dict[str, dict[str, int]]:
        """For each Cache node, its `bytes`, `max_bytes`, `hits` and `misses` so far."""
        run = self._source()
        return run.cache_usage() if isinstance(run, Run) else {}

    def __len__(self) -> int:
        """The number of batches in one epoch, which is equal on all shards."""
        return self._started_facts().batches

    def __iter__(self) -> Iterator[Batch]:
        """Yields the next epoch's batches, also if the last loop was left early."""
        epoch, starts = self._next_loop()
        for start in starts:
            yield self._batch(epoch, start)

    def _starts(self, sample: int) -> range:
        """The offset, over all shards, of each batch of an epoch from offset `sample` on."""
        facts = self._started_facts()
        step = facts.batch_size * facts.shards
        return range(sample, sample + facts.batches_from(sample) * step, step)

    def _next_loop(self) -> tuple[int, range]:
        """The next loop's epoch, and the offsets at which its batches start."""
        if self._sample and not self._resumes:
            return self._epoch + 1, self._starts(0)
        epoch, starts = self._epoch, self._starts(self._sample)
        if not starts:
            # The rest of the loaded state's epoch doesn't fill a batch, so it is dropped.
            self.set_epoch(epoch + 1)
        return epoch, starts

    def _batch(self, epoch: int, sample: int) -> Batch:
        outputs, sources, padding = self._source().batch((epoch, sample), self._stacked)
        left = self._starts(sample)
        self._epoch, self._sample = (epoch, left[1]) if len(left) > 1 else (epoch + 1, 0)
        self._resumes = False
        batch = Batch(outputs)
        batch.epoch, batch.index = epoch, len(self) - len(left)
        batch.sources, batch.padding = sources, padding
        return batch

    def set_epoch(self, epoch: int) -> None:
        """Sets the next loop's epoch. A state loaded from the middle of that epoch is kept."""
        if not 0 <= epoch < 2**32 - 1:
            raise InvalidError(f"there is no epoch {epoch}; they count from 0")
        if not (self._resumes and self._epoch == epoch):
            self._epoch, self._sample, self._resumes = int(epoch), 0, False

    def _order(self) -> dict[str, int]:
        """What decides the order of an epoch's samples."""
        facts = self._started_facts()
        # Some JSON parsers keep only 53 bits of an integer.
        return {"samples": facts.samples, "seed": facts.seed, "data": facts.listing_hash % 2**53}

    def state_dict(self) -> dict[str, int]:
        """The position after the last batch that was taken. It is the same on every rank."""
        facts = self._started_facts()
        batch, offset = divmod(self._sample, facts.batch_size * facts.shards)
        place = {"epoch": self._epoch, "batch": batch, "offset": offset}
        cut = {"batch_size": facts.batch_size, "shards": facts.shards}
        return {"version": STATE_VERSION, **place, **cut, **self._order()}

    def load_state_dict(self, state: Mapping[str, int]) -> None:
        """Resumes the next loop from a saved position, even with other shards or batch size."""
        keys = STATE_KEYS.get(state.get("version", 0))
        if keys is None or not keys <= set(state):
            raise InvalidError("this is not a state that this version of pasteup can read")
        sample = state["batch"] * state["batch_size"] * state["shards"] + state.get("offset", 0)
        if sample:
            self._refuse_another_epoch(state, sample)
        self._resumes = False
        self.set_epoch(state["epoch"])
        self._sample, self._resumes = sample, True

    def _refuse_another_epoch(self, state: Mapping[str, int], sample: int) -> None:
        now = self._order()
        then = {name: state.get(name, value) for name, value in now.items()}
        if then["samples"] != now["samples"]:
            cause = f"the data set had {then['samples']} samples and has {now['samples']}"
        elif then["data"] != now["data"]:
            cause = "the data set has other files, labels or weights"
        elif then["seed"] != now["seed"]:
            cause = f"the seed was {then['seed']} and is {now['seed']}"
        elif not 0 < sample < now["samples"]:
            cause = f"the epoch has no sample {sample}"
        else:
            return
        raise InvalidError(
            f"the state is from the middle of an epoch, but {cause}, so samples would be lost or "
            f"repeated; undo that, or call set_epoch({state['epoch']}) to begin that epoch again"
        )

    def close(self) -> None:
        """Stops the work and frees its memory. Batches that were taken stay valid."""
        self._is_closed = True
        if self._run is not None:
            self._run.close()

    def __enter__(self) -> "Self":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
