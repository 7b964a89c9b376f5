"""The out-of-context rule of COSMOS §4.3, and its outcomes on labelled pairs."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from photocontext.core.boxes import iou
from photocontext.core.files import file_digest
from photocontext.cosmos.batches import EncodedCorpus
from photocontext.cosmos.heads import Head, locate
from photocontext.datasets.rows import Split

THRESHOLD = 0.5  # The paper's, for both the overlap and the similarity.


def out_of_context(overlap: np.ndarray | float, similarity: np.ndarray | float) -> np.ndarray:
    """Return whether two captions point to one object and yet mean different things (Eq. 4)."""
    return np.logical_and(overlap > THRESHOLD, similarity < THRESHOLD)


def ground_pairs(head: Head, corpus: EncodedCorpus) -> pd.DataFrame:
    """Return both boxes of each pair and their overlap. The corpus holds all first captions, then all second."""
    scores, boxes = locate(head, corpus)
    (score1, score2), (box1, box2) = np.split(scores, 2), np.split(boxes, 2)
    boxes_and_scores = {"box1": list(box1), "box2": list(box2), "score1": score1, "score2": score2}
    return pd.DataFrame(boxes_and_scores | {"iou": iou(box1, box2)})


def outcomes_of(pairs: Split, predicted: ArrayLike) -> pd.DataFrame:
    """Return each pair's label beside what was said of it."""
    label, said = pairs.rows.out_of_context.to_numpy(), np.asarray(predicted)
    outcomes = pd.DataFrame({"dataset": pairs.name, "photo": pairs.rows.photo.map(file_digest), "label": label})
    return outcomes.assign(predicted=said, accuracy=said == label)


def rule_outcomes(pairs: Split, similarity: np.ndarray, overlap: np.ndarray | None = None) -> pd.DataFrame:
    """Return what the rule makes of each pair, and what its box test changed. With no `overlap`: text alone."""
    label, by_text = pairs.rows.out_of_context.to_numpy(), np.asarray(similarity) < THRESHOLD
    predicted = by_text if overlap is None else out_of_context(np.asarray(overlap), np.asarray(similarity))
    outcomes = outcomes_of(pairs, predicted)
    if overlap is None:
        return outcomes
    overruled, overlap = by_text & ~predicted, np.asarray(overlap)
    return outcomes.assign(
        fixed=overruled & ~label, broken=overruled & label, same_box=overlap > 0.999, boxes_overlap=overlap > THRESHOLD
    )
