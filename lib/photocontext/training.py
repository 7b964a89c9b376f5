"""The one fit loop."""

import logging
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from accelerate import Accelerator
from accelerate.utils import send_to_device
from torch import nn

from photocontext.devices import mixed_precision
from photocontext.errors import StudyError
from photocontext.files import atomic
from photocontext.profiles import Schedule

log = logging.getLogger(__name__)

VERSION = 1  # Raise it when a change here, or in a model's code, changes what training gives.


def fit(
    model: nn.Module,
    train_batches: Callable[[np.random.Generator], Iterable[Any]],
    val_batches: Callable[[], Iterable[Any]],
    schedule: Schedule,
    seed: int,
    checkpoint: Path,
    amsgrad: bool = True,
) -> pd.DataFrame:
    """Train `model`, whose forward pass gives one loss per example. Keep its best weights and return its curves.

    Every epoch draws from its own seed and ends in `checkpoint`, so a killed run goes on as if unbroken,
    and a finished one is only loaded.
    """
    accelerator = Accelerator(mixed_precision=mixed_precision())
    model.to(accelerator.device)
    adam = torch.optim.Adam(model.parameters(), schedule.learning_rate, amsgrad=amsgrad, fused=True)
    # torch decays once the flat epochs exceed its patience.
    plateau = torch.optim.lr_scheduler.ReduceLROnPlateau(
        adam, factor=schedule.decay, patience=schedule.decay_after - 1, threshold=0
    )
    parts: dict[str, Any] = {"model": model, "adam": adam, "plateau": plateau}
    state = torch.load(checkpoint, map_location="cpu") if checkpoint.exists() else {"history": []}
    for name in parts.keys() & state.keys():
        parts[name].load_state_dict(state[name])
    history = state["history"]
    prepared, optimiser = accelerator.prepare(model, adam)

    def mean_loss(batches: Iterable[Any], learn: bool) -> float:
        prepared.train(learn)
        seen = []
        for batch in batches:
            with torch.set_grad_enabled(learn):
                losses = prepared(send_to_device(batch, accelerator.device))
            if learn:
                optimiser.zero_grad()
                accelerator.backward(losses.mean())
                optimiser.step()
            seen.append(losses.detach().float())
        return torch.cat(seen).mean().item()

    while not _finished(history, schedule):
        rng = np.random.default_rng([seed, len(history)])
        torch.manual_seed(int(rng.integers(2**31)))
        epoch = {"epoch": len(history) + 1, "learning_rate": adam.param_groups[0]["lr"]}
        epoch |= {"train_loss": mean_loss(train_batches(rng), True), "val_loss": mean_loss(val_batches(), False)}
        if not np.isfinite(epoch["val_loss"]):
            raise StudyError(f"Training diverged in epoch {epoch['epoch']}. Lower the schedule's learning rate.")
        history.append(epoch)
        plateau.step(epoch["val_loss"])
        if _flat_epochs(history) == 0:
            state["best"] = {name: weights.clone() for name, weights in model.state_dict().items()}
        to_resume = {} if _finished(history, schedule) else {name: part.state_dict() for name, part in parts.items()}
        with atomic(checkpoint) as scratch:
            torch.save({"history": history, "best": state["best"], **to_resume}, scratch)
        log.info("%s, seed %d: epoch %d, val loss %.3f", type(model).__name__, seed, len(history), epoch["val_loss"])
    model.load_state_dict(state["best"])
    model.eval()
    return pd.DataFrame(history)


def _flat_epochs(history: list[dict[str, float]]) -> int:
    return len(history) - 1 - int(np.argmin([epoch["val_loss"] for epoch in history]))


def _finished(history: list[dict[str, float]], schedule: Schedule) -> bool:
    return bool(history) and (len(history) >= schedule.max_epochs or _flat_epochs(history) >= schedule.stop_after)
