"""One vector for a whole photo, as the captioner reads it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file

from photocontext.devices import device
from photocontext.encoders.hub import RESNET50, WEIGHTS, HubModel
from photocontext.encoders.pixels import normalise


@dataclass(frozen=True)
class ImageEncoder:
    """An ImageNet ResNet's pooled last layer. ResNet-50 stands in for the paper's ResNet-152."""

    weights: HubModel = RESNET50
    depth: int = 50
    size: int = 224

    @cached_property
    def _model(self) -> torch.nn.Module:
        import timm

        model: Any = timm.create_model(f"resnet{self.depth}")
        model.load_state_dict(load_file(self.weights.folder() / WEIGHTS))
        model.reset_classifier(0)
        return model.eval().to(device(), memory_format=torch.channels_last)

    @torch.no_grad()
    def __call__(self, photos: Sequence[np.ndarray]) -> list[np.ndarray]:
        """Return each photo's vector, (1, dim)."""
        return list(self._model(normalise(photos)).half().cpu().numpy()[:, None])
