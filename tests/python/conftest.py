import os
import subprocess
import sys

import numpy as np
import pasteup
import pytest

COUNT = 10
GRAPH = """Graph(
    version: 1,
    seed: 3,
    batch_size: 4,
    variables: {"data": "arrays", "size": [6, 8], "type": F16},
    nodes: {
        "files": NumpyReader(file_root: Var("data"), random_shuffle: true),
        "crop": RandomResizedCrop(input: From("files"), size: Var("size")),
        "dark": Invert(input: From("crop"), probability: 0.5),
        "tensor": CropMirrorNormalize(input: From("crop"), mirror: Coin(0.5), dtype: Var("type")),
        "luck": Uniform(range: [0, 1]),
    },
    outputs: {"images": "tensor", "mixed": "dark", "whole": "files", "luck": "luck"},
)"""


@pytest.fixture
def graph(tmp_path):
    """Ten arrays of different sizes. Each is filled with noise, and starts with its number."""
    (tmp_path / "arrays").mkdir()
    for n in range(COUNT):
        array = np.random.default_rng(n).integers(0, 256, (9 + n, 20 - n, 3), np.uint8)
        array[0, 0, 0] = n
        np.save(tmp_path / "arrays" / f"{n}.npy", array)
    (tmp_path / "graph.ron").write_text(GRAPH)
    return tmp_path / "graph.ron"


def require(backend, label=""):
    try:
        pasteup.Pipeline.load("example:imagenet", backend=backend, batch_size=1).close()
    except pasteup.Error as error:
        pytest.skip(f"{label}{error}")


@pytest.fixture(scope="session")
def cuda():
    require("cuda", "(CUDA) ")


@pytest.fixture(scope="session")
def wgpu():
    require("wgpu")


@pytest.fixture(params=["cpu", "wgpu", "cuda"])
def backend(request):
    if request.param != "cpu":
        request.getfixturevalue(request.param)
    return request.param


@pytest.fixture
def python():
    """Runs Python in a process of its own, and gives what it printed."""

    def run(*arguments, **environment):
        call = [sys.executable, *map(str, arguments)]
        done = subprocess.run(
            call,
            check=False,
            env=os.environ | environment,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run
