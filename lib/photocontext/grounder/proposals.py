"""The grounder's candidate boxes, and how each lies in the photo and towards the others."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from photocontext.core.boxes import Boxes, area, grid_cells, intersection, iou, union
from photocontext.encoders.detector import Detections

MAX_OBJECTS = 15
SURE = 0.7  # Groups and parts are built only from detections this confident.

# Where a part usually is in a person's box, and a part of the scene in the photo.
PARTS = {"head": (0.25, 0.0, 0.75, 0.22), "top": (0.05, 0.15, 0.95, 0.6), "legs": (0.1, 0.5, 0.9, 0.95)}
SCENE = {"scene": (0.0, 0.0, 1.0, 1.0), "ground": (0.0, 0.45, 1.0, 1.0), "sky": (0.0, 0.0, 1.0, 0.5)}

# Everyday words for a kind of box, where its name alone would not do.
OTHER_NAMES = {
    "person": ("person", "man", "woman", "boy", "girl", "child", "people", "guy", "lady", "player", "baby"),
    "sports ball": ("ball",),
    "head": ("head", "face", "hair", "hat", "helmet"),
    "top": ("shirt", "jacket", "sweater", "dress", "uniform"),
    "legs": ("pants", "shorts", "jeans", "legs"),
    "scene": ("scenery", "water", "forest", "field", "room", "building"),
    "ground": ("ground", "grass", "road", "floor", "sand", "snow"),
    "sky": ("sky", "trees", "mountains"),
}


class Proposals(NamedTuple):
    """Candidate boxes, each with its kind: a detector's class or a key of PARTS or SCENE."""

    boxes: Boxes
    kinds: list[str]
    confidence: np.ndarray
    is_group: np.ndarray


def all_kinds(class_names: Mapping[int, str]) -> list[str]:
    """Return every kind of box, in a fixed order."""
    return [*dict.fromkeys(class_names[number] for number in sorted(class_names)), *PARTS, *SCENE]


def propose(detections: Detections, class_names: Mapping[int, str]) -> Proposals:
    """Return a photo's candidates. Those of the scene are there even when nothing is detected."""
    found = detections.top(MAX_OBJECTS, min_confidence=0.05)
    kinds = [class_names[number] for number in found.classes]
    rows = [(box, kind, sure, False) for box, kind, sure in zip(found.boxes, kinds, found.confidence, strict=True)]
    for number in np.unique(found.classes[found.confidence >= SURE]):
        kind, members = class_names[number], found.boxes[(found.classes == number) & (found.confidence >= SURE)]
        members = members[(-area(members)).argsort(kind="stable")]
        prominent = int((area(members) >= area(members[0]) / 4).sum())
        sizes = sorted({2, prominent, len(members)})
        rows += [(union(members[:size]), kind, 1.0, True) for size in sizes if 1 < size <= len(members)]
        for person in members[:3] if kind == "person" else ():
            corner, size = np.tile(person[:2], 2), np.tile(person[2:] - person[:2], 2)
            rows += [(corner + size * where, part, 1.0, False) for part, where in PARTS.items()]
    rows += [(np.array(where), name, 1.0, False) for name, where in SCENE.items()]
    boxes, kinds, confidence, is_group = map(list, zip(*rows, strict=True))
    return Proposals(np.array(boxes, np.float32), kinds, np.array(confidence), np.array(is_group))


def pool_patches(patches: np.ndarray, boxes: Boxes) -> np.ndarray:
    """Return the mean patch vector inside each box, a patch counting by how much of it the box covers."""
    covered = intersection(boxes[:, None], grid_cells(math.isqrt(len(patches))))
    return covered / covered.sum(axis=1, keepdims=True).clip(1e-9) @ patches.astype(np.float32)


def place_fit(boxes: Boxes) -> np.ndarray:
    """Return how well each box's centre fits each of PLACES, from -0.5 to 0.5."""
    x, y = ((boxes[:, :2] + boxes[:, 2:]) / 2 - 0.5).T
    return np.stack([-x, x, -y, y, 0.25 - 1.5 * abs(x)], axis=1)


def relation_fit(boxes: Boxes) -> np.ndarray:
    """Return how well each box stands in each of RELATIONS to each other one, (relation, box, landmark)."""
    centres = (boxes[:, :2] + boxes[:, 2:]) / 2
    across, down = np.moveaxis(centres[:, None] - centres, 2, 0)
    right, below, in_front = np.tanh(8 * np.stack([across, down, boxes[:, None, 3] - boxes[:, 3]]))
    near, holds = 1 - 2 * np.hypot(across, down), intersection(boxes[:, None], boxes) / area(boxes).clip(1e-9)
    fit = (np.stack([-right, right, -below, below, in_front, -in_front, near, holds]) + near) / 2
    fit = np.concatenate([fit, np.full_like(fit[:1], 0.5)])  # Anything else is other than it.
    return np.where(iou(boxes[:, None], boxes) > 0.5, -0.5, fit)  # Nothing is its own landmark.
