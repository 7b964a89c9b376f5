"""What does the authors' box test do? It is a veto on text alone's alarms, so other vetoes stand beside it."""

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold

from photocontext.core.boxes import WHOLE_IMAGE, Boxes, iou
from photocontext.core.scores import Scores
from photocontext.cosmos.detection import THRESHOLD, outcomes_of
from photocontext.datasets.rows import Split, usable_photo

NONE, BOXES, RANDOM = "no veto", "veto: the authors' box test", "veto: at random, as often"
FITTED_BOXES, RATIO, SHAPE = "fitted veto: the boxes' IoU", "fitted veto: aspect ratio", "fitted veto: nearness to 3:2"
CAMERA = 3 / 2  # the shape of a press camera's uncropped photo
EXACT = 0.002  # Two IoUs this near may be one, given how the boxes are rounded.


def fitted_veto(measure: np.ndarray, outcomes: pd.DataFrame) -> np.ndarray:
    """Return which pairs lie beyond a threshold of `measure`. Its place and side are chosen on other photos' labels."""
    gain = np.where(outcomes.predicted, np.where(outcomes.label, -1, 1), 0)  # of passing each pair as fair
    below = measure[:, None] <= np.unique(np.quantile(measure, np.linspace(0, 1, 101), method="lower"))
    choices = np.column_stack([np.zeros(len(measure), bool), below, ~below])  # (pair, choice); the first is no veto
    vetoed, folds = np.zeros(len(measure), bool), GroupKFold(5, shuffle=True, random_state=0)
    for known, asked in folds.split(measure, groups=pd.factorize(outcomes.photo)[0]):
        vetoed[asked] = choices[asked, (gain[known] @ choices[known]).argmax()]
    return vetoed


def vetoes(pairs: Split, similarity: np.ndarray) -> Scores:
    """Return the accuracy of text alone under each veto. A fitted one is compared only with another that is fitted.

    To show whether the shape and the boxes say one thing, the alarms are also counted by what both make of them.
    """
    flagged = similarity < THRESHOLD
    text = outcomes_of(pairs, flagged)
    width, height = np.transpose([usable_photo(photo) for photo in pairs.rows.photo])
    passed = {NONE: np.zeros(len(flagged)), RATIO: fitted_veto(width / height, text)}
    passed[SHAPE] = fitted_veto(abs(np.log(width / height / CAMERA)), text)
    compared, crossed = [(RATIO, NONE), (SHAPE, NONE)], []
    if pairs.rows.reference_iou.notna().all():
        overlap = pairs.rows.reference_iou.to_numpy()
        apart = overlap <= THRESHOLD
        passed[FITTED_BOXES], passed[BOXES] = fitted_veto(overlap, text), apart
        passed[RANDOM] = np.full(len(flagged), apart[flagged].mean())  # as an expected value
        compared += [(BOXES, NONE), (BOXES, RANDOM), (FITTED_BOXES, SHAPE)]
        by_shape = np.where(passed[SHAPE], "the shape vetoes", "the shape does not veto")
        cells = np.char.add(by_shape, np.where(apart, ", boxes apart", ", boxes overlap"))
        crossed = [text.assign(variant=cells, alarm_is_right=text.label)[flagged].sort_values("variant", kind="stable")]
    parts = []
    for name, chance in passed.items():
        right = chance * ~text.label + (1.0 - chance) * text.accuracy
        parts.append(text.assign(variant=name, accuracy_with_veto=right))
    metrics = ["accuracy_with_veto", "alarm_is_right"] if crossed else ["accuracy_with_veto"]
    return Scores(pd.concat([*parts, *crossed], ignore_index=True), metrics, compared)


def boxes_behind(pairs: Split) -> Scores:
    """Ask which two of a row's candidate boxes gave its reference IoU, where that is neither 0 nor 1.

    Some pair is always nearest, so the control asks the same of another row's IoU.
    """
    rows = outcomes_of(pairs, pairs.rows.out_of_context)[["dataset", "photo"]]
    partial = pairs.rows[(pairs.rows.reference_iou > 0) & (pairs.rows.reference_iou < 0.999)]
    own = partial.reference_iou.to_numpy()
    overlaps = {"its own IoU": own, "another row's IoU": np.random.default_rng(0).permutation(own)}
    parts = [
        pd.DataFrame(map(_explained, partial.boxes, each), partial.index).join(rows).assign(variant=name)
        for name, each in overlaps.items()
    ]
    metrics = ["nearest_has_whole_image", "exact_with_whole_image", "exact_with_two_boxes"]
    return Scores(pd.concat(parts).reindex(columns=[*rows, "variant", *metrics]), metrics)


def _explained(boxes: Boxes, overlap: float) -> dict[str, bool]:
    with_whole = float(abs(iou(boxes, WHOLE_IMAGE) - overlap).min(initial=1))
    first, second = np.triu_indices(len(boxes), 1)
    between = float(abs(iou(boxes[first], boxes[second]) - overlap).min(initial=1))
    return {
        "nearest_has_whole_image": with_whole < between,
        "exact_with_whole_image": with_whole < EXACT,
        "exact_with_two_boxes": between < EXACT,
    }
