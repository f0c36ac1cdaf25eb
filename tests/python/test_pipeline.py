import gc
import json
import shutil

import numpy as np
import pasteup
import pytest
from pasteup import Pipeline


def arrays(output):
    if isinstance(output, list):
        return [np.from_dlpack(sample, device="cpu") for sample in output]
    return list(np.from_dlpack(output, device="cpu"))


def story(batches):
    return [
        (b.epoch, b.index, b.sources, [a.tobytes() for a in arrays(b["images"])]) for b in batches
    ]


@pytest.mark.parametrize("device", [None, "cpu"])
def test_batches_are_what_the_command_writes(graph, tmp_path, python, backend, device):
    out = tmp_path / "out"
    python("-m", "pasteup", "run", graph, "--out", out, "--epochs", 2, "--backend", backend)
    pipeline = Pipeline.load(graph, backend=backend, device=device, stack=["images", "mixed"])
    # All are taken before any is read, so one that was written over would show.
    batches = [*pipeline, *pipeline]
    pipeline.close()
    lines = [json.loads(line) for line in (out / "samples.jsonl").read_text().splitlines()]
    assert [(b.epoch, b.index, source) for b in batches for source in b.sources] == [
        (line["epoch"], line["batch"], line["source"]) for line in lines
    ]
    assert batches[0]["images"].device == ("cuda:0" if backend == "cuda" and not device else "cpu")
    assert batches[0]["luck"].device == batches[0]["images"].device
    for name in batches[0]:
        for n, got in enumerate(sample for batch in batches for sample in arrays(batch[name])):
            np.testing.assert_array_equal(got, np.load(out / name / f"{n:06}.npy"), strict=True)


def test_an_output_is_stacked_if_the_graph_fixes_its_shape():
    batch = next(iter(Pipeline.load("example:mosaic", backend="cpu", batch_size=1)))
    images = batch["images"]
    assert (images.shape, images.dtype, images.layout) == ((1, 3, 640, 640), "float16", "NCHW")
    assert [boxes.shape[1] for boxes in batch["boxes"]] == [4]
    batch = next(iter(Pipeline.load("example:cutmix", backend="cpu", batch_size=2)))
    assert all(isinstance(output, pasteup.Tensor) for output in batch.values())


@pytest.mark.parametrize("name", ["U8", "U16", "I16", "I32", "I64", "F16", "F32"])
def test_every_type_arrives_without_a_copy(graph, name):
    batch = next(
        iter(Pipeline.load(graph, backend="cpu", stack=["images"], variables={"type": name}))
    )
    tensor = batch["images"]
    first, second, copy = (np.from_dlpack(tensor, copy=copy) for copy in (None, False, True))
    assert first.dtype == np.dtype(f"{name[0].lower()}{int(name[1:]) // 8}") == tensor.dtype
    assert np.shares_memory(first, second) and not np.shares_memory(first, copy)
    assert np.shares_memory(first, np.asarray(tensor))
    del batch, tensor, second
    gc.collect()
    np.testing.assert_array_equal(first, copy)


def test_variables_take_pythons_values(graph, tmp_path):
    (tmp_path / "arrays").rename(tmp_path / "2024")
    for size in [(3, 5), np.array([3, 5]), "[3, 5]"]:
        options = {"backend": "cpu", "data": tmp_path / "2024", "variables": {"size": size}}
        assert next(iter(Pipeline.load(graph, **options)))["images"][0].shape == (3, 3, 5)


def test_each_loop_is_the_next_epoch(graph):
    pipeline = Pipeline.load(graph, backend="cpu")
    epochs = [story(pipeline) for _ in range(3)]
    assert len(pipeline) == 3 and epochs[0][0][2] != epochs[1][0][2]
    pipeline.set_epoch(1)
    assert story([next(iter(pipeline))]) == epochs[1][:1]
    assert story(pipeline) == epochs[2]


@pytest.mark.parametrize("taken", range(7))
def test_a_state_resumes_the_run(graph, taken):
    pipeline, batches, states = Pipeline.load(graph, backend="cpu"), [], []
    states.append(pipeline.state_dict())
    for _ in range(3):
        for batch in pipeline:
            batches.append(batch)
            states.append(pipeline.state_dict())
    resumed = Pipeline.load(graph, backend="cpu")
    resumed.load_state_dict(json.loads(json.dumps(states[taken])))
    iter(resumed)
    rest = []
    for epoch in range(taken // 3, 3):
        resumed.set_epoch(epoch)
        rest += resumed
    assert story(rest) == story(batches[taken:])


def test_a_state_resumes_again_and_again_with_other_shards_and_batch_sizes(graph):
    def samples(batches):
        return [
            (batch.sources[at], luck)
            for batch in batches
            for at, luck in enumerate(arrays(batch["luck"]))
            if not batch.padding[at]
        ]

    whole = Pipeline.load(graph, backend="cpu")
    state, seen = whole.state_dict(), []
    for batch_size, shards in [(3, 1), (2, 2), (1, 1), (4, 3)]:
        for index in range(shards):
            rank = Pipeline.load(graph, backend="cpu", batch_size=batch_size, shard=(index, shards))
            rank.load_state_dict(state)
            seen += samples([next(iter(rank))])
        state = rank.state_dict()
    assert sorted(seen) == sorted(samples(whole))
    assert (state["epoch"], state["batch"], state["offset"]) == (1, 0, 0)


def test_what_a_state_leaves_of_an_epoch_may_be_dropped(graph):
    pipeline = Pipeline.load(graph, backend="cpu", last_batch="drop")
    pipeline.load_state_dict(pipeline.state_dict() | {"offset": 7})
    assert [[batch.epoch for batch in pipeline] for _ in range(2)] == [[], [1, 1]]


def test_a_state_is_refused_for_another_seed_or_data_set(graph, tmp_path):
    pipeline = Pipeline.load(graph, backend="cpu")
    at_start, _, state = pipeline.state_dict(), next(iter(pipeline)), pipeline.state_dict()
    with pytest.raises(pasteup.InvalidError, match="the seed was 3 and is 99"):
        Pipeline.load(graph, backend="cpu", seed=99).load_state_dict(state)
    copied = shutil.copytree(tmp_path / "arrays", tmp_path / "copy", copy_function=shutil.copy)
    Pipeline.load(graph, backend="cpu", data=copied).load_state_dict(state)
    (copied / "3.npy").rename(copied / "other.npy")
    other = Pipeline.load(graph, backend="cpu", data=copied)
    with pytest.raises(pasteup.InvalidError, match="the data set has other files"):
        other.load_state_dict(state)
    other.load_state_dict(at_start)


def test_a_state_of_version_1_loads_where_it_fits(graph):
    state = {"version": 1, "epoch": 2, "batch": 1, "samples": 10, "batch_size": 4, "shards": 1}
    pipeline = Pipeline.load(graph, backend="cpu")
    pipeline.load_state_dict(state)
    assert [(batch.epoch, batch.index) for batch in pipeline] == [(2, 1), (2, 2)]
    other = Pipeline.load(graph, backend="cpu", batch_size=5)
    other.load_state_dict(state)
    assert [len(batch.sources) for batch in other] == [5, 1]
    with pytest.raises(pasteup.InvalidError, match=r"had 12 samples and has 10.*set_epoch\(2\)"):
        other.load_state_dict(state | {"samples": 12})
    other.load_state_dict(state | {"batch": 0})
    assert [batch.epoch for batch in other] == [2, 2]
    with pytest.raises(pasteup.InvalidError, match="not a state"):
        other.load_state_dict({"epoch": 1})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"variables": {"dat": "x"}}, "dat"),
        ({"variables": {"size": object()}}, "give a path, text, a number or a list"),
        ({"variables": {"size": None}}, "can't be None"),
        ({"seed": -1}, "`seed` is -1"),
        ({"shard": (0,)}, "`shard` is"),
        ({"backend": "gpu"}, "`backend` is"),
        ({"device": "mps"}, "`device` is 'mps'"),
        ({"device": "cuda"}, "can't hand over on CUDA"),
        ({"last_batch": "keep"}, "`last_batch` is"),
        ({"shard": (2, 2)}, "there is no shard 2 of 2"),
        ({"stack": ["image"]}, "the outputs are"),
    ],
)
def test_a_wrong_option_is_named(graph, options, message):
    with pytest.raises(pasteup.InvalidError, match=message):
        Pipeline.load(graph, **{"backend": "cpu"} | options)


def test_a_launcher_that_gives_no_rank_is_refused(graph, monkeypatch):
    monkeypatch.setenv("LOCAL_RANK", "-1")
    assert len(Pipeline.load(graph, backend="cpu")) == 3
    monkeypatch.setenv("WORLD_SIZE", "2")
    with pytest.raises(pasteup.InvalidError, match="RANK is not set"):
        Pipeline.load(graph, backend="cpu")


def test_paths_outlast_a_change_of_directory(graph, monkeypatch):
    monkeypatch.chdir(graph.parent)
    pipelines = [Pipeline.load(graph.name, backend="cpu", data=data) for data in (None, "arrays")]
    monkeypatch.chdir("arrays")
    assert [len([*pipeline, *pipeline]) for pipeline in pipelines] == [6, 6]


def test_a_failure_is_named_and_the_pipeline_goes_on_after_it(graph, tmp_path):
    with pytest.raises(pasteup.Error, match='"whole" can\'t be stacked'):
        list(Pipeline.load(graph, backend="cpu", stack=["whole"]))
    file = tmp_path / "arrays" / "7.npy"
    good = file.read_bytes()
    file.write_bytes(good[:100])
    with Pipeline.load(graph, backend="cpu") as pipeline:
        with pytest.raises(pasteup.Error, match=r"7\.npy"):
            list(pipeline)
        file.write_bytes(good)
        assert sum(len(batch.sources) for batch in pipeline) == 10
    with pytest.raises(pasteup.InvalidError, match="closed"):
        list(pipeline)


def test_skipping_warns_of_each_bad_file_once(graph):
    (graph.parent / "arrays" / "4.npy").write_text("broken")
    pipeline = pasteup.Pipeline.load(graph, backend="cpu", on_error="skip")
    with pytest.warns(UserWarning, match="skipped: .*4.npy") as said:
        batches = [*pipeline, *pipeline]
    assert len(said) == 1 and sum(sum(batch.padding) for batch in batches) == 2


def test_a_note_is_blamed_on_the_callers_line(tmp_path):
    for name in ["cat/a.bmp", "dog/a.bmp", "cover.bmp"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    nodes = '{"files": FileReader(file_root: ".")}'
    graph = tmp_path / "graph.ron"
    graph.write_text(f'Graph(version: 1, nodes: {nodes}, outputs: {{"labels": "files.label"}})')
    with pytest.warns(UserWarning, match="cover.bmp") as said:
        len(pasteup.Pipeline.load(graph, backend="cpu"))
    assert [warning.filename for warning in said] == [__file__]
