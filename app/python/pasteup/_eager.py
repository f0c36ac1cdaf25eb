"""Debug mode: the user's function runs for each batch, and its nodes have values."""

import io
import operator
from collections.abc import Callable, Mapping
from typing import Any

from pasteup._native import Error, Graph, InvalidError, RunInfo, Stepper, Tensor
from pasteup._pinning import Pinned
from pasteup._settings import RawBatch
from pasteup._trace import Trace

#: How many samples, and how many numbers of each, a printed node shows.
SHOWN_SAMPLES, SHOWN_NUMBERS = 8, 12


class Values:
    """Computes, for one batch, the node values that the user's function asks for."""

    def __init__(self, run: "EagerRun", place: tuple[int, int]) -> None:
        self._run, self.place = run, place
        #: The replacements so far, each as (node, sample, npy file's bytes).
        self.replaced: list[tuple[str, int, bytes]] = []
        self._read: dict[tuple[str, bool], list[Tensor]] = {}

    def pin(self, count: int, code: Any, is_source: bool) -> Pinned:
        """The `Pinned` code of the trace's `count`th code node, which is kept across batches."""
        key = count, code if isinstance(code, str) else getattr(code, "__qualname__", "")
        if key not in self._run.pinned:
            self._run.pinned[key] = Pinned(code, is_source)
        self._run.pinned[key].code = code
        return self._run.pinned[key]

    def read(self, trace: Trace, wire: str, *, on_host: bool = False) -> list[Tensor]:
        if (wire, on_host) not in self._read:
            graph = trace.checked(trace.draft.probe(wire, self._run.whole))
            outputs, *_ = self._run.stepper(trace, graph, on_host).batch(
                self.place, self.replaced, []
            )
            self._read[wire, on_host] = outputs["value"]
        return list(self._read[wire, on_host])

    def replace(self, trace: Trace, wire: str, values: Any, sample: int | None) -> str:
        """Adds a pass-through node after `wire`, replaces its values, and returns its wire."""
        old = self.read(trace, wire)
        if sample is None and len(values) != len(old):
            raise InvalidError(
                f"{len(values)} values can't replace the batch's {len(old)}; "
                "give one for each sample, or pass `sample`"
            )
        if sample is not None and not 0 <= operator.index(sample) < len(old):
            raise InvalidError(f"there is no sample {sample}; the batch's are 0 to {len(old) - 1}")
        new = enumerate(values) if sample is None else [(sample, values)]
        name = trace.draft.next_id("replaced")
        node, _ = trace.draft.call("one_of", name, [("From", [wire])], [])
        self.replaced += [(node, at, _npy(value, old[at].dtype)) for at, value in new]
        # Read it now, so that a replacement that doesn't fit fails here.
        self.read(trace, node)
        return node

    @staticmethod
    def describe(get: Callable[[], list[Tensor]]) -> str:
        try:
            samples = get()
        except Error as error:
            return f"no values: {str(error).splitlines()[0]}"
        lines = [f"\n  {_brief(sample)}" for sample in samples[:SHOWN_SAMPLES]]
        more = "\n  ..." if len(samples) > SHOWN_SAMPLES else ""
        return f"{len(samples)} samples on {samples[0].device}:{''.join(lines)}{more}"


def _brief(sample: Tensor) -> str:
    form = f"{sample.dtype} {list(sample.shape)} {sample.layout}".strip()
    try:
        import numpy
    except ImportError:
        return form
    array = numpy.asarray(sample)
    if array.size > SHOWN_NUMBERS:
        return f"{form}: {array.min():g} to {array.max():g}, mean {array.mean(dtype=float):g}"
    return f"{form}: {' '.join(str(array).split())}"


def _npy(value: Any, dtype: str) -> bytes:
    """Encodes a replacement as npy. Python numbers are cast to `dtype`; an array must have it."""
    import numpy

    if dtype == "bfloat16":
        # NumPy and npy files have no bfloat16, so use float32.
        is_torch = str(getattr(value, "dtype", "")) == "torch.bfloat16"
        value, dtype = value.float() if is_torch else value, "float32"
    if hasattr(value, "__dlpack_device__") and value.__dlpack_device__()[0] != 1:
        value = numpy.from_dlpack(value, device="cpu")
    array = numpy.asarray(value, None if hasattr(value, "dtype") else dtype, order="C")
    if array.dtype != dtype:
        raise InvalidError(f"the value is {dtype}, but its replacement {array.dtype}; convert it")
    numpy.save(file := io.BytesIO(), array)
    return file.getvalue()


class EagerRun:
    """Debug mode's stand-in for the native `Run`.

    It traces the first batch at once, as the epoch's length is unknown until then.
    """

    def __init__(
        self,
        define: Callable[[Values], tuple[Trace, Graph]],
        settings: Callable[[Trace], Mapping[str, Any]],
    ) -> None:
        self._define, self._settings = define, settings
        #: The graph of the last batch.
        self.whole: Graph | None = None
        self.pinned: dict[tuple[int, str], Pinned] = {}
        #: Opening a stepper lists its data, so those that a batch used are kept for the next.
        self._steppers: list[tuple[Graph, bool, Stepper]] = []
        self._earlier = self._steppers
        self._is_closed = False
        self._first: tuple[Stepper, Values] | None = self._traced((0, 0))
        self.facts: RunInfo = self._first[0].facts

    def stepper(self, trace: Trace, graph: Graph, on_host: bool) -> Stepper:
        known = (*self._steppers, *self._earlier)
        stepper = next((kept[2] for kept in known if kept[:2] == (graph, on_host)), None)
        if stepper is None:
            settings = dict(self._settings(trace))
            settings["on_host"] |= on_host
            if graph is not self.whole:
                # A partial graph may not have declared all of the variables yet.
                texts, names = settings["variables"], graph.variables
                settings["variables"] = [text for text in texts if text.split("=")[0] in names]
            stepper = Stepper(graph, settings)
        self._steppers.append((graph, on_host, stepper))
        return stepper

    def _traced(self, place: tuple[int, int]) -> tuple[Stepper, Values]:
        self._earlier, self._steppers = self._steppers, []
        trace, self.whole = self._define(values := Values(self, place))
        return self.stepper(trace, self.whole, False), values

    def batch(self, place: tuple[int, int], stacked: list[str]) -> RawBatch:
        if self._is_closed:
            raise InvalidError("the pipeline is closed")
        first, self._first = self._first, None
        stepper, values = first if first and place == (0, 0) else self._traced(place)
        return stepper.batch(place, values.replaced, stacked)

    def close(self) -> None:
        self._is_closed, self._first, self._steppers, self._earlier = True, None, [], []
