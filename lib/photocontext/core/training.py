"""The one fit loop."""

import io
import logging
import zipfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from accelerate import Accelerator
from accelerate.utils import DistributedDataParallelKwargs, send_to_device
from torch import nn

from photocontext.core import processes
from photocontext.core.devices import device, mixed_precision, note_training
from photocontext.core.errors import StudyError
from photocontext.core.files import atomic
from photocontext.core.profiles import Schedule

log = logging.getLogger(__name__)

VERSION = 1  # Raise it when a change here, or in a head, changes what training gives: recorded results then go stale.


class LSTM(nn.LSTM):
    """An LSTM that stays out of mixed precision. Asked for bf16, cuDNN's would run in fp16 with no loss scaling."""

    def forward(self, inputs: Any, state: Any = None) -> Any:
        """Return the states and the last one, as torch's does."""
        with torch.autocast(inputs.device.type, enabled=False):
            return super().forward(inputs.to(self.all_weights[0][0].dtype), state)  # type: ignore[has-type]


def fit(
    model: nn.Module,
    train_batches: Callable[[np.random.Generator], Iterable[Any]],
    val_batches: Callable[[], Iterable[Any]],
    schedule: Schedule,
    seed: int,
    checkpoint: Path | None,
    amsgrad: bool = True,
) -> pd.DataFrame:
    """Train `model`, whose forward pass gives one loss per example. Keep its best weights and return its curves.

    Every epoch draws from its own seed and ends in `checkpoint`, so a killed run goes on as if unbroken,
    and a finished one is only loaded. With no checkpoint, it always trains. Several processes draw the same batches
    and take a `share` of each, so their steps are those of one process.
    """
    # BERT's frozen table need not be sent at every step, and an ablation may leave a layer idle.
    sharing = DistributedDataParallelKwargs(broadcast_buffers=False, find_unused_parameters=True)
    precision = mixed_precision()
    accelerator = Accelerator(cpu=device().type == "cpu", mixed_precision=precision, kwargs_handlers=[sharing])
    here = f"{device().type} {'fp32' if precision == 'no' else precision}"
    model.to(accelerator.device)
    adam = torch.optim.Adam(model.parameters(), schedule.learning_rate, amsgrad=amsgrad, fused=True)
    # torch decays once the flat epochs exceed its patience.
    plateau = torch.optim.lr_scheduler.ReduceLROnPlateau(
        adam, factor=schedule.decay, patience=schedule.decay_after - 1, threshold=0
    )
    parts: dict[str, Any] = {"model": model, "adam": adam, "plateau": plateau}
    if accelerator.scaler:
        parts["scaler"] = accelerator.scaler
    state = _load(checkpoint)
    for name in parts.keys() & state.keys():
        parts[name].load_state_dict(state[name])
    history, trained_on = state["history"], set(state["trained_on"])
    prepared, optimiser = accelerator.prepare(model, adam)

    def mean_loss(batches: Iterable[Any], learn: bool) -> float:
        prepared.train(learn)
        seen = []
        for batch in batches:
            share = _own_share(model, batch)
            with torch.set_grad_enabled(learn):
                losses = prepared(send_to_device(share, accelerator.device))
            totals = torch.stack([losses.detach().float().sum(), losses.new_tensor(len(losses), dtype=torch.float32)])
            totals = accelerator.reduce(totals, "sum")
            if learn:
                optimiser.zero_grad()
                # Gradients are averaged over the processes, whose shares may differ in size.
                accelerator.backward(losses.mean() * (len(losses) * processes.count() / totals[1]))
                optimiser.step()
            seen.append(totals / processes.count() if share is batch else totals)
        loss, examples = torch.stack(seen).cpu().double().sum(dim=0)
        return (loss / examples).item()

    while not _finished(history, schedule):
        rng = np.random.default_rng([seed, len(history)])
        torch.manual_seed(int(rng.integers(2**31)))
        epoch = {"epoch": len(history) + 1, "learning_rate": adam.param_groups[0]["lr"]}
        epoch |= {"train_loss": mean_loss(train_batches(rng), True), "val_loss": mean_loss(val_batches(), False)}
        if not np.isfinite(epoch["val_loss"]):
            raise StudyError(f"Training diverged in epoch {epoch['epoch']}. Lower the schedule's learning rate.")
        history.append(epoch)
        trained_on.add(here)
        plateau.step(epoch["val_loss"])
        if _flat_epochs(history) == 0:
            state["best"] = {name: weights.clone() for name, weights in model.state_dict().items()}
        to_resume = {} if _finished(history, schedule) else {name: part.state_dict() for name, part in parts.items()}
        if checkpoint and accelerator.is_main_process:
            _save(
                {"history": history, "trained_on": sorted(trained_on), "best": state["best"], **to_resume}, checkpoint
            )
        log.info("%s, seed %d: epoch %d, val loss %.3f", type(model).__name__, seed, len(history), epoch["val_loss"])
    processes.wait_for_all()
    note_training(trained_on)
    accelerator.unwrap_model(prepared, keep_fp32_wrapper=False)  # Or the model would stay in mixed precision.
    model.load_state_dict(state["best"])
    model.eval()
    return pd.DataFrame(history)


def _own_share(model: nn.Module, batch: Any) -> Any:
    """Return this process's part of a batch. A model whose examples affect one another gets it whole."""
    if processes.count() == 1 or getattr(model, "needs_whole_batch", False):
        return batch
    return batch.share(processes.rank(), processes.count())


def _load(checkpoint: Path | None) -> dict[str, Any]:
    state: dict[str, Any] = {"history": [], "trained_on": []}
    if checkpoint and processes.as_first_sees(checkpoint.exists()):
        try:
            with zipfile.ZipFile(checkpoint) as archive:
                if archive.testzip():  # torch writes a checksum for each tensor, but reads none.
                    raise zipfile.BadZipFile
            state = torch.load(checkpoint, map_location="cpu")
        except Exception:  # Damage can raise anything.
            log.warning("The checkpoint %s is damaged, so its training starts again.", checkpoint)
    processes.wait_for_all()
    return state


def _save(state: dict[str, Any], checkpoint: Path) -> None:
    torch.save(state, held := io.BytesIO())  # Writing a file itself, torch would hide a full disk's error.
    with atomic(checkpoint) as scratch:
        scratch.write_bytes(held.getbuffer())


def _flat_epochs(history: list[dict[str, float]]) -> int:
    return len(history) - 1 - int(np.argmin([epoch["val_loss"] for epoch in history]))


def _finished(history: list[dict[str, float]], schedule: Schedule) -> bool:
    return bool(history) and (len(history) >= schedule.max_epochs or _flat_epochs(history) >= schedule.stop_after)
