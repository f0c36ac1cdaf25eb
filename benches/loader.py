"""Measures a graph through the PyTorch Loader and through `pasteup bench`, in turn."""

import argparse
import itertools
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from pasteup.torch import Loader

#: A short data set is linked several times, so that an epoch has many batches.
LEAST_FILES = 8000


def through_bench(graph: str, data: Path, seconds: float) -> float:
    call = ["bench", graph, "--set", f"data={data}", "--seconds", str(seconds), "--json"]
    report = json.loads(subprocess.check_output([sys.executable, "-m", "pasteup", *call]))
    return float(report["images_per_s"])


def through_loader(graph: str, data: Path, seconds: float) -> float:
    """As `bench` does it: the median of three windows, after one that warms up."""
    rates = []
    with Loader(graph, data=data, last_batch="drop") as loader:
        batches = itertools.chain.from_iterable(itertools.repeat(loader))
        for _ in range(4):
            start, images = time.perf_counter(), 0
            while time.perf_counter() - start < seconds:
                images += len(next(batches).sources)
            rates.append(images / (time.perf_counter() - start))
    return statistics.median(rates[1:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--graph", default="example:imagenet")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=float, default=0.5, help="the length of a window")
    arguments = parser.parse_args()

    files = sorted(path for path in arguments.photos.rglob("*") if path.is_file())
    with tempfile.TemporaryDirectory(dir=arguments.photos.parent) as folder:
        for number, file in enumerate(files * -(-LEAST_FILES // len(files))):
            os.link(file, Path(folder, f"{number}{file.suffix}"))
        run = arguments.graph, Path(folder), arguments.seconds
        rounds = [(through_bench(*run), through_loader(*run)) for _ in range(arguments.rounds)]
    for name, rates in zip(["bench", "loader"], zip(*rounds, strict=True), strict=True):
        each = [round(rate) for rate in rates]
        print(json.dumps({"through": name, "images_per_s": statistics.median(each), "each": each}))


if __name__ == "__main__":
    main()
