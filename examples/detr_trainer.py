"""Fine-tunes DETR under Hugging Face's Trainer, on a COCO data set.

pip install transformers accelerate timm scipy
python examples/detr_trainer.py                    # on the built-in scenes
python examples/detr_trainer.py --data my-coco-set
"""

import argparse
from pathlib import Path

from pasteup.torch import Loader
from transformers import AutoModelForObjectDetection, Trainer, TrainingArguments


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", default="builtin:scenes")
    parser.add_argument("--model", default="facebook/detr-resnet-50")
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--longest", type=int, default=1333, help="the limit of an image's sides")
    arguments = parser.parse_args()

    variables = {"data": arguments.data, "longest": arguments.longest}
    loader = Loader(Path(__file__).with_name("detr.ron"), variables=variables, collate="detr")

    class LoaderTrainer(Trainer):
        def get_train_dataloader(self) -> Loader:
            return loader

    model = AutoModelForObjectDetection.from_pretrained(
        arguments.model, id2label=dict(enumerate(loader.classes)), ignore_mismatched_sizes=True
    )
    settings = TrainingArguments(
        "detr", max_steps=arguments.steps, max_grad_norm=0.1, logging_steps=0.1
    )
    LoaderTrainer(model, settings).train()


if __name__ == "__main__":
    main()
