"""A graph that runs, epoch after epoch."""

import os
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, Protocol

from pasteup import _settings
from pasteup._native import Facts, Graph, InvalidError, Run

if TYPE_CHECKING:
    from typing_extensions import Self

STATE_VERSION = 1


class Batch(dict[str, Any]):
    """Each output by its name: one tensor if it is stacked, or else a list with one a sample."""

    epoch: int
    #: The batch's number in its epoch.
    index: int
    #: Each sample's file, relative to the data set.
    sources: list[str]
    #: Whether each sample is a repeat that only fills a slot.
    padding: list[bool]


class Source(Protocol):
    """What makes the batches."""

    @property
    def facts(self) -> Facts: ...
    def batch(self, number: int, stacked: list[str]) -> _settings.Handed: ...
    def close(self) -> None: ...


class Pipeline:
    """Each loop over it is one epoch. It works a few batches ahead, also across epochs."""

    def __init__(
        self, start: Callable[[], tuple[Source, int, list[str]]], stack: Sequence[str]
    ) -> None:
        """Use `Pipeline.load`. `start` gives the run, the number of shards, and further notes."""
        self._start, self._stack = start, [stack] if isinstance(stack, str) else stack
        self._run: Source | None = None
        self._shards = 1
        #: The number of the batch after the last that was taken, over all epochs.
        self._next = 0
        #: Whether the next loop goes on in the middle of an epoch.
        self._resumes = False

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
            shard: `(index, count)`. By default, the rank and world size that torchrun sets.
            on_error: With "skip", a bad sample's slot takes the next good one, marked as padding,
                and a warning names each such file once.
            stack: Outputs to stack although the graph doesn't fix their shape.
            allow_code: Whether the Python and CUDA code that the graph carries may run. It can do
                whatever your program can.
        """
        settings = _settings.of_run(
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
        loaded = Graph.load(_settings.path(graph))
        pipeline = cls(lambda: (Run(loaded, settings), settings["shard"][1], []), stack)
        pipeline._source()
        return pipeline

    def _source(self) -> Source:
        if self._run is None:
            run, self._shards, notes = self._start()
            outputs = [name for name, _ in run.facts.outputs]
            if unknown := [name for name in self._stack if name not in outputs]:
                raise InvalidError(f"`stack` has {unknown}, but the outputs are {outputs}")
            # It may refer to this pipeline, whose work would then outlast its last use.
            del self._start
            self._run = run
            for note in [*notes, *run.facts.notes]:
                warnings.warn(note, stacklevel=3)
        return self._run

    @property
    def _cut(self) -> dict[str, int]:
        facts = self._source().facts
        return {"samples": facts.samples, "batch_size": facts.batch_size, "shards": self._shards}

    @property
    def backend(self) -> str:
        """The one in use; never "auto"."""
        return self._source().facts.backend

    @property
    def batch_size(self) -> int:
        return self._source().facts.batch_size

    @property
    def classes(self) -> list[str]:
        """The names of the data set's classes, in the order of their numbers."""
        return self._source().facts.classes

    def __len__(self) -> int:
        """The batches in one epoch, which are as many on every shard."""
        return self._source().facts.batches

    def __iter__(self) -> Iterator[Batch]:
        """The next epoch, also if the last loop was left early."""
        epoch, first = divmod(self._next, len(self))
        if first and not self._resumes:
            epoch, first = epoch + 1, 0
        return (self._batch(epoch, index) for index in range(first, len(self)))

    def _batch(self, epoch: int, index: int) -> Batch:
        number = epoch * len(self) + index
        run = self._source()
        stacked = [name for name, uniform in run.facts.outputs if uniform or name in self._stack]
        outputs, sources, padding = run.batch(number, stacked)
        self._next, self._resumes = number + 1, False
        batch = Batch(outputs)
        batch.epoch, batch.index, batch.sources, batch.padding = epoch, index, sources, padding
        return batch

    def set_epoch(self, epoch: int) -> None:
        """Has the next loop be this epoch. A loaded state in the middle of it stays."""
        if not 0 <= epoch < 2**32 - 1:
            raise InvalidError(f"there is no epoch {epoch}; they count from 0")
        if not (self._resumes and self._next // len(self) == epoch):
            self._next, self._resumes = epoch * len(self), False

    def state_dict(self) -> dict[str, int]:
        """The place after the last batch that was taken. It is the same on every rank."""
        epoch, batch = divmod(self._next, len(self))
        return {"version": STATE_VERSION, "epoch": epoch, "batch": batch, **self._cut}

    def load_state_dict(self, state: Mapping[str, int]) -> None:
        """Has the next loop go on from that place, with the batches of an unbroken run."""
        if state.get("version") != STATE_VERSION or not set(self.state_dict()) <= set(state):
            raise InvalidError("this is not a state that this version of pasteup wrote")
        changes = [
            f"{name} was {state[name]} and is {now}"
            for name, now in self._cut.items()
            if state[name] != now
        ]
        if state["batch"] and (changes or not 0 < state["batch"] < len(self)):
            raise InvalidError(
                f"the state is at batch {state['batch']} of an epoch that is now cut otherwise "
                f"({', '.join(changes) or f'it has {len(self)} batches'}); "
                f"call set_epoch({state['epoch']}) to begin that epoch again"
            )
        self._resumes = False
        self.set_epoch(state["epoch"])
        self._next, self._resumes = self._next + state["batch"], True

    def close(self) -> None:
        """Stops the work and frees its memory. Batches that were taken stay valid."""
        if self._run is not None:
            self._run.close()

    def __enter__(self) -> "Self":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
