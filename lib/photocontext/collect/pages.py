"""Photos and their captions, from saved news pages."""

import re
from collections import Counter
from collections.abc import Iterator
from copy import copy
from pathlib import Path
from typing import Any

import pandas as pd
from bs4 import ParserRejectedMarkup, Tag

from photocontext.collect.saved import SavedPage, page_files, sources
from photocontext.core.errors import StudyError
from photocontext.datasets.captions import is_english, says_something, with_alt_text, without_credit
from photocontext.datasets.figures import captioned, is_caption, is_furniture, lines_of, names
from photocontext.datasets.pasted import clean_text
from photocontext.datasets.rows import MAX_CHARACTERS, Split, UnusableRowError, describe, usable_photo

MAX_PAGE_BYTES = 100_000_000
MIN_SIDE = 100  # Smaller pictures are logos and icons.
CREDITS = (
    "[class*=credit i], [class*=copyright i], [class*=byline i], [class*=attribution i], [class*=photographer i],"
    "[class*=source i], [itemprop*=copyright], [itemprop*=credit], [itemprop=creator], [itemprop=author]"
)
_UNSEEN = (
    "script, style, button, svg, sup:has(a), [hidden], [class*=visually i], [class*=sr-only], [class*=screen-reader],"
    "[class*=off-screen], [class*=offscreen], [class*=hide-caption], [class*=toggle-caption]"
)
_UNFINISHED = re.compile(r"(?i)(\b(a|an|the|and|of|from|in|on|at|for|to|with)|’s|'s|\b\d\d?|,)\s*$")


def read_pages(folder: Path, scratch: Path) -> Split:
    """Return a row for each caption of each photo: `photo`, `text`, `page`, `url` and whether it is `english`.

    A photo must have been saved with its page. One that is embedded in the page is written to `scratch`.
    """
    if not folder.is_dir():
        raise StudyError(f"There is no folder at {folder}. Give the folder that holds your saved pages.")
    problems: Counter[str] = Counter()
    rows: list[dict[str, Any]] = []
    for path in page_files(folder):
        name = path.relative_to(folder).as_posix()
        try:
            if path.stat().st_size > MAX_PAGE_BYTES:
                problems[f"pages of over {MAX_PAGE_BYTES // 10**6} MB ({name})"] += 1
            else:
                rows += _page_rows(SavedPage.open(path), name, folder, scratch, problems)
        except (OSError, ValueError, RecursionError, ParserRejectedMarkup):
            problems[f"pages that cannot be read ({name})"] += 1
    problems.update("pages in Safari's format, .webarchive" for _ in folder.rglob("*.webarchive"))
    if not rows:
        found = describe(problems) or "it has no .html or .mhtml file with a photo"
        raise StudyError(f'{folder} has no captioned photos ({found}). Save each page there as "Web page, complete".')
    captions = pd.DataFrame(rows).drop_duplicates(["photo", "text", "page"], ignore_index=True)
    return Split("your pages", captions, problems)


def _page_rows(
    page: SavedPage, name: str, folder: Path, scratch: Path, problems: Counter[str]
) -> Iterator[dict[str, Any]]:
    address = page.document.select_one('link[rel="canonical"][href], meta[property="og:url"][content]')
    url = str(address.get("href") or address.get("content")) if address else page.address or name
    for image, caption in captioned(page.document):
        try:
            lines, alt = _lines(caption) if caption else [], str(image.get("alt", "")).strip()
            if not (lines or alt):
                raise UnusableRowError("pictures with no caption or alt text")
            if max(len(" ".join(lines)), len(alt)) > MAX_CHARACTERS:
                raise UnusableRowError(f"pictures with a caption of over {MAX_CHARACTERS:,} characters")
            photo = _saved_photo(image, page, folder, scratch)
            if not caption and is_furniture(image):
                raise UnusableRowError("logos, portraits of authors and links to other pages")
            shown = without_credit(" ".join(map(without_credit, lines)))
            texts = [clean_text(text) for text in with_alt_text(shown, without_credit(alt)) if says_something(text)]
            if not texts:
                raise UnusableRowError("pictures with only a credit or a file's name")
        except UnusableRowError as cause:
            problems[str(cause)] += 1
            continue
        yield from ({"photo": photo, "text": t, "page": name, "url": url, "english": is_english(t)} for t in texts)


def _lines(caption: Tag) -> list[str]:
    """Return the lines of a caption that a reader sees, less any element that is marked as a credit."""
    if caption.css.match(CREDITS) and "caption" not in names(caption) and not caption.find(is_caption):
        return []
    caption = copy(caption)
    for each in caption.select(_UNSEEN) + [each for each in caption.select(CREDITS) if not each.find(is_caption)]:
        each.extract()
    for each in reversed(caption.select("cite, small")):  # These mark a credit only after the last sentence.
        whole, own = caption.get_text().strip(), each.get_text().strip()
        before = whole.removesuffix(own)
        if not _UNFINISHED.search(before) and before != whole and (before or each.name == "cite"):
            each.extract()
    return lines_of(caption)


def _saved_photo(image: Tag, page: SavedPage, folder: Path, scratch: Path) -> Path:
    """Return the first of an image's sources that is a photo on disk."""
    cause = UnusableRowError("photos that were not saved with their page")
    for source in sources(image):
        try:
            if path := page.file(source, folder, scratch):
                if min(usable_photo(path)) >= MIN_SIDE:
                    return path
                cause = UnusableRowError(f"pictures under {MIN_SIDE} pixels")
        except (UnusableRowError, ValueError, OSError):
            cause = UnusableRowError("pictures that cannot be read as photos")
    raise cause
