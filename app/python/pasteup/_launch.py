"""Detects this process's shard, GPU and threads from the process group and the launcher."""

import glob
import os
import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pasteup._native import InvalidError, available_threads

#: The world-size variables of Open MPI, of MPICH and Intel MPI, and of MVAPICH.
MPI_SIZES = ("OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "MV2_COMM_WORLD_SIZE")
MPI_LOCAL_SIZES = ("OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS", "MV2_COMM_WORLD_LOCAL_SIZE")
MPI_LOCAL_RANKS = ("OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "MV2_COMM_WORLD_LOCAL_RANK")
#: SLURM's step ids from this one up stand for the batch script, the interactive shell and the like.
FIRST_RESERVED_STEP = 0xFFFFFFF0


@dataclass(frozen=True)
class Launch:
    """The defaults for what a run's options leave open."""

    process: int
    #: `None` without a process group or torchrun's variables.
    shard: tuple[int, int] | None
    #: The reason to refuse a run that names no shard, as all processes would read the whole epoch.
    refusal: str | None
    threads: int
    gpu: int
    #: Whether the shards take each step in blocks, which Accelerate can gather.
    in_blocks: bool = False
    #: Whether the back end "auto" must be CUDA.
    prefers_cuda: bool = False
    #: Whether the run is only asked about its data, and so opens no GPU.
    lists_only: bool = False

    @classmethod
    def detect(cls) -> "Launch":
        size, rank = _number("WORLD_SIZE"), _number("RANK")
        shard, refusal = _process_group(), None
        if shard is None and size is not None:
            if rank is not None or size == 1:
                shard = rank or 0, size
            else:
                refusal = f"WORLD_SIZE is {size}, but RANK is not set"
        elif shard is None and (tasks := max(_step_tasks(), _number(*MPI_SIZES) or 1)) > 1:
            refusal = f"this is one of {tasks} tasks of SLURM or MPI, and has no process group"
        index, count = shard or (0, 1)
        return cls(os.getpid(), shard, refusal, _threads(count), _gpu(index))

    def complete(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        """The run's settings, with each unset one filled in from this launch."""
        settings = dict(settings)
        if settings["shard"] is None:
            if self.refusal is not None:
                raise InvalidError(
                    f"{self.refusal}, so each process would read the same samples; call "
                    "init_process_group first, or pass shard=(index, count), or shard=(0, 1) for all"
                )
            settings |= {"shard": self.shard or (0, 1), "in_blocks": self.in_blocks}
        if settings["threads"] is None:
            settings["threads"] = self.threads
        if settings["cuda_ordinal"] is None:
            settings["cuda_ordinal"] = self.gpu
            if self.prefers_cuda and settings["backend"] == "auto" and not settings["on_host"]:
                settings["backend"] = "cuda"
        return settings | {"backend": "cpu"} if self.lists_only else settings


def _number(*names: str) -> int | None:
    """The value of the first of these environment variables that is set."""
    for name in names:
        # Launchers say -1 for a process that is on its own.
        if (text := os.environ.get(name, "-1")) != "-1":
            if not text.isdecimal():
                raise InvalidError(
                    f"the environment variable {name} is {text!r}, not a whole number"
                )
            return int(text)
    return None


def _process_group() -> tuple[int, int] | None:
    distributed = sys.modules.get("torch.distributed")
    if distributed and distributed.is_available() and distributed.is_initialized():
        return distributed.get_rank(), distributed.get_world_size()
    return None


def _step_tasks() -> int:
    """How many tasks srun has started. A batch script counts as one, whatever its job may start."""
    step = os.environ.get("SLURM_STEP_ID", "")
    is_step = step.isdecimal() and int(step) < FIRST_RESERVED_STEP
    if is_step or _number("SLURM_PROCID") or (not step and "SLURM_STEP_NUM_TASKS" in os.environ):
        return _number("SLURM_STEP_NUM_TASKS", "SLURM_NTASKS") or 1
    return 1


def _step_tasks_on_node() -> int:
    """The tasks on this node. SLURM writes "2(x3),1" for three nodes with two and one with one."""
    listed = os.environ.get("SLURM_STEP_TASKS_PER_NODE", "") if _step_tasks() > 1 else ""
    node = _number("SLURM_NODEID") or 0
    for tasks, nodes in re.findall(r"(\d+)(?:\(x(\d+)\))?", listed):
        if (node := node - int(nodes or 1)) < 0:
            return int(tasks)
    return 1


def _threads(world_size: int) -> int:
    """This process's part of the cores that it may run on."""
    own, ranks = available_threads(), _number("LOCAL_WORLD_SIZE")
    if ranks is None and (tasks := _number(*MPI_LOCAL_SIZES) or _step_tasks_on_node()) > 1:
        # These launchers may have given each task cores of its own already.
        on_node = _number("SLURM_CPUS_ON_NODE") or os.cpu_count() or 1
        return max(1, min(own, on_node // tasks))
    if ranks is None:
        cuda = sys.modules.get("torch.cuda")
        gpus = cuda.device_count() if cuda and cuda.is_initialized() else world_size
        ranks = min(world_size, gpus)
    return max(1, own // max(1, ranks))


def _gpu(rank: int) -> int:
    """The GPU for the local rank, modulo the visible ones, as a task may see only its own."""
    slurm = ("SLURM_LOCALID",) if _step_tasks() > 1 else ()
    local = _number("LOCAL_RANK", *MPI_LOCAL_RANKS, *slurm)
    local = rank if local is None and _process_group() else local or 0
    if not local:
        return 0
    # Count the GPUs without the driver, which a run on the CPU must not load.
    listed = os.environ.get("CUDA_VISIBLE_DEVICES")
    visible = listed.split(",") if listed else glob.glob("/dev/nvidia[0-9]*")
    return local % len(visible) if visible else local
