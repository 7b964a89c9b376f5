"""Timing two ways of doing one thing."""

import time
from collections.abc import Callable
from statistics import median
from typing import NamedTuple

import torch

from photocontext.core.devices import device


class Measured(NamedTuple):
    """One line of the benchmark's table."""

    what: str
    detail: str
    result: str
    target: str
    met: bool


def seconds(*jobs: Callable[[], object], repeats: int = 3) -> list[float]:
    """Return each job's median time. They take turns, so that a busy moment slows them alike."""
    times: list[list[float]] = [[] for _ in jobs]
    for _ in range(repeats):
        for job, taken in zip(jobs, times, strict=True):
            started = time.perf_counter()
            job()
            if device().type != "cpu":
                torch.accelerator.synchronize()
            taken.append(time.perf_counter() - started)
    return [median(taken) for taken in times]


def speed_up(what: str, unit: str, ours: float, other: float, target: float) -> Measured:
    """Return the line for two rates."""
    detail = f"{ours:,.1f} against {other:,.1f} {unit} a second"
    return Measured(what, detail, f"{ours / other:.3g}×", f"{target:g}× or more", ours / other >= target)
