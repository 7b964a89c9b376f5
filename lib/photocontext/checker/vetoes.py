"""Is it the boxes that lift the rule above text alone? Vetoes that read no caption, beside the authors' test."""

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold

from photocontext.core.statistics import differences, summarise
from photocontext.cosmos.detection import THRESHOLD, outcomes_of
from photocontext.datasets.rows import Split, usable_photo

NONE, BOXES, SHAPE = "no veto", "veto: the authors' box test", "veto: the photo's shape"
BOTH = "veto: its shape or the box test"
CAMERA = 3 / 2  # the shape of a press camera's uncropped photo


def fitted_veto(measure: np.ndarray, outcomes: pd.DataFrame) -> np.ndarray:
    """Return which pairs lie beyond a threshold of `measure`. Its place and side are chosen on other photos' labels."""
    gain = (outcomes.predicted * np.where(outcomes.label, -1, 1)).to_numpy()  # of passing each flagged pair as fair
    below = measure[:, None] <= np.unique(np.quantile(measure, np.linspace(0, 1, 101), method="lower"))
    choices, vetoed = np.hstack([below[:, -1:] & False, below, ~below]), np.zeros(len(measure), bool)
    for known, asked in GroupKFold(5, shuffle=True, random_state=0).split(
        measure, groups=pd.factorize(outcomes.photo)[0]
    ):
        vetoed[asked] = choices[asked, (gain[known] @ choices[known]).argmax()]
    return vetoed


def odd_shape(pairs: Split) -> np.ndarray:
    """Return how far each photo's shape is from a camera's."""
    width, height = np.transpose([usable_photo(photo) for photo in pairs.rows.photo])
    return np.asarray(abs(np.log(width / height / CAMERA)))


def vetoes(pairs: Split, similarity: np.ndarray) -> pd.DataFrame:
    """Return the accuracy of text alone under each veto and, given the authors' IoUs, its paired gaps to their test."""
    text = outcomes_of(pairs, flagged := similarity < THRESHOLD)
    pixels = np.prod([usable_photo(photo) for photo in pairs.rows.photo], axis=1)
    passed = {NONE: np.zeros(len(flagged), bool), SHAPE: fitted_veto(odd_shape(pairs), text)}
    passed["veto: the photo's size"], compared = fitted_veto(pixels, text), [(SHAPE, NONE)]
    if pairs.rows.reference_iou.notna().all():
        apart = pairs.rows.reference_iou.to_numpy() <= THRESHOLD
        passed["veto: at random, as often"] = np.full(len(flagged), apart[flagged].mean())  # as an expected value
        compared += [*((BOXES, name) for name in passed), (BOTH, SHAPE)]
        passed |= {BOXES: apart, BOTH: apart | passed[SHAPE]}
    outcomes = pd.concat(
        text.assign(variant=name, accuracy_with_veto=each * ~text.label + (1 - each) * text.accuracy)
        for name, each in ((name, each.astype(float)) for name, each in passed.items())
    )
    return pd.concat(
        [summarise(outcomes, ["accuracy_with_veto"]), differences(outcomes, compared, ["accuracy_with_veto"])]
    )
