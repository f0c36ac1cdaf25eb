"""The names that DALI's `types` has, and the values that only a graph file has."""

from dataclasses import dataclass
from enum import Enum
from typing import TYPE_CHECKING, Any

from pasteup import _sources

if TYPE_CHECKING:
    from pasteup._nodes import DataNode


class DALIDataType(str, Enum):
    UINT8 = "U8"
    UINT16 = "U16"
    INT16 = "I16"
    INT32 = "I32"
    INT64 = "I64"
    FLOAT16 = "F16"
    FLOAT = "F32"
    BFLOAT16 = "BF16"
    #: Comparisons give 0 or 1 as U8.
    BOOL = UINT8


class DALIInterpType(str, Enum):
    INTERP_NN = "Nearest"
    INTERP_LINEAR = "Linear"
    INTERP_CUBIC = "Cubic"
    INTERP_LANCZOS3 = "Lanczos3"
    #: With `antialias`, which is the default, linear interpolation is triangular.
    INTERP_TRIANGULAR = INTERP_LINEAR


class DALIImageType(str, Enum):
    RGB = "Rgb"
    BGR = "Bgr"
    GRAY = "Gray"
    YCbCr = "YCbCr"
    ANY_DATA = "Any"


UINT8, UINT16, INT16, INT32, INT64, FLOAT16, FLOAT, BFLOAT16 = DALIDataType
INTERP_NN, INTERP_LINEAR, INTERP_CUBIC, INTERP_LANCZOS3 = DALIInterpType
RGB, BGR, GRAY, YCbCr, ANY_DATA = DALIImageType
BOOL, INTERP_TRIANGULAR = UINT8, INTERP_LINEAR
NCHW, NHWC = "CHW", "HWC"

#: What the function of an external source is asked for.
SampleInfo = _sources.SampleInfo
BatchInfo = _sources.BatchInfo


@dataclass(frozen=True)
class Variable:
    """A variable of the graph, which `--set` and `variables` can change."""

    name: str
    default: Any


class Draw:
    """A draw of a graph file, such as `Draw("PerBatch", Draw("Uniform", 0, 1))`."""

    def __init__(self, name: str, *values: Any) -> None:
        self.name, self.values = name, values


def Constant(value: Any, dtype: str | None = None, **arguments: Any) -> "DataNode":
    """A constant node. Its type is `dtype`, an array's own, or else INT32 or FLOAT."""
    from pasteup._nodes import constant

    return constant(value, dtype, arguments)
