"""Trained heads on disk, and the shipped ones at work on a user's own photos and texts."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import batched, repeat
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save

from photocontext.checker.evidence import Evidence, unordered
from photocontext.checker.model import Checker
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
from photocontext.tools.answers import best_reasons, find_method, rule_reasons
from photocontext.tools.requests import Request, checked_again

MODELS = BUNDLED / "data" / "models"
ROWS_AT_ONCE = 64
ENCODERS = Encoders()  # Each loads its weights on first use, and keeps them for the next call.
GROUND_DETECTOR = ENCODERS.shaped_detector

type Answer = dict[str, Any]


def check(requests: Sequence[Request], method: str = "auto") -> Iterator[Answer]:
    """Judge each photo and its two captions, by the paper's rule or with our checker."""
    method = find_method(method)

    def answer(features: Features, rows: pd.DataFrame) -> Iterator[Answer]:
        for row in (_by_checker if method == "best" else _by_rule)(features, rows).itertuples():
            size, measures = rows["size"][row.Index], {"iou": _rounded(row.iou), "similarity": _rounded(row.similarity)}
            verdict = {"out_of_context": bool(row.out_of_context), "score": _rounded(row.score), "method": method}
            boxes = {"box1": to_pixels(row.box1, *size), "box2": to_pixels(row.box2, *size)}
            yield verdict | {"reasons": row.reasons} | measures | boxes

    return _in_order(requests, ["caption1", "caption2"], answer)


def ground(requests: Sequence[Request]) -> Iterator[Answer]:
    """Find the box that each phrase means, with our better grounder."""

    def answer(features: Features, rows: pd.DataFrame) -> Iterator[Answer]:
        corpus = BetterInputs(features, replace(ENCODERS, shaped_detector=GROUND_DETECTOR)).encode(
            Split("your phrases", rows)
        )
        for size, score, box in zip(rows["size"], *locate(BetterGrounder(_head("grounder")), corpus), strict=True):
            yield {"box": to_pixels(box, *size), "score": _rounded(score)}

    return _in_order(requests, ["text"], answer)


def _in_order(
    requests: Sequence[Request], texts: list[str], answer: Callable[[Features, pd.DataFrame], Iterator[Answer]]
) -> Iterator[Answer]:
    """Yield an answer or an error for each request. Nothing about the user's photos is kept afterwards."""
    for chunk in batched(requests, ROWS_AT_ONCE):
        usable = [(each.photo, each.size, None, *each.texts) for each in chunk if not each.error]
        try:
            with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
                rows = pd.DataFrame(usable, columns=["photo", "size", "boxes", *texts])
                answers = iter(list(answer(Features(Cache(Path(scratch))), rows)) if usable else [])
        except (StudyError, OSError):
            if (again := tuple(map(checked_again, chunk))) == chunk:  # No photo is to blame.
                raise
            yield from _in_order(again, texts, answer)
        else:
            yield from ({"error": request.error} if request.error else next(answers) for request in chunk)


def _by_checker(features: Features, rows: pd.DataFrame) -> pd.DataFrame:
    checker, pairs = Checker.load(MODELS / "checker.json"), unordered(rows)
    found = checker.judge(evidence := Evidence(features, _head("grounder"), ENCODERS), rows)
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
