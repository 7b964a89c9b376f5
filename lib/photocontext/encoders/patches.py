"""DINOv2's patch vectors. The model learnt from photos alone: no text and no boxes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch

from photocontext.devices import device
from photocontext.encoders.hub import DINOV2, HubModel
from photocontext.encoders.pixels import normalise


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
