"""The bridge from COSMOS's matcher to our grounder: each difference between them, as a switch."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from photocontext.core.boxes import WHOLE_IMAGE, Boxes, grid_cells
from photocontext.cosmos.batches import Batch
from photocontext.cosmos.inputs import Inputs
from photocontext.cosmos.matching import Matcher, margin_loss
from photocontext.encoders.features import Encoder
from photocontext.encoders.pixels import PLAIN, View
from photocontext.encoders.regions import GRID
from photocontext.grounder.proposals import pool_patches, propose

SCALE = 10.0  # of a cosine: the inverse of the grounder's temperature


class BridgeMatcher(Matcher):
    """With every switch off, this is Eq. 1 and 2.

    `wrong` is what a true pairing must beat: Eq. 2's random "text" on the same photo, the batch's "hardest text",
    a random "photo" with the same text, or "all photos" of the batch, by a softmax in place of the margin.
    With `unit`, scores are cosines. With `soft`, Eq. 1's maximum becomes a mean over boxes, weighted by their softmax.
    """

    needs_whole_batch = True

    def __init__(
        self,
        region_dim: int,
        text_dim: int,
        text_head: Literal["sentence", "lstm"] = "sentence",
        wrong: Literal["text", "hardest text", "photo", "all photos"] = "text",
        unit: bool = False,
        soft: bool = False,
    ) -> None:
        super().__init__(region_dim, text_dim, text_head)
        self.settings |= {"wrong": wrong, "unit": unit, "soft": soft}

    def _all_scores(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Return every photo's score for every text, and its best box: (photo, text) each."""
        boxes, texts = self.embed_boxes(batch), self.texts(batch.words, batch.is_word)
        if self.settings["unit"]:
            boxes, texts = functional.normalize(boxes, dim=-1), SCALE * functional.normalize(texts, dim=-1)
        scores = boxes @ texts.T  # (photo, box, text)
        real = scores.masked_fill(~batch.is_box[..., None], -torch.inf)
        best = real.max(dim=1)
        return (real.softmax(dim=1) * scores).sum(dim=1) if self.settings["soft"] else best.values, best.indices

    def _ground(self, batch: Batch) -> tuple[Tensor, Tensor]:
        scores, chosen = self._all_scores(batch)
        return scores[batch.photo, batch.text], chosen[batch.photo, batch.text]

    def forward(self, batch: Batch) -> Tensor:
        """Return the loss of each true pairing against its wrong ones."""
        scores, photo, (text, other_text) = self._all_scores(batch)[0], batch.photo.chunk(2)[0], batch.text.chunk(2)
        owner = photo[text.argsort()]  # Each of the batch's texts is in one true pairing.
        match self.settings["wrong"]:
            case "text":
                wrong = scores[photo, other_text]
            case "photo":
                wrong = scores[owner[other_text], text]
            case "hardest text":
                wrong = scores[photo].masked_fill(photo[:, None] == owner, -torch.inf).amax(dim=1)
            case "all photos":
                return functional.cross_entropy(scores.T[text], photo, reduction="none")
            case unknown:
                raise ValueError(f'`wrong` cannot be "{unknown}".')
        return margin_loss(scores[photo, text], wrong)


@dataclass(frozen=True)
class _Pooled:
    """A patch encoder, called as one of regions is."""

    patches: Encoder
    size: int

    def __call__(self, photos: Sequence[np.ndarray], boxes: Sequence[Boxes]) -> list[np.ndarray]:
        return list(map(_pooled, self.patches(photos), boxes))


def _pooled(patches: np.ndarray, boxes: Boxes) -> np.ndarray:
    return pool_patches(patches, np.concatenate([boxes, WHOLE_IMAGE])).astype(np.float16)


@dataclass(frozen=True)
class PatchInputs(Inputs):
    """The matcher's inputs with the grounder's features: a box's vector is the mean of DINOv2's patches in it."""

    def _grids(self, photos: list[Path]) -> list[np.ndarray]:
        return [pool_patches(each, grid_cells(GRID)) for each in self.features.patches(self.encoders.patches, photos)]

    def _vectors(self, photos: list[Path], boxes: list[Boxes], view: View) -> list[np.ndarray]:
        encoder = self.encoders.patches
        if view == PLAIN:  # The same, from the patches that the grounder has cached.
            return list(map(_pooled, self.features.patches(encoder, photos), boxes))
        return self.features.regions(_Pooled(encoder, encoder.size), photos, boxes, view)


@dataclass(frozen=True)
class ProposalInputs(PatchInputs):
    """The same with the grounder's boxes, among which the whole image is, but without its cues."""

    regions: Literal["boxes"] = "boxes"

    def detected_boxes(self, photos: Sequence[Path]) -> list[Boxes]:
        """Return each photo's objects, groups, parts of people and parts of the scene."""
        detector = self.encoders.detector
        return [propose(each, detector.class_names).boxes for each in self.features.detections(detector, photos)]
