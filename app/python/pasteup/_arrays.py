"""Converts between the engine's tensors and the arrays of NumPy, CuPy and PyTorch."""

import contextlib
import importlib
import math
import sys
from collections.abc import Callable, Iterator
from typing import Any

from pasteup import _native

#: The types that pasteup lacks, each with the type that it is converted to.
WIDENED = {
    "bool": "uint8",
    "int8": "int16",
    "uint32": "int64",
    "uint64": "int64",
    "float64": "float32",
}
CUDA = 2
#: PyTorch pools 32 streams of each priority. More distinct handles than this mean there is no pool.
MAX_POOLED_STREAMS = 1024


def converter(flavour: str, gpu: int | None) -> Callable[[Any], Any]:
    """The function that converts a tensor to the array type that a user's function takes."""
    if flavour in ("dlpack", "source"):
        return lambda tensor: tensor
    library = "torch" if flavour == "torch" else "numpy" if gpu is None else "cupy"
    try:
        convert: Callable[[Any], Any] = importlib.import_module(library).from_dlpack
    except ModuleNotFoundError as error:
        raise LookupError(f"it takes arrays of `{library}`, but {error}; install that") from None
    if library != "numpy":
        return convert
    # Unlike `from_dlpack`, `asarray` takes bfloat16. Before 2.2, NumPy makes DLPack arrays
    # read-only.
    as_array = sys.modules["numpy"].asarray
    return lambda tensor: array if (array := as_array(tensor)).flags.writeable else array.copy()


@contextlib.contextmanager
def relaxed_capture_mode() -> Iterator[None]:
    """Lets this thread allocate and wait without ruining another's CUDA graph capture."""
    before = _native.swap_capture_mode()
    try:
        yield
    finally:
        if before is not None:
            _native.swap_capture_mode(before)


@contextlib.contextmanager
def current_device(gpu: int | None) -> Iterator[None]:
    """Makes the GPU the current one, in the libraries that are in use."""
    with relaxed_capture_mode(), contextlib.ExitStack() as stack:
        torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
        if torch is not None:
            stack.enter_context(torch.no_grad())
            if gpu is not None and torch.cuda.is_available():
                stack.enter_context(torch.cuda.device(gpu))
        if cupy is not None and gpu is not None:
            stack.enter_context(cupy.cuda.Device(gpu))
        yield


def torch_streams(gpu: int) -> list[int] | None:
    """The handles of all streams that PyTorch uses on a GPU, if they can be listed.

    `torch.cuda.Stream()` hands out those of a fixed pool in turn, and none is ever destroyed.
    """
    cuda = importlib.import_module("torch").cuda
    least, greatest = cuda.Stream.priority_range()
    handles = {cuda.default_stream(gpu).cuda_stream}
    for priority in range(greatest, least + 1):
        pool: set[int] = set()
        repeats = 0
        # Another thread may take streams too, so go on until a whole round brings no new one.
        while repeats <= len(pool):
            handle = cuda.Stream(gpu, priority).cuda_stream
            repeats = repeats + 1 if handle in pool else 0
            pool.add(handle)
            if len(pool) > MAX_POOLED_STREAMS:
                return None
        handles |= pool
    return sorted(handles)


def _is_from(value: Any, library: str, class_name: str) -> bool:
    """`isinstance`, without importing the library."""
    module = sys.modules.get(library)
    return module is not None and isinstance(value, getattr(module, class_name))


def exported(value: Any, may_be_reused: bool) -> tuple[Any, Any, bool]:
    """Exports a function's result as (DLPack capsule, snapshot's capsule or None, is_torch).

    The value is made contiguous, and of a type that pasteup has, if that can be done. The engine
    reads GPU arrays only after a batch's last call, so those that the next call may overwrite get a
    snapshot.
    """
    if type(value).__name__ == "PyCapsule":
        return value, None, False
    value = _dense(value)
    is_torch = _is_from(value, "torch", "Tensor")
    if not (is_torch or _is_from(value, "cupy", "ndarray")) or value.__dlpack_device__()[0] != CUDA:
        # JAX would take -1 for a stream's handle. Without a stream, it finishes the array first.
        return _capsule(value), None, False
    snapshot = None
    if may_be_reused:
        snapshot = _capsule(value.clone() if is_torch else value.copy(), stream=-1)
    # `stream=-1` skips DLPack's synchronisation, as the engine waits for the array itself.
    return _capsule(value, stream=-1), snapshot, is_torch


def _capsule(value: Any, **options: int) -> Any:
    try:
        return value.__dlpack__(max_version=(1, 0), **options)
    except TypeError:
        return value.__dlpack__(**options)


def _dense(value: Any) -> Any:
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    if torch is not None and isinstance(value, torch.Tensor):
        name = str(value.dtype).removeprefix("torch.")
        converted = value.detach().to(getattr(torch, WIDENED.get(name, name))).contiguous()
        return _unless_changed(converted, value.detach(), name)
    if cupy is not None and isinstance(value, cupy.ndarray):
        name = value.dtype.name
        return _unless_changed(
            value.astype(WIDENED.get(name, name), order="C", copy=False), value, name
        )
    numpy = sys.modules.get("numpy")
    if hasattr(value, "__dlpack__") and not (numpy and isinstance(value, numpy.ndarray)):
        return value
    numpy = importlib.import_module("numpy")
    array = numpy.asarray(value)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"is {type(value).__name__}, not an array of numbers")
    name = array.dtype.name
    # Infinities are kept and overflow is refused, so NumPy has nothing to warn of.
    with numpy.errstate(invalid="ignore", over="ignore"):
        converted = array.astype(WIDENED.get(name, name), order="C", copy=False)
        return _unless_changed(converted, array, name)


def _unless_changed(converted: Any, original: Any, dtype: str) -> Any:
    """Returns `converted`, unless the conversion lost more than float64's fractional digits."""
    if dtype == "float64":
        is_moved = (abs(converted - original) >= 1) & (abs(original) <= 2**53)
        if (is_moved | ((abs(converted) == math.inf) & (converted != original))).any():
            raise TypeError(
                "holds float64 that F32 would round by a whole unit or more; give int64, or "
                "float32 to round it"
            )
    if dtype == "uint64" and (converted < 0).any():
        raise TypeError("holds uint64 past the range of I64; view it as int64 to keep its bits")
    return converted
