"""Examples on CUDA with an empty kernel cache: their waits, their rate and their GPU memory.

    python benches/first_batches.py PHOTOS [--seconds 3] [--examples timm simclr] [--cache FOLDER]

Prints a line of JSON for each. The examples that take any folder of images read PHOTOS, and the others
the built-in scenes. The first wait includes making the CUDA context. The rate is that of the last
second. Memory is the most that was in use beyond the context, in 10⁶ bytes, so nothing else may use
the GPU. It needs Linux and the Python package.
"""

import argparse
import ctypes
import itertools
import json
import multiprocessing
import os
import tempfile
import threading
import time
from pathlib import Path

import pasteup

EXAMPLES = sorted(path.stem for path in (Path(__file__).parents[1] / "assets/examples").iterdir())
WITH_OTHER_FILES = {"depth", "mosaic", "pose", "segmentation", "yolo-val"}


class MemoryWatch(threading.Thread):
    """Makes the first GPU's context, and follows how much of its memory is free."""

    def __init__(self) -> None:
        super().__init__()
        self.driver, self.context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
        self.driver.cuInit(0)
        self.driver.cuDevicePrimaryCtxRetain(ctypes.byref(self.context), 0)
        self.at_first = self.least = self.free()
        self.done = threading.Event()

    def free(self) -> int:
        free, total = ctypes.c_size_t(), ctypes.c_size_t()
        self.driver.cuCtxSetCurrent(self.context)
        self.driver.cuMemGetInfo_v2(ctypes.byref(free), ctypes.byref(total))
        return free.value

    def run(self) -> None:
        while not self.done.wait(0.02):
            self.least = min(self.least, self.free())


def measure(name: str, photos: Path, seconds: float, cache: str) -> None:
    # NVRTC has a cache of its own.
    os.environ.update(XDG_CACHE_HOME=cache, CUDA_CACHE_DISABLE="1")
    variables = {} if name in WITH_OTHER_FILES else {"data": str(photos)}
    times, sizes = [time.perf_counter()], []
    watch = MemoryWatch()
    context_seconds = time.perf_counter() - times[0]
    watch.start()
    try:
        pipeline = pasteup.Pipeline.load(f"example:{name}", device="cuda", variables=variables)
        for batch in itertools.chain.from_iterable(itertools.repeat(pipeline)):
            times.append(time.perf_counter())
            sizes.append(len(batch.sources))
            if times[-1] > times[1] + seconds:
                break
    finally:
        watch.done.set()
    first, *later = (end - start for start, end in itertools.pairwise(times))
    last_second = max(at for at, when in enumerate(times) if when <= times[-1] - 1)
    figures = {
        "example": name,
        "first_s": round(first, 2),
        "context_s": round(context_seconds, 2),
        "longest_later_s": round(max(later), 3),
        "images_per_s": round(sum(sizes[last_second:]) / (times[-1] - times[last_second])),
        "gpu_mb": round((watch.at_first - watch.least) / 1e6),
    }
    print(json.dumps(figures), flush=True)
    pipeline.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--seconds", type=float, default=3, help="after the first batch; over 1")
    parser.add_argument("--examples", nargs="+", choices=EXAMPLES, default=EXAMPLES)
    parser.add_argument("--cache", help="keeps the kernels here, so that a second run finds them")
    arguments = parser.parse_args()
    for name in arguments.examples:
        with tempfile.TemporaryDirectory() as empty:
            own = (name, arguments.photos, arguments.seconds, arguments.cache or empty)
            process = multiprocessing.get_context("fork").Process(target=measure, args=own)
            process.start()
            process.join()


if __name__ == "__main__":
    main()
