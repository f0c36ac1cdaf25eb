"""Trains a small classifier from a graph that has the outputs `images` and `labels`.

python examples/train.py                                     # on the built-in scenes
python examples/train.py train.ron --data photos --classes 1000
torchrun --nproc-per-node 8 examples/train.py train.ron --data photos --classes 1000
"""

import argparse
import os

import torch
from pasteup.torch import Loader
from torch import nn


def classifier(classes: int) -> nn.Module:
    layers: list[nn.Module] = []
    for before, after in [(3, 32), (32, 64), (64, 128), (128, 256)]:
        layers += [nn.Conv2d(before, after, 3, 2, 1, bias=False), nn.BatchNorm2d(after), nn.ReLU()]
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(256, classes))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("graph", nargs="?", default="example:imagenet")
    parser.add_argument("--data", default="builtin:scenes", help="the graph's variable `data`")
    parser.add_argument("--classes", type=int, default=8)
    parser.add_argument("--epochs", type=int, default=20)
    parser.add_argument("--batch-size", type=int, default=32)
    arguments = parser.parse_args()

    device = torch.device("cpu")
    if torch.cuda.is_available():
        device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", "0")))
        torch.cuda.set_device(device)
    model = classifier(arguments.classes).to(device)
    if "WORLD_SIZE" in os.environ:
        torch.distributed.init_process_group()
        model = nn.parallel.DistributedDataParallel(model)
    optimiser = torch.optim.AdamW(model.parameters(), 2e-3)
    loader = Loader(
        arguments.graph,
        data=arguments.data,
        batch_size=arguments.batch_size,
        device=device,
        dtype=torch.float32,
    )
    for epoch in range(arguments.epochs):
        total = torch.zeros((), device=device)
        for batch in loader:
            loss = nn.functional.cross_entropy(model(batch["images"]), batch["labels"])
            optimiser.zero_grad()
            torch.autograd.backward(loss)
            optimiser.step()
            total += loss.detach()
        if os.environ.get("RANK", "0") == "0":
            print(f"epoch {epoch}: loss {total.item() / len(loader):.3f}")


if __name__ == "__main__":
    main()
