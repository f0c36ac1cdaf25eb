"""FOLDER first|second, under torchrun. The first ends by being killed, and the second resumes."""

import sys

import torch
import transformers
from accelerate import Accelerator, skip_first_batches
from journal import (
    EPOCHS,
    FOLDER,
    Classifier,
    die_in_second_epoch,
    note,
    training,
    validation,
    write,
)


def fit(run, checkpoint=None, first_epoch=0, skipped=0):
    # As it is made before the process group.
    loader, model = training(), Classifier()
    accelerator = Accelerator(cpu=True, gradient_accumulation_steps=2)
    optimiser = torch.optim.SGD(model.parameters(), 0.01)
    model, optimiser, loader = accelerator.prepare(model, optimiser, loader)
    if checkpoint:
        accelerator.load_state(FOLDER / checkpoint)
    for epoch in range(first_epoch, EPOCHS):
        skips = skipped and epoch == first_epoch
        for batch in skip_first_batches(loader, skipped) if skips else loader:
            if run == "killed":
                die_in_second_epoch(batch)
            note(run, batch)
            with accelerator.accumulate(model):
                accelerator.backward(model(**batch)["loss"])
                optimiser.step()
                optimiser.zero_grad()
                write(f"{run}-synced", accelerator.sync_gradients)
            if run == "killed":
                accelerator.save_state(FOLDER / f"step-{epoch}-{batch.index}")
    return accelerator


def validate(accelerator, samples):
    for batch in accelerator.prepare(validation(samples)):
        note(f"validation-{samples}", batch)
        write(f"gathered-{samples}", accelerator.gather_for_metrics(batch["labels"]).tolist())


class Trainer(transformers.Trainer):
    def __init__(self, run):
        arguments = transformers.TrainingArguments(
            FOLDER / run, num_train_epochs=EPOCHS, save_steps=1, use_cpu=True, disable_tqdm=True
        )
        super().__init__(Classifier(), arguments)
        self.run = run

    def get_train_dataloader(self):
        return training()

    def get_test_dataloader(self, loader):
        return loader

    def compute_loss(self, model, inputs, *arguments, **named):
        if model.training:
            note(self.run, inputs)
        return super().compute_loss(model, inputs, *arguments, **named)


if sys.argv[2] == "first":
    accelerator = fit("unbroken")
    for samples in (9, 11):
        validate(accelerator, samples)
    # The last step of these has no repeat, so nothing is cut from what is gathered.
    for _ in accelerator.prepare(validation(8)):
        write("uncut", len(accelerator.gather_for_metrics(torch.zeros(50))))
    trainer = Trainer("trainer")
    trainer.train()
    write("trainer-predicted", trainer.predict(validation(11)).label_ids.tolist())
    fit("killed")
else:
    fit("default", "step-0-2", 1)
    fit("mid-epoch", "step-1-0", 1)
    fit("mid-epoch-skipping", "step-1-0", 1, 1)
    for steps in (3, 4):
        Trainer(f"trainer-{steps}").train(str(FOLDER / "trainer" / f"checkpoint-{steps}"))
    torch.distributed.destroy_process_group()
