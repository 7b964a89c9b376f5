"""`check` and `ground`, as functions and as commands. All input is checked before torch is imported."""

import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from PIL import Image

from photocontext.core.errors import StudyError
from photocontext.core.photos import reduced_and_size
from photocontext.tools.answers import Answer, caveat, find_method, write_check_page
from photocontext.tools.requests import Request, make_request, read_requests

CAPTIONS = ("The first caption", "The second caption")
PICTURES, PAGES = (".png", ".pdf", ".jpg", ".jpeg", ".svg"), (".html", ".htm")

type Photo = str | Path | Image.Image


def check(photo: Photo, caption1: str, caption2: str, method: str = "auto") -> Answer:
    """Say whether two captions of one photo conflict. It cannot say which of them is true.

    `method` is "cosmos" for the paper's rule, or "best" for our checker, which "auto" chooses.
    """
    return _ask(photo, dict(zip(CAPTIONS, (caption1, caption2), strict=True)), find_method(method))


def ground(photo: Photo, phrase: str) -> Answer:
    """Find the `box` that a phrase means, as pixel corners x1, y1, x2, y2."""
    return _ask(photo, {"The phrase": phrase})


def _ask(photo: Photo, texts: dict[str, str], method: str = "") -> Answer:
    if isinstance(photo, Image.Image):
        seen, size = reduced_and_size(photo)
        with TemporaryDirectory() as scratch:
            seen.save(path := Path(scratch, "photo.ppm"))
            return _answer(make_request(path, texts)._replace(size=size), method, seen)
    if not isinstance(photo, str | Path):
        raise StudyError(f"A photo is a path or a PIL image, and this is a {type(photo).__name__}.")
    return _answer(make_request(Path(photo).expanduser(), texts), method)


def _answer(request: Request, method: str, image: Image.Image | None = None) -> Answer:
    if "error" in (found := next(_answers([request], method))):
        raise StudyError(found["error"])
    return Answer(request, found, image)


def _answers(requests: Sequence[Request], method: str) -> Iterator[dict[str, Any]]:
    from photocontext.tools import shipped

    return shipped.check(requests, method) if method else shipped.ground(requests)


def answer_command(
    method: str,
    photo: Path | None,
    texts: Sequence[str],
    table: Path | None,
    images: Path | None,
    as_json: bool,
    plot: Path | None,
    report: Path | None,
    say: Callable[..., None],
) -> None:
    """Do `check` by a method, or with none `ground`, for a photo and its texts or for a table."""
    method = method and find_method(method)
    if table and not (photo or plot):
        requests = read_requests(table, ["caption1", "caption2"] if method else ["phrase"], images)
    elif not photo or table or images or (len(texts) != 2 if method else not texts):
        given, flag = ("CAPTION1 CAPTION2", "--pairs") if method else ("PHRASE...", "--phrases")
        raise StudyError(f"Give either PHOTO {given} [--plot FILE], or {flag} FILE [--images DIR].")
    elif method:
        requests = [make_request(photo, dict(zip(CAPTIONS, texts, strict=True)))]
    else:
        requests = [make_request(photo, {f"Phrase {number}": text}) for number, text in enumerate(texts, 1)]
    for flag, path, kinds in (("--plot", plot, PICTURES), ("--report", report, PAGES)):
        if path and (path.suffix.lower() not in kinds or path.is_dir()):
            raise StudyError(f"{flag} cannot write {path}. End it in {' or '.join(kinds)}.")
        if path and path.exists() and path.samefile(table or requests[0].photo):
            raise StudyError(f"{flag} would write over the {'table' if table else 'photo'}. Give it another name.")
    answers = []
    for request, found in zip(requests, _answers(requests, method), strict=True):
        answers.append(answer := Answer(request, found))
        say(json.dumps(found) if as_json else f"{'error' if 'error' in found else request.photo}: {answer}")
    if method:
        say(caveat(method), err=as_json)
    if report:
        write_check_page(report, requests, [each.json for each in answers], caveat(method))
    if errors := sum("error" in each.json for each in answers):
        raise StudyError(f"{errors} of {len(requests)} rows could not be read. Their lines above say why.")
    if plot:
        answers[0].plot(plot, *answers[1:])
