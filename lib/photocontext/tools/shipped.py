"""`check` and `ground`: the shipped heads, on the user's own photos and texts."""

from collections.abc import Callable, Iterator, Sequence
from itertools import batched
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from photocontext.checker.evidence import Evidence, unordered
from photocontext.checker.model import Checker
from photocontext.core.boxes import to_pixels
from photocontext.core.cache import Cache
from photocontext.core.folders import BUNDLED
from photocontext.cosmos.detection import THRESHOLD, ground_pairs, out_of_context
from photocontext.cosmos.heads import locate
from photocontext.cosmos.inputs import Inputs
from photocontext.datasets.cosmos import as_captions
from photocontext.datasets.rows import Split
from photocontext.encoders.detector import Detector
from photocontext.encoders.features import Features
from photocontext.encoders.standard import Encoders
from photocontext.grounder.cues import CueInputs
from photocontext.tools.head_files import load_head
from photocontext.tools.reasons import best_reasons, region_in_words
from photocontext.tools.requests import Request

MODELS = BUNDLED / "data" / "models"
ROWS_AT_ONCE = 64
# A user's few photos can afford more pixels than the study's thousands. `best` reads only the detector's boxes,
# classes and confidences, so it needs no retraining for this.
GROUND_DETECTOR = Detector(size=448)

type Answer = dict[str, Any]


def _in_order(
    requests: Sequence[Request], answer: Callable[[Features, Sequence[Request]], list[Answer]]
) -> Iterator[Answer]:
    """Yield an answer or an error for each request. Nothing about the user's photos is kept afterwards."""
    for chunk in batched(requests, ROWS_AT_ONCE):
        usable = [request for request in chunk if not request.error]
        with TemporaryDirectory() as scratch:
            answers = iter(answer(Features(Cache(Path(scratch))), usable) if usable else [])
        yield from ({"error": request.error} if request.error else next(answers) for request in chunk)


def _as_pairs(chunk: Sequence[Request]) -> pd.DataFrame:
    rows = [(each.photo, None, *each.texts) for each in chunk]
    return pd.DataFrame(rows, columns=["photo", "boxes", "caption1", "caption2"])


def check(requests: Sequence[Request], method: str = "cosmos") -> Iterator[Answer]:
    """Judge each photo and its two captions, by the paper's rule or with "best"."""
    return _check_best(requests) if method == "best" else _check_cosmos(requests)


def _check_best(requests: Sequence[Request]) -> Iterator[Answer]:
    grounder, encoders = load_head(MODELS / "grounder.safetensors")[0], Encoders()
    checker = Checker.load(MODELS / "checker.json")

    def answer(features: Features, chunk: Sequence[Request]) -> list[Answer]:
        evidence, rows = Evidence(features, grounder, encoders), _as_pairs(chunk)
        pairs = unordered(rows)
        found = checker.judge(evidence, rows)
        found = found.assign(similarity=evidence.similarity(pairs), names=list(evidence.names(pairs)))
        chances, answers = np.exp(evidence.relations(encoders.entailment, pairs)), []
        for row, request in zip(found.itertuples(), chunk, strict=True):
            reasons = best_reasons(row, checker.min_overlap, chances[:, row.Index], evidence.named(request.texts))
            answers.append(_answer(row, request.size, "best", row.score, reasons))
        return answers

    return _in_order(requests, answer)


def _check_cosmos(requests: Sequence[Request]) -> Iterator[Answer]:
    head, encoders = load_head(MODELS / "matcher.safetensors")[0], Encoders()

    def answer(features: Features, chunk: Sequence[Request]) -> list[Answer]:
        rows = _as_pairs(chunk)
        found = ground_pairs(head, Inputs(features, encoders).encode(as_captions(Split("your pairs", rows))))
        found["similarity"] = features.similarity(encoders.similarity, rows.caption1, rows.caption2)
        found["out_of_context"] = out_of_context(found.iou, found.similarity)
        return [_verdict(row, request.size) for row, request in zip(found.itertuples(), chunk, strict=True)]

    return _in_order(requests, answer)


def _verdict(row: Any, size: tuple[int, int]) -> Answer:
    overlap, similarity = float(row.iou), float(row.similarity)
    where = "the same region" if overlap > THRESHOLD else "different regions"
    meaning = "different things" if similarity < THRESHOLD else "much the same"
    regions = " and ".join(dict.fromkeys(map(region_in_words, (row.box1, row.box2))))
    reasons = [
        f"The captions point to {where} (IoU {overlap:.2f}): {regions}.",
        f"They say {meaning} (similarity {similarity:.2f}).",
    ]
    # The score is above 0.5 just when both of the rule's tests pass.
    return _answer(row, size, "cosmos", min(overlap, 1 - similarity), reasons)


def _answer(row: Any, size: tuple[int, int], method: str, score: float, reasons: list[str]) -> Answer:
    return {
        "out_of_context": bool(row.out_of_context),
        "score": round(float(score), 4),
        "method": method,
        "reasons": reasons,
        "iou": round(float(row.iou), 4),
        "similarity": round(float(row.similarity), 4),
        "box1": to_pixels(row.box1, *size),
        "box2": to_pixels(row.box2, *size),
    }


def ground(requests: Sequence[Request]) -> Iterator[Answer]:
    """Find the box that each phrase means, with `best`."""
    head, encoders = load_head(MODELS / "grounder.safetensors")[0], Encoders(detector=GROUND_DETECTOR)

    def answer(features: Features, chunk: Sequence[Request]) -> list[Answer]:
        rows = pd.DataFrame([(each.photo, *each.texts) for each in chunk], columns=["photo", "text"])
        scores, boxes = locate(head, CueInputs(features, encoders).encode(Split("your phrases", rows)))
        found = zip(chunk, scores, boxes, strict=True)
        return [{"box": to_pixels(box, *each.size), "score": round(float(score), 4)} for each, score, box in found]

    return _in_order(requests, answer)
