"""What a Loader makes of its launcher. The launchers' variables are set here by hand."""

import copy
import json
import os
import pickle

import pytest
import torch
from pasteup import InvalidError, Pipeline, _launch, fn, pipeline_def
from pasteup._launch import Launch
from pasteup.torch import Loader

BATCH_SCRIPT = {"SLURM_JOB_ID": "7", "SLURM_NTASKS": "2", "SLURM_PROCID": "0", "SLURM_LOCALID": "0"}
SRUN = BATCH_SCRIPT | {"SLURM_STEP_ID": "0", "SLURM_STEP_NUM_TASKS": "2"}
SRUN |= {"SLURM_STEP_TASKS_PER_NODE": "2"}
MPIRUN = {"OMPI_COMM_WORLD_SIZE": "2", "OMPI_COMM_WORLD_RANK": "1"}
MPIRUN |= {"OMPI_COMM_WORLD_LOCAL_SIZE": "2", "OMPI_COMM_WORLD_LOCAL_RANK": "1"}
TORCHRUN = {"WORLD_SIZE": "2", "RANK": "1", "LOCAL_RANK": "1", "LOCAL_WORLD_SIZE": "2"}


@pytest.fixture
def launched(monkeypatch):
    return lambda variables: [monkeypatch.setenv(*item) for item in variables.items()]


def sources(loader):
    return [source for batch in loader for source in batch.sources]


@pytest.mark.parametrize(
    ("variables", "samples"),
    [
        (BATCH_SCRIPT, 10),
        (BATCH_SCRIPT | {"SLURM_STEP_ID": str(0xFFFFFFFA)}, 10),
        (SRUN | {"SLURM_STEP_NUM_TASKS": "1"}, 10),
        (SRUN | TORCHRUN, 5),
        (MPIRUN | TORCHRUN, 5),
    ],
)
def test_only_torchruns_variables_shard(graph, launched, variables, samples):
    loader = Loader(graph, backend="cpu")
    launched(variables)
    assert len(sources(loader)) == samples


@pytest.mark.parametrize("variables", [SRUN, MPIRUN, {"PMI_SIZE": "2"}, {"WORLD_SIZE": "2"}])
def test_several_tasks_without_a_group_must_name_their_shards(graph, launched, variables):
    launched(variables)
    loader = Loader(graph, backend="cpu")
    # A trainer may still make the group.
    assert len(loader) == 3
    for use in (lambda: sources(loader), lambda: Pipeline.load(graph, backend="cpu")):
        with pytest.raises(InvalidError, match="would read the same samples.*shard="):
            use()
    assert len(sources(Loader(graph, backend="cpu", shard=(1, 2)))) == 5


@pytest.mark.parametrize(
    ("variables", "own_cores", "threads", "gpu"),
    [
        ({}, 16, 16, 0),
        (BATCH_SCRIPT, 16, 16, 0),
        (TORCHRUN, 16, 8, 1),
        (TORCHRUN | {"CUDA_VISIBLE_DEVICES": "5"}, 16, 8, 0),
        (MPIRUN, 64, 32, 1),
        (MPIRUN, 4, 4, 1),
        (SRUN | {"SLURM_LOCALID": "1", "SLURM_CPUS_ON_NODE": "16"}, 16, 8, 1),
        (SRUN | {"SLURM_CPUS_ON_NODE": "16"}, 8, 8, 0),
        (SRUN | {"SLURM_STEP_TASKS_PER_NODE": "2(x3),4", "SLURM_NODEID": "3"}, 64, 16, 0),
    ],
)
def test_ranks_share_out_a_machine(launched, monkeypatch, variables, own_cores, threads, gpu):
    launched({"CUDA_VISIBLE_DEVICES": "0,1"} | variables)
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(_launch, "available_threads", lambda: own_cores)
    assert (Launch.detect().threads, Launch.detect().gpu) == (threads, gpu)


def test_a_question_before_a_fork_starts_no_cuda(graph, monkeypatch):
    monkeypatch.setattr(torch.version, "cuda", "13.0")
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch.cuda, "is_initialized", lambda: False)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: pytest.fail("this starts CUDA"))
    loader = Loader(graph, device="cuda")
    assert (len(loader), len(loader.dataset), loader.batch_size) == (3, 10, 4)


SPAWN = """
import json, sys, torch
from pasteup.torch import Loader

def rank(index, loader, folder):
    torch.distributed.init_process_group("gloo", f"file://{folder}/group", rank=index, world_size=2)
    json.dump([source for batch in loader for source in batch.sources], open(f"{folder}/{index}", "w"))
    torch.distributed.destroy_process_group()

if __name__ == "__main__":
    loader = Loader(sys.argv[1], backend="cpu")
    print(json.dumps([source for batch in loader for source in batch.sources]))
    loader.set_epoch(0)
    torch.multiprocessing.spawn(rank, (loader, sys.argv[2]), 2)
"""


def test_a_used_loader_is_sharded_by_the_group_of_spawned_srun_tasks(graph, tmp_path, python):
    tasks = "".join(f"    os.environ[{name!r}] = {value!r}\n" for name, value in SRUN.items())
    script = SPAWN.replace("    torch.multi", f"    import os\n{tasks}    torch.multi")
    (tmp_path / "spawn.py").write_text(script)
    whole = json.loads(python(tmp_path / "spawn.py", graph, tmp_path, GLOO_SOCKET_IFNAME="lo"))
    assert [json.loads((tmp_path / rank).read_text()) for rank in "01"] == [whole[::2], whole[1::2]]


class Scale:
    def __call__(self, number):
        return 2 * number


@pytest.mark.parametrize("copied", [copy.deepcopy, lambda it: pickle.loads(pickle.dumps(it))])
def test_a_copy_of_a_graph_in_code_goes_on_from_the_same_place(copied):
    @pipeline_def(batch_size=4, backend="cpu")
    def doubled():
        numbers = fn.external_source(list(range(10)), batch=False, random_shuffle=True)
        return fn.python_function(numbers, function=Scale())

    def numbers(loader):
        return [int(number) for (batch,) in loader for number in batch]

    loader = Loader(doubled(), as_tuple=True)
    first, twin, second = numbers(loader), copied(loader), numbers(loader)
    del loader
    assert first != second == numbers(twin)
