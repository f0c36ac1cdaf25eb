"""How a Loader shares the GPU with training."""

import contextlib
import gc
import importlib
import itertools
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pasteup
import pytest
import torch
from pasteup._functions import name_of
from pasteup.torch import Loader

pytestmark = pytest.mark.usefixtures("cuda")

#: Its batches differ much in size, so lanes keep allocating and freeing.
RESTLESS = """Graph(version: 1, batch_size: 4, variables: {"data": "builtin:scenes", "engines": 0}, nodes: {
    "files": FileReader(file_root: Var("data"), random_shuffle: true),
    "photo": Decode(input: From("files"), hw_decoder_load: Var("engines")),
    "small": Resize(input: From("photo"), size: [32, 32]),
    "tensor": CropMirrorNormalize(input: From("small"), mean: 128, std: 64),
    "any": Resize(input: From("photo"), resize_shorter: PerBatch(Uniform(50, 600))),
    "last": LAST,
}, outputs: {"images": "tensor", "labels": "files.label", "any": "last"})"""
SIZE = {"size": [200, 200]}


@pytest.fixture
def restless(tmp_path):
    def load(last='Flip(input: From("any"))', labels=True, **options):
        path = tmp_path / f"{uuid.uuid4()}.ron"
        text = RESTLESS if labels else RESTLESS.replace('"labels": "files.label", ', "")
        path.write_text(text.replace("LAST", last))
        return Loader(path, device="cuda", allow_code=True, **options)

    return load


def endless(loader):
    return itertools.chain.from_iterable(itertools.repeat(loader))


def new_kernel():
    """A node that no cache has, so it is compiled and loaded."""
    body = f"for (int c = 0; c < channels; ++c) output[c] = a(y, x, c); /* {uuid.uuid4()} */"
    return f'CudaKernel(inputs: [From("any")], cuda: "__device__ void pixel(int y, int x) {{ {body} }}")'


def is_compiling():
    names = []
    for thread in Path("/proc/self/task").iterdir():
        with contextlib.suppress(OSError):
            names.append((thread / "comm").read_text())
    return "pasteup-nvrtc\n" in names


def halved(image):
    return image // 2


@pytest.mark.parametrize("beside", ["new loaders", "nvjpeg", "padding", "function"])
def test_a_hundred_captures_succeed(restless, beside):
    function = f'function: "{name_of(halved)}", device: Gpu'
    load = {
        "new loaders": lambda: restless(new_kernel()),
        "nvjpeg": lambda: restless(variables={"engines": 1}),
        "padding": lambda: restless(ragged="padded", dtype=torch.bfloat16),
        "function": lambda: restless(f'TorchPythonFunction(inputs: [From("any")], {function})'),
    }[beside]
    stop, loaders = threading.Event(), []

    def churn():
        while not stop.is_set():
            with load() as loader:
                loaders.append(sum(1 for _ in itertools.islice(endless(loader), 20)))

    batches, total = endless(restless(ragged="padded")), torch.zeros((), device="cuda")
    with ThreadPoolExecutor(1) as thread:
        churning = thread.submit(churn)
        try:
            captures = 0
            while (captures < 100 or len(loaders) < 3) and not churning.done():
                dropped, cycle = next(batches), [next(batches)]
                cycle.append(cycle)
                graph = torch.cuda.CUDAGraph()
                with torch.cuda.graph(graph):
                    total += 1
                    del dropped, cycle
                    gc.collect(0 if captures % 10 else 2)
                    inside = next(batches)
                    time.sleep(0.02)
                    total += 1
                # Its padding was done, and not captured.
                height, width, _ = inside["any_shapes"][0]
                assert inside["any"][0, :height, :width].any()
                graph.replay()
                captures += 1
        finally:
            stop.set()
        churning.result()
    assert total.item() == 2 * captures >= 200


def test_a_model_trains_under_reduce_overhead_with_changing_batch_sizes(restless):
    torch.manual_seed(0)
    nn = torch.nn
    layers = nn.Conv2d(3, 16, 4, 4), nn.ReLU(), nn.Flatten(), nn.Linear(16 * 8 * 8, 100)
    model = nn.Sequential(*layers).cuda()
    compiled = torch.compile(model, mode="reduce-overhead")
    optimizer, losses = torch.optim.Adam(model.parameters(), 3e-3), []
    loaders = [endless(restless(batch_size=size)) for size in (3, 4, 7)]
    for step in range(150):
        batch = next(loaders[step % 3])
        torch.compiler.cudagraph_mark_step_begin()
        loss = nn.functional.cross_entropy(compiled(batch["images"]), batch["labels"])
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        losses.append(loss.item())
    assert np.mean(losses[-15:]) < np.mean(losses[:15]) / 2
    manager = torch._inductor.cudagraph_trees.get_manager(torch.cuda.current_device())
    assert sum(map(len, manager.roots.values())) >= 3, "a graph is captured for each batch size"


def test_batches_come_and_kernels_launch_while_the_training_stream_is_busy(restless):
    # A dropped tensor's memory does wait for training, and the Loader drops labels as it widens them.
    batches = endless(restless(labels=False))
    total = torch.zeros((), device="cuda")
    # Loading a kernel does wait for the GPU, so all are used once before.
    since_compiling = 0
    while since_compiling < 40:
        next(batches)
        since_compiling = 0 if is_compiling() else since_compiling + 1
    total += 1
    torch.cuda._sleep(1)
    torch.cuda.synchronize()
    time.sleep(0.2)
    torch.cuda._sleep(10_000_000_000)
    kept = []
    for _ in range(200):
        kept.append(next(batches))
        total += 1
    assert not torch.cuda.current_stream().query()
    torch.cuda.synchronize()


DIGEST = """
import hashlib, itertools, sys, numpy, pasteup
pipeline = pasteup.Pipeline.load("example:torchvision", backend="cuda", device="cpu", batch_size=8)
digest, batches = hashlib.sha256(), itertools.chain.from_iterable(itertools.repeat(pipeline))
for number, batch in zip(range(int(sys.argv[1])), batches):
    digest.update(numpy.from_dlpack(batch["images"]).tobytes() if number < 20 else b"")
print(digest.hexdigest())
"""


def test_batches_are_the_same_whichever_kernels_are_cached(tmp_path, python):
    def run(batches):
        """The process ends with its pipeline open, and at first with kernels still to compile."""
        digest = python("-c", DIGEST, batches, XDG_CACHE_HOME=str(tmp_path))
        return digest, len(list((tmp_path / "pasteup/kernels").iterdir()))

    (cold, at_first), (warmer, _), (warm, at_last) = run(20), run(2000), run(20)
    assert cold == warmer == warm and at_first < at_last


def test_closing_gives_the_gpus_memory_back(graph):
    def free():
        return torch.cuda.mem_get_info()[0]

    before = free()
    with Loader(graph, device="cuda", variables={"size": [3000, 3000]}) as loader:
        for _ in range(3):
            assert sum(len(batch.sources) for batch in loader) == 10
        assert free() < before - (1 << 30)
    deadline = time.monotonic() + 10
    while free() < before - (128 << 20):
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.parametrize("consumer", ["default", "side", "urgent", "capturing"])
def test_a_slow_consumer_reads_what_it_was_given(graph, consumer):
    stream = torch.cuda.Stream(priority=-1 if consumer == "urgent" else 0)
    stream = torch.cuda.default_stream() if consumer == "default" else stream
    counter = torch.zeros((), device="cuda")

    @contextlib.contextmanager
    def capture():
        """Unlike `torch.cuda.graph`, it doesn't first wait for the stream."""
        graph = torch.cuda.CUDAGraph()
        graph.capture_begin()
        counter.add_(1)
        yield
        time.sleep(0.002)
        graph.capture_end()

    def sums(delay):
        loader, found = Loader(graph, device="cuda", batch_size=1, variables=SIZE), []
        for step, batch in enumerate(itertools.islice(endless(loader), 160)):
            with torch.cuda.stream(stream):
                # Each batch is let go of long before its kernels run.
                torch.cuda._sleep(delay if step >= 60 else 0)
                found.append(batch["images"][0].float().sum() + batch["luck"].sum())
                with capture() if consumer == "capturing" else contextlib.nullcontext():
                    batch.clear()
            if not delay:
                stream.synchronize()
        stream.synchronize()
        return torch.stack(found).tolist()

    assert sums(0) == sums(20_000_000)


def test_a_slow_consumer_on_another_librarys_stream_reads_what_it_was_given(graph):
    import cupy

    source = "for (long long start = clock64(); clock64() - start < cycles;) {}"
    spin = cupy.RawKernel(f'extern "C" __global__ void spin(int cycles) {{ {source} }}', "spin")
    stream = cupy.cuda.Stream(non_blocking=True)

    def sums(delay):
        size = {"size": [2000, 2000], "type": "F32"}
        pipeline = pasteup.Pipeline.load(graph, device="cuda", batch_size=1, variables=size)
        found = []
        for batch in itertools.islice(endless(pipeline), 80):
            image = cupy.from_dlpack(batch["images"][0])
            with stream:
                spin((1,), (1,), (np.int32(delay),))
                found.append(image[:, ::50, ::50].sum())
            if not delay:
                stream.synchronize()
        stream.synchronize()
        return [float(each) for each in found]

    assert sums(0) == sums(20_000_000)


def test_a_function_may_give_jax_arrays(graph, monkeypatch):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    import jax

    def inverted(images):
        return [255 - jax.dlpack.from_dlpack(image) for image in images]

    node = f'DLTensorPythonFunction(inputs: [From("files")], function: "{name_of(inverted)}", device: Gpu)'
    graph.write_text(graph.read_text().replace("Uniform(range: [0, 1])", node))
    for batch in Loader(graph, device="cuda", allow_code=True):
        for result, image in zip(batch["luck"], batch["whole"], strict=True):
            assert torch.equal(result, 255 - image)


@pytest.mark.parametrize("library", ["torch", "cupy"])
def test_a_source_may_reuse_one_gpu_buffer(tmp_path, library):
    buffer = torch.zeros(3, device="cuda")
    buffer = importlib.import_module(library).from_dlpack(buffer)

    def source(info):
        buffer[:] = info.idx_in_epoch
        return buffer

    node = f'ExternalSource(source: "{name_of(source)}", batch: false, epoch_size: 8)'
    text = f'Graph(version: 1, batch_size: 4, nodes: {{"x": {node}}}, outputs: {{"x": "x"}})'
    (tmp_path / "source.ron").write_text(text)
    loader = Loader(tmp_path / "source.ron", device="cuda", allow_code=True)
    assert [int(sample[0]) for batch in loader for sample in batch["x"]] == list(range(8))
