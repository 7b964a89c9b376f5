"""`check --report`: one self-contained HTML page of answers, the most suspicious first."""

import base64
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from photocontext.core.boxes import to_fractions
from photocontext.core.files import atomic
from photocontext.core.pages import render
from photocontext.core.photos import small_jpeg
from photocontext.tools.requests import Request


def write_check_page(path: Path, requests: Sequence[Request], answers: Sequence[dict[str, Any]], caveat: str) -> None:
    """Write each pair with its photo, boxes and reasons, and list the rows that could not be read."""
    pairs: list[dict[str, Any]] = []
    for number, (request, answer) in enumerate(zip(requests, answers, strict=True), 1):
        if "error" not in answer:
            boxes = (100 * to_fractions([answer["box1"], answer["box2"]], *request.size).astype(float)).round(1)
            shown = {"number": number, "name": request.photo.name, "texts": request.texts, "boxes": boxes.tolist()}
            pairs.append(answer | shown | {"jpeg": base64.b64encode(small_jpeg(request.photo, 480)).decode()})
    pairs.sort(key=lambda pair: -pair["score"])
    errors = [answer["error"] for answer in answers if "error" in answer]
    with atomic(path) as scratch:
        scratch.write_text(render("check.html", pairs=pairs, errors=errors, caveat=caveat), "utf-8", errors="replace")
