"""SigLIP, which puts photos and texts in one space, so that their cosine says how well a text describes a photo."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import batched
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer

from photocontext.core.devices import device
from photocontext.encoders.hub import SIGLIP, HubModel

TOKENS = 64  # It learnt with every text padded to this length, and reads its answer from the last place.


@dataclass(frozen=True)
class JointEncoder:
    """Both towers, on photos squashed to `size` × `size`, as in its training."""

    weights: HubModel = SIGLIP
    size: int = 224

    @cached_property
    def _model(self) -> Any:
        from transformers import SiglipModel

        return SiglipModel.from_pretrained(self.weights.folder()).eval().to(device())

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        tokenizer = Tokenizer.from_file(str(self.weights.folder() / "tokenizer.json"))
        tokenizer.enable_truncation(TOKENS)
        tokenizer.enable_padding(length=TOKENS, pad_id=tokenizer.token_to_id("</s>"), pad_token="</s>")
        return tokenizer

    @torch.no_grad()
    def photos(self, photos: Sequence[np.ndarray]) -> list[np.ndarray]:
        """Return each photo's unit vector, (1, dim)."""
        return _units(self._model.get_image_features(torch.from_numpy(np.stack(photos)).to(device()) / 127.5 - 1))

    @torch.no_grad()
    def __call__(self, texts: Sequence[str]) -> list[np.ndarray]:
        """Return each text's unit vector, (1, dim)."""
        tokens = [each.ids for each in self._tokenizer.encode_batch(list(texts))]
        batches = (torch.tensor(batch, device=device()) for batch in batched(tokens, 16))
        return [vector for batch in batches for vector in _units(self._model.get_text_features(batch))]


def _units(vectors: torch.Tensor) -> list[np.ndarray]:
    return list(torch.nn.functional.normalize(vectors, dim=1).half().cpu().numpy()[:, None])
