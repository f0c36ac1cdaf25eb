"""How time and peak memory grow when one thing in the input grows tenfold. Prints a line of JSON each.

    python benches/growth.py [--pasteup target/release/pasteup] [--cases objects holes]

The time is the CPU time of `pasteup run` on the CPU back end, as the median of three runs. It needs
GNU time, NumPy and Pillow.
"""

import argparse
import io
import json
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

RUNS = 3
RANDOM = np.random.default_rng(0)
#: A case fills a folder for a size, and gives the graph's nodes, its outputs and the run's flags.
Setup = tuple[str, list[str], list[str]]
FILES = '"r": FileReader(file_root: "data"), "n0": Decode(input: From("r"))'
COCO = FILES.replace("FileReader", "CocoReader")


def png(side: int) -> bytes:
    file = io.BytesIO()
    noise = RANDOM.integers(0, 256, (16, 16, 3), dtype=np.uint8)
    Image.fromarray(noise).resize((side, side)).save(file, "PNG")
    return file.getvalue()


def write_coco(data: Path, side: int, segmentations: list[dict[str, object]]) -> None:
    """Two images, which take the annotations in turn."""
    images = [{"id": n, "file_name": f"{n}.png", "height": side, "width": side} for n in range(2)]
    for n in range(2):
        (data / f"{n}.png").write_bytes(png(side))
    objects = [{"image_id": n % 2, "category_id": 1, **own} for n, own in enumerate(segmentations)]
    labels = {"images": images, "annotations": objects, "categories": [{"id": 1, "name": "thing"}]}
    (data / "instances.json").write_text(json.dumps(labels))


def polygon(points: np.ndarray) -> dict[str, object]:
    low, high = points.min(0), points.max(0)
    return {"bbox": [*low, *(high - low)], "segmentation": [points.ravel().tolist()]}


def bad_files(step: str, data: Path, count: int) -> Setup:
    """So many of 2,048 files fail halfway through decoding."""
    whole = png(224)
    bad = set(RANDOM.choice(2048, count, replace=False).tolist())
    for n in range(2048):
        (data / f"{n:04}.png").write_bytes(whole[: len(whole) // 2] if n in bad else whole)
    nodes = f'{FILES}, "x": {step}(input: From("n0"))'
    return nodes, ["x"], ["--on-error", "skip", "--batch-size", "256"]


def gap(data: Path, count: int) -> Setup:
    """So many files in a row are empty."""
    whole = png(32)
    for n in range(8192):
        (data / f"{n:04}.png").write_bytes(b"" if 1000 <= n < 1000 + count else whole)
    return FILES, ["n0"], ["--on-error", "skip", "--batch-size", "256"]


def batch(step: str, data: Path, size: int) -> Setup:
    (data / "0.png").write_bytes(png(16))
    flags = ["--batch-size", str(size), "--last-batch", "pad"]
    return f'{FILES}, "x": {step} input: From("n0"))', ["x"], flags


def objects(step: str, data: Path, count: int) -> Setup:
    square = np.array([[0, 0], [6, 0], [6, 6], [0, 6]])
    write_coco(data, 1024, [polygon(at + square) for at in RANDOM.uniform(0, 1018, (2 * count, 2))])
    nodes = f'{COCO}, "x": {step} input: From("n0")), "t": Targets(input: From("x"))'
    return nodes, ["t.boxes"], []


def vertices(data: Path, count: int) -> Setup:
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    radii = 100 + 20 * np.sin(40 * angles)
    ring = np.stack([radii * np.cos(angles), radii * np.sin(angles)], 1)
    write_coco(data, 512, [polygon(ring + 200), polygon(ring + 300)])
    nodes = f"""{COCO}, "a": Rotate(input: From("n0"), angle: 30, keep_size: true),
        "b": Crop(input: From("a"), crop: 256), "x": CopyPaste(input: From("b"), share: 1),
        "t": Targets(input: From("x"))"""
    return nodes, ["t.masks"], []


def holes(export: str, data: Path, pixels: int) -> Setup:
    """A mask of noise, with parts and holes in proportion to its pixels."""
    side = round(pixels**0.5)
    mask = np.r_[False, RANDOM.random(side * side - 1) < 0.5]
    counts = np.diff(np.r_[0, np.flatnonzero(np.diff(mask)) + 1, side * side]).tolist()
    runs = {"size": [side, side], "counts": counts}
    write_coco(data, side, [{"bbox": [0, 0, side, side], "segmentation": runs}])
    return COCO, ["n0"], ["--format", export, "--out", "out", "--overwrite"]


def chain(step: str, data: Path, count: int) -> Setup:
    for n in range(4):
        (data / f"{n}.png").write_bytes(png(32))
    steps = (step.replace("IN", str(n)).replace("OUT", str(n + 1)) for n in range(count))
    nodes = f'{FILES}, {", ".join(steps)}, "t": Targets(input: From("n{count}"))'
    return nodes, [f"n{count}", "t.class_weights"], []


STATISTIC = """"mIN": Mean(input: From("nIN"), axis_names: "HW"),
    "nOUT": RandomErasing(input: From("nIN"), value: From("mIN"))"""
COLOUR = '"nOUT": BrightnessContrast(input: From("nIN"), brightness: Uniform(0.9, 1.1))'
#: Each case, and its two sizes.
CASES: dict[str, tuple[Callable[[Path, int], Setup], int, int]] = {
    "bad-files": (partial(bad_files, "Flip"), 0, 205),
    "bad-files-mixed": (partial(bad_files, "MixUp"), 0, 205),
    "gap": (gap, 400, 4000),
    "batch-pad": (partial(batch, "Pad("), 6400, 64000),
    "batch-mosaic": (partial(batch, "Mosaic(size: 32,"), 6400, 64000),
    "objects": (partial(objects, "CopyPaste(max_overlap: 0.9,"), 3000, 30000),
    "objects-mosaic": (partial(objects, "Mosaic(size: 2048,"), 3000, 30000),
    "vertices": (vertices, 50_000, 500_000),
    "holes-coco": (partial(holes, "coco"), 400_000, 4_000_000),
    "holes-yolo": (partial(holes, "yolo"), 400_000, 4_000_000),
    "statistics": (partial(chain, STATISTIC), 499, 4990),
    "colour": (partial(chain, COLOUR), 999, 9990),
    "mixup": (partial(chain, '"nOUT": MixUp(input: From("nIN"))'), 999, 9990),
}


def measure(pasteup: Path, case: Callable[[Path, int], Setup], size: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as scratch:
        data = Path(scratch, "data")
        data.mkdir()
        nodes, wires, flags = case(data, size)
        outputs = json.dumps({f"o{n}": wire for n, wire in enumerate(wires)})
        Path(scratch, "g.ron").write_text(
            f"Graph(version: 1, nodes: {{{nodes}}}, outputs: {outputs})"
        )
        # A child's peak memory starts at its parent's, so a small parent measures it.
        timed = ["time", "--format", "%U %S %M", "--output", "usage"]
        command = [*timed, str(pasteup), "run", "g.ron", "--backend", "cpu", *flags]
        usages = []
        for _ in range(RUNS):
            done = subprocess.run(command, cwd=scratch, capture_output=True, text=True, check=False)
            if done.returncode != 0:
                raise SystemExit(done.stderr[-1000:])
            usages.append([float(word) for word in Path(scratch, "usage").read_text().split()])
    seconds = statistics.median(user + system for user, system, _ in usages)
    peak = statistics.median(kilobytes for *_, kilobytes in usages) / 1024
    return {"size": size, "seconds": round(seconds, 3), "peak_mb": round(peak)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pasteup", type=Path, default=Path("target/release/pasteup"))
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    arguments = parser.parse_args()
    for name in arguments.cases:
        case, *sizes = CASES[name]
        small, large = (measure(arguments.pasteup.resolve(), case, size) for size in sizes)
        ratio = round(large["seconds"] / small["seconds"], 2)
        print(json.dumps({"case": name, "ratio": ratio, "runs": [small, large]}), flush=True)


if __name__ == "__main__":
    main()
