"""Graphs that are built in code."""

import random
import subprocess
import sys
import weakref

import numpy as np
import pytest
from pasteup import Error, InvalidError, Pipeline, fn, math, pipeline_def, types
from pasteup.torch import Loader


def arrays(output):
    return list(map(np.asarray, output)) if isinstance(output, list) else list(np.asarray(output))


def story(batches):
    return [
        (b.epoch, b.sources, {name: [a.tobytes() for a in arrays(b[name])] for name in b})
        for b in batches
    ]


@pytest.fixture
def data(graph):
    return graph.parent / "arrays"


@pipeline_def(batch_size=4, seed=3)
def like_the_file(data):
    files = fn.readers.numpy(file_root=data, random_shuffle=True, initial_fill=8, name="files")
    crop = fn.random_resized_crop(files, size=types.Variable("size", (6, 8)), name="crop")
    mirror = types.Draw("Coin", 0.5)
    return {
        "images": fn.crop_mirror_normalize(crop, mirror=mirror, dtype=types.FLOAT16, name="tensor"),
        "mixed": fn.invert(crop, probability=0.5, name="dark"),
        "whole": files,
        "luck": fn.random.uniform(range=[0, 1], name="luck"),
    }


@pipeline_def(batch_size=4, seed=1)
def grainy(data, look=lambda *nodes: None):
    luck = fn.random.uniform(range=[0.5, 1.5])
    images = fn.readers.numpy(file_root=data, random_shuffle=True, layout="HWC").gpu()
    crop = fn.random_resized_crop(images, size=[6, 8], interp_type=types.INTERP_CUBIC)
    noise = fn.random.uniform(crop, range=[0, 1])
    half = crop * noise
    look(luck, crop, half)
    bright = fn.reductions.mean(crop) > 127
    mixed = fn.mix_up(fn.select(bright, fn.flip(crop), crop))
    return half * noise, fn.brightness(mixed, brightness=luck), images


pytestmark = pytest.mark.filterwarnings("ignore:node .* asks for the GPU")


def test_code_gives_what_the_same_file_gives(graph, data, backend):
    options = {"backend": backend, "variables": {"size": [5, 7]}}
    assert story(like_the_file(data, **options)) == story(Pipeline.load(graph, **options))


def test_a_saved_graph_runs_from_its_own_folder(data, monkeypatch):
    monkeypatch.chdir(data.parent)
    (data.parent / "graphs").mkdir()
    pipeline = grainy("arrays", backend="cpu")
    monkeypatch.chdir("graphs")
    pipeline.save("saved.ron")
    text = (data.parent / "graphs" / "saved.ron").read_text()
    assert 'file_root: "../arrays"' in text and "interp_type: Cubic, device: Gpu" in text
    assert '"a * b * b", a: From("random_resized_crop"), b: From("uniform_2")' in text
    assert story(Pipeline.load("saved.ron", backend="cpu")) == story(pipeline)


def test_dalis_training_pipeline_needs_no_change():
    @pipeline_def(batch_size=3, num_threads=1, device_id=0, prefetch_queue_depth=2, backend="cpu")
    def train(batch_size=None):
        files, labels = fn.readers.file(file_root="builtin:scenes", shard_id=1, num_shards=2)
        images = fn.decoders.image_random_crop(files, device="mixed", output_type=types.BGR)
        images = fn.resize(images, resize_x=16, resize_y=16, interp_type=types.INTERP_TRIANGULAR)
        flips = fn.random.coin_flip()
        options = {"crop": (20, 20), "out_of_bounds_policy": "pad", "output_layout": types.NCHW}
        return fn.crop_mirror_normalize(images, mirror=flips, **options), labels.gpu()

    pipeline = train(batch_size=2).build()
    images, labels = pipeline.run()
    assert (images.shape, labels.shape) == ((2, 3, 20, 20), (2,))
    assert pipeline.state_dict()["shards"] == 2


def test_run_goes_on_into_the_next_epoch(data):
    pipeline, other = like_the_file(data, backend="cpu"), like_the_file(data, backend="cpu")
    lucks = [np.asarray(batch["luck"]).tolist() for batch in [*other, *other]]
    assert [np.asarray(pipeline.run()[3]).tolist() for _ in range(6)] == lucks


@pytest.mark.parametrize("debug", [False, True])
def test_the_loader_takes_it_with_other_options(graph, data, debug):
    options = {"backend": "cpu", "batch_size": 3, "seed": 9, "shard": (1, 2)}
    loader, expected = Loader(like_the_file(data, debug=debug), **options), Loader(graph, **options)
    assert len(loader) == 2
    for got, wanted in zip(loader, expected, strict=True):
        assert got.sources == wanted.sources and got["luck"].equal(wanted["luck"])


def test_the_work_ends_with_the_pipelines_last_use(data):
    pipeline = like_the_file(data, backend="cpu")
    pipeline.run()
    alive = weakref.ref(pipeline)
    del pipeline
    assert alive() is None


def test_a_node_of_another_operator_changes_no_draw():
    @pipeline_def(backend="cpu")
    def draws(more):
        extra = [fn.random.normal() * 2] if more else []
        return fn.random.uniform() + 1, *extra

    assert np.array_equal(draws(False).run()[0], draws(True).run()[0])


def test_arithmetic_means_what_it_does_in_numpy():
    def tree(dice, leaves, module, depth):
        if depth == 0:
            return dice.choice(leaves)
        a, b = (tree(dice, leaves, module, dice.randrange(depth)) for _ in "ab")
        steps = [
            *(lambda: a + b, lambda: a - b, lambda: a * b, lambda: -a, lambda: 3 - a),
            *(lambda: a / (abs(b) + 1), lambda: (-a) ** 2, lambda: -(a**2), lambda: a * -1.5),
            *(lambda: 2 ** module.sin(a), lambda: np.float32([1, 2, 3]) * a),
            lambda: module.where((leaves[0] < 0) | (leaves[1] > 0) & (leaves[2] <= 0.5), a, b),
        ]
        return dice.choice(steps)()

    def trees(leaves, module):
        dice, long = random.Random(0), leaves[0]
        for leaf in leaves * 30:
            long = 0.25 + leaf - long * 0.5
        return [long, *(tree(dice, leaves, module, 4) for _ in range(40))]

    @pipeline_def(backend="cpu", batch_size=2)
    def formulas():
        leaves = [fn.random.uniform(shape=[3]) for _ in range(10)]
        return *leaves, *trees(leaves, math)

    outputs = list(map(np.asarray, formulas().run()))
    for got, wanted in zip(outputs[10:], trees(outputs[:10], np), strict=True):
        np.testing.assert_allclose(got, wanted, rtol=1e-4, atol=1e-5)


def test_indices_and_ports_by_name(data):
    @pipeline_def(backend="cpu", batch_size=1)
    def cut():
        image = fn.readers.numpy(file_root=data)
        sizes = types.Constant([fn.sample_info(image).width, 7], types.INT16)
        return image[2:5, 3:], image[:, :4, 1], sizes

    image = np.load(data / "0.npy")
    for got, wanted in zip(
        cut().run(), [image[2:5, 3:], image[:, :4, 1], np.int16([20, 7])], strict=True
    ):
        np.testing.assert_array_equal(arrays(got)[0], wanted, strict=True)


@pytest.mark.parametrize(
    ("mistake", "error", "message"),
    [
        (lambda x: fn.resize(x, sise=3), TypeError, "no argument `sise`; did you mean `size`"),
        (lambda x: fn.resize(x, 3), InvalidError, "by position"),
        (lambda x: fn.resize(x, size=[1, 2, 3]), InvalidError, r"`size`.*\n.*test_graphs.py:\d+"),
        (lambda x: fn.resize(x, size=object()), InvalidError, "can't hold <object"),
        (lambda x: fn.flip(x, name="numpy_reader"), InvalidError, "empty or taken"),
        (lambda x: fn.sample_info(x).hight, InvalidError, "did you mean `height`"),
        (lambda x: x if x > 0 else -x, TypeError, "use fn.select"),
        (lambda x: x & 15, InvalidError, "no operation on bits"),
        (
            lambda x: types.Constant([1, 2], shape=[3]),
            InvalidError,
            "2 values don't make the shape",
        ),
        (lambda x: types.Constant(1, shape=[9999, 9999]), InvalidError, "past the limit"),
        (lambda x: x[::2], InvalidError, "can't have a step"),
        (lambda x: x.get(), InvalidError, "only with debug=True"),
        (lambda x: None, InvalidError, "returns nothing"),
    ],
)
def test_a_mistake_is_named_before_any_data_is_read(mistake, error, message):
    with pytest.raises(error, match=message):
        pipeline_def(lambda: mistake(fn.readers.numpy(file_root="nowhere")))()


def test_nodes_stay_in_their_function():
    kept = []
    pipeline_def(lambda: kept.append(fn.random.uniform()) or kept)()
    with pytest.raises(InvalidError, match="only inside a function with @pipeline_def"):
        kept[0] + 1
    with pytest.raises(InvalidError, match="another call"):
        pipeline_def(lambda: kept)()
    with pytest.raises(TypeError, match="no option 'batchsize'"):
        pipeline_def(batchsize=2)


def test_debug_mode_reads_values_and_gives_a_normal_runs_batches(data, backend):
    seen = []

    def look(luck, crop, half):
        seen.append((repr(luck), repr(crop), crop.get(), half.get()))

    normal, eager = grainy(data, backend=backend), grainy(data, look, backend=backend, debug=True)
    batches = [*eager, *eager]
    assert story(batches) == story([*normal, *normal]) and len(seen) == 6
    assert batches[0]["output2"][0].device == ("cuda:0" if backend == "cuda" else "cpu")
    for batch, (luck, crop, crops, halves) in zip(batches, seen, strict=True):
        assert f"{len(batch.sources)} samples" in luck and "uint8 [6, 8, 3] HWC" in crop
        for a, half, whole in zip(
            arrays(crops), arrays(halves), arrays(batch["output0"]), strict=True
        ):
            np.testing.assert_allclose(half * half, whole * a, rtol=1e-5)


def test_debug_mode_replaces_values_for_the_nodes_that_follow(data, backend):
    @pipeline_def(batch_size=4, backend=backend, debug=True)
    def replacing():
        image, flips = fn.readers.numpy(file_root=data), fn.random.coin_flip()
        before = fn.flip(image, horizontal=0)
        image.set([255 - np.asarray(sample) for sample in image.get()])
        image.set(np.arange(6, dtype=np.uint8).reshape(1, 2, 3), sample=1)
        flips.set([1] * len(flips.get()))
        with pytest.raises(InvalidError, match="is uint8, but its replacement float64"):
            image.set(np.zeros((1, 2, 3)), sample=0)
        with pytest.raises(InvalidError, match="the replacement is U8 5"):
            image.set(np.zeros(5, np.uint8), sample=0)
        with pytest.raises(InvalidError, match="give one for each sample"):
            image.set([])
        return before, fn.flip(image, horizontal=flips)

    for batch in replacing():
        originals = [np.load(data / source) for source in batch.sources]
        wanted = [255 - image[:, ::-1] for image in originals]
        wanted[1] = np.uint8([[[3, 4, 5], [0, 1, 2]]])
        got = arrays(batch["output0"]) + arrays(batch["output1"])
        assert [image.tolist() for image in got] == [image.tolist() for image in originals + wanted]


def test_a_type_checker_knows_the_arguments(tmp_path):
    (tmp_path / "user.py").write_text("""from pasteup import fn, math, pipeline_def, types
@pipeline_def(batch_size=2)
def train() -> object:
    files, labels = fn.readers.file(file_root="photos", num_shards=2)
    images = fn.decoders.image_random_crop(files, device="mixed", output_type=types.RGB)
    images = fn.resize(images, size=[fn.random.uniform(range=(8, 9)), 8], interp_type="cubic")
    fn.resize(images, sise=3)
    fn.cast(images, dtype=3)
    return fn.cat(math.clamp(2 * images, 0, 9), images > 3).gpu(), labels
train().save("train.ron")
""")
    call = [sys.executable, "-m", "mypy", "--strict", "--cache-dir=cache", "user.py"]
    done = subprocess.run(call, cwd=tmp_path, check=False, capture_output=True, text=True)
    lines = [line.split(":")[1] for line in done.stdout.splitlines() if ": error:" in line]
    assert lines == ["7", "8"], done.stdout


def fade(image, gain):
    return (image * gain).astype(np.float32), np.float32(gain)


KERNEL = """// "#1" keeps \\ as it is.
fn pixel(y: i32, x: i32) {
\toutput[0] = a(y, x, 2) + lift;
}
"""


@pytest.mark.parametrize("debug", [False, True])
def test_a_function_is_saved_by_its_name(data, debug):
    @pipeline_def(backend="cpu", debug=debug)
    def fading(function):
        image, gain = fn.readers.numpy(file_root=data), fn.random.uniform()
        faded = fn.python_function(
            image, function=function, parameters={"gain": gain}, num_outputs=2
        )
        return image, *faded

    (pipeline := fading(fade)).save(data / "saved.ron")
    assert '"test_graphs:fade"' in (data / "saved.ron").read_text()
    with pytest.raises(Error, match="allow.code"):
        Pipeline.load(data / "saved.ron", backend="cpu")
    assert story(Pipeline.load(data / "saved.ron", backend="cpu", allow_code=True)) == story(
        pipeline
    )
    for image, faded, gain in zip(*map(arrays, pipeline.run()), strict=True):
        np.testing.assert_allclose(faded, image * gain, rtol=1e-6)
    with pytest.raises(InvalidError, match="top level of a module"):
        fading(lambda image, gain: (image, image)).save(data / "saved.ron")


def test_debug_mode_calls_the_users_code_as_a_normal_run_does():
    def run(debug):
        dice, seen = np.random.default_rng(0), []

        @pipeline_def(backend="cpu", batch_size=2, debug=debug)
        def counting():
            luck = fn.random.uniform()
            batches = ([np.int32([n]), np.int32([n + 1])] for n in range(0, 1000, 2))
            numbers = fn.external_source(batches, epoch_size=6, dtype=types.INT32, cycle=True)
            noisy = fn.torch_python_function(numbers, function=lambda n: n + dice.random())
            seen.extend([arrays(node.get()) for node in (noisy, luck)] if debug else [])
            return numbers, noisy, luck

        with counting() as pipeline:
            return [[arrays(output) for output in batch.values()] for batch in pipeline], seen

    (normal, _), (eager, seen) = run(False), run(True)
    assert np.ravel([batch[0] for batch in eager]).tolist() == [*range(6)]
    np.testing.assert_equal(eager, normal)
    np.testing.assert_equal(seen, [output for batch in eager for output in batch[1:]])


def test_a_source_with_a_length_sets_the_epoch():
    samples = [(np.full((2, 2, 3), n, np.uint8), np.int64(n)) for n in range(5)]

    @pipeline_def(backend="cpu", batch_size=4)
    def listed():
        both = fn.external_source(samples, batch=False, outputs=["x", "y"], layout=["HWC", ""])
        same = fn.dl_tensor_python_function(both.y, function=lambda labels: labels)
        return fn.invert(both.x), same

    batches = list(Loader(listed(), batch_size=2, as_tuple=True))
    assert [[int(label) for label in labels] for _, labels in batches] == [[0, 1], [2, 3], [4]]
    assert batches[2][0][0].unique().tolist() == [251]


def test_a_kernel_is_saved_as_lines_and_runs(data, backend):
    cuda = "__device__ void pixel(int y, int x) { output[0] = a(y, x, 2) + lift; }"

    @pipeline_def
    def blue():
        image = fn.readers.numpy(file_root=data)
        options = {"parameters": {"lift": 300}, "channels": 1, "output_dtypes": types.INT16}
        return image, fn.wgsl_kernel(image, wgsl=KERNEL, cuda=cuda, **options)

    blue().save(data / "saved.ron")
    assert f'r##"{KERNEL}"##' in (data / "saved.ron").read_text()
    if backend != "cpu":
        batch = next(iter(Pipeline.load(data / "saved.ron", backend=backend, allow_code=True)))
        for image, got in zip(*map(arrays, batch.values()), strict=True):
            np.testing.assert_array_equal(got, image[:, :, 2:].astype(np.int16) + 300)


def test_an_attached_image_comes_out_by_its_name(data):
    @pipeline_def(backend="cpu", batch_size=1)
    def attached():
        image = fn.readers.numpy(file_root=data)
        return fn.targets(fn.flip(fn.attach(image, fn.invert(image), name="depth"))).depth

    np.testing.assert_array_equal(attached().run()[0][0], 255 - np.load(data / "0.npy")[:, ::-1])


def test_two_calls_that_dali_would_pair_by_their_seed_are_refused():
    @pipeline_def(batch_size=1)
    def paired():
        return fn.random.coin_flip(seed=3), fn.random.uniform(seed=3), fn.random.coin_flip(seed=3)

    with pytest.raises(InvalidError, match="two calls have the seed 3"):
        list(paired(backend="cpu"))
