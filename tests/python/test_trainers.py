"""The Loader under real trainers, with two ranks on the CPU. The scripts are in trainers/."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from pasteup.torch import Loader
from PIL import Image

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="they need fork, and `lo`")

SCRIPTS = Path(__file__).with_name("trainers")
GRAPH = """Graph(version: 1, batch_size: %d, variables: {"data": "11"}, nodes: {
    "files": FileReader(file_root: Var("data"), random_shuffle: %s),
    "photo": Decode(input: From("files")),
    "crop": RandomResizedCrop(input: From("photo"), size: [4, 4]),
    "tensor": CropMirrorNormalize(input: From("crop"), std: 256),
}, outputs: {"images": "tensor", "labels": "files.label"})"""
ENVIRONMENT = {
    "MASTER_ADDR": "127.0.0.1",
    "GLOO_SOCKET_IFNAME": "lo",
    "HF_HUB_OFFLINE": "1",
    "CUDA_VISIBLE_DEVICES": "",
    "OMP_NUM_THREADS": "1",
}


class Runs:
    """A folder with data sets of 8, 9 and 11 samples, each of its own class."""

    def __init__(self, folder):
        self.folder = folder
        for samples in (8, 9, 11):
            for n in range(samples):
                (folder / f"{samples}/{n:02}").mkdir(parents=True)
                noise = np.random.default_rng(n).integers(0, 256, (16, 16, 3), np.uint8)
                Image.fromarray(noise).save(folder / f"{samples}/{n:02}/a.png")
        (folder / "train.ron").write_text(GRAPH % (2, "true"))
        (folder / "val.ron").write_text(GRAPH % (4, "false"))

    def launch(self, *call):
        call = [sys.executable, *map(str, call)]
        options = {"cwd": self.folder, "env": os.environ | ENVIRONMENT, "timeout": 600}
        return subprocess.run(call, check=False, capture_output=True, text=True, **options)

    def seen(self, run):
        """By rank, a row for each step."""
        files = sorted(self.folder.glob(f"{run}.?.jsonl"))
        assert len(files) == 2
        return [[json.loads(line) for line in file.read_text().splitlines()] for file in files]

    def after(self, steps, run="unbroken"):
        return [rows[steps:] for rows in self.seen(run)]

    def samples(self, run):
        """Each one's epoch, file and sum of pixels, without the padding."""
        return sorted(
            (epoch, source, total)
            for rows in self.seen(run)
            for epoch, _, *columns in rows
            for source, pads, total in zip(*columns, strict=True)
            if not pads
        )

    def of_a_lone_run(self, graph, samples, epochs):
        loader = Loader(self.folder / graph, backend="cpu", data=self.folder / str(samples))
        return sorted(
            (batch.epoch, source, image.sum().item())
            for _ in range(epochs)
            for batch in loader
            for source, image in zip(batch.sources, batch["images"], strict=True)
        )


@pytest.fixture(scope="module")
def lightning(tmp_path_factory):
    runs = Runs(tmp_path_factory.mktemp("lightning"))
    for strategy in ("ddp_fork", "ddp_spawn", "ddp"):
        done = runs.launch(SCRIPTS / "under_lightning.py", runs.folder, strategy)
        assert done.returncode == 0, done.stderr
    return runs


@pytest.fixture(scope="module")
def accelerate(tmp_path_factory):
    runs = Runs(tmp_path_factory.mktemp("accelerate"))
    torchrun = ["-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
    call = [*torchrun, "--nproc-per-node=2", SCRIPTS / "under_accelerate.py", runs.folder]
    killed = runs.launch(*call, "first")
    assert "SIGKILL" in killed.stderr and (runs.folder / "step-1-0").exists(), killed.stderr
    done = runs.launch(*call, "second")
    assert done.returncode == 0, done.stderr
    return runs


@pytest.mark.parametrize("run", ["unbroken", "reloaded", "fabric"])
def test_lightnings_ranks_share_out_a_lone_runs_epochs(lightning, run):
    assert lightning.samples(run) == lightning.of_a_lone_run("train.ron", 11, 3)


@pytest.mark.parametrize(
    ("run", "steps"),
    [
        *[(run, 3) for run in ("default", "default-by-steps", "last-step")],
        *[(run, 4) for run in ("ddp_fork", "ddp_spawn", "ddp", "fabric-resumed")],
    ],
)
def test_lightning_resumes_with_an_unbroken_runs_batches(lightning, run, steps):
    assert lightning.seen("killed") == [rows[:4] for rows in lightning.seen("unbroken")]
    assert lightning.seen(run) == lightning.after(steps)


@pytest.mark.parametrize(
    ("run", "epochs"), [("unbroken-validation", 3), ("predicted", 1), ("predicted-by-hook", 1)]
)
def test_lightning_validates_and_predicts_each_sample_once(lightning, run, epochs):
    assert lightning.samples(run) == lightning.of_a_lone_run("val.ron", 9, epochs)
    last_steps = [rows[1][3] for rows in lightning.seen(run)]
    assert last_steps == [[False], [True]]


def test_lightning_overfits_one_batch(lightning):
    assert lightning.seen("overfit") == [rows[:1] * 3 for rows in lightning.seen("unbroken")]


@pytest.mark.parametrize("run", ["unbroken", "trainer"])
def test_accelerates_ranks_share_out_a_lone_runs_epochs(accelerate, run):
    assert accelerate.samples(run) == accelerate.of_a_lone_run("train.ron", 11, 3)


@pytest.mark.parametrize(
    ("run", "steps"),
    [
        ("default", 3),
        ("mid-epoch", 4),
        ("mid-epoch-skipping", 4),
        ("trainer-3", 3),
        ("trainer-4", 4),
    ],
)
def test_accelerate_resumes_with_an_unbroken_runs_batches(accelerate, run, steps):
    assert accelerate.seen("killed") == [rows[:4] for rows in accelerate.seen("unbroken")]
    assert accelerate.seen(run) == accelerate.after(steps)


@pytest.mark.parametrize("samples", [9, 11])
def test_accelerate_gathers_each_sample_once_and_in_order(accelerate, samples):
    expected = accelerate.of_a_lone_run("val.ron", samples, 1)
    assert accelerate.samples(f"validation-{samples}") == expected
    for steps in accelerate.seen(f"gathered-{samples}"):
        assert [label for step in steps for label in step] == list(range(samples))


def test_accelerate_cuts_nothing_from_a_full_last_step(accelerate):
    assert accelerate.seen("uncut") == [[100]] * 2


def test_the_trainer_predicts_in_order(accelerate):
    assert accelerate.seen("trainer-predicted") == [[list(range(11))]] * 2


def test_a_lone_trainer_counts_each_sample_once(tmp_path):
    runs = Runs(tmp_path)
    ragged = (GRAPH % (4, "false")).replace('"images": "tensor"', '"images": "photo"')
    (tmp_path / "ragged.ron").write_text(ragged)
    done = runs.launch(SCRIPTS / "evaluation_alone.py", tmp_path)
    assert done.returncode == 0, done.stderr
    expected = {"loss": 4, "labels": [list(range(9))] * 2, "full": 50, "ragged": 50}
    assert json.loads(done.stdout.splitlines()[-1]) == expected


def test_accelerate_steps_the_optimiser_at_an_epochs_end(accelerate):
    assert accelerate.seen("unbroken-synced") == [[False, True, True] * 3] * 2
