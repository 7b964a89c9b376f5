"""Where the models run."""

import torch
from accelerate import PartialState


def device() -> torch.device:
    """Return the GPU if torch can use one, else the CPU."""
    return torch.device(PartialState().device)


def mixed_precision() -> str:
    """Return the precision to train in: half on CUDA, where it is faster, and full elsewhere."""
    if device().type != "cuda":
        return "no"
    return "bf16" if torch.cuda.is_bf16_supported() else "fp16"
