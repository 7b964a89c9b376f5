"""Box arithmetic. Inside the package a box is x1, y1, x2, y2 as fractions of the photo's width and height."""

import numpy as np
from numpy.typing import ArrayLike

type Boxes = np.ndarray  # (box, 4), float32

WHOLE_IMAGE: Boxes = np.array([[0, 0, 1, 1]], dtype=np.float32)


def to_fractions(pixels_xyxy: ArrayLike, width: float, height: float) -> Boxes:
    """Turn pixel corners into fractions, cutting off what lies outside the photo."""
    corners = np.asarray(pixels_xyxy, dtype=np.float32).reshape(-1, 4)
    return (corners / np.array([width, height, width, height], dtype=np.float32)).clip(0, 1)


def to_pixels(box: np.ndarray, width: int, height: int) -> list[float]:
    """Turn one box into pixel corners, to a tenth of a pixel."""
    return [round(float(corner), 1) for corner in box * (width, height, width, height)]


def area(boxes: np.ndarray) -> np.ndarray:
    """Return each box's share of the photo. A box with its corners the wrong way round has none."""
    return (boxes[..., 2:] - boxes[..., :2]).clip(0).prod(axis=-1)


def intersection(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the area that two boxes share, box by box, broadcasting as NumPy does."""
    corners = [np.maximum(first[..., :2], second[..., :2]), np.minimum(first[..., 2:], second[..., 2:])]
    return area(np.concatenate(corners, axis=-1))


def iou(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return intersection over union, box by box, broadcasting as NumPy does."""
    shared = intersection(first, second)
    return shared / np.maximum(area(first) + area(second) - shared, 1e-12)


def union(boxes: Boxes) -> np.ndarray:
    """Return the smallest box that holds all the given ones."""
    return np.concatenate([boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)])


def grid_cells(side: int) -> Boxes:
    """Return the cells of a `side` × `side` grid, row by row."""
    y, x = np.divmod(np.arange(side * side), side)
    return (np.stack([x, y, x + 1, y + 1], axis=1) / side).astype(np.float32)
