"""Photos with a caption and a paragraph that people wrote: Concadia, Saylor's textbooks, or any table of them."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from photocontext.core.errors import StudyError
from photocontext.datasets.rows import (
    Split,
    UnusableRowError,
    check_photos,
    named_photo,
    read_text,
    usable_photo,
    usable_text,
)
from photocontext.datasets.tables import read_table

CONCADIA_SAMPLE, CONCADIA_FULL = ("trial_info/exp_sample.json", "images"), ("wiki_split.json", "resized")
PHOTOGRAPHS = "photographs.txt"
MAX_PARAGRAPH = 20_000  # characters
SHORTEST_PARAGRAPH = 20  # words, in a textbook

type Row = dict[str, Any]


def gathered(name: str, found: Iterable[Row], problems: Counter[str]) -> Split:
    """Keep the usable rows. Each has `photo`, `caption`, `paragraph`, and a `source` whose rows belong together."""
    found, rows = list(found), []
    check_photos(row["photo"] for row in found)
    for row in found:
        try:
            texts = {"caption": usable_text(row["caption"]), "paragraph": usable_text(row["paragraph"], MAX_PARAGRAPH)}
            usable_photo(row["photo"])
            rows.append(row | {side: " ".join(text.split()) for side, text in texts.items()})
        except UnusableRowError as cause:
            problems[str(cause)] += 1
    return Split.of(name, rows, problems)


def read_concadia(folder: Path, full: bool = False) -> Split:
    """Read the sample of Concadia's rating experiment (Kreiss et al., 2022) or, with `full`, all of it if it is there.

    A row's `description` is its alt text, and its `source` is its article.
    """
    wanted = [CONCADIA_FULL, CONCADIA_SAMPLE] if full else [CONCADIA_SAMPLE]
    file, images = next((each for each in wanted if (folder / each[0]).exists()), CONCADIA_SAMPLE)
    text = read_text(folder / file)
    try:
        items = json.JSONDecoder().raw_decode(text, text.index("{"))[0]["images"]  # The sample is a script's variable.
        rows = [
            {"photo": named_photo(folder / images, each["filename"]), "source": str(each["article_id"])}
            | {"caption": each["caption"]["raw"], "paragraph": each["context"]["raw"]}
            | {"description": " ".join(each["description"]["raw"].split())}
            for each in items
        ]
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise StudyError(f"{folder / file} is not Concadia as published ({error!r}). Download it again.") from None
    return gathered("Concadia", rows, Counter())


def read_saylor(folder: Path) -> Split:
    """Read every book's figures, or just those that photographs.txt lists. A row's `source` is its chapter."""
    rows = [row for page in sorted(folder.glob("*/s*.html")) for row in _figures(page)]
    if (folder / PHOTOGRAPHS).exists():
        listed = {named_photo(folder, line) for line in read_text(folder / PHOTOGRAPHS).splitlines()}
        rows = [row for row in rows if row["photo"] in listed]
    return gathered("Saylor", rows, Counter())


def _figures(page: Path) -> Iterator[Row]:
    """Yield each figure, with its text or else its title, and the last paragraph of some length before it."""
    from bs4 import BeautifulSoup

    if "figure" not in (text := read_text(page)):
        return
    soup, paragraph = BeautifulSoup(text, "html.parser"), ""
    for aside in soup.select(".footnote, .glossdef, .title-prefix, .copyright"):
        aside.extract()
    for part in soup.select("p.para, div.figure, div.informalfigure"):
        if part.name == "p":
            is_prose = not part.find_parent("div", class_=["figure", "informalfigure"])
            paragraph = part.text if is_prose and len(part.text.split()) >= SHORTEST_PARAGRAPH else paragraph
        elif image := part.select_one("img[src]"):
            said = (each.text for kind in ("p.para", "p.title") for each in part.select(kind) if each.text.strip())
            chapter = f"{page.parent.name} {re.split('[-.]', page.name)[0]}"
            photo = named_photo(page.parent, str(image["src"]))
            yield {"photo": photo, "source": chapter, "caption": next(said, ""), "paragraph": paragraph}


def read_triples(path: Path, images: Path | None = None) -> Split:
    """Read a table of `image`, `paragraph` and `caption`. Rows with one `source`, if it has that, stay in one fold."""
    rows, problems = [], Counter[str]()
    for place, values, error in read_table(path, ["image", "paragraph", "caption"], ["source"]):
        if error:
            problems[f"unreadable rows, such as {place} ({error})"] += 1
        else:
            photo = named_photo(images or path.parent, str(values.pop("image")))
            rows.append(values | {"photo": photo, "source": str(values.get("source") or "").strip() or place})
    return gathered(path.name, rows, problems)
