"""Flickr8k's five captions for each photo (Hodosh et al., 2013), and Entities' boxes (Plummer et al., 2015)."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np
from defusedxml.ElementTree import ParseError, fromstring

from photocontext.core.boxes import union
from photocontext.core.errors import StudyError
from photocontext.datasets.rows import (
    Split,
    UnusableRowError,
    named_photo,
    read_text,
    usable_boxes,
    usable_photo,
    usable_text,
)

CAPTION_LINE = re.compile(r"\s*(\S+)#\d+\t([^\t]*)")


def photo_paths(folder: Path, split: str, limit: int | None = None) -> list[Path]:
    """Return the first photos that the publisher lists for "train", "dev" or "test"."""
    names = read_text(folder / f"Flickr_8k.{split}Images.txt").split()
    photos = folder / "Flicker8k_Dataset"  # The publisher's spelling.
    return [named_photo(photos, name) for name in list(dict.fromkeys(names))[:limit]]


def read_captions(folder: Path, split: str, limit: int | None = None) -> Split:
    """Read a split: one row per caption, with `photo` and `text`. It stores no `boxes`."""
    problems: Counter[str] = Counter()
    captions = defaultdict(list)
    for line in filter(str.strip, read_text(folder / "Flickr8k.token.txt").split("\n")):
        if match := CAPTION_LINE.match(line):
            captions[match[1].lower()].append(match[2])
        else:
            problems["lines that are not name#number, a tab and a caption"] += 1
    rows = []
    for photo in photo_paths(folder, split, limit):
        problems["photos with no caption"] += photo.name.lower() not in captions
        for caption in captions[photo.name.lower()]:
            try:
                usable_photo(photo)
                rows.append({"photo": photo, "boxes": None, "text": usable_text(caption)})
            except UnusableRowError as cause:
                problems[str(cause)] += 1
    return Split.of(f"Flickr8k {split}", rows, problems)


PHRASE = re.compile(r"\[/EN#(\d+)/(\S+) ([^\]]*[^\]\s])\s*\]")


def read_phrases(archive: Path, photos: Sequence[Path], split: str) -> Split:
    """Read the phrases of some Flickr8k photos: one row each, with `photo`, `text`, true `boxes` and `target`.

    Phrases of one `chain` mean one thing, whose `kind` is such as people or clothing.
    A phrase's target is the union of its boxes, and the photo's true boxes are the distinct targets.
    A phrase with no box cannot be scored. Training keeps it, since dropping it would use the box labels.
    """
    problems: Counter[str] = Counter()
    rows = []
    try:
        with ZipFile(archive) as files:
            for photo in photos:
                rows += _phrases_of(files, photo, problems)
    except (OSError, BadZipFile) as error:
        raise StudyError(f"{archive} cannot be read ({error}). Download it again.") from None
    if split != "train":
        problems["phrases with no box"] += sum(row["target"] is None for row in rows)
        rows = [row for row in rows if row["target"] is not None]
    return Split.of(f"Entities {split}", rows, problems)


def _phrases_of(files: ZipFile, photo: Path, problems: Counter[str]) -> list[dict[str, Any]]:
    number = photo.name.split("_")[0]
    try:
        phrases = PHRASE.findall(files.read(f"Sentences/{number}.txt").decode("utf-8-sig"))
        targets = _targets(fromstring(files.read(f"Annotations/{number}.xml")), problems)
    except KeyError:
        problems["photos with no annotation"] += 1
        return []
    except (ParseError, ValueError, TypeError):
        problems["photos whose annotation is broken"] += 1
        return []
    visual = [(chain, kind.split("/")[0], text) for chain, kind, text in phrases if kind != "notvisual"]
    problems["phrases marked as not visual"] += len(phrases) - len(visual)
    try:
        usable_photo(photo)
    except UnusableRowError as cause:
        problems[str(cause)] += len(visual)
        return []
    boxes = np.unique(np.array(list(targets.values()), dtype=np.float32).reshape(-1, 4), axis=0)
    rows = [{"text": text, "target": targets.get(chain), "chain": chain, "kind": kind} for chain, kind, text in visual]
    return [{"photo": photo, "boxes": boxes} | row for row in rows]


def _targets(annotation: Any, problems: Counter[str]) -> dict[str, np.ndarray]:
    """Return the union of each chain's boxes, as fractions of the size that the annotation declares."""
    width, height = (float(annotation.findtext(f"size/{side}")) for side in ("width", "height"))
    chains = defaultdict(list)
    for thing in annotation.iterfind("object[bndbox]"):
        x1, y1, x2, y2 = (float(thing.findtext(f"bndbox/{corner}")) for corner in ("xmin", "ymin", "xmax", "ymax"))
        # The corners are pixel numbers from 1, both included.
        for box in usable_boxes([x1 - 1, y1 - 1, x2, y2], width, height, problems):
            for name in thing.iterfind("name"):
                chains[name.text].append(box)
    return {chain: union(np.stack(boxes)) for chain, boxes in chains.items()}
