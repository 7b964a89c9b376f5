"""A photo as vectors: one for all of it, as the captioner reads it, or one for each patch."""

import pickle
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError

from photocontext.core.devices import device
from photocontext.core.errors import StudyError
from photocontext.encoders.hub import DINOV2, RESNET50, HubModel, Weights
from photocontext.encoders.pixels import normalise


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


@dataclass(frozen=True)
class PatchEncoder:
    """DINOv2 on photos squashed to `size` × `size`, in patches of 14 pixels."""

    weights: HubModel = DINOV2
    size: int = 224

    @cached_property
    def _model(self) -> torch.nn.Module:
        from transformers import Dinov2Model

        return Dinov2Model.from_pretrained(self.weights.folder()).eval().to(device())

    @torch.no_grad()
    def __call__(self, photos: Sequence[np.ndarray]) -> list[np.ndarray]:
        """Return each photo's patches row by row, (patch, dim)."""
        return list(self._model(normalise(photos)).last_hidden_state[:, 1:].half().cpu().numpy())
