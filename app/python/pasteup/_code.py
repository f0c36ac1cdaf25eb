"""The functions of `fn` that run the user's own code."""

from collections.abc import Mapping, Sequence
from typing import Any

from pasteup import _functions, _nodes
from pasteup._native import InvalidError
from pasteup._trace import Trace


def call(function: str, positional: Sequence[Any], named: Mapping[str, Any]) -> Any:
    trace, given = Trace.current(), {name: one for name, one in named.items() if one is not None}
    argument = "source" if function == "external_source" else "function"
    if argument == "source" and len(positional) == 1:
        given, positional = {argument: positional[0], **given}, []
    code = given.get(argument, "")
    if argument in given:
        given[argument] = trace.name_code(code, is_source=argument == "source")

    if (count := given.pop("num_outputs", 1)) != 1:
        given.setdefault("outputs", [f"output{at}" for at in range(count)])
    outputs = given.get("outputs", "output")
    outputs = [outputs] if isinstance(outputs, str) else outputs
    if argument == "source" and not isinstance(code, str):
        batch, size = given.get("batch", True), trace.draft.batch_size
        if samples := _functions.epoch_size_of(code, batch, size, len(outputs)):
            given.setdefault("epoch_size", samples)
    if "parameters" in given:
        if not isinstance(parameters := given["parameters"], Mapping):
            raise InvalidError('`parameters` is a dict, as in {"gain": fn.random.uniform()}')
        given |= {"parameter_names": [*parameters], "parameters": [*parameters.values()]}
    # As in DALI, a function gets its arrays where they are.
    if any(isinstance(node, _nodes.DataNode) and node.device == "gpu" for node in positional):
        given.setdefault("device", "gpu")
    return _nodes.call(function, positional, given, outputs)
