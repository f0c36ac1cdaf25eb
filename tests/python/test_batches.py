"""What a Loader's batches hold, and what they survive."""

import copy
import pickle

import numpy as np
import pytest
import torch
from accelerate.utils import send_to_device
from lightning.fabric.utilities import move_data_to_device
from lightning_utilities import apply_to_collection
from pasteup import InvalidError
from pasteup.torch import Loader
from PIL import Image
from torch.distributed.utils import _recursive_to

META = torch.device("meta")


def scenes(tmp_path, nodes, outputs, **options):
    (tmp_path / "scenes.ron").write_text(f"""Graph(version: 1, batch_size: 8, nodes: {{
        "photo": Decode(input: From("files")), {nodes}
    }}, outputs: {{{outputs}}})""")
    return Loader(tmp_path / "scenes.ron", **{"backend": "cpu"} | options)


@pytest.mark.parametrize("as_tuple", [False, True])
@pytest.mark.parametrize(
    "move",
    [
        lambda batch: batch.to(META),
        lambda batch: move_data_to_device(batch, META),
        lambda batch: send_to_device(batch, META),
        lambda batch: apply_to_collection(batch, torch.Tensor, torch.Tensor.to, META),
        lambda batch: _recursive_to((batch,), META, False)[0][0],
        lambda batch: pickle.loads(pickle.dumps(batch)).to(META),
        lambda batch: copy.copy(batch).to(META),
    ],
)
def test_a_moved_batch_keeps_its_attributes(graph, as_tuple, move):
    options = {"backend": "cpu", "last_batch": "pad", "as_tuple": as_tuple}
    first, _, batch = Loader(graph, **options)
    list(first)
    moved = move(batch)
    assert (moved.epoch, moved.index, moved.padding) == (0, 2, [False, False, True, True])
    assert moved.sources == batch.sources and type(moved) is type(batch)
    *_, whole, luck = moved if as_tuple else moved.values()
    assert luck.device == whole[0].device == META


@pytest.mark.parametrize("as_tuple", [False, True])
def test_a_compiled_step_takes_batches_without_compiling_again(graph, as_tuple):
    def step(batch):
        *_, luck = batch if as_tuple else (output for _, output in batch.items())
        return luck * 2

    graphs = []
    compiled = torch.compile(step, backend=lambda g, _: graphs.append(g) or g, fullgraph=True)
    graph.write_text(graph.read_text().replace('"mixed": "dark", "whole": "files", ', ""))
    for batch in Loader(graph, backend="cpu", batch_size=2, as_tuple=as_tuple):
        assert compiled(batch).equal(step(batch))
    assert len(graphs) == 1


def test_labels_are_int64_and_dtype_converts_images_alone(tmp_path):
    nodes = """"files": FileReader(file_root: "builtin:scenes"), "luck": Uniform(dtype: F16),
        "half": CropMirrorNormalize(input: From("photo"), crop: [4, 4], dtype: F16),
        "either": OneOf(inputs: [From("files.label"), From("files.label")]),
        "narrow": Cast(input: From("files.label"), dtype: I32), "facts": SampleInfo(input: From("photo"))"""
    wires = ["files.label", "either", "narrow", "facts", "half", "luck"]
    outputs = ", ".join(f'"o{at}": "{wire}"' for at, wire in enumerate(wires))
    batch = next(iter(scenes(tmp_path, nodes, outputs, dtype=torch.float32)))
    types = [str(output[0].dtype).removeprefix("torch.") for output in batch.values()]
    assert types == ["int64", "int64", "int32", "int32", "float32", "float16"]
    with pytest.raises(InvalidError, match="`dtype` is 'float'"):
        scenes(tmp_path, nodes, outputs, dtype="float")


@pytest.mark.parametrize(
    ("pad_value", "no_class", "no_box"), [(0, -1, 0), (80, 80, 80), ({"boxes": -2}, -1, -2)]
)
def test_padded_rows_are_of_no_class(tmp_path, pad_value, no_class, no_box):
    nodes = '"files": CocoReader(file_root: "builtin:scenes"), "t": Targets(input: From("photo"))'
    outputs = '"classes": "t.classes", "boxes": "t.boxes"'
    batch = next(iter(scenes(tmp_path, nodes, outputs, ragged="padded", pad_value=pad_value)))
    assert list(batch) == ["classes", "boxes", "classes_shapes", "boxes_shapes"]
    is_padded = torch.arange(batch["classes"].shape[1]) >= batch["classes_shapes"]
    assert batch["classes"][is_padded].unique().tolist() == [no_class]
    assert batch["boxes"][is_padded].unique().tolist() == [no_box]


def test_a_segmentation_is_padded_with_its_ignore_index(tmp_path):
    for folder in ("photos", "masks"):
        (tmp_path / folder).mkdir()
        for side in (2, 3):
            Image.new("L", (side, side), 1).save(tmp_path / folder / f"{side}.png")
    nodes = """"files": FileReader(file_root: "photos", mask_root: "masks", ignore_index: 9),
        "t": Targets(input: From("photo"))"""
    [batch] = scenes(tmp_path, nodes, '"mask": "t.segmentation"', ragged="padded")
    assert batch["mask"][0].tolist() == [[1, 1, 9], [1, 1, 9], [9, 9, 9]]


@pytest.mark.parametrize("batch_size", [1, 4])
def test_editing_one_output_changes_no_other(graph, backend, batch_size):
    text = graph.read_text().replace("probability: 0.5", "probability: 0.1")
    graph.write_text(text.replace('"luck": "luck"', '"a": "crop", "b": "crop", "c": "files"'))
    for batch in Loader(graph, backend=backend, batch_size=batch_size):
        samples = [sample for output in batch.values() for sample in output]
        for number, sample in enumerate(samples):
            sample.fill_(number)
        assert [sample.unique().item() for sample in samples] == list(range(len(samples)))


def test_shards_hold_no_needless_repeats(graph):
    shards = [list(Loader(graph, backend="cpu", shard=(n, 4), as_tuple=True)) for n in range(4)]
    assert [[batch.padding for batch in shard] for shard in shards] == [
        [[False] * samples] for samples in (3, 3, 2, 2)
    ]
    firsts = [int(whole[0, 0, 0]) for shard in shards for batch in shard for whole in batch[2]]
    np.testing.assert_array_equal(sorted(firsts), range(10))


def test_a_dataloader_around_a_loader_is_told_the_way_out(graph):
    with pytest.raises(TypeError, match="get_train_dataloader"):
        list(torch.utils.data.DataLoader(Loader(graph, backend="cpu")))
