"""Graphs that a Python function builds."""

import functools
import inspect
import os
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, overload

from pasteup import _settings
from pasteup._eager import EagerRun, Values
from pasteup._launch import Launch
from pasteup._native import Draft, Graph, InvalidError
from pasteup._nodes import DataNode, constant, plain
from pasteup._pipeline import Pipeline, Source
from pasteup._trace import Trace

if TYPE_CHECKING:
    from typing_extensions import Self

#: DALI's options, which are also passed on to a function that has parameters of these names.
SHARED = {"batch_size", "seed", "num_threads", "device_id"}
#: These only tune DALI's own engine.
IGNORED = {"exec_async", "exec_dynamic", "exec_pipelined", "prefetch_queue_depth"}
IGNORED |= {"py_num_workers", "py_start_method", "set_affinity", "enable_conditionals"}
OPTIONS = {"debug", *SHARED, *IGNORED, *inspect.signature(Pipeline.load).parameters} - {"graph"}


class DefinedPipeline(Pipeline):
    """The pipeline that a `pipeline_def` function returns. It reads no data until first used."""

    def __init__(self, function: Callable[[], Any], options: Mapping[str, Any]) -> None:
        """Use `pipeline_def`."""
        self._function, self._options, self._folder = function, {**options}, os.getcwd()
        self._made = None if options.get("debug") else self._define(None)
        super().__init__(None, options.get("stack", ()))

    def _with_options(self, options: Mapping[str, Any]) -> "DefinedPipeline":
        """A copy of this pipeline, with `options` overriding its own."""
        _refuse_unknown(options)
        again = object.__new__(DefinedPipeline)
        again._function, again._folder = self._function, self._folder
        again._options = self._options | {**options}
        # Reuse the traced graph where possible, as calling the function again could give another.
        is_other = again._options.get("debug") or self._options.get("debug")
        again._made = None if is_other or "batch_size" in options else self._made
        Pipeline.__init__(again, None, again._options.get("stack", ()))
        return again

    def __getstate__(self) -> dict[str, Any]:
        """Pickles the traced graph, as a decorated function can't be pickled."""
        self._refuse_debug()
        self._job()
        return super().__getstate__() | {"_function": None}

    def _define(self, values: Values | None) -> tuple[Trace, Graph]:
        seed, size = (self._number(name) for name in ("seed", "batch_size"))
        trace = Trace(Draft(seed, size, self._folder), values)
        with trace.entered():
            outputs = self._function()
            if outputs is None:
                raise InvalidError("the function returns nothing; return a node, a tuple or a dict")
            if not isinstance(outputs, Mapping):
                listed = outputs if isinstance(outputs, Sequence) else [outputs]
                outputs = {f"output{at}": output for at, output in enumerate(listed)}
            nodes = {
                name: output if isinstance(output, DataNode) else constant(output, None, {})
                for name, output in outputs.items()
            }
            wires = {name: plain(node)[1][0] for name, node in nodes.items()}
        self._made = trace, trace.graph(wires)
        return self._made

    def _number(self, name: str) -> int | None:
        """An integer option, or None if it is missing or is DALI's -1 for "not given"."""
        value = self._options.get(name)
        return _settings.whole(name, None if value == -1 else value)

    def _run_settings(self, trace: Trace) -> dict[str, Any]:
        """The run's settings: the options, over the sharding and padding that the readers gave."""
        said: dict[str, Any] = {
            "allow_code": True,
            "threads": self._number("num_threads"),
            "seed": self._number("seed"),
            "shard": trace.draft.shard,
            "last_batch": "pad" if trace.draft.pads_last_batch else "partial",
        }
        others = SHARED | IGNORED | {"debug", "stack"}
        given = {name: value for name, value in self._options.items() if name not in others}
        settings = _settings.of_run(**said | given)
        ordinal = self._number("device_id")
        if ordinal is not None and ":" not in str(given.get("device")):
            settings["cuda_ordinal"] = ordinal
        return settings

    def _job(self) -> tuple[Graph, dict[str, Any]]:
        if self._loaded is None:
            trace, graph = self._traced()
            self._loaded = graph, self._run_settings(trace)
        return self._loaded

    def _check(self) -> int:
        if self._options.get("debug"):
            return Draft(None, self._number("batch_size"), self._folder).batch_size
        return super()._check()

    def _open(self, launch: Launch) -> tuple[Source, list[str]]:
        run: Source
        if self._options.get("debug"):
            run = EagerRun(self._define, lambda trace: launch.complete(self._run_settings(trace)))
        else:
            run, _ = super()._open(launch)
        return run, self._traced()[0].draft.notes

    def _traced(self) -> tuple[Trace, Graph]:
        if self._made is None and self._options.get("debug"):
            self.build()
        return self._made or self._define(None)

    def _refuse_debug(self) -> None:
        if self._options.get("debug"):
            raise InvalidError("debug=True runs only in this process; leave it out")

    def _portable_job(self) -> tuple[Graph, dict[str, Any]]:
        """The graph and settings for a process that can't be given this one's Python objects."""
        self._refuse_debug()
        trace, graph = self._traced()
        return trace.portable(graph), self._run_settings(trace)

    def build(self) -> "Self":
        """Lists the data and starts the work, as the first use would."""
        self._source()
        return self

    def run(self) -> tuple[Any, ...]:
        """The next batch's outputs in their order, epoch after epoch."""
        epoch, sample = self._epoch, self._sample
        place = (epoch, sample) if self._starts(sample) else (epoch + 1, 0)
        return tuple(self._batch(*place).values())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the graph as a `.ron` file. Its relative paths still lead where they did."""
        trace, graph = self._traced()
        trace.portable(graph).save(path)

    def __str__(self) -> str:
        """The graph as RON."""
        return str(self._traced()[1])


def _refuse_unknown(options: Mapping[str, Any]) -> None:
    if unknown := sorted(set(options) - OPTIONS):
        raise TypeError(
            f"a pipeline has no option {unknown[0]!r}; it has {sorted(OPTIONS - IGNORED)}"
        )


@overload
def pipeline_def(
    function: Callable[..., Any], /, **options: Any
) -> Callable[..., DefinedPipeline]: ...
@overload
def pipeline_def(
    **options: Any,
) -> Callable[[Callable[..., Any]], Callable[..., DefinedPipeline]]: ...
def pipeline_def(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Decorates a function that calls `fn`, so that calling it returns a pipeline.

    The function returns a dict of outputs, or a tuple of those to be named `output0`, `output1`
    and so on. The options are those of `Pipeline.load`, DALI's `num_threads` and `device_id`, and
    `debug`. They can also be given with the function's own arguments.
    """
    _refuse_unknown(options)
    if function is None:
        return functools.partial(pipeline_def, **options)
    own = inspect.signature(function).parameters

    @functools.wraps(function)
    def define(*positional: Any, **named: Any) -> DefinedPipeline:
        given = {name: named[name] for name in named.keys() & OPTIONS - (own.keys() - SHARED)}
        taken = {name: value for name, value in named.items() if name in own or name not in given}
        return DefinedPipeline(functools.partial(function, *positional, **taken), options | given)

    return define
