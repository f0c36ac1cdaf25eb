"""Time and peak memory until the first batch of a large data set. Prints a line of JSON for each.

    python benches/start_up.py SCRATCH [--pasteup target/release/pasteup] [--sets folders coco]

The data sets are made in SCRATCH, once, and take about 3.5 GB. Their counts, names and label files
are like those of ImageNet and of COCO's train2017, but all their pictures are one tiny PNG. The
cache is warm: each figure is the median of the runs after the first. With pycocotools installed,
`coco` is also loaded by that. It needs Linux.
"""

import argparse
import importlib.util
import json
import math
import os
import random
import statistics
import struct
import subprocess
import sys
import tarfile
import time
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path

CLASSES, FILES_A_CLASS = 1000, 1300
IMAGES, OBJECTS, CROWD_EVERY = 118_287, 860_001, 86
HEIGHT, WIDTH = 480, 640
#: The annotations go round this many different outlines.
OUTLINES = 5003
RUNS = 4


def png(height: int, width: int) -> bytes:
    def chunk(body: bytes) -> bytes:
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0))
    pixels = chunk(b"IDAT" + zlib.compress(bytes(height * (width + 1))))
    return b"\x89PNG\r\n\x1a\n" + header + pixels + chunk(b"IEND")


def class_files(label: int) -> Iterator[str]:
    return (f"n{label:08}_{number}" for number in range(FILES_A_CLASS))


def make_folders(root: Path) -> None:
    for label in range(CLASSES):
        folder = root / f"n{label:08}"
        folder.mkdir()
        first, *others = (f"{folder}/{name}.JPEG" for name in class_files(label))
        Path(first).write_bytes(png(8, 8))
        for other in others:
            os.link(first, other)


def make_archives(root: Path) -> None:
    def member(name: str, body: bytes) -> bytes:
        header = tarfile.TarInfo(name)
        header.size = len(body)
        return header.tobuf() + body + bytes(-len(body) % tarfile.BLOCKSIZE)

    picture = png(8, 8)
    for label in range(CLASSES):
        samples = (
            member(f"{name}.cls", str(label).encode()) + member(f"{name}.jpg", picture)
            for name in class_files(label)
        )
        (root / f"train-{label:04}.tar").write_bytes(b"".join(samples) + bytes(1024))


def polygon(dice: random.Random) -> list[float]:
    radius, corners = dice.uniform(5, 150), 6 + int(dice.expovariate(1 / 18))
    x, y = dice.uniform(radius, WIDTH - radius), dice.uniform(radius, HEIGHT - radius)
    points = []
    for corner in range(corners):
        angle, reach = math.tau * corner / corners, radius * dice.uniform(0.6, 1)
        points += [round(x + reach * math.cos(angle), 2), round(y + reach * math.sin(angle), 2)]
    return points


def runs(dice: random.Random) -> dict[str, list[int]]:
    """A ragged band over most of the picture's width, as a crowd is."""
    ends, top = [0], 200
    for column in range(dice.randrange(100), WIDTH - dice.randrange(200)):
        top = min(max(top + dice.randint(-2, 2), 1), HEIGHT - 100)
        ends += [column * HEIGHT + top, column * HEIGHT + top + dice.randint(80, 82)]
    counts = [end - start for start, end in zip(ends, [*ends[1:], HEIGHT * WIDTH], strict=True)]
    return {"counts": counts, "size": [HEIGHT, WIDTH]}


def make_coco(root: Path) -> None:
    def text(value: object) -> str:
        return json.dumps(value, separators=(",", ": "))

    dice = random.Random(0)
    names = [f"{number:012}.jpg" for number in range(IMAGES)]
    for name in names[:64]:
        (root / name).write_bytes(png(HEIGHT, WIDTH))
    images = [
        {
            "license": 3,
            "file_name": name,
            "coco_url": f"http://images.example.org/train2017/{name}",
            "height": HEIGHT,
            "width": WIDTH,
            "date_captured": "2013-11-14 11:18:45",
            "flickr_url": f"http://farm4.example.org/3153/2970773875_164f0c0b83_z/{name}",
            "id": number,
        }
        for number, name in enumerate(names)
    ]
    outlines = [text([polygon(dice)]) for _ in range(OUTLINES)]
    crowds = [text(runs(dice)) for _ in range(OUTLINES // CROWD_EVERY)]
    with (root / "instances.json").open("w") as file:
        file.write(f'{{"images": {text(images)},"annotations": [')
        for number in range(OBJECTS):
            is_crowd = number % CROWD_EVERY == 0
            file.write(
                f'{"," if number else ""}{{"segmentation": {dice.choice(crowds if is_crowd else outlines)},'
                f'"area": {dice.uniform(10, 9000)},"iscrowd": {int(is_crowd)},'
                f'"image_id": {dice.randrange(IMAGES)},"bbox": [199.84,200.46,77.71,70.88],'
                f'"category_id": {dice.randint(1, 80)},"id": {number}}}'
            )
        categories = [{"id": number, "name": f"class {number}"} for number in range(1, 81)]
        file.write(f'],"categories": {text(categories)}}}')


SETS: dict[str, tuple[Callable[[Path], None], str]] = {
    "folders": (make_folders, 'FileReader(file_root: "folders", random_shuffle: true)'),
    "archives": (make_archives, 'WebDatasetReader(paths: "archives", random_shuffle: true)'),
    "coco": (make_coco, 'CocoReader(file_root: "coco")'),
}


def measure(name: str, program: str, command: list[str]) -> None:
    seconds, megabytes = [], []
    for _ in range(RUNS):
        start = time.perf_counter()
        child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        _, status, usage = os.wait4(child.pid, 0)
        seconds.append(time.perf_counter() - start)
        megabytes.append(usage.ru_maxrss * 1024 / 1e6)
        if status != 0:
            sys.exit(child.communicate()[1].decode())
    figures = {
        "seconds": round(statistics.median(seconds[1:]), 2),
        "peak_mb": round(statistics.median(megabytes[1:])),
    }
    print(json.dumps({"set": name, "program": program, **figures}), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("--pasteup", default="target/release/pasteup")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--make", action="store_true", help="only make the data sets")
    arguments = parser.parse_args()
    for name in arguments.sets:
        (make, reader), graph = SETS[name], arguments.scratch / f"{name}.ron"
        if arguments.make:
            (arguments.scratch / name).mkdir(parents=True)
            make(arguments.scratch / name)
            nodes = f'"files": {reader}, "photo": Decode(input: From("files"))'
            graph.write_text(f'Graph(version: 1, nodes: {{{nodes}}}, outputs: {{"x": "photo"}})')
            continue
        if not graph.exists():
            # A child's peak memory starts at its parent's, so this process must stay small.
            call = [sys.executable, __file__, str(arguments.scratch), "--make", "--sets", name]
            subprocess.run(call, check=True)
        flags = ["--backend", "cpu", "--batches", "1"]
        measure(name, "pasteup", [arguments.pasteup, "run", str(graph), *flags])
        if name == "coco" and importlib.util.find_spec("pycocotools"):
            labels = str(arguments.scratch / "coco" / "instances.json")
            load = f"from pycocotools.coco import COCO; import os; kept = COCO({labels!r}); os._exit(0)"
            measure(name, "pycocotools", [sys.executable, "-c", load])


if __name__ == "__main__":
    main()
