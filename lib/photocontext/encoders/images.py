"""One vector for a whole photo, as the captioner reads it."""

import pickle
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError

from photocontext.devices import device
from photocontext.encoders.hub import RESNET50, Weights
from photocontext.encoders.pixels import normalise
from photocontext.errors import StudyError


@dataclass(frozen=True)
class ImageEncoder:
    """An ImageNet ResNet's pooled last layer. ResNet-50 stands in for the paper's ResNet-152."""

    weights: Weights = RESNET50
    depth: int = 50
    size: int = 224

    @cached_property
    def _model(self) -> torch.nn.Module:
        import timm

        model: Any = timm.create_model(f"resnet{self.depth}")
        file = self.weights.file()
        try:
            timm.models.load_checkpoint(model, str(file), weights_only=True)
        except (OSError, RuntimeError, EOFError, pickle.UnpicklingError, SafetensorError):
            raise StudyError(
                f"{file} does not hold torchvision's or timm's ResNet-{self.depth}. Download it again."
            ) from None
        model.reset_classifier(0)
        return model.eval().to(device(), memory_format=torch.channels_last)

    @torch.no_grad()
    def __call__(self, photos: Sequence[np.ndarray]) -> list[np.ndarray]:
        """Return each photo's vector, (1, dim)."""
        return list(self._model(normalise(photos)).half().cpu().numpy()[:, None])
