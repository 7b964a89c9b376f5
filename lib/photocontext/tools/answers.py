"""What `check` and `ground` answer: as JSON, in words, as a picture, and as a page."""

import base64
import io
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from photocontext.core.boxes import Boxes, area, to_fractions
from photocontext.core.errors import StudyError
from photocontext.core.files import write_file
from photocontext.core.folders import recorded_results
from photocontext.core.pages import render
from photocontext.core.photos import small_jpeg
from photocontext.core.results import load_table
from photocontext.tools.requests import Request


@dataclass(frozen=True)
class Answer:
    """The command's JSON keys are its attributes, and `json` holds them all. In a notebook it draws itself."""

    request: Request
    json: dict[str, Any]
    image: Image.Image | None = None  # The photo, if it came from no file.

    def __getattr__(self, key: str) -> Any:
        return self.json[key] if key in vars(self).get("json", ()) else object.__getattribute__(self, key)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.json]

    def __repr__(self) -> str:
        if "box" in self.json:
            return f"{self.request.texts[0]!r} is at {self.box} (score {self.score:.2f})"
        return self.json.get("error") or self.request.error or " ".join(self._sentences)

    @property
    def _sentences(self) -> list[str]:
        return [f"{'not ' * (not self.out_of_context)}out of context.", *self.reasons] if "reasons" in self.json else []

    def _repr_png_(self) -> bytes:
        _draw([self], png := io.BytesIO(), "png")
        return png.getvalue()

    def plot(self, path: str | Path, *others: "Answer") -> None:
        """Write the photo with its boxes, and those of other answers about it, as .png, .pdf, .jpg or .svg."""
        _draw([self, *others], picture := io.BytesIO(), Path(path).suffix[1:])
        write_file(Path(path), picture.getvalue())


def _boxes(request: Request, answer: dict[str, Any]) -> Boxes:
    return to_fractions([answer[key] for key in ("box", "box1", "box2") if key in answer], *request.size)


def _draw(answers: Sequence[Answer], file: io.BytesIO, kind: str) -> None:
    from photocontext.core.drawing import grounded_texts, save_picture

    first, texts = answers[0], [text for each in answers for text in each.request.texts]
    title = "\n".join(textwrap.fill(each[0].upper() + each[1:], 75) for each in first._sentences)
    boxes = [box for each in answers for box in _boxes(each.request, each.json)]
    save_picture(grounded_texts(first.image or first.request.photo, texts, boxes, title), file, kind)


def write_check_page(path: Path, requests: Sequence[Request], answers: Sequence[dict[str, Any]], caveat: str) -> None:
    """Write one self-contained page: each pair, the most suspicious first, then the rows that could not be read."""
    pairs: list[dict[str, Any]] = []
    for number, (request, answer) in enumerate(zip(requests, answers, strict=True), 1):
        if "error" not in answer:
            boxes = (100 * _boxes(request, answer).astype(float)).round(1)
            shown = {"number": number, "name": request.photo.name, "texts": request.texts, "boxes": boxes.tolist()}
            pairs.append(answer | shown | {"jpeg": _thumbnail(request.photo)})
    pairs.sort(key=lambda pair: -pair["score"])
    errors = [answer["error"] for answer in answers if "error" in answer]
    write_file(path, render("check.html", pairs=pairs, errors=errors, caveat=caveat))


def _thumbnail(photo: Path) -> str:
    try:
        return base64.b64encode(small_jpeg(photo, 480)).decode()
    except StudyError:  # It has gone since it was judged. The verdict stands.
        return ""


KINDS = {"who": "people", "where": "places", "when": "dates"}
# The recorded row that says how often each method was right.
RECORDED = {"best": "best", "cosmos": "faithful rule"}


def region_in_words(box: np.ndarray) -> str:
    """Say where a box is."""
    if area(box) > 0.8:
        return "the whole photo"
    x, y = ((box[:2] + box[2:]) / 2 * 5).astype(int).clip(0, 4)
    place = f"{('top', 'top', '', 'bottom', 'bottom')[y]} {('left', 'left', '', 'right', 'right')[x]}"
    return f"the {place.strip() or 'middle'} of the photo"


def best_reasons(
    row: Any, min_overlap: float, chances: np.ndarray, names: Sequence[Mapping[str, list[str]]]
) -> list[str]:
    """Explain one row of `Checker.judge`, which also has its `similarity` and its `names` cue.

    `chances` are those of entailment, neither and contradiction, each way round.
    """
    subjects = [textwrap.shorten(subject, 60, placeholder="…") for subject in (row.subject1, row.subject2)]
    reasons = [
        f"Caption {number} is about “{subject}”, and points to {region_in_words(box)}."
        for number, subject, box in zip((1, 2), subjects, (row.box1, row.box2), strict=True)
    ]
    apart = "are different things, so both captions can be true"
    same = "may well be one thing" if row.overlap > min_overlap else apart
    reasons.append(f"These {same} (overlap {row.overlap:.2f}).")
    follows, _, contradicts = chances.max(axis=0)
    relation = "The captions contradict each other" if contradicts > follows else "One caption follows from the other"
    if max(follows, contradicts) < 0.5:
        relation = "Neither caption follows from the other, or plainly contradicts it"
    reasons.append(f"{relation} (contradiction {contradicts:.2f}, similarity {row.similarity:.2f}).")
    for (kind, plural), conflict in zip(KINDS.items(), row.names, strict=True):
        if conflict > 0:
            sides = " against ".join(", ".join(each[kind]) for each in names)
            reasons.append(f"They name different {plural}: {sides}.")
    verdict = "conflict" if row.conflict > 0.5 else "do not conflict"
    return [*reasons, f"On balance their words {verdict}{', but it is a close call' * bool(row.close_call)}."]


def rule_reasons(row: Any, threshold: float) -> list[str]:
    """Explain the paper's rule on one pair, from its boxes, their `iou` and its `similarity`."""
    where = "the same region" if row.iou > threshold else "different regions"
    meaning = "different things" if row.similarity < threshold else "much the same"
    regions = " and ".join(dict.fromkeys(map(region_in_words, (row.box1, row.box2))))
    points = f"The captions point to {where} (IoU {row.iou:.2f}): {regions}."
    return [points, f"They say {meaning} (similarity {row.similarity:.2f})."]


def find_method(name: str) -> str:
    """Return the method of that name. "auto" is the one that did better on the benchmark's dev part."""
    if name not in ("auto", *RECORDED):
        raise StudyError(f'There is no method "{name}". Choose one of auto, {", ".join(RECORDED)}.')
    return "best" if name == "auto" else name


def caveat(method: str) -> str:
    """Say what an answer is worth."""
    words = "This finds conflict between two captions. It cannot tell which of them is true."
    if table := load_table(recorded_results("laptop"), "cosmos_best"):
        rows = table.means[(table.means.variant == RECORDED[find_method(method)]) & (table.means.metric == "accuracy")]
        row = rows[rows.dataset == "COSMOS test part"].iloc[0]
        words += f" On {row.n} held-out pairs of the COSMOS benchmark, this method was wrong on {1 - row.value:.0%}."
    return words
