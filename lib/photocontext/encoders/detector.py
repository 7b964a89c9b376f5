"""Object boxes from DETR, which stands in for the paper's Mask R-CNN."""

import json
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np
import torch

from photocontext.core.boxes import Boxes, area
from photocontext.core.devices import device
from photocontext.encoders.hub import DETR, HubModel
from photocontext.encoders.pixels import normalise


class Detections(NamedTuple):
    """The objects found in one photo."""

    boxes: Boxes
    confidence: np.ndarray
    classes: np.ndarray

    def top(self, count: int, min_confidence: float) -> "Detections":
        """Keep the most confident detections, less near-duplicates (IoU over 0.7). There may be none."""
        from torchvision.ops import nms

        order = nms(torch.tensor(self.boxes), torch.tensor(self.confidence), 0.7).numpy()
        keep = order[(self.confidence[order] >= min_confidence) & (area(self.boxes[order]) > 0)][:count]
        return Detections(self.boxes[keep], self.confidence[keep], self.classes[keep])


@dataclass(frozen=True)
class Detector:
    """DETR on photos squashed to `size` × `size`."""

    weights: HubModel = DETR
    size: int = 256

    @cached_property
    def class_names(self) -> dict[int, str]:
        """The COCO category behind each class number."""
        names = json.loads((self.weights.folder() / "config.json").read_bytes())["id2label"]
        return {int(number): name for number, name in names.items()}

    @cached_property
    def _model(self) -> torch.nn.Module:
        from transformers import DetrForObjectDetection

        with warnings.catch_warnings(action="ignore"):  # The frozen batch norms warn about each of their buffers.
            model = DetrForObjectDetection.from_pretrained(self.weights.folder(), use_pretrained_backbone=False)
        return model.eval().to(device(), memory_format=torch.channels_last)

    @torch.no_grad()
    def __call__(self, photos: Sequence[np.ndarray]) -> list[np.ndarray]:
        """Return each photo's 100 guesses as rows of x1, y1, x2, y2, confidence, class."""
        from torchvision.ops import box_convert

        found = self._model(normalise(photos))
        confidence, classes = found.logits.softmax(dim=-1)[..., :-1].max(dim=-1)  # The last class is "no object".
        boxes = box_convert(found.pred_boxes, "cxcywh", "xyxy").clamp(0, 1)
        return list(torch.cat([boxes, confidence[..., None], classes[..., None]], dim=-1).float().cpu().numpy())


@dataclass(frozen=True)
class ShapedDetector(Detector):
    """DETR on photos in their own shape, with `size` pixels on the shorter side."""

    size: int = 448
    keeps_shape: ClassVar = True

    def __call__(self, photos: Sequence[np.ndarray]) -> list[np.ndarray]:
        """Return each photo's guesses. They go in one by one, so that none is padded to another's shape."""
        return [Detector.__call__(self, [photo])[0] for photo in photos]
