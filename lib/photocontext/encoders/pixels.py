"""From files to pixels as the image models expect them, with the augmented views of COSMOS §D.1."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import batched
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from photocontext.core.boxes import Boxes, area
from photocontext.core.devices import device
from photocontext.core.files import file_digest, in_threads
from photocontext.core.photos import shaped_pixels, square_pixels

type Steps = list[tuple[Any, dict[str, Any]]]  # torchvision's transforms, each with the numbers that it drew


def photos_per_batch() -> int:
    """Return how many photos an encoder gets at once. On a CPU, more only spill out of its caches."""
    return 4 if device().type == "cpu" else 16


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

    def draw(self, seed: int) -> Steps:
        """Return the steps for one photo. This seeds torch's global generator, so only one thread may call it."""
        if not (self.jitter or self.rotation):
            return []
        from torchvision.transforms import v2

        transforms = []
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed + self.number)
            if torch.rand(1) < 0.5:
                transforms.append(v2.RandomHorizontalFlip())
            if self.jitter:
                transforms.append(v2.ColorJitter(hue=0.2, saturation=0.2))
            if self.rotation:
                transforms.append(v2.RandomRotation(10, v2.InterpolationMode.BILINEAR))
            return [(each, each.make_params([])) for each in transforms]

    def apply(self, pixels: np.ndarray, boxes: Boxes, seed: int) -> tuple[np.ndarray, Boxes]:
        """Return a photo and its boxes, moved together. A box that leaves the photo is dropped."""
        return _augment(pixels, boxes, self.draw(seed))


PLAIN = View()


def _augment(pixels: np.ndarray, boxes: Boxes, steps: Steps) -> tuple[np.ndarray, Boxes]:
    if not steps:
        return pixels, boxes
    from torchvision import tv_tensors
    from torchvision.transforms import v2

    height, width = pixels.shape[1:]
    size = np.array([width, height, width, height], np.float32)
    photo = tv_tensors.Image(pixels)
    corners = tv_tensors.BoundingBoxes(boxes * size, format="XYXY", canvas_size=(height, width))
    for transform, drawn in steps:
        photo = transform.transform(photo, drawn)
        if not isinstance(transform, v2.ColorJitter):
            corners = transform.transform(corners, drawn)
    moved = corners.numpy() / size
    return photo.numpy(), moved[area(moved) > 0]


def _decode(encoder: Any, path: Path) -> np.ndarray:
    pixels = shaped_pixels if getattr(encoder, "keeps_shape", False) else square_pixels
    return pixels(path, encoder.size)


def encode_photos(encoder: Any, encode: Callable[..., Any], paths: Sequence[Path]) -> list[np.ndarray]:
    """Return what one of an encoder's methods makes of each photo. Threads decode the later ones while it works."""
    decoded = in_threads(lambda path: _decode(encoder, path), paths)
    return [found for batch in batched(decoded, photos_per_batch()) for found in encode(list(batch))]


def encode_regions(encoder: Any, view: View, items: Sequence[tuple[Path, Boxes]]) -> list[np.ndarray]:
    """Return the vectors of each photo's boxes. Threads decode and augment the later ones while the encoder works."""

    def seen(item: tuple[Path, Boxes], steps: Steps) -> tuple[np.ndarray, Boxes]:
        path, boxes = item
        return _augment(_decode(encoder, path), boxes, steps)

    draws = [view.draw(int(file_digest(path)[:8], 16)) for path, _ in items]
    vectors: list[np.ndarray] = []
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 16)) as threads:
        for batch in batched(threads.map(seen, items, draws), photos_per_batch()):
            vectors += encoder([pixels for pixels, _ in batch], [boxes for _, boxes in batch])
    return vectors
