"""Between the engine's tensors and the arrays of NumPy, CuPy and PyTorch."""

import contextlib
import importlib
import sys
from collections.abc import Callable, Iterator
from typing import Any

#: What the types that pasteup lacks become.
WIDENED = {
    "bool": "uint8",
    "int8": "int16",
    "uint32": "int64",
    "uint64": "int64",
    "bfloat16": "float32",
    "float64": "float32",
}
CUDA = 2


def converter(flavour: str, gpu: int | None) -> Callable[[Any], Any]:
    """What makes a function's argument of a tensor."""
    if flavour in ("dlpack", "source"):
        return lambda tensor: tensor
    library = "torch" if flavour == "torch" else "numpy" if gpu is None else "cupy"
    try:
        convert: Callable[[Any], Any] = importlib.import_module(library).from_dlpack
    except ModuleNotFoundError as error:
        raise LookupError(f"it takes arrays of `{library}`, but {error}; install that") from None
    if library != "numpy":
        return convert
    # Before 2.2, NumPy takes DLPack's arrays as read-only.
    return lambda tensor: array if (array := convert(tensor)).flags.writeable else array.copy()


@contextlib.contextmanager
def current_device(gpu: int | None) -> Iterator[None]:
    """Makes the GPU the current one, in the libraries that are in use."""
    with contextlib.ExitStack() as stack:
        torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
        if torch is not None:
            stack.enter_context(torch.no_grad())
            if gpu is not None and torch.cuda.is_available():
                stack.enter_context(torch.cuda.device(gpu))
        if cupy is not None and gpu is not None:
            stack.enter_context(cupy.cuda.Device(gpu))
        yield


def capsule(value: Any) -> Any:
    """A DLPack capsule of the value, dense and of a type that pasteup has if that can be done."""
    if type(value).__name__ == "PyCapsule":
        return value
    value = _dense(value)
    # The engine waits for every stream, so the producer need not.
    options = {"stream": -1} if value.__dlpack_device__()[0] == CUDA else {}
    try:
        return value.__dlpack__(max_version=(1, 0), **options)
    except TypeError:
        return value.__dlpack__(**options)


def _dense(value: Any) -> Any:
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    if torch is not None and isinstance(value, torch.Tensor):
        name = str(value.dtype).removeprefix("torch.")
        return value.detach().to(getattr(torch, WIDENED.get(name, name))).contiguous()
    if cupy is not None and isinstance(value, cupy.ndarray):
        name = value.dtype.name
        return value.astype(WIDENED.get(name, name), order="C", copy=False)
    numpy = sys.modules.get("numpy")
    if hasattr(value, "__dlpack__") and not (numpy and isinstance(value, numpy.ndarray)):
        return value
    array = importlib.import_module("numpy").asarray(value)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"is {type(value).__name__}, not an array of numbers")
    return array.astype(WIDENED.get(array.dtype.name, array.dtype.name), order="C", copy=False)
