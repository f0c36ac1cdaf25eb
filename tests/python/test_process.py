"""How the package gets on with the rest of its process."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pasteup
import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="they need fork and /proc")


def test_neither_the_import_nor_a_cpu_pipeline_opens_a_gpu_library(graph, tmp_path, python):
    (tmp_path / "decoy.rs").write_text("")
    decoy = ["rustc", "--crate-type=cdylib", tmp_path / "decoy.rs", "-o", tmp_path / "libcuda.so.1"]
    subprocess.run(decoy, check=True)
    script = f"""
import pasteup
opened = lambda: [name in open("/proc/self/maps").read() for name in ("libcuda", "libvulkan")]
list(pasteup.Pipeline.load({str(graph)!r}, backend="cpu"))
print(opened())
try:
    pasteup.Pipeline.load({str(graph)!r}, backend="cuda")
except pasteup.Error:
    print(opened()[0])
"""
    assert python("-c", script, LD_LIBRARY_PATH=str(tmp_path)) == "[False, False]\nTrue\n"


FORK = """
import os, sys, pasteup
load = lambda backend: pasteup.Pipeline.load(sys.argv[1], backend=backend)
pipeline = load(sys.argv[2])
list(pipeline)
if os.fork() == 0:
    for run in (lambda: pipeline, lambda: load("cpu"), lambda: load(sys.argv[2])):
        try:
            print(len(list(run())))
        except pasteup.Error as error:
            print(error)
    del pipeline
    sys.exit()
assert os.wait()[1] == 0
print(len(list(pipeline)))
"""


def test_a_fork_loads_its_own_pipelines(graph, python):
    inherited, *others = python("-c", FORK, graph, "cpu").splitlines()
    assert "load it again in this process" in inherited and others == ["3"] * 3


def test_a_fork_after_cuda_is_told_the_way_out(graph, python, cuda):
    _, on_cpu, on_cuda, parent = python("-c", FORK, graph, "cuda").splitlines()
    assert '"spawn"' in on_cuda and on_cpu == parent == "3"


def test_nvrtc_is_found_in_an_environment_that_is_not_activated(python):
    if not any(any(Path(site).glob("nvidia/*/lib/libnvrtc.so.*")) for site in sys.path):
        pytest.skip("it needs the wheel nvidia-cuda-nvrtc")
    script = f"import sys; sys.path[:] = {sys.path}; import pasteup.__main__ as m; m.main()"
    assert "ok  NVRTC" in python("-c", script, "doctor", PYTHONPATH="", PATH="", VIRTUAL_ENV="")


def test_other_threads_run_during_a_batch_and_ctrl_c_ends_the_wait(tmp_path, python):
    (tmp_path / "slow.ron").write_text("""Graph(version: 1, batch_size: 64, nodes: {
        "noise": Uniform(shape: [1000, 1000, 3], range: [0, 255], dtype: U8),
        "slow": MedianBlur(input: From("noise"), window_size: 15),
    }, outputs: {"images": "slow"})""")
    script = f"""
import os, signal, threading, pasteup
# A shell's background jobs ignore it.
signal.signal(signal.SIGINT, signal.default_int_handler)
pipeline = pasteup.Pipeline.load({str(tmp_path / "slow.ron")!r}, backend="cpu", threads=1)
for wait in (lambda: list(pipeline), lambda: (pipeline.set_epoch(5), list(pipeline)), pipeline.close):
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    try:
        wait()
    except KeyboardInterrupt:
        print("stopped")
"""
    # The batch would take minutes, and the process doesn't wait for it at its end either.
    assert python("-c", script) == "stopped\n" * 3


def test_the_command_gives_its_exit_status():
    call = [sys.executable, "-m", "pasteup", "check", "missing.ron"]
    done = subprocess.run(call, check=False, capture_output=True, text=True)
    assert done.returncode == 2 and "missing.ron" in done.stderr


def test_the_installed_command_writes_the_package_s_batch_in_any_folder(tmp_path):
    command = Path(sys.executable).with_name("pasteup")
    flags = ["--backend", "cpu", "--batch-size", "2", "--batches", "1", "--out", "tensors"]
    subprocess.run([command, "run", "example:imagenet", *flags], cwd=tmp_path, check=True)
    written = [np.load(file) for file in sorted(tmp_path.glob("tensors/images/*.npy"))]
    with pasteup.Pipeline.load("example:imagenet", backend="cpu", batch_size=2) as pipeline:
        np.testing.assert_array_equal(written, np.from_dlpack(next(iter(pipeline))["images"]))
