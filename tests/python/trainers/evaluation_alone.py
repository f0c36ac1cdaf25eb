"""FOLDER. What Hugging Face's Trainer and Accelerate gather in one process, as a line of JSON."""

import json
import sys

import torch
import transformers
from pasteup.torch import Loader

FOLDER = sys.argv[1]


class MeanLabel(torch.nn.Linear):
    def forward(self, images, labels):
        return {"loss": labels.float().mean(), "logits": labels}


class Trainer(transformers.Trainer):
    def get_test_dataloader(self, loader):
        return loader


def load(graph, **options):
    return Loader(graph, backend="cpu", data=f"{FOLDER}/9", **options)


def last_gathered(loader):
    """Of 50 rows that are no samples, as a batch's boxes or tokens."""
    return [len(trainer.accelerator.gather_for_metrics(torch.zeros(50))) for _ in loader][-1]


settings = transformers.TrainingArguments(
    FOLDER, per_device_eval_batch_size=4, use_cpu=True, disable_tqdm=True
)
trainer, results = Trainer(MeanLabel(1, 1), settings), {}
for last_batch in ("partial", "pad"):
    results[last_batch] = trainer.predict(load(f"{FOLDER}/val.ron", last_batch=last_batch))
print(
    json.dumps(
        {
            "loss": results["partial"].metrics["test_loss"],
            "labels": [result.label_ids.tolist() for result in results.values()],
            "full": last_gathered(load(f"{FOLDER}/val.ron", batch_size=3)),
            "ragged": last_gathered(load(f"{FOLDER}/ragged.ron")),
        }
    )
)
