"""Trained heads on disk, and the shipped ones at work on a user's own photos and texts."""

import json
from collections.abc import Callable, Iterator, Sequence
from itertools import batched, combinations, repeat
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save

from photocontext.checker.evidence import Evidence, unordered
from photocontext.checker.grounds import verdicts
from photocontext.checker.model import Checker
from photocontext.collect.captions import is_english
from photocontext.core.boxes import to_pixels
from photocontext.core.cache import Cache
from photocontext.core.devices import device
from photocontext.core.errors import StudyError
from photocontext.core.files import stored_json, write_file
from photocontext.core.folders import BUNDLED
from photocontext.cosmos.detection import THRESHOLD, ground_pairs, out_of_context
from photocontext.cosmos.heads import Head, locate
from photocontext.cosmos.inputs import Inputs
from photocontext.cosmos.matching import Matcher
from photocontext.datasets.cosmos import as_captions
from photocontext.datasets.rows import Split
from photocontext.encoders.features import Features
from photocontext.encoders.standard import Encoders
from photocontext.grounder.better import BetterGrounder, BetterInputs
from photocontext.grounder.model import Grounder
from photocontext.tools.answers import of_several
from photocontext.tools.methods import find_method
from photocontext.tools.reasons import best_reasons, cascade_reasons, rule_reasons
from photocontext.tools.requests import Request, checked_again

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
    texts = dict(zip(pair.numbers, (pair.caption1, pair.caption2), strict=True))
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
    """Find the box that each phrase means, with our better grounder."""

    def answer(features: Features, rows: pd.DataFrame) -> Iterator[Answer]:
        corpus = BetterInputs(features, ENCODERS).encode(Split("your phrases", rows.assign(text=rows.texts.str[0])))
        for size, score, box in zip(rows["size"], *locate(BetterGrounder(_head("grounder")), corpus), strict=True):
            yield {"box": to_pixels(box, *size), "score": _rounded(score)}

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
    if isinstance(checker, Checker):
        return _by_first_checker(checker, evidence, rows)
    found = checker.judge(evidence, rows, boxes)
    return found.assign(reasons=list(map(cascade_reasons, found.itertuples(), rows.numbers)))


def _by_first_checker(checker: Checker, evidence: Evidence, rows: pd.DataFrame) -> pd.DataFrame:
    found, pairs = checker.judge(evidence, rows), unordered(rows)
    found = found.assign(similarity=evidence.similarity(pairs), names=list(evidence.names(pairs)))
    chances = np.exp(evidence.relations(ENCODERS.entailment, pairs)).swapaxes(0, 1)
    named = map(evidence.named, zip(rows.caption1, rows.caption2, strict=True))
    reasons = map(best_reasons, found.itertuples(), repeat(checker.min_overlap), chances, named)
    return found.assign(reasons=list(reasons))


def _by_rule(features: Features, rows: pd.DataFrame) -> pd.DataFrame:
    found = ground_pairs(_head("matcher"), Inputs(features, ENCODERS).encode(as_captions(Split("your pairs", rows))))
    found["similarity"] = features.similarity(ENCODERS.similarity, rows.caption1, rows.caption2)
    found["out_of_context"] = out_of_context(found.iou, found.similarity)
    found["score"] = np.minimum(found.iou, 1 - found.similarity)  # Above 0.5 just when both of the rule's tests pass.
    return found.assign(reasons=[rule_reasons(row, THRESHOLD) for row in found.itertuples()])


def _head(name: str) -> Head:
    return load_head(MODELS / f"{name}.safetensors")[0]


def _rounded(number: float) -> float:
    return round(float(number), 4)


FORMAT_VERSION = 1
KINDS = {"Matcher": Matcher, "Grounder": Grounder}


def save_head(head: Head, path: Path, **about: Any) -> None:
    """Write a head. The same weights and settings give the same bytes."""
    kind = type(head).__name__ if type(head) in KINDS.values() else f"your {type(head).__name__}"
    header = {"format_version": FORMAT_VERSION, "kind": kind, "settings": head.settings} | about
    weights = {name: tensor.half().cpu().contiguous() for name, tensor in head.state_dict().items()}
    write_file(path, save(weights, metadata={"photocontext": json.dumps(header)}))


def _header(path: Path) -> str:
    try:
        with safe_open(path, "pt") as file:
            return str(file.metadata()["photocontext"])
    except SafetensorError as error:
        raise ValueError(error) from None


def load_head(path: Path, kind: Any = None) -> tuple[Head, dict[str, Any]]:
    """Return a head, ready to use, and what its file says about it. A head of your own needs its class as `kind`."""
    fault = "is not a trained head ({}). Restore it, or run its notebook again."
    with stored_json(path, FORMAT_VERSION, fault, _header) as header:
        if not (kind := kind or KINDS.get(header["kind"])):
            raise StudyError(f"{path} holds {header['kind']}. Pass that class as `kind`, or run its notebook again.")
        head = kind(**header["settings"])
        head.load_state_dict(load_file(path))
    return head.eval().to(device()), header
