"""Which colours a phrase names, and how much of each a box holds. These rules are written, not learnt."""

import re

import numpy as np
from PIL import Image

from photocontext.core.boxes import Boxes

SIDE = 64  # pixels, of the photo that colours are read from
# Where each hue ends, in degrees round the colour wheel.
HUES = {14: "red", 42: "orange", 70: "yellow", 165: "green", 255: "blue", 290: "purple", 340: "pink", 361: "red"}
COLOURS = ("black", "white", "grey", "brown", "red", "orange", "yellow", "green", "blue", "purple", "pink")
OTHER_WORDS = {"grey": "gr[ae]y|silver", "brown": "brown|tan|golden"}


def named_colours(phrase: str) -> np.ndarray:
    """Return a share for each of COLOURS that a phrase in lower case names. With none, they are all zero."""
    named = np.array([bool(re.search(rf"\b({OTHER_WORDS.get(colour, colour)})\b", phrase)) for colour in COLOURS])
    return named / max(named.sum(), 1)


def pixel_colours(pixels: np.ndarray) -> np.ndarray:
    """Name the colour of each of a photo's pixels, (3, height, width)."""
    hsv = np.asarray(Image.fromarray(pixels.transpose(1, 2, 0)).convert("HSV")) / 255
    hue, saturation, value = np.moveaxis(hsv, 2, 0)
    by_hue = np.array(list(HUES.values()))[np.searchsorted(list(HUES), 360 * hue, side="right")]
    is_red, is_orange = by_hue == "red", by_hue == "orange"
    rules = [  # The first that fits a pixel names it. If none does, its hue.
        (value < 0.2, "black"),
        ((saturation < 0.15) & (value > 0.65), "white"),
        ((saturation < 0.25) & (value < 0.3), "black"),
        (saturation < 0.15, "grey"),
        (is_orange & ((saturation < 0.65) | (value < 0.65)), "brown"),
        (is_red & (saturation < 0.5) & (value > 0.7), "pink"),
        (is_red & (saturation < 0.5), "brown"),
    ]
    return np.select([fits for fits, _ in rules], [name for _, name in rules], default=by_hue)


def box_colours(pixels: np.ndarray, boxes: Boxes) -> np.ndarray:
    """Return the root of each colour's share of each box, (box, colour).

    What lies a little above a box's middle counts most: a person's top is there, and the corners hold background.
    """
    places = (np.arange(SIDE) + 0.5) / SIDE
    sizes = np.maximum(boxes[:, 2:] - boxes[:, :2], 2 / SIDE)
    centres, spreads = boxes[:, :2] + sizes * (0.5, 0.4), sizes * (0.25, 0.15)
    across, down = np.exp(-0.5 * ((places - centres.T[..., None]) / spreads.T[..., None]) ** 2)
    amounts = np.einsum("by,bx,yxc->bc", down, across, pixel_colours(pixels)[..., None] == COLOURS, optimize=True)
    return np.sqrt(amounts / amounts.sum(axis=1, keepdims=True))
