"""The values that `fn` takes and gives."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NoReturn, TypeAlias

from pasteup._formula import Formula
from pasteup._native import InvalidError, Tensor
from pasteup._trace import Trace
from pasteup.types import Draw, Variable

if TYPE_CHECKING:
    from pasteup._eager import Values
    from pasteup._hints import Array

#: The engine's types, by NumPy's names for them.
DTYPES = {"uint8": "U8", "uint16": "U16", "int16": "I16", "int32": "I32", "int64": "I64"}
DTYPES |= {"bool": "U8", "float16": "F16", "bfloat16": "BF16"}

_Operation: TypeAlias = Callable[["DataNode", "Array"], "DataNode"]


def _sign(sign: str) -> _Operation:
    return lambda self, other: compute(sign, self, other)


def _signs(sign: str) -> tuple[_Operation, _Operation]:
    return _sign(sign), lambda self, other: compute(sign, other, self)


class DataNode:
    """A wire: one value for each sample. Arithmetic on it makes a formula."""

    #: Makes NumPy defer `array * node` to the node.
    __array_ufunc__ = None

    def __init__(self, trace: Trace, formula: Formula, device: str | None = None) -> None:
        self._trace, self._formula = trace, formula
        #: "cpu" or "gpu" if the program has said where it is.
        self.device = device
        #: Whether `gpu()` or `cpu()` made it, so that its consumers get an explicit `device`.
        self._is_moved = False
        self._made = formula.wires[0] if formula.template == "{}" else None

    def _wire(self, widens: bool = False) -> str:
        """This value's wire. A formula becomes a node only when more than arithmetic takes it."""
        if self._made is not None and (not widens or self._formula.template == "{}"):
            return self._made
        draft, inputs = self._trace.draft, [("From", [wire]) for wire in self._formula.inputs]
        given = [("device", "cpu")] if self.device == "cpu" else []
        # An integer literal is I32, so adding 0 widens a narrow type, which would saturate.
        text = f"({self._formula}) + 0" if widens else str(self._formula)
        node, _ = draft.call("expression", draft.next_id("formula"), [text, *inputs], given)
        self._trace.remember_line(node)
        self._made = self._made if widens else node
        return node

    def _moved(self, device: str) -> "DataNode":
        moved = DataNode(self._trace, Formula.wire(self._wire()), device)
        moved._is_moved = True
        return moved

    def gpu(self) -> "DataNode":
        """The same values, for nodes that run on the GPU. The engine makes the copy."""
        return self._moved("gpu")

    def cpu(self) -> "DataNode":
        """The same values, for nodes that run on the CPU. The engine makes the copy."""
        return self._moved("cpu")

    def _values(self) -> "Values":
        if self._trace.values is None:
            raise InvalidError("a node has values only with debug=True")
        return self._trace.values

    def get(self) -> list[Tensor]:
        """With `debug=True`, the value of each sample of the batch."""
        return self._values().read(self._trace, self._wire(), on_host=self.device == "cpu")

    def set(self, values: Any, *, sample: int | None = None) -> None:
        """With `debug=True`, replaces this node's values for the nodes made from now on.

        Args:
            values: An array for each sample, or with `sample` one array. Each has the type and
                the axes of the value that it replaces.
        """
        wire = self._values().replace(self._trace, self._wire(), values, sample)
        self._formula, self._made = Formula.wire(wire), wire

    def __repr__(self) -> str:
        name = self._made or str(self._formula)
        if self._trace.values is None:
            return f"DataNode({name!r})"
        return f"DataNode({name!r}, {self._trace.values.describe(self.get)})"

    def __getitem__(self, key: Any) -> "DataNode":
        """Slices each sample. If any index is not a slice, give an index for every axis."""
        trace, indices = _own(self), []
        for index in key if isinstance(key, tuple) else (key,):
            if index is None or index is Ellipsis:
                raise InvalidError(f"an index can't be {index}; use fn.reshape, or `:`")
            is_range = isinstance(index, slice)
            parts = (
                [None, index.start, index.stop, index.step] if is_range else [index, *[None] * 3]
            )
            indices.append([None if part is None else plain(part) for part in parts])
        wire = trace.draft.subscript(self._wire(), indices)
        trace.remember_line(wire)
        return DataNode(trace, Formula.wire(wire), self.device)

    def __iter__(self) -> NoReturn:
        raise TypeError("a node is one output, and can't be unpacked; with debug=True, use get()")

    def __bool__(self) -> NoReturn:
        raise TypeError(
            "a node has a value for each sample, so `if`, `and` and `or` can't take it; "
            "use fn.select(condition, if_true, if_false), `&` and `|`"
        )

    def __neg__(self) -> "DataNode":
        return compute("-", self)

    def __pos__(self) -> "DataNode":
        return compute("+", self)

    def __abs__(self) -> "DataNode":
        return compute("abs", self)

    __add__, __radd__ = _signs("+")
    __sub__, __rsub__ = _signs("-")
    __mul__, __rmul__ = _signs("*")
    __truediv__, __rtruediv__ = _signs("/")
    __floordiv__, __rfloordiv__ = _signs("//")
    __mod__, __rmod__ = _signs("%")
    __pow__, __rpow__ = _signs("**")
    __and__, __rand__ = _signs("and")
    __or__, __ror__ = _signs("or")
    __lt__, __le__, __gt__, __ge__ = _sign("<"), _sign("<="), _sign(">"), _sign(">=")
    __eq__, __ne__ = _sign("=="), _sign("!=")  # type: ignore[assignment]
    __hash__ = object.__hash__


class Ports(tuple[DataNode, ...]):
    """A node's outputs, in order and by name: `data, label = files`, or `files.label`."""

    _node: str
    _names: Sequence[str]

    def __getattr__(self, name: str) -> DataNode:
        if name.startswith("_"):
            raise AttributeError(name)
        if name in self._names:
            return self[self._names.index(name)]
        # Targets has a port for each attached image, so any name passes; the checker verifies it.
        return DataNode(self[0]._trace, Formula.wire(f"{self._node}.{name}"))


def _own(node: DataNode) -> Trace:
    if (trace := Trace.current()) is not node._trace:
        raise InvalidError("a node belongs to another call of a pipeline's function; make it anew")
    return trace


def plain(value: Any) -> Any:
    """Converts an argument to the plain form that the native module takes."""
    if isinstance(value, DataNode):
        _own(value)
        return ("From", [value._wire()])
    if isinstance(value, Variable):
        Trace.current().draft.declare(value.name, plain(value.default))
        return ("Var", [value.name])
    if isinstance(value, Draw):
        return (value.name, plain(value.values))
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, bool | int | float | str):
        return value
    if hasattr(value, "tolist"):
        return plain(value.tolist())
    if isinstance(value, Sequence):
        return [plain(item) for item in value]
    raise InvalidError(f"a graph can't hold {value!r}; give a number, text, a list or a node")


def _device_of(inputs: Iterable[Any]) -> str | None:
    devices = {given.device for given in inputs if isinstance(given, DataNode)}
    return "gpu" if "gpu" in devices else "cpu" if "cpu" in devices else None


def call(
    function: str,
    positional: Sequence[Any],
    named: Mapping[str, Any],
    ports: Sequence[str] | None = None,
) -> Any:
    """Adds a node, and returns its only port or all. `ports` overrides the schema's port names."""
    trace = Trace.current()
    given = {name: value for name, value in named.items() if value is not None}
    name, stated = given.pop("name", None), given.get("device")
    device = {"mixed": "gpu"}.get(stated, stated) if isinstance(stated, str) else None
    device = device or _device_of(positional)
    is_moved = any(isinstance(node, DataNode) and node._is_moved for node in positional)
    # Without a `device`, the engine uses the GPU wherever that is worth it.
    if device == "cpu" or (device and is_moved):
        given.setdefault("device", device)
    values = [plain(value) for value in positional]
    arguments = [(argument, plain(value)) for argument, value in given.items()]
    node, listed = trace.draft.call(function, name, values, arguments)
    trace.remember_line(node)
    names = listed if ports is None else ports
    wires = [node, *(f"{node}.{port}" for port in names[1:])]
    # A reader or a random node on the CPU doesn't constrain where its consumers run.
    has_input = any(isinstance(value, DataNode) for value in positional)
    passed = device if has_input or device == "gpu" else None
    nodes = Ports(DataNode(trace, Formula.wire(wire), passed) for wire in wires)
    nodes._node, nodes._names = node, names
    return nodes[0] if len(nodes) == 1 else nodes


def constant(value: Any, dtype: str | None, arguments: Mapping[str, Any]) -> DataNode:
    def is_whole(item: Any) -> bool:
        return all(map(is_whole, item)) if isinstance(item, list) else isinstance(item, int)

    def numbers(item: Any) -> Any:
        return [*map(numbers, item)] if isinstance(item, list) else +item

    is_array = hasattr(value, "tolist")
    own = DTYPES.get(str(getattr(value, "dtype", "")).removeprefix("torch."))
    # Convert NumPy's booleans to integers, as a constant takes only numbers.
    value = numbers(value.tolist()) if is_array else value
    dtype = dtype or own or ("I32" if is_whole(plain(value)) else "F32")
    node: DataNode = call("constant", [], {"value": value, "dtype": dtype, **arguments})
    return node


def compute(name: str, *operands: "Array") -> DataNode:
    """Applies a formula's operator or function. Numbers are inlined; arrays become constants."""
    trace = Trace.current()
    if name in ("and", "or") and any(isinstance(n, int) and n not in (0, 1) for n in operands):
        raise InvalidError("`&` and `|` join conditions; a formula has no operation on bits")
    has_node = not all(isinstance(operand, int | float) for operand in operands)
    parts: list[DataNode | float] = [
        operand
        if isinstance(operand, DataNode) or (has_node and isinstance(operand, int | float))
        else constant(operand, None, {})
        for operand in operands
    ]

    def formula(of: Callable[[DataNode], Formula]) -> Formula:
        each = [of(part) if isinstance(part, DataNode) else Formula.number(part) for part in parts]
        return Formula.call(name, each)

    for part in parts:
        if isinstance(part, DataNode):
            _own(part)
    whole = formula(lambda node: node._formula)
    if not whole.fits():
        whole = formula(lambda node: Formula.wire(node._wire(widens=True)))
    return DataNode(trace, whole, _device_of(parts))
