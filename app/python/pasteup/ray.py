"""A graph as a source of Ray Data, for offline runs on a cluster."""

import functools
import itertools
import os
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import ray
from ray.data import Datasource, ReadTask
from ray.data.block import Block, BlockAccessor, BlockMetadata

from pasteup import DefinedPipeline, InvalidError, _settings
from pasteup._native import Graph, Run

__all__ = ["GraphSource"]

#: The columns beside the graph's outputs.
COLUMNS = ("source", "epoch")


class GraphSource(Datasource):
    """Gives `ray.data.read_datasource` a row for each sample: its outputs, `source` and `epoch`.

    The tasks get the graph from here. Each reads the data by the same paths, and takes one shard.
    """

    def __init__(
        self, graph: str | os.PathLike[str] | DefinedPipeline, /, *, epochs: int = 1, **options: Any
    ) -> None:
        """Takes `Pipeline.load`'s options, except `device`, `shard`, `last_batch` and `stack`."""
        Datasource.__init__(self)
        if refused := sorted(options.keys() & {"device", "shard", "last_batch", "stack"}):
            raise InvalidError(f"`{refused[0]}` has no meaning here; each sample becomes one row")
        if isinstance(graph, DefinedPipeline):
            loaded, self._settings = graph._with_options(options)._portable_job()
        else:
            loaded = Graph.load(_settings.path(graph))
            self._settings = _settings.of_run(**options)
        self._settings |= {"on_host": True, "cuda_ordinal": 0, "last_batch": "partial"}
        self._text, self._folder = str(loaded), os.path.abspath(loaded.folder)
        self._epochs = _settings.whole("epochs", epochs) or 0

    def estimate_inmemory_data_size(self) -> None:
        return None

    def get_read_tasks(
        self, parallelism: int, per_task_row_limit: int | None = None, data_context: Any = None
    ) -> list[ReadTask]:
        unknown = BlockMetadata(num_rows=None, size_bytes=None, exec_stats=None, input_files=None)
        shards = [(index, parallelism) for index in range(parallelism)]
        return [ReadTask(functools.partial(self._blocks, shard), unknown) for shard in shards]

    def _blocks(self, shard: tuple[int, int]) -> Iterator[Block]:
        cores = ray.get_runtime_context().get_assigned_resources().get("CPU", 1)
        threads = self._settings["threads"] or max(1, int(cores))
        settings = self._settings | {"shard": shard, "threads": threads}
        run = Run(Graph.parse(self._text, self._folder), settings)
        try:
            if taken := [name for name, _ in run.facts.outputs if name in COLUMNS]:
                raise InvalidError(f"the rows have a column {taken[0]!r}; rename that output")
            # Every task has the same notes, so only the first warns.
            for note in run.facts.notes if shard[0] == 0 else ():
                warnings.warn(note, stacklevel=1)
            starts = range(0, run.facts.samples, run.facts.batch_size * shard[1])
            for epoch, start in itertools.product(range(self._epochs), starts):
                outputs, sources, padding = run.batch((epoch, start), [])
                if kept := [at for at, pads in enumerate(padding) if not pads]:
                    columns = {
                        name: _column([np.asarray(samples[at]) for at in kept])
                        for name, samples in outputs.items()
                    }
                    columns["source"] = np.array([sources[at] for at in kept])
                    columns["epoch"] = np.full(len(kept), epoch)
                    yield BlockAccessor.batch_to_block(columns)
        finally:
            run.close()


def _column(samples: list[Any]) -> Any:
    if len({sample.shape for sample in samples}) == 1:
        return np.stack(samples)
    return np.fromiter(samples, object, len(samples))
