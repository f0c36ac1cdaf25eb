"""Kernel time of single operators on 64 photographs of 512×512. Prints a line of JSON for each.

    python benches/operators.py PHOTOS [--pasteup target/release/pasteup] [--operators MedianBlur]

The first 64 JPEGs under PHOTOS are resized and saved as arrays, so the operator's kernels are the
only ones that run. It needs NumPy, Pillow and an NVIDIA GPU.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

BATCH, SIZE = 64, (512, 512)
JPEG_SUFFIXES = (".jpg", ".jpeg")
OPERATORS = {
    "GaussianBlur": "sigma: 2, window_size: 23",
    "MedianBlur": "window_size: 5",
    "ColorJitter": "brightness: 0.4, contrast: 0.4, saturation: 0.4, hue: 0.1",
    "JpegCompressionDistortion": "quality: 50",
    "Equalize": "",
    "Clahe": "tiles_x: 8, tiles_y: 8, clip_limit: 2",
    "GaussianNoise": "stddev: 30",
    "Rotate": "angle: Uniform(-30, 30), keep_size: true, fill_value: 0",
}


def kernel_microseconds(pasteup: str, folder: Path, name: str) -> float:
    nodes = f'"x": NumpyReader(file_root: "."), "y": {name}(input: From("x"), {OPERATORS[name]})'
    graph = folder / "graph.ron"
    graph.write_text(f'Graph(version: 1, nodes: {{{nodes}}}, outputs: {{"y": "y"}})')
    flags = ["--backend", "cuda", "--batch-size", str(BATCH), "--seconds", "0.01", "--json"]
    report = subprocess.check_output([pasteup, "bench", str(graph), *flags])
    return float(json.loads(report)["kernel_us"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--pasteup", default="target/release/pasteup")
    parser.add_argument("--operators", nargs="+", choices=OPERATORS, default=list(OPERATORS))
    arguments = parser.parse_args()
    photos = [path for path in arguments.photos.rglob("*") if path.suffix.lower() in JPEG_SUFFIXES]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for number, path in enumerate(sorted(photos)[:BATCH]):
            with Image.open(path) as photo:
                np.save(folder / f"{number}.npy", np.asarray(photo.convert("RGB").resize(SIZE)))
        for name in arguments.operators:
            time = kernel_microseconds(arguments.pasteup, folder, name)
            print(json.dumps({"operator": name, "kernel_us": time}), flush=True)


if __name__ == "__main__":
    main()
