"""Several processes on one job, as torchrun or `accelerate launch` starts them. Alone, all this does nothing."""

import os
from datetime import timedelta
from typing import Any


def count() -> int:
    """Return how many processes share the job."""
    return int(os.environ.get("WORLD_SIZE", 1))


def join() -> Any:
    """Return Accelerate's view of the processes, connecting them on first use."""
    import torch
    from accelerate import PartialState

    on_cpu = count() > 1 and not torch.cuda.is_available()
    # One process may wait for another through a whole stage, far past the usual ten minutes.
    return PartialState(cpu=on_cpu, **({"timeout": timedelta(hours=6)} if count() > 1 else {}))


def rank() -> int:
    """Return this process's number. The first is 0."""
    return int(join().process_index) if count() > 1 else 0


def wait_for_all() -> None:
    """Go on once every process has come this far."""
    if count() > 1:
        join().wait_for_everyone()


def as_first_sees[Value](value: Value) -> Value:
    """Return the first process's value in all of them. Machines may see a shared folder at different moments."""
    if count() == 1:
        return value
    from accelerate.utils import broadcast_object_list

    join()
    return broadcast_object_list([value])[0]
