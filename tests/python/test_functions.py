"""Function nodes and ExternalSource, named in graph files."""

import gc
import importlib.util
import re
import sys
import time
import warnings
import weakref
from pathlib import Path

import numpy as np
import pytest
import torch
from pasteup import Error, InvalidError, Pipeline, fn, pipeline_def
from pasteup._functions import name_of
from PIL import Image

GUIDE = Path(__file__).parents[2] / "docs" / "own-operators.md"
OPERATORS = ["PythonFunction", "TorchPythonFunction", "DLTensorPythonFunction"]


@pytest.fixture
def load(graph):
    """The arrays of `graph` as "files", with more nodes. Each output is named after its wire."""

    def load(nodes, outputs=("x",), reader=True, **options):
        files = '"files": NumpyReader(file_root: "arrays"),' if reader else ""
        wires = ", ".join(f'"{wire}": "{wire}"' for wire in outputs)
        text = f"nodes: {{{files} {nodes}}}, outputs: {{{wires}}}"
        graph.write_text(f"Graph(version: 1, batch_size: 4, {text})")
        return Pipeline.load(graph, **{"backend": "cpu", "allow_code": True} | options)

    return load


@pytest.fixture
def arrays(graph):
    return [np.load(graph.parent / "arrays" / f"{n}.npy") for n in range(10)]


def node(function, more="", operator="PythonFunction", wire="files"):
    return f'"x": {operator}(function: "{name_of(function)}", inputs: [From("{wire}")], {more})'


def samples(pipeline, output="x"):
    def each(value):
        return map(np.asarray, value) if isinstance(value, list) else np.asarray(value)

    return [sample for batch in pipeline for sample in each(batch[output])]


def assert_equal(got, expected):
    for one, other in zip(got, expected, strict=True):
        np.testing.assert_array_equal(one, other, strict=True)


@pytest.mark.parametrize("batches", [False, True])
@pytest.mark.parametrize("operator", OPERATORS)
def test_each_operator_changes_its_own_copy(load, arrays, backend, operator, batches):
    def one(image, shift):
        is_torch = operator == "TorchPythonFunction"
        assert isinstance(image, torch.Tensor) == is_torch
        assert isinstance(image, np.ndarray) == (operator == "PythonFunction")
        if is_torch:
            assert image.is_cuda == (backend == "cuda" and torch.cuda.is_available())
        image = torch.from_dlpack(image)
        image[0] = int(shift)
        turned = image.permute(1, 0, 2)
        return torch.utils.dlpack.to_dlpack(turned.contiguous()) if "DL" in operator else turned

    def many(images, shift):
        return list(map(one, images, shift))

    more = f'batch_processing: {str(batches).lower()}, parameter_names: ["shift"], parameters: [7]'
    nodes = f"""{node(many if batches else one, more, operator, "dark")},
        "dark": Invert(input: From("files")), "y": Invert(input: From("x"))"""
    got = list(load(nodes, ["y", "dark"], backend=backend))
    assert_equal(samples(got, "dark"), [255 - array for array in arrays])
    for array in arrays:
        array[0] = 255 - 7
    assert_equal(samples(got, "y"), [array.transpose(1, 0, 2) for array in arrays])


def test_results_are_converted_copied_and_can_be_arguments(load, arrays):
    buffer = np.zeros(2, np.int32)

    def facts(image):
        buffer[:] = image.shape[:2]
        return image > 99, image.mean(), buffer

    more = 'outputs: ["bright", "mean", "size"]'
    nodes = f'{node(facts, more)}, "y": Resize(input: From("files"), size: From("x.size"))'
    got = list(load(nodes, ["x.bright", "x.mean", "x.size", "y"]))
    assert_equal(samples(got, "x.bright"), [(array > 99).astype(np.uint8) for array in arrays])
    assert_equal(samples(got, "x.mean"), [np.float32(array.mean()) for array in arrays])
    assert_equal(samples(got, "x.size"), [np.int32(array.shape[:2]) for array in arrays])
    assert_equal(samples(got, "y"), arrays)


def test_like_input_keeps_a_batch_stacked(load):
    small = """"files": FileReader(file_root: "builtin:scenes"),
        "photo": Decode(input: From("files")), "small": Resize(input: From("photo"), size: [5, 6])"""
    pipeline = load(f"{small}, {node(np.flipud, 'like_input: true', wire='small')}", reader=False)
    assert next(iter(pipeline))["x"].shape == (4, 5, 6, 3)


def test_an_exception_has_its_traceback_node_and_sample(load):
    def divide(image):
        return image * (1 // (int(image[0, 0, 0]) - 6))

    with pytest.raises(Error) as caught:
        list(load(node(lambda image: divide(image.astype(int)))))
    message = str(caught.value)
    assert message.startswith('node "x": 6.npy: ') and "pasteup/_" not in message
    assert re.search(
        r'Traceback.*test_functions.py", line.*divide.*ZeroDivisionError', message, re.DOTALL
    )


@pytest.mark.parametrize(
    ("function", "more", "expected"),
    [
        (lambda image: None, "", "0.npy: the `output` that .* gave is NoneType, not an array"),
        (lambda image: (image, image), "", r"gave 2 results, but `outputs` is \['output'\]"),
        (lambda image: torch.zeros(2, dtype=torch.cfloat), "", "has a type that pasteup lacks"),
        (lambda image: image[::-1].__dlpack__(), "", "not in row-major order"),
        (lambda images: images[1:], "batch_processing: true", "0.npy: .* 3 samples .* batch of 4"),
        (lambda image: sys.exit(3), "", "SystemExit: 3"),
        (lambda: 0, "", "takes 0 positional arguments"),
        ("text", "", "it is str, not a function"),
    ],
)
def test_a_wrong_function_gets_a_message(load, function, more, expected):
    with pytest.raises(Error, match=f"(?s){expected}"):
        list(load(node(function, more)))


def test_a_module_beside_the_graph_runs_only_when_allowed(load, graph, arrays, python):
    module, proof = graph.with_name("beside.py"), graph.with_name("imported")
    module.write_text(f"open({str(proof)!r}, 'w').close()\ndef step(image): return image[:1]")
    nodes = '"x": PythonFunction(function: "beside:step", inputs: [From("files")])'
    with pytest.raises(InvalidError, match='node "x": its Python code .* `allow_code`'):
        load(nodes, allow_code=False)
    python("-m", "pasteup", "check", graph)
    python("-m", "pasteup", "explain", graph, "--allow-code")
    assert not proof.exists()
    out = graph.with_name("out")
    python("-m", "pasteup", "run", graph, "--allow-code", "--backend=cpu", "--out", out)
    assert_equal(map(np.load, sorted(out.glob("x/*"))), [array[:1] for array in arrays])

    assert samples(load(nodes))[0].shape[0] == 1
    time.sleep(0.05)
    module.write_text("def step(image): return image[:2]")
    assert samples(load(nodes))[0].shape[0] == 2
    for name, expected in [("beside:stop", "has no `stop`"), ("aside:step", "no module `aside`")]:
        with pytest.raises(Error, match=f'node "x": `{name}` can\'t be loaded: .*{expected}'):
            list(load(nodes.replace("beside:step", name)))


def test_python_and_its_fork_end_while_functions_are_being_called(load, graph, python):
    graph.with_name("slow.py").write_text("import time\ndef step(x): time.sleep(0.01); return x")
    load('"x": PythonFunction(function: "slow:step", inputs: [From("files")])').close()
    program = f"""import os, sys, pasteup
pipeline = pasteup.Pipeline.load({str(graph)!r}, backend="cpu", allow_code=True)
count = len(next(iter(pipeline))["x"])
if not os.fork():
    sys.exit()
print(count + os.wait()[1])"""
    assert python("-c", program) == "4\n"


def count():
    yield from range(100)


@pytest.mark.parametrize(
    ("source", "batch", "epochs"),
    [
        (lambda info: info.idx_in_epoch + 10 * info.epoch_idx, False, [range(6), range(10, 16)]),
        (lambda n: np.arange(4) + 4 * n + 10 * n.epoch_idx, True, [range(6), range(10, 16)]),
        (lambda: 5, False, [[5] * 6] * 2),
        (list(range(6)), False, [range(6)] * 2),
        ([[0, 1, 2, 3], [4, 5]], True, [range(6)] * 2),
        (count, False, [range(6)] * 2),
        (count(), False, [range(6), range(6, 12)]),
        ({0, 1, 2, 3}, False, [[0, 1, 2, 3, 0, 1]] * 2),
    ],
)
def test_a_source_feeds_epochs(load, source, batch, epochs):
    more = f"batch: {str(batch).lower()}, epoch_size: 6"
    pipeline = load(f'"x": ExternalSource(source: "{name_of(source)}", {more})', reader=False)
    assert [list(map(int, samples(pipeline))) for _ in epochs] == list(map(list, epochs))


def test_an_iterable_resumes_and_an_iterator_runs_out(load):
    nodes = '"x": ExternalSource(source: "{}", batch: false, epoch_size: 10)'
    pipeline = load(nodes.format(name_of(count)), reader=False)
    pipeline.load_state_dict(pipeline.state_dict() | {"epoch": 3, "batch": 2})
    assert samples(pipeline) == [8, 9]
    pipeline = load(nodes.format(name_of(count())), reader=False)
    pipeline.load_state_dict(pipeline.state_dict() | {"epoch": 3, "batch": 2})
    assert samples(pipeline) == [38, 39]
    with pytest.raises(Error, match="nothing more to give"):
        list(load(nodes.format(name_of(iter(range(9)))), reader=False))


@pytest.mark.parametrize("options", [{"shard": (1, 2)}, {"on_error": "skip"}])
@pytest.mark.parametrize(
    ("source", "batch"),
    [
        (count, False),
        (lambda info: info.idx_in_epoch, False),
        (lambda n: np.arange(4) + 4 * n, True),
        ([range(4), range(4, 8), range(8, 10)], True),
    ],
)
def test_every_kind_of_source_is_sharded_and_skipped_by_position(load, source, batch, options):
    def fussy(number):
        return number if "shard" in options else number // int(number not in (3, 6) or None)

    more = f"batch: {str(batch).lower()}, epoch_size: 10"
    nodes = f'"s": ExternalSource(source: "{name_of(source)}", {more}), {node(fussy, wire="s")}'
    with warnings.catch_warnings(action="ignore"):
        got = samples(load(nodes, reader=False, **options))
    assert got == ([1, 3, 5, 7, 9] if "shard" in options else [0, 1, 2, 4, 4, 5, 7, 7, 8, 9])


@pytest.mark.parametrize("batch", [False, True])
def test_a_source_may_reuse_its_buffer(load, batch):
    buffer = np.zeros((4, 2) if batch else 2, np.uint8)

    def fill(number):
        buffer[:] = number
        return buffer

    def filled():
        yield from map(fill, range(8))

    more = f"batch: {str(batch).lower()}, epoch_size: 8"
    for source in (filled, lambda info: fill(info if batch else info.idx_in_epoch)):
        nodes = f'"x": ExternalSource(source: "{name_of(source)}", {more})'
        got = [int(sample[0]) for sample in samples(load(nodes, reader=False, shard=(0, 2)))]
        assert got == ([0, 0, 1, 1] if batch else [0, 2, 4, 6])


SHUFFLED = '"files": NumpyReader(file_root: "arrays", random_shuffle: true)'


@pytest.mark.parametrize(
    ("source", "batch"),
    [
        (list(range(10)), False),
        (lambda info: info.idx_in_epoch, False),
        ([range(4), range(4, 8), range(8, 10)], True),
    ],
)
def test_a_source_is_shuffled_with_its_reader_or_alone(load, source, batch):
    own = f'"x": ExternalSource(source: "{name_of(source)}", batch: {str(batch).lower()}'
    pipeline = load(f"{SHUFFLED}, {own})", ["files", "x"], False, last_batch="pad", shard=(1, 2))
    batches = [*pipeline, *pipeline]
    assert samples(batches) == [array[0, 0, 0] for array in samples(batches, "files")]
    pipeline = load(f"{own}, epoch_size: 10, random_shuffle: true)", reader=False)
    first, second = samples(pipeline), samples(pipeline)
    assert first != second and sorted(first) == sorted(second) == list(range(10))


def test_a_source_loses_the_items_whose_samples_are_left_out(load, graph):
    for folder, names in [("photos", "01234"), ("masks", "034")]:
        graph.with_name(folder).mkdir()
        for name in names:
            Image.new("L", (2, 2)).save(graph.with_name(folder) / f"{name}.png")
    nodes = f""""files": FileReader(file_root: "photos", mask_root: "masks"),
        "photo": Decode(input: From("files")),
        "x": ExternalSource(source: "{name_of(list(range(5)))}", batch: false)"""
    with pytest.warns(UserWarning, match="skipped"):
        assert samples(load(nodes, ["photo", "x"], False, on_error="skip")) == [0, 3, 4]


@pytest.mark.parametrize(("source", "batch"), [(count, False), (lambda n: range(4 * n, 99), True)])
def test_a_source_with_one_order_is_refused_beside_a_shuffled_reader(load, source, batch):
    own = f'"x": ExternalSource(source: "{name_of(source)}", batch: {str(batch).lower()}'
    with pytest.raises(Error, match='node "x": .* in one order.* `random_shuffle` to false'):
        list(load(f"{SHUFFLED}, {own})", ["files", "x"], False))
    pipeline = load(f"{SHUFFLED}, {own}, random_shuffle: false)", ["files", "x"], False)
    assert samples(pipeline) == list(range(10))


def test_a_result_with_its_channels_first_is_taken_so(load, arrays):
    source = f'"s": ExternalSource(source: "{name_of([torch.ones(3, 40, 50)])}", batch: false, epoch_size: 1)'
    resize = '"y": Resize(input: From("s"), size: [6, 8])'
    [[image]] = [batch["y"] for batch in load(f"{source}, {resize}", ["y"], False)]
    assert dict(zip(image.layout, image.shape, strict=True)) == {"C": 3, "H": 6, "W": 8}
    for function, layout in [(lambda a: a.transpose(2, 0, 1), "CHW"), (lambda a: a[:3], "HWC")]:
        assert {image.layout for batch in load(node(function)) for image in batch["x"]} == {layout}


@pytest.mark.parametrize("debug", [False, True])
def test_a_pipeline_whose_function_refers_to_it_is_collected(debug):
    class Data:
        def __init__(self):
            def steps():
                numbers = fn.external_source(self.numbers(), batch=False, epoch_size=2)
                return fn.python_function(numbers, function=self.step)

            self.pipeline = pipeline_def(steps, batch_size=2, backend="cpu", debug=debug)()
            self.pipeline.run()

        def numbers(self):
            yield from range(100)

        def step(self, number):
            return number

    alive = weakref.ref(Data())
    # A call that is under way keeps it.
    for _ in range(200):
        gc.collect()
        if alive() is None:
            break
        time.sleep(0.05)
    assert alive() is None


def test_a_source_without_a_length_goes_on_from_epoch_to_epoch(load):
    nodes = f'"x": ExternalSource(source: "{name_of(count)}", batch: false)'
    with pytest.warns(UserWarning, match="no `epoch_size`, so each epoch is its next batch"):
        pipeline = load(nodes, reader=False)
    assert samples(pipeline) + samples(pipeline) == list(range(8))


def test_each_graph_runs_the_module_beside_itself(tmp_path):
    nodes = '{"x": ExternalSource(source: "twin:numbers", batch: false, epoch_size: 1)}'
    for number in range(2):
        (folder := tmp_path / str(number)).mkdir()
        (folder / "twin.py").write_text(f"numbers = [{number}]")
        (folder / "g.ron").write_text(f'Graph(version: 1, nodes: {nodes}, outputs: {{"x": "x"}})')
        assert samples(Pipeline.load(folder / "g.ron", backend="cpu", allow_code=True)) == [number]


def test_a_source_on_the_gpu_feeds_any_back_end(load, cuda, backend):
    images = torch.arange(4 * 18, dtype=torch.uint8, device="cuda").reshape(4, 2, 3, 3)
    source = f'"x": ExternalSource(source: "{name_of([images])}", epoch_size: 4)'
    pipeline = load(f'{source}, "y": Invert(input: From("x"))', ["y"], False, backend=backend)
    assert_equal(samples(pipeline, "y"), 255 - images.cpu().numpy())


def guide(language):
    return re.findall(f"```{language}\n(.*?)```", GUIDE.read_text(), re.DOTALL)


@pytest.mark.parametrize(
    ("example", "needs"), [(0, "cpu"), (0, "cuda"), (1, "cuda"), (2, "cuda"), (2, "wgpu")]
)
def test_the_guides_operators_interleave(load, graph, arrays, request, example, needs):
    if needs != "cpu":
        request.getfixturevalue(needs)
    module = f"steps{example}{needs}"
    graph.with_name(f"{module}.py").write_text(guide("python")[example % 2])
    pair = '"left": Flip(input: From("files")), "right": Invert(input: From("files")),'
    nodes = pair + guide("ron")[example].replace("steps:", f"{module}:")
    expected = [np.empty((*array.shape[:2], 6), np.uint8) for array in arrays]
    for both, array in zip(expected, arrays, strict=True):
        both[..., 0::2], both[..., 1::2] = array[:, ::-1], 255 - array
    assert_equal(samples(load(nodes, ["both"], backend=needs), "both"), expected)


CYCLES = 40_000_000
SPIN = f"for (long long start = clock64(); clock64() - start < {CYCLES};) {{}}"


@pytest.mark.parametrize("slow", ["before", "inside"])
@pytest.mark.parametrize("operator", OPERATORS)
def test_the_engine_waits_for_slow_kernels(load, arrays, cuda, operator, slow):
    """Each result depends on its sample, so memory that is read too early has other values."""
    assert importlib.util.find_spec("cupy"), "this test needs CuPy"
    import cupy

    spin = cupy.RawKernel(f'extern "C" __global__ void spin() {{ {SPIN} }}', "spin")
    own, torchs = cupy.cuda.Stream(non_blocking=True), torch.cuda.Stream()

    def in_cupy(images):
        with own:
            if slow == "inside":
                spin((1,), (1,), ())
            return [image // 2 for image in images]

    def in_torch(images):
        images = list(map(torch.from_dlpack, images))
        with torch.cuda.stream(torchs):
            torch.cuda._sleep(CYCLES if slow == "inside" else 0)
            return [image // 2 for image in images]

    copy = "for (int c = 0; c < channels; ++c) output[c] = a(y, x, c);"
    source = f"__device__ void pixel(int y, int x) {{ {SPIN * (slow == 'before')} {copy} }}"
    function = in_cupy if operator == "PythonFunction" else in_torch
    nodes = f""""slow": CudaKernel(inputs: [From("files")], cuda: "{source}"),
        {node(function, "batch_processing: true, device: Gpu", operator, "slow")},
        "y": Invert(input: From("x"))"""
    pipeline = load(nodes, ["y"], backend="cuda")
    # Allocating waits for the GPU by itself, so only later epochs can go wrong.
    for _ in range(8):
        got = []
        for batch in pipeline:
            got += samples([batch], "y")
            # One batch's wait for all streams would cover the others', so they come one at a time.
            time.sleep(0.06)
        assert_equal(got, [255 - array // 2 for array in arrays])


def test_a_source_loses_no_whole_units_and_no_bands():
    def first(array):
        @pipeline_def(batch_size=1, backend="cpu")
        def graph():
            return fn.external_source(lambda: array, batch=False)

        [output] = next(iter(graph())).values()
        return output[0]

    assert np.asarray(first(np.array([0.1, np.inf, 2.0**30]))).tolist()[1:] == [np.inf, 2**30]
    for value in (1700000001.5, 1e300):
        with pytest.raises(Error, match="F32 would round"):
            first(np.array([value]))
    assert first(np.zeros((13, 32, 32), np.float32)).layout == "CHW"
