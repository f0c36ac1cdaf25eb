"""The functions of a formula, as DALI's `math` names them."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from pasteup._nodes import DataNode, compute

if TYPE_CHECKING:
    from pasteup._hints import Array


def _of_one(name: str) -> Callable[["Array"], DataNode]:
    return lambda x: compute(name, x)


def _of_two(name: str) -> Callable[["Array", "Array"], DataNode]:
    return lambda x, y: compute(name, x, y)


abs, floor, ceil, round = map(_of_one, ["abs", "floor", "ceil", "round"])
sqrt, exp, log, log2, log10 = map(_of_one, ["sqrt", "exp", "log", "log2", "log10"])
sin, cos, tan, tanh = map(_of_one, ["sin", "cos", "tan", "tanh"])
asin, acos, atan = map(_of_one, ["asin", "acos", "atan"])
min, max, pow, atan2 = map(_of_two, ["min", "max", "pow", "atan2"])


def rsqrt(x: "Array") -> DataNode:
    return 1 / sqrt(x)


def clamp(value: "Array", lo: "Array", hi: "Array") -> DataNode:
    return compute("clamp", value, lo, hi)


def where(condition: "Array", x: "Array", y: "Array") -> DataNode:
    """Selects `x` or `y` for each element. `fn.select` chooses for a whole sample."""
    return compute("where", condition, x, y)
