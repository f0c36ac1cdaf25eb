import json
import runpy
from pathlib import Path

import numpy as np
import pytest
import torch
from pasteup import InvalidError
from pasteup.torch import Loader
from torchvision.models import resnet18


def test_ragged_outputs_are_lists_or_padded(graph, backend):
    lists, padded = (
        list(Loader(graph, backend=backend, ragged=ragged, pad_value={"whole": 7}))
        for ragged in ("list", "padded")
    )
    for one, other in zip(lists, padded, strict=True):
        for n, source in enumerate(one.sources):
            expected = np.load(graph.parent / "arrays" / source)
            np.testing.assert_array_equal(one["whole"][n].cpu(), expected)
            assert other["whole_shapes"][n].tolist() == list(expected.shape)
            room = [(0, side) for side in np.subtract(other["whole"].shape[1:], expected.shape)]
            expected = np.pad(expected, room, constant_values=7)
            np.testing.assert_array_equal(other["whole"][n].cpu(), expected)


def test_padding_must_fit_the_type(graph):
    loader = Loader(graph, backend="cpu", ragged="padded", pad_value=-1)
    with loader, pytest.raises(InvalidError, match="uint8, which has no -1"):
        list(loader)


def test_tuples_unpack_as_a_dataloaders_do():
    loader = Loader("example:imagenet", backend="cpu", batch_size=2, as_tuple=True)
    images, labels = next(iter(loader))
    assert (images.shape, images.dtype, labels.shape) == ((2, 3, 224, 224), torch.float16, (2,))


def test_classes_are_named_in_the_order_of_their_labels(graph):
    with Loader("example:imagenet", backend="cpu", batch_size=8) as loader:
        batch = next(iter(loader))
        names = [loader.classes[label] for label in batch["labels"].tolist()]
        assert names == [source.split("/")[0] for source in batch.sources]
        assert loader.classes == loader.pipeline.classes == sorted(loader.classes)
    with Loader(graph, backend="cpu") as arrays:
        assert arrays.classes == []


def test_the_lines_that_the_designer_exports_run(graph, monkeypatch, capsys):
    graph.write_text(graph.read_text().replace('"luck": "luck"', '"labels": "luck"'))
    monkeypatch.chdir(graph.parent)
    runpy.run_path(str(Path(__file__).with_name("exported.py")))
    printed = capsys.readouterr().out
    assert (printed.count("'7.npy'"), printed.count("images torch.Size([3, 6, 8])")) == (2, 6)


def test_the_exported_lines_feed_a_stock_model(tmp_path, monkeypatch):
    # It is the graph that the designer starts with for a folder of classes.
    default = Path(__file__).parents[2] / "assets" / "examples" / "imagenet.ron"
    small = default.read_text().replace("batch_size: 256", "batch_size: 5")
    (tmp_path / "graph.ron").write_text(small)
    monkeypatch.chdir(tmp_path)
    names = runpy.run_path(str(Path(__file__).with_name("exported.py")))
    batch, model = names["batch"], resnet18(num_classes=len(names["loader"].classes))
    loss = torch.nn.functional.cross_entropy(model(batch["images"]), batch["labels"])
    assert 0 < loss.item() < 10


def test_torchruns_ranks_share_the_epoch_out(graph, tmp_path, python):
    (tmp_path / "rank.py").write_text(f"""
import json, os, pathlib, torch
from pasteup.torch import Loader
early = Loader({str(graph)!r}, backend="cpu", batch_size=2)
torch.distributed.init_process_group("gloo")
steps = []
for batch, same in zip(Loader({str(graph)!r}, backend="cpu", batch_size=2), early, strict=True):
    torch.distributed.barrier()
    assert batch.sources == same.sources
    steps.append(list(zip(batch.sources, batch.padding)))
pathlib.Path({str(tmp_path)!r}, os.environ["RANK"]).write_text(json.dumps(steps))
""")
    (tmp_path / "arrays" / "9.npy").unlink()
    launcher = ["-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
    python(*launcher, "--nproc-per-node=2", tmp_path / "rank.py")
    ranks = [json.loads((tmp_path / rank).read_text()) for rank in "01"]
    assert [[len(step) for step in steps] for steps in ranks] == [[2, 2, 1]] * 2
    real = [source for steps in ranks for step in steps for source, pads in step if not pads]
    assert sorted(real) == [f"{n}.npy" for n in range(9)]
    padding = [[pads for step in steps for _, pads in step] for steps in ranks]
    assert padding == [[False] * 5, [False] * 4 + [True]]


def test_the_example_lowers_its_loss(tmp_path, python):
    (tmp_path / "small.ron").write_text("""Graph(version: 1, variables: {"data": ""}, nodes: {
        "files": FileReader(file_root: Var("data"), random_shuffle: true),
        "photo": Decode(input: From("files")),
        "small": Resize(input: From("photo"), size: [32, 32]),
        "tensor": CropMirrorNormalize(input: From("small"), mean: 128, std: 64),
    }, outputs: {"images": "tensor", "labels": "files.label"})""")
    script = Path(__file__).parents[2] / "examples" / "train.py"
    lines = python(script, tmp_path / "small.ron", "--epochs", 8).splitlines()
    losses = [float(line.split()[-1]) for line in lines]
    assert len(losses) == 8 and losses[-1] < losses[0] / 2


def test_a_slow_consumer_reads_what_it_was_given(graph, cuda):
    def sums(delay):
        loader = Loader(
            graph, device="cuda", batch_size=1, stack=["images"], variables={"size": [200, 200]}
        )
        stream, found = torch.cuda.Stream(), []
        for epoch in range(12):
            for batch in loader:
                with torch.cuda.stream(stream):
                    # Each batch is let go of long before its kernels run. By then all memory is in
                    # use for a second time, as allocating more would wait for the GPU.
                    torch.cuda._sleep(delay if epoch >= 6 else 0)
                    found.append(batch["images"].float().sum() + batch["luck"].sum())
                if not delay:
                    stream.synchronize()
        stream.synchronize()
        return torch.stack(found).tolist()

    assert sums(0) == sums(20_000_000)
