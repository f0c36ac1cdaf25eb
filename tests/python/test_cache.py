import pasteup
import torch
from pasteup.torch import Loader

GRAPH = """Graph(version: 1, batch_size: 5, outputs: {"images": "kept"}, nodes: {
    "files": NumpyReader(file_root: "arrays"),
    "small": Resize(input: From("files"), size: [6, 8]),
    "kept": Cache(input: From("small"), store: Gpu),
})"""


def test_a_cache_lasts_from_epoch_to_epoch_whatever_the_trainer_writes(graph, backend):
    graph.write_text(GRAPH)
    loader = Loader(graph, backend=backend, stack=["images"])
    epochs = []
    for _ in range(12):
        batches = [batch["images"] for batch in loader]
        epochs.append(torch.cat(batches))
        for images in batches:
            images.zero_()
    assert epochs[0].any() and all(torch.equal(epoch, epochs[0]) for epoch in epochs)
    usage = loader.pipeline.cache_usage()["kept"]
    assert usage["bytes"] == 10 * 6 * 8 * 3 and usage["hits"] > usage["misses"]


def test_a_graph_without_a_cache_holds_nothing(graph):
    assert pasteup.Pipeline.load(graph, backend="cpu").cache_usage() == {}
