"""Collages for the demo world, cut from the public-domain and CC0 photographs that ship with scikit-image."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from PIL import Image

SIZE = 320
GROUNDS = ("grass", "gravel", "brick")

# Each thing's photograph in skimage.data, and the part of it that shows the thing, as fractions.
THINGS = {
    "cat": ("chelsea", (0.08, 0.0, 0.88, 1.0)),
    "cup": ("coffee", (0.1, 0.0, 0.84, 1.0)),
    "cameraman": ("camera", (0.0, 0.08, 0.86, 1.0)),
    "rocket": ("rocket", (0.3, 0.22, 0.72, 1.0)),
    "coins": ("coins", (0.0, 0.05, 0.8, 1.0)),
    "horse": ("horse", (0.0, 0.0, 1.0, 1.0)),
}

# A layout is the slots that its things stand in. The test split's are its own.
TRAINING_LAYOUTS = (
    ((0.05, 0.2, 0.65, 0.95),),
    ((0.4, 0.05, 0.95, 0.8),),
    ((0.0, 0.1, 0.5, 0.9), (0.5, 0.1, 1.0, 0.9)),
    ((0.0, 0.0, 0.56, 0.56), (0.56, 0.5, 1.0, 1.0)),
    ((0.0, 0.0, 0.5, 0.5), (0.5, 0.0, 1.0, 0.5), (0.2, 0.5, 0.8, 1.0)),
)
TEST_LAYOUTS = (
    ((0.0, 0.44, 0.56, 1.0), (0.56, 0.0, 1.0, 0.5)),
    ((0.25, 0.0, 0.75, 0.5), (0.0, 0.5, 0.5, 1.0), (0.5, 0.5, 1.0, 1.0)),
)
SIDE_BY_SIDE = (((0.0, 0.15, 0.5, 0.85), (0.5, 0.15, 1.0, 0.85)),)

type Layout = tuple[tuple[float, float, float, float], ...]


@dataclass(frozen=True)
class Collage:
    """A photo, and the pixel corners of each thing in it."""

    photo: Image.Image
    boxes: dict[str, list[int]]


@cache
def _photograph(name: str) -> Image.Image:
    from skimage import data

    return Image.fromarray(getattr(data, name)()).convert("RGB")


def _cut(name: str, part: tuple[float, ...], size: tuple[int, int], rng: np.random.Generator) -> Image.Image:
    """Return a part of a photograph, trimmed and tinted a little at random."""
    source = _photograph(name)
    trimmed = np.array(part) + rng.uniform(0, 0.05, 4) * (1, 1, -1, -1)
    piece = source.crop(tuple(trimmed * (source.size * 2))).resize(size, Image.Resampling.LANCZOS)
    return Image.fromarray((np.asarray(piece) * rng.uniform(0.85, 1.15, 3)).clip(0, 255).astype(np.uint8))


def make_collage(layouts: tuple[Layout, ...], rng: np.random.Generator, things: Sequence[str] = ()) -> Collage:
    """Return one to three different things on a plain ground: those given, slot by slot, or random ones."""
    ground = _cut(str(rng.choice(GROUNDS)), (0, 0, 1, 1), (SIZE, SIZE), rng)
    photo = Image.blend(ground, Image.new("RGB", ground.size, (215, 210, 200)), 0.75)
    layout, boxes = layouts[rng.integers(len(layouts))], {}
    for thing, slot in zip(things or rng.permutation(list(THINGS)).tolist(), layout, strict=False):
        corner, room = np.array(slot[:2]) * SIZE, (np.array(slot[2:]) - slot[:2]) * SIZE
        size = (room.min() * rng.uniform(0.78, 0.96) * rng.uniform(0.93, 1, 2)).astype(int)
        x, y = (corner + (room - size) * rng.uniform(0.1, 0.9, 2)).astype(int).tolist()
        width, height = size.tolist()
        photo.paste(_cut(*THINGS[thing], (width, height), rng), (x, y))
        boxes[thing] = [x, y, x + width, y + height]
    return Collage(photo, boxes)
