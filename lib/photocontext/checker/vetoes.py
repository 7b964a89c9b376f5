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
    """Ask which two of a row's candidate boxes gave its reference IoU, wherever the rule takes that for two objects.

    Some pair is always nearest, so the control asks the same of every other such row's IoU.
    """
    rows = outcomes_of(pairs, pairs.rows.out_of_context)[["dataset", "photo"]]
    apart = pairs.rows[pairs.rows.reference_iou <= THRESHOLD]
    overlaps, parts = apart.reference_iou.to_numpy(), []
    for number, (index, boxes) in enumerate(apart.boxes.items()):
        found = _explained(boxes, overlaps)
        parts.append(rows.loc[index].to_dict() | {"variant": "its own IoU"} | found.iloc[number].to_dict())
        parts.append(rows.loc[index].to_dict() | {"variant": "another row's IoU"} | found.drop(number).mean().to_dict())
    metrics = ["nearest_has_whole_image", "exact_with_whole_image", "exact_with_two_boxes"]
    return Scores(pd.DataFrame(parts, columns=[*rows, "variant", *metrics]), metrics)


def _explained(boxes: Boxes, overlaps: np.ndarray) -> pd.DataFrame:
    """Say of each overlap what among these boxes would give it. Nothing has an overlap of 0 with the whole image."""
    first, second = np.triu_indices(len(boxes), 1)
    with_whole = abs(iou(boxes, WHOLE_IMAGE) - overlaps[:, None]).min(axis=1, initial=1)
    with_whole = np.where(overlaps > 0, with_whole, 1)
    between = abs(iou(boxes[first], boxes[second]) - overlaps[:, None]).min(axis=1, initial=1)
    found = {"nearest_has_whole_image": with_whole < between, "exact_with_whole_image": with_whole < EXACT}
    return pd.DataFrame(found | {"exact_with_two_boxes": between < EXACT}, dtype=float)
