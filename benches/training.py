"""How fast a ResNet trains on a GPU, by what feeds it. Prints a line of JSON for each pair.

    python benches/training.py PHOTOS [--models resnet18 none] [--feeders pasteup:0 dali:0.8]

PHOTOS has a folder for each class. After a feeder's name comes its `hw_decoder_load`. The model
`none` only takes the batches. It needs torchvision, and DALI for that feeder.
"""

import argparse
import itertools
import json
import os
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import torch
import torchvision
from pasteup.torch import Loader
from torchvision import transforms

BATCH, SIDE, CLASSES = 256, 224, 1000
MEAN, STD = [123.675, 116.28, 103.53], [58.395, 57.12, 57.375]
#: A short data set is listed several times, so that an epoch fills this many batches.
LEAST_BATCHES = 250

Listing = list[tuple[str, int]]
Batches = Iterator[tuple[torch.Tensor, torch.Tensor]]


def constant(_: Listing, __: float) -> Batches:
    images = torch.randn(BATCH, 3, SIDE, SIDE, device="cuda").half()
    return itertools.repeat((images, torch.randint(CLASSES, (BATCH,), device="cuda")))


def pasteup(listing: Listing, load: float) -> Batches:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "files.txt").write_text("".join(f"{path} {n}\n" for path, n in listing))
        Path(folder, "graph.ron").write_text(f"""Graph(
            version: 1,
            batch_size: {BATCH},
            nodes: {{
                "files": FileReader(file_list: "files.txt", random_shuffle: true),
                "photo": Decode(input: From("files"), hw_decoder_load: {load}),
                "crop": RandomResizedCrop(input: From("photo"), size: [{SIDE}, {SIDE}]),
                "tensor": CropMirrorNormalize(input: From("crop"), mirror: Coin(0.5),
                    mean: {MEAN}, std: {STD}, dtype: F16),
            }},
            outputs: {{"images": "tensor", "labels": "files.label"}},
        )""")
        loader = Loader(Path(folder, "graph.ron"), device="cuda", last_batch="drop", as_tuple=True)
        # The loader reads the list when it is first used.
        with loader:
            while True:
                yield from loader


def dali(listing: Listing, load: float) -> Batches:
    from nvidia.dali import Pipeline, fn, types
    from nvidia.dali.plugin.pytorch import DALIGenericIterator

    pipeline = Pipeline(BATCH, num_threads=8, device_id=0, prefetch_queue_depth=3)
    with pipeline:
        paths, numbers = map(list, zip(*listing, strict=True))
        files, labels = fn.readers.file(files=paths, labels=numbers, random_shuffle=True)
        crops = fn.decoders.image_random_crop(files, device="mixed", hw_decoder_load=load)
        images = fn.crop_mirror_normalize(
            fn.resize(crops, size=[SIDE, SIDE]),
            mirror=fn.random.coin_flip(),
            mean=MEAN,
            std=STD,
            dtype=types.FLOAT16,
        )
        pipeline.set_outputs(images, labels.gpu())
    for (batch,) in DALIGenericIterator(pipeline, ["images", "labels"]):
        yield batch["images"], batch["labels"].squeeze(1)


def dataloader(listing: Listing, _: float) -> Batches:
    crop, mirror = transforms.RandomResizedCrop(SIDE), transforms.RandomHorizontalFlip()
    photos = torchvision.datasets.ImageFolder(
        Path(listing[0][0]).parents[1], transforms.Compose([crop, mirror, transforms.PILToTensor()])
    )
    photos.samples = listing
    mean, std = (torch.tensor(v, device="cuda").half().view(3, 1, 1) for v in (MEAN, STD))
    loader = torch.utils.data.DataLoader(
        photos, BATCH, True, num_workers=os.cpu_count() or 1, pin_memory=True, drop_last=True
    )
    for images, labels in itertools.chain.from_iterable(itertools.repeat(loader)):
        images = images.cuda(non_blocking=True).half().sub_(mean).div_(std)
        yield images, labels.cuda(non_blocking=True)


FEEDERS = {feeder.__name__: feeder for feeder in (constant, pasteup, dali, dataloader)}


def trainer(name: str) -> Callable[[torch.Tensor, torch.Tensor], None]:
    if name == "none":
        return lambda images, labels: None
    model = torchvision.models.get_model(name).to("cuda", memory_format=torch.channels_last)
    optimiser = torch.optim.SGD(model.parameters(), 0.01, momentum=0.9)

    def step(images: torch.Tensor, labels: torch.Tensor) -> None:
        with torch.autocast("cuda", torch.bfloat16):
            scores = model(images.contiguous(memory_format=torch.channels_last))
            loss = torch.nn.functional.cross_entropy(scores, labels.long())
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        optimiser.step()

    return step


def images_per_second(
    step: Callable[[torch.Tensor, torch.Tensor], None], batches: Batches, seconds: float
) -> float:
    """The median of three windows, after one that uses up what was fetched ahead."""
    rates = []
    for _ in range(4):
        start, steps = time.perf_counter(), 0
        # DataLoader's workers deliver in rounds, so a window holds whole ones.
        while time.perf_counter() - start < seconds or steps % (os.cpu_count() or 1):
            step(*next(batches))
            steps += 1
        torch.cuda.synchronize()
        rates.append(steps * BATCH / (time.perf_counter() - start))
    return statistics.median(rates[1:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("photos", type=Path)
    parser.add_argument("--models", nargs="+", default=["resnet18", "resnet50"])
    feeders = ["constant", "pasteup:0", "pasteup:1", "dali:0.8", "dali:1", "dataloader"]
    parser.add_argument("--feeders", nargs="+", default=feeders)
    parser.add_argument("--seconds", type=float, default=2, help="the least length of a window")
    arguments = parser.parse_args()

    torch.backends.cudnn.benchmark = True
    listing = torchvision.datasets.ImageFolder(arguments.photos.resolve()).samples
    listing *= -(-LEAST_BATCHES * BATCH // len(listing))
    for model in arguments.models:
        step = trainer(model)
        # The first steps choose cuDNN's kernels.
        for batch in itertools.islice(constant(listing, 0), 3):
            step(*batch)
        for feeder in arguments.feeders:
            name, _, load = feeder.partition(":")
            rate = images_per_second(
                step, FEEDERS[name](listing, float(load or 0)), arguments.seconds
            )
            print(json.dumps({"model": model, "feeder": feeder, "images_per_s": round(rate)}))


if __name__ == "__main__":
    main()
