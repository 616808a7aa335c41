"""The processes of a run: one, or several under torchrun."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch
from torch import distributed

from nrtr_cli.runtime.cores import usable_cores
from nrtr_cli.runtime.torch_engine import torch_device


@dataclass(frozen=True)
class Process:
    device: torch.device
    rank: int = 0
    count: int = 1
    cores: int = 1

    @property
    def leads(self) -> bool:
        """The leader validates, reports and writes files."""
        return self.rank == 0

    def largest(self, *values: float) -> list[float]:
        """The greatest of each value over all processes."""
        if self.count == 1:
            return list(values)
        shared = torch.tensor(values, dtype=torch.float64)
        distributed.all_reduce(shared, distributed.ReduceOp.MAX)
        return shared.tolist()

    def gather(self, value: Any) -> list[Any]:
        values = [value] * self.count
        if self.count > 1:
            distributed.all_gather_object(values, value)
        return values


@contextmanager
def join_processes(device_name: str) -> Iterator[Process]:
    device = torch_device(device_name)
    count = int(os.environ.get("WORLD_SIZE", "1"))
    cores = max(1, usable_cores() // int(os.environ.get("LOCAL_WORLD_SIZE", "1")))
    torch.set_num_threads(min(cores, torch.get_num_threads()))
    if count == 1:
        yield Process(device, cores=cores)
        return
    if device.type == "cuda":
        device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
        torch.cuda.set_device(device)
    distributed.init_process_group("cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo")
    try:
        yield Process(device, distributed.get_rank(), count, cores)
    finally:
        distributed.destroy_process_group()
