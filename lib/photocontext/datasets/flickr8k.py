"""Flickr8k (Hodosh, Young and Hockenmaier, 2013): five captions for each photo."""

import re
from collections import Counter, defaultdict
from pathlib import Path

from photocontext.datasets.rows import Split, UnusableRowError, read_text, usable_photo, usable_text

CAPTION_LINE = re.compile(r"\s*(\S+)#\d+\t([^\t]*)")


def photo_paths(folder: Path, split: str, limit: int | None = None) -> list[Path]:
    """Return the first photos that the publisher lists for "train", "dev" or "test"."""
    names = read_text(folder / f"Flickr_8k.{split}Images.txt").split()
    return [folder / "Flicker8k_Dataset" / name for name in dict.fromkeys(names)][:limit]  # The publisher's spelling.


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
