"""What can decide a pair, and the three verdicts."""

import numpy as np
from numpy.typing import ArrayLike

PLACES, DATES, CONTRADICTION = "different places", "different dates", "a contradiction"
DENIAL, ONE_WAY, STORIES = "a denial", "a contradiction one way round", "two stories"
FLAGS = (PLACES, DATES, CONTRADICTION, DENIAL, ONE_WAY, STORIES)
TWO_THINGS, FOLLOWS, WEAK, NOTHING = "two things in the photo", "one follows", "too weak a ground", "no ground"

UNSURE = 0.4, 0.65  # Between these scores, the verdict is "unsure".


def verdicts(scores: ArrayLike) -> np.ndarray:
    """Return "fair", "unsure" or "conflict" for each score."""
    return np.array(["fair", "unsure", "conflict"])[np.searchsorted(UNSURE, np.asarray(scores))]
