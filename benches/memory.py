"""Memory over a long run on files of mixed sizes. Prints a line of JSON for each graph.

    python benches/memory.py SCRATCH --backend cpu|cuda [--samples 1000000] [--graph NAME]

The files are made in SCRATCH, once. Each figure is the most that was seen in a tenth of the run's
time, in 10⁶ bytes: resident on the host, and in use on the first GPU. It needs Linux and Pillow.
"""

import argparse
import itertools
import json
import math
import random
import subprocess
import sys
import time
from pathlib import Path

from PIL import Image

FILES, BATCH, PARTS = 1000, 64, 10
LEAST_SIDE, MOST_SIDE = 32, 2048

PHOTO = (
    '"files": FileReader(file_root: "mixed", random_shuffle: true), '
    '"photo": Decode(input: From("files"))'
)
GRAPHS = {
    "cropped": 'RandomResizedCrop(input: From("photo"), size: [224, 224])',
    "ragged": 'Resize(input: From("photo"), size: [Integer(32, 512), Integer(32, 512)])',
}


def make_files(root: Path) -> None:
    """Mostly plain JPEG. One in twenty is progressive, and one in twenty PNG."""
    dice = random.Random(0)
    root.mkdir(parents=True)
    for number in range(FILES):
        width, height = (
            round(LEAST_SIDE * (MOST_SIDE / LEAST_SIDE) ** dice.random()) for _ in range(2)
        )
        coarse = (width // 8, height // 8)
        picture = Image.frombytes("RGB", coarse, dice.randbytes(3 * math.prod(coarse)))
        suffix = "png" if number % 20 == 0 else "jpg"
        picture.resize((width, height)).save(
            root / f"{number}.{suffix}", progressive=number % 20 == 1
        )


def host_megabytes(process: int) -> float:
    resident = Path(f"/proc/{process}/status").read_text().partition("VmRSS:")[2].split()
    return int(resident[0]) * 1024 / 1e6 if resident else 0


def gpu_megabytes() -> float:
    query = ["nvidia-smi", "--id=0", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
    return int(subprocess.check_output(query)) * 2**20 / 1e6


def peaks(readings: list[float]) -> list[int]:
    ends = [len(readings) * part // PARTS for part in range(PARTS + 1)]
    return [round(max(readings[a:b], default=0)) for a, b in itertools.pairwise(ends)]


def measure(command: list[str], has_gpu: bool) -> dict[str, object]:
    host, gpu = [], []
    child = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
    while child.poll() is None:
        host.append(host_megabytes(child.pid))
        gpu += [gpu_megabytes()] if has_gpu else []
        time.sleep(0.1)
    if child.returncode != 0:
        sys.exit(child.returncode)
    figures = {"run": child.communicate()[0].strip(), "host_mb": peaks(host)}
    return {**figures, "gpu_mb": peaks(gpu) if has_gpu else None}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("--pasteup", default="target/release/pasteup")
    parser.add_argument("--backend", choices=["cpu", "cuda"], required=True)
    parser.add_argument("--samples", type=int, default=1_000_000)
    parser.add_argument("--graph", choices=GRAPHS, help="only this one")
    arguments = parser.parse_args()
    if not (arguments.scratch / "mixed").exists():
        make_files(arguments.scratch / "mixed")
    for name in [arguments.graph] if arguments.graph else GRAPHS:
        graph = arguments.scratch / f"{name}.ron"
        nodes = f'{PHOTO}, "x": {GRAPHS[name]}'
        graph.write_text(
            f'(version: 1, batch_size: {BATCH}, nodes: {{{nodes}}}, outputs: {{"x": "x"}})'
        )
        epochs = math.ceil(arguments.samples / FILES)
        flags = ["--backend", arguments.backend, "--epochs", str(epochs)]
        figures = measure(
            [arguments.pasteup, "run", str(graph), *flags], arguments.backend == "cuda"
        )
        print(json.dumps({"graph": name, **figures}), flush=True)


if __name__ == "__main__":
    main()
