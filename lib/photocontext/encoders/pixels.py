"""Pixels as the image models expect them, and the augmented views of COSMOS §D.1."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from photocontext.core.boxes import Boxes, area
from photocontext.core.devices import device

PHOTOS_PER_BATCH = 4  # On a CPU, more only spill out of its caches. A GPU gets four times as many.


def normalise(photos: Sequence[np.ndarray]) -> Tensor:
    """Stack RGB bytes into one batch with ImageNet's mean and spread removed, in training and testing alike."""
    batch = torch.from_numpy(np.stack(photos)).to(device()) / 255
    mean, spread = batch.new_tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
    return ((batch - mean) / spread).contiguous(memory_format=torch.channels_last)


@dataclass(frozen=True)
class View:
    """One fixed random draw of the augmentations. Views with the same number share their flips and tints."""

    jitter: bool = False
    rotation: bool = False
    number: int = 0

    def apply(self, pixels: np.ndarray, boxes: Boxes, seed: int) -> tuple[np.ndarray, Boxes]:
        """Return a photo and its boxes, moved together. A box that leaves the photo is dropped."""
        if not (self.jitter or self.rotation):
            return pixels, boxes
        from torchvision import tv_tensors
        from torchvision.transforms import v2

        steps = [v2.RandomHorizontalFlip()]
        steps += [v2.ColorJitter(hue=0.2, saturation=0.2)] * self.jitter
        steps += [v2.RandomRotation(10, v2.InterpolationMode.BILINEAR)] * self.rotation
        size = np.array(pixels.shape[:0:-1] * 2, np.float32)
        corners = tv_tensors.BoundingBoxes(boxes * size, format="XYXY", canvas_size=pixels.shape[1:])
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed + self.number)
            photo, corners = v2.Compose(steps)(tv_tensors.Image(pixels), corners)
        moved = corners.numpy() / size
        return photo.numpy(), moved[area(moved) > 0]


PLAIN = View()
