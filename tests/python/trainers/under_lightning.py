"""FOLDER STRATEGY: runs with two ranks. With ddp_fork, all of them; else only one that resumes."""

import contextlib
import sys
import warnings

import lightning
import torch
from journal import (
    EPOCHS,
    FOLDER,
    Classifier,
    die_in_second_epoch,
    note,
    training,
    validation,
)
from lightning.pytorch.callbacks import ModelCheckpoint

STRATEGY = sys.argv[2]
MID_EPOCH = FOLDER / "steps" / "epoch=1-step=4.ckpt"


class Module(lightning.LightningModule):
    def __init__(self, run):
        super().__init__()
        self.run, self.model = run, Classifier()

    def training_step(self, batch):
        if self.run == "killed":
            die_in_second_epoch(batch)
        note(self.run, batch)
        return self.model(**batch)["loss"]

    def validation_step(self, batch):
        if not self.trainer.sanity_checking:
            note(f"{self.run}-validation", batch)

    def predict_step(self, batch):
        note(self.run, batch)

    def train_dataloader(self):
        return training()

    def predict_dataloader(self):
        return validation()

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), 0.01)


def trainer(run, **options):
    quiet = {"logger": False, "enable_progress_bar": False, "enable_model_summary": False}
    usual = {"accelerator": "cpu", "devices": 2, "strategy": STRATEGY, "max_epochs": EPOCHS}
    return lightning.Trainer(default_root_dir=FOLDER / run, **quiet | usual | options)


def fit(run, ckpt_path=None, **options):
    loader = training()
    # As a program does that sizes its model before there are ranks.
    assert (len(loader.classes), len(loader)) == (11, 6)
    trainer(run, **options).fit(Module(run), loader, validation(as_tuple=True), ckpt_path=ckpt_path)


def under_fabric(fabric, run):
    loader = fabric.setup_dataloaders(training())
    state, first = {"loader": loader}, 0
    if run == "fabric-resumed":
        fabric.load(FOLDER / "fabric.ckpt", state)
        first = loader.state_dict()["epoch"]
    for _ in range(first, EPOCHS):
        for batch in loader:
            note(run, batch)
            if (run, batch.epoch, batch.index) == ("fabric", 1, 0):
                fabric.save(FOLDER / "fabric.ckpt", state)


def run_all():
    # This precision has Lightning build each batch anew.
    fit("unbroken", precision="64-true")
    steps = ModelCheckpoint(FOLDER / "steps", every_n_train_steps=1, save_top_k=-1)
    with contextlib.suppress(torch.multiprocessing.ProcessExitedException):
        fit("killed", callbacks=[ModelCheckpoint(), steps])
    [default] = (FOLDER / "killed" / "checkpoints").iterdir()
    fit("default", default)
    fit("default-by-steps", default, max_epochs=None, max_steps=3 * EPOCHS)
    fit("last-step", FOLDER / "steps" / "epoch=0-step=3.ckpt")
    trainer("reloaded", reload_dataloaders_every_n_epochs=1).fit(Module("reloaded"))
    trainer("predicted").predict(Module("predicted"), validation(), return_predictions=False)
    trainer("hook").predict(Module("predicted-by-hook"), return_predictions=False)
    trainer("overfit", overfit_batches=1).fit(Module("overfit"))
    for run in ("fabric", "fabric-resumed"):
        lightning.Fabric(accelerator="cpu", strategy=STRATEGY, devices=2).launch(under_fabric, run)


if __name__ == "__main__":
    warnings.filterwarnings("error", ".*(many workers|not resumable|DistributedSampler)")
    if STRATEGY == "ddp_fork":
        run_all()
    fit(STRATEGY, MID_EPOCH)
