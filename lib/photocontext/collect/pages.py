"""Photos and their captions, from saved news pages."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote
from urllib.request import urlopen

import pandas as pd
from bs4 import BeautifulSoup, Tag

from photocontext.collect.captions import is_english, without_credit
from photocontext.core.errors import StudyError
from photocontext.core.files import atomic, fingerprint
from photocontext.datasets.rows import MAX_CHARACTERS, Split, UnusableRowError, describe, usable_photo

MAX_PAGE_BYTES = 100_000_000
MIN_SIDE = 100  # Smaller pictures are logos and icons.
CREDITS = "cite, small, script, style, button, [class*=credit i], [class*=copyright i], [class*=byline i]"
BLOCKS = ["br", "p", "div", "li", "h1", "h2", "h3", "h4"]


def read_pages(folder: Path, scratch: Path) -> Split:
    """Return a row for each caption of each photo: `photo`, `text`, `page`, `url` and whether it is `english`.

    A photo must have been saved with its page. One that is embedded in the page is written to `scratch`.
    """
    problems: Counter[str] = Counter()
    rows: list[dict[str, Any]] = []
    for page in sorted(
        path for path in folder.rglob("*") if path.suffix.lower() in {".html", ".htm"} and path.is_file()
    ):
        if page.stat().st_size > MAX_PAGE_BYTES:
            raise StudyError(f"{page} is larger than {MAX_PAGE_BYTES // 10**6} MB. Move it out of the folder.")
        rows += _page_rows(page, folder, scratch, problems)
    if not rows:
        found = describe(problems) or "it has no .html file with a photo"
        raise StudyError(f'{folder} has no captioned photos ({found}). Save each page there as "Web page, complete".')
    captions = pd.DataFrame(rows).drop_duplicates(["photo", "text", "page"], ignore_index=True)
    return Split("your pages", captions, problems)


def _page_rows(page: Path, folder: Path, scratch: Path, problems: Counter[str]) -> Iterator[dict[str, Any]]:
    document, name = BeautifulSoup(page.read_bytes(), "html.parser"), page.relative_to(folder).as_posix()
    address = document.select_one('link[rel="canonical"][href], meta[property="og:url"][content]')
    url = str(address.get("href") or address.get("content")) if address else name
    for image in document.find_all("img"):
        try:
            texts = [text for raw in (_figcaption(image), str(image.get("alt", ""))) if (text := without_credit(raw))]
            if not texts:
                raise UnusableRowError("pictures with no caption or alt text")
            if max(map(len, texts)) > MAX_CHARACTERS:
                raise UnusableRowError(f"pictures with a caption of over {MAX_CHARACTERS:,} characters")
            photo = _saved_photo(image, page, folder, scratch)
        except UnusableRowError as cause:
            problems[str(cause)] += 1
            continue
        yield from ({"photo": photo, "text": t, "page": name, "url": url, "english": is_english(t)} for t in texts)


def _figcaption(image: Tag) -> str:
    """Return the caption of the figure that an image is in, less any element that is marked as a credit."""
    figure = image.find_parent("figure")
    own = [each for each in figure.find_all("figcaption") if each.find_parent("figure") is figure] if figure else []
    if not own:
        return ""
    for credit in own[0].select(CREDITS):
        credit.extract()
    for block in own[0].find_all(BLOCKS):
        block.insert_before(" ")
        block.insert_after(" ")
    return own[0].get_text()


def _saved_photo(image: Tag, page: Path, folder: Path, scratch: Path) -> Path:
    """Return the first of an image's sources that is a photo on disk. It must be inside the folder."""
    sources = [str(image.get(name, "")).strip() for name in ("src", "data-src")]
    sources += [each.split()[0] for each in str(image.get("srcset", "")).split(", ") if each.strip()]
    cause = UnusableRowError("photos that were not saved with their page")
    for source in sources:
        try:
            if source.startswith("data:"):
                path = scratch / f"{fingerprint(source)}.jpg"
                with atomic(path) as written, urlopen(source) as embedded:
                    written.write_bytes(embedded.read())
            else:
                path = (page.parent / unquote(re.split("[?#]", source)[0])).resolve()
                if not (path.is_relative_to(folder.resolve()) and path.is_file()):
                    continue
            if min(usable_photo(path)) >= MIN_SIDE:
                return path
            cause = UnusableRowError(f"pictures under {MIN_SIDE} pixels")
        except (UnusableRowError, ValueError, OSError):
            cause = UnusableRowError("pictures that cannot be read as photos")
    raise cause
