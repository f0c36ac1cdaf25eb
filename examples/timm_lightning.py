"""Trains a timm classifier under Lightning, on a folder with a subfolder for each class.

pip install lightning timm
python examples/timm_lightning.py                            # on the built-in scenes
python examples/timm_lightning.py --train photos/train --val photos/val --devices 8
python examples/timm_lightning.py --resume lightning_logs/version_0/checkpoints/epoch=*.ckpt
"""

import argparse
from typing import Any

import lightning
import timm
import torch
from pasteup.torch import Loader
from torchmetrics.classification import MulticlassAccuracy


class Classifier(lightning.LightningModule):
    def __init__(self, name: str, classes: int) -> None:
        super().__init__()
        self.model = timm.create_model(name, num_classes=classes)
        self.accuracy = MulticlassAccuracy(classes, average="micro", ignore_index=-1)

    def training_step(self, batch: Any) -> torch.Tensor:
        loss = torch.nn.functional.cross_entropy(self.model(batch["images"]), batch["labels"])
        self.log("loss", loss, prog_bar=True)
        return loss

    def validation_step(self, batch: Any) -> None:
        is_repeat = torch.tensor(batch.padding, device=self.device)
        self.accuracy(self.model(batch["images"]), batch["labels"].masked_fill(is_repeat, -1))
        self.log("accuracy", self.accuracy, prog_bar=True)

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.AdamW(self.parameters(), 1e-3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--train", default="builtin:scenes")
    parser.add_argument("--val", default="builtin:scenes")
    parser.add_argument("--model", default="resnet18")
    parser.add_argument("--epochs", type=int, default=20)
    parser.add_argument("--batch-size", type=int, default=32)
    parser.add_argument("--devices", type=int, default=1)
    parser.add_argument("--resume", help="a checkpoint")
    arguments = parser.parse_args()

    options = {"batch_size": arguments.batch_size, "dtype": torch.float32}
    train = Loader("example:timm", data=arguments.train, **options)
    val = Loader("example:imagenet-val", data=arguments.val, **options)
    model = Classifier(arguments.model, len(train.classes))
    trainer = lightning.Trainer(max_epochs=arguments.epochs, devices=arguments.devices)
    trainer.fit(model, train, val, ckpt_path=arguments.resume)


if __name__ == "__main__":
    main()
