"""The shipped models at work on a user's own photos and texts."""

from collections.abc import Callable, Iterator, Sequence
from itertools import batched, combinations, repeat
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from photocontext.checker.evidence import Evidence
from photocontext.checker.grounds import verdicts
from photocontext.checker.model import Checker
from photocontext.core.boxes import to_pixels
from photocontext.core.cache import Cache
from photocontext.core.errors import StudyError
from photocontext.core.folders import BUNDLED
from photocontext.cosmos.detection import THRESHOLD, ground_pairs, out_of_context
from photocontext.cosmos.heads import Head, locate
from photocontext.cosmos.inputs import Inputs
from photocontext.datasets.captions import is_english
from photocontext.datasets.cosmos import as_captions
from photocontext.datasets.pasted import clean_text
from photocontext.datasets.rows import Split
from photocontext.encoders.features import Features
from photocontext.encoders.standard import Encoders
from photocontext.grounder.cues import CueInputs
from photocontext.grounder.presence import is_found
from photocontext.tools.answers import of_several
from photocontext.tools.methods import find_method
from photocontext.tools.reasons import checker_reasons, rule_reasons
from photocontext.tools.requests import Request, checked_again
from photocontext.tools.stored_heads import load_head

MODELS = BUNDLED / "data" / "models"
ROWS_AT_ONCE = 64
LONGEST = 100  # words of a caption
ENCODERS = Encoders()  # Each loads its weights on first use, and keeps them for the next call.

type Answer = dict[str, Any]


def check(
    requests: Sequence[Request], method: str = "auto", boxes: bool = False, spare_memory: bool = False
) -> Iterator[Answer]:
    """Judge every two captions of each photo, by the paper's rule or with our checker.

    The checker looks at the photo only where that could change its answer or, with `boxes`, always. With `spare_memory`
    it holds the models for words and those for photos in turn, and never both.
    """
    method = find_method(method)

    def answer(features: Features, rows: pd.DataFrame) -> Iterator[Answer]:
        numbers = rows.texts.map(lambda texts: list(combinations(range(1, len(texts) + 1), 2)))
        pairs = rows.assign(numbers=numbers).explode("numbers").reset_index(names="request")
        pairs[["caption1", "caption2"]] = [[row.texts[n - 1] for n in row.numbers] for row in pairs.itertuples()]
        found = _by_rule(features, pairs) if method == "cosmos" else _by_checker(features, pairs, boxes, spare_memory)
        each = map(_pair_answer, pairs.itertuples(), found.itertuples(), repeat(method))
        for own in numbers:
            yield next(each) if len(own) == 1 else of_several([{"captions": list(n)} | next(each) for n in own])

    return in_order(requests, answer)


def _pair_answer(pair: Any, found: Any, method: str) -> Answer:
    texts = dict(zip(pair.numbers, map(clean_text, (pair.caption1, pair.caption2)), strict=True))
    warnings = [f"Caption {n} does not seem to be in English." for n, text in texts.items() if not is_english(text)]
    said = {"out_of_context": bool(found.out_of_context), "score": _rounded(found.score), "reasons": found.reasons}
    said |= {"verdict": str(verdicts(found.score))}
    if warnings:
        unread = ["The models read only English, so the captions were not judged."]
        said |= {"out_of_context": False, "score": 0.5, "reasons": unread, "verdict": "unsure"}
    cut = f"has over {LONGEST} words, and its end may not have been read."
    warnings += [f"Caption {n} {cut}" for n, text in texts.items() if len(text.split()) > LONGEST]
    said |= {
        "warnings": warnings,
        "method": method,
        "iou": _rounded(found.iou),
        "similarity": _rounded(found.similarity),
    }
    boxes = {"box1": to_pixels(found.box1, *pair.size), "box2": to_pixels(found.box2, *pair.size)}
    return said | boxes | {"grounded": bool(getattr(found, "grounded", True))}


def ground(requests: Sequence[Request]) -> Iterator[Answer]:
    """Find the box that each phrase means, with our grounder, and say whether its thing is there at all."""

    def answer(features: Features, rows: pd.DataFrame) -> Iterator[Answer]:
        corpus = CueInputs(features, ENCODERS).encode(Split("your phrases", rows.assign(text=rows.texts.str[0])))
        grounder = _head("grounder")
        scores, boxes = locate(grounder, corpus)
        for size, score, box, found in zip(rows["size"], scores, boxes, is_found(grounder, corpus), strict=True):
            yield {"box": to_pixels(box, *size), "score": _rounded(score), "found": bool(found)}

    return in_order(requests, answer)


def in_order(
    requests: Sequence[Request], answer: Callable[[Features, pd.DataFrame], Iterator[Answer]]
) -> Iterator[Answer]:
    """Yield an answer or an error for each request. Nothing about the user's photos is kept afterwards."""
    for chunk in batched(requests, ROWS_AT_ONCE):
        usable = [(each.photo, each.size, None, each.texts) for each in chunk if not each.error]
        try:
            with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
                rows = pd.DataFrame(usable, columns=["photo", "size", "boxes", "texts"])
                answers = iter(list(answer(Features(Cache(Path(scratch))), rows)) if usable else [])
        except (StudyError, OSError):
            if (again := tuple(map(checked_again, chunk))) == chunk:  # No photo is to blame.
                raise
            yield from in_order(again, answer)
        else:
            yield from ({"error": request.error} if request.error else next(answers) for request in chunk)


def _by_checker(features: Features, rows: pd.DataFrame, boxes: bool, spare_memory: bool) -> pd.DataFrame:
    checker = Checker.load(MODELS / "checker.json")
    evidence = Evidence(features, _head("grounder"), ENCODERS, spare_memory)
    found = checker.judge(evidence, rows, boxes)
    return found.assign(reasons=list(map(checker_reasons, found.itertuples(), rows.numbers)))


def _by_rule(features: Features, rows: pd.DataFrame) -> pd.DataFrame:
    rows = rows.assign(caption1=rows.caption1.map(clean_text), caption2=rows.caption2.map(clean_text))
    found = ground_pairs(_head("matcher"), Inputs(features, ENCODERS).encode(as_captions(Split("your pairs", rows))))
    found["similarity"] = features.similarity(ENCODERS.similarity, rows.caption1, rows.caption2)
    found["out_of_context"] = out_of_context(found.iou, found.similarity)
    found["score"] = np.minimum(found.iou, 1 - found.similarity)  # Above 0.5 just when both of the rule's tests pass.
    return found.assign(reasons=[rule_reasons(row, THRESHOLD) for row in found.itertuples()])


def _head(name: str) -> Head:
    return load_head(MODELS / f"{name}.safetensors")[0]


def _rounded(number: float) -> float:
    return round(float(number), 4)
