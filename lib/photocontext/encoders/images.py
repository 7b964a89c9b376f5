"""A photo as vectors: one for all of it, one for each patch, or one in a space that it shares with texts."""

import math
import pickle
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import batched
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError
from tokenizers import Tokenizer

from photocontext.core.boxes import WHOLE_IMAGE, Boxes, grid_cells, intersection
from photocontext.core.devices import device
from photocontext.core.errors import StudyError
from photocontext.encoders.hub import DINOV2, RESNET50, SIGLIP2, HubModel, Weights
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
            raise StudyError(f"{file} is not torchvision's or timm's ResNet-{self.depth}. Download it again.") from None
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


TOKENS = 64  # It learnt with every text padded to this length, and reads its answer from the last place.


@dataclass(frozen=True)
class BoxJointEncoder:
    """SigLIP 2's two towers, on photos squashed to `size` × `size`, as in its training.

    It stops before it pools a photo's patches, so that one pass serves for any number of boxes.
    """

    weights: HubModel = SIGLIP2
    size: int = 224

    @cached_property
    def _model(self) -> Any:
        from transformers import SiglipModel

        return SiglipModel.from_pretrained(self.weights.folder()).eval().to(device())

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        tokenizer = Tokenizer.from_file(str(self.weights.folder() / "tokenizer.json"))
        tokenizer.enable_truncation(TOKENS)
        tokenizer.enable_padding(length=TOKENS, pad_id=tokenizer.token_to_id("<pad>"), pad_token="<pad>")
        return tokenizer

    @torch.no_grad()
    def __call__(self, texts: Sequence[str]) -> list[np.ndarray]:
        """Return each text's unit vector, (1, dim)."""
        tokens = [each.ids for each in self._tokenizer.encode_batch(list(texts))]
        batches = (torch.tensor(batch, device=device()) for batch in batched(tokens, 16))
        return [vector for batch in batches for vector in _units(self._model.get_text_features(batch))]

    @torch.no_grad()
    def photos(self, photos: Sequence[np.ndarray]) -> list[np.ndarray]:
        """Return each photo's patches row by row, (patch, dim)."""
        found = self._model.vision_model(torch.from_numpy(np.stack(photos)).to(device()) / 127.5 - 1)
        return list(found.last_hidden_state.half().cpu().numpy())

    @torch.no_grad()
    def pool(self, patches: np.ndarray, covered: np.ndarray) -> np.ndarray:
        """Return a unit vector for each box, by the model's own attention, held to the patches that the box covers.

        Shapes: patches (patch, dim), covered (box, patch); result (box, dim).
        """
        head = self._model.vision_model.head
        seen, weights = (torch.tensor(each, dtype=torch.float32, device=device()) for each in (patches[None], covered))
        pooled, _ = head.attention(
            head.probe.expand(1, len(covered), -1), seen, seen, attn_mask=(weights + 1e-12).log()
        )
        return np.concatenate(_units((pooled + head.mlp(head.layernorm(pooled)))[0]))


def box_looks(encoder: BoxJointEncoder, patches: np.ndarray, boxes: Boxes) -> np.ndarray:
    """Return two vectors for each box, side by side. A text's product with the first is how well the box fits it.

    With the second, it is how much better the patches inside the box fit it than the others do. Attention finds a
    thing in any box that holds it, so this contrast is what prefers the box that holds little else.
    """
    covered = intersection(boxes[:, None], grid_cells(math.isqrt(len(patches)))) * len(patches)
    share, each_patch = covered.mean(axis=1, keepdims=True), encoder.pool(patches, np.eye(len(patches)))
    contrast = (covered - share) @ each_patch / len(patches) / np.sqrt(share * (1 - share) + 1e-3)
    return np.hstack([encoder.pool(patches, covered), contrast]).astype(np.float16)


def looks_of_boxes(encoder: BoxJointEncoder, items: Sequence[tuple[np.ndarray, Boxes]]) -> list[np.ndarray]:
    """Return `box_looks` for each photo's patches and boxes."""
    return [box_looks(encoder, patches, boxes) for patches, boxes in items]


def looks_of_photos(encoder: BoxJointEncoder, photos: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Return `box_looks` for the whole of each photo."""
    patches = encoder.photos(photos)
    with torch.autocast(device().type, enabled=False):  # Boxes are pooled in full precision too.
        return [box_looks(encoder, each, WHOLE_IMAGE) for each in patches]


def _units(vectors: torch.Tensor) -> list[np.ndarray]:
    return list(torch.nn.functional.normalize(vectors, dim=1).half().cpu().numpy()[:, None])
