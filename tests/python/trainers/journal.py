"""What the scripts beside this share: their loaders, and a file of what each rank has seen."""

import json
import os
import signal
import sys
from pathlib import Path

import torch
from pasteup.torch import Loader

FOLDER = Path(sys.argv[1])
EPOCHS = 3


def training(**options):
    """Two ranks take three steps an epoch."""
    return Loader(FOLDER / "train.ron", backend="cpu", **options)


def validation(samples=9, **options):
    return Loader(FOLDER / "val.ron", backend="cpu", data=FOLDER / str(samples), **options)


def write(run, row):
    rank = torch.distributed.get_rank() if torch.distributed.is_initialized() else 0
    with open(FOLDER / f"{run}.{rank}.jsonl", "a") as file:
        print(json.dumps(row), file=file)


def note(run, batch):
    images = batch["images"] if isinstance(batch, dict) else batch[0]
    pixels = images.float().flatten(1).sum(1).tolist()
    write(run, [batch.epoch, batch.index, batch.sources, batch.padding, pixels])


def die_in_second_epoch(batch):
    """After its first step."""
    if (batch.epoch, batch.index) == (1, 1):
        torch.distributed.barrier()
        os.kill(os.getpid(), signal.SIGKILL)


class Classifier(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(3 * 4 * 4, 11)

    def forward(self, images, labels):
        logits = self.layer(images.flatten(1))
        return {"loss": torch.nn.functional.cross_entropy(logits, labels), "logits": logits}
