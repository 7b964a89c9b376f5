"""Words that say where a thing is, and how well a box fits them. These rules are written, not learnt or tuned."""

import re

import numpy as np

from photocontext.boxes import Boxes

PLACES = (
    r"\bleft(most)?\b",
    r"\bright(most)?\b",
    r"(^|\b(the|at|on|very) )top\b|\btop(?= (left|right)\b)|\b(upper|highest)\b",  # "A red top" is a garment.
    r"\b(bottom|lower|lowest|closest|nearest)\b|\bfront\b(?! of)",
    r"\b(middle|center|centre)\b(?![ -]aged)",
)


def place_words(phrase: str) -> list[bool]:
    """Return which of PLACES a phrase in lower case names."""
    return [bool(re.search(place, phrase)) for place in PLACES]


def without_places(phrase: str) -> str:
    """Return the rest of a phrase, so that "dog left" is taken to be about a dog and not about a left."""
    return " ".join(re.sub("|".join(PLACES), " ", phrase).split()) or "object"


def place_fit(boxes: Boxes) -> np.ndarray:
    """Return how well each box's centre fits each of PLACES, from -0.5 to 0.5."""
    x, y = ((boxes[:, :2] + boxes[:, 2:]) / 2 - 0.5).T
    return np.stack([-x, x, -y, y, 0.25 - 1.5 * abs(x)], axis=1)
