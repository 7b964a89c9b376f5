"""Does the winning box hold the right object? Outcomes of a head, and of controls that ignore the text."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from photocontext.core.boxes import WHOLE_IMAGE, area, iou
from photocontext.cosmos.batches import EncodedCorpus
from photocontext.cosmos.heads import Head, locate
from photocontext.datasets.rows import Split

HIT = 0.5  # A box is right when its IoU with the true one is at least this.
METRICS = ("mean_iou", "accuracy", "match_accuracy")
SHUFFLED = ", shuffled phrases"


def _outcomes(corpus: EncodedCorpus, variant: str, overlaps: np.ndarray | list[float], **more: object) -> pd.DataFrame:
    names = {"dataset": corpus.name, "variant": variant, "photo": corpus.photo_of_text}
    hits = (np.asarray(overlaps) >= HIT).astype(float)
    return pd.DataFrame(names | {"mean_iou": overlaps, "accuracy": hits} | more)


def grounding_outcomes(variant: str, heads: Mapping[int, Head], corpus: EncodedCorpus, split: Split) -> pd.DataFrame:
    """Return each head's outcomes, and as a second variant those that it gets from another photo's phrases."""
    targets, outcomes = np.stack(split.rows.target), []
    for seed, head in heads.items():
        (score, box), (wrong_score, wrong_box) = locate(head, corpus), locate(head, corpus, wrong=True)
        more = {"match_accuracy": score > wrong_score, "same_box": iou(box, wrong_box) > 0.999}
        more["chose_whole_image"] = area(box) > 0.999
        outcomes.append(_outcomes(corpus, variant, iou(box, targets), seed=seed, **more))
        outcomes.append(_outcomes(corpus, variant + SHUFFLED, iou(wrong_box, targets), seed=seed))
    return pd.concat(outcomes, ignore_index=True)


def control_outcomes(corpus: EncodedCorpus, split: Split, suffix: str = "") -> pd.DataFrame:
    """Return what can be had from a corpus's boxes without reading the phrase, and the most that can be had."""
    candidates = [corpus.boxes[photo] for photo in corpus.owner]
    overlaps = [iou(boxes, target) for boxes, target in zip(candidates, split.rows.target, strict=True)]
    largest = [each[area(boxes).argmax()] for each, boxes in zip(overlaps, candidates, strict=True)]
    chance = [(each >= HIT).mean() for each in overlaps]  # The expected value, not one draw.
    parts = [_outcomes(corpus, f"random box{suffix}", [each.mean() for each in overlaps], accuracy=chance)]
    parts.append(_outcomes(corpus, f"largest box{suffix}", largest))
    parts.append(_outcomes(corpus, f"best available box{suffix}", [each.max() for each in overlaps]))
    return pd.concat(parts, ignore_index=True)


def whole_image_outcomes(corpus: EncodedCorpus, split: Split) -> pd.DataFrame:
    """Return the outcomes of always answering with the whole photo."""
    return _outcomes(corpus, "whole image", iou(WHOLE_IMAGE, np.stack(split.rows.target)))


def only_smallest_box(corpus: EncodedCorpus) -> EncodedCorpus:
    """Leave each photo its smallest box alone, to see how much of the scene that box's vector knows."""
    keep = [[area(boxes).argmin()] for boxes in corpus.boxes]
    boxes, regions = ([rows[i] for rows, i in zip(each, keep, strict=True)] for each in (corpus.boxes, corpus.views[0]))
    return replace(corpus, boxes=boxes, views=[regions])
