"""Posts from Project Gutenberg's illustrated books: a photo, its legend's first sentence, and the text beside it."""

import csv
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise, takewhile
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from photocontext.core.errors import StudyError
from photocontext.core.folders import BUNDLED
from photocontext.datasets.rows import Split, named_photo, read_text
from photocontext.datasets.triples import SHORTEST_PARAGRAPH, Row, gathered

if TYPE_CHECKING:
    from bs4 import BeautifulSoup, Tag

LISTS = BUNDLED / "data" / "gutenberg"
BOOKS, PHOTOS = "books.tsv", "photos.json"  # The second has each book's folder, and the photos used from it.
LONGEST_LEGEND = 2500  # characters. An element with more is a part of the book, and no figure.
HEADINGS = ["h1", "h2", "h3"]
_NOT_PROSE = "[class*=pagenum], .pb, .fnanchor, .footnote, .fnblock, .toc"

_CREDIT_LINE = re.compile(
    r"(?i)^\W*(from (a )?)?(photo(graph)?s?\b|courtesy|copyright|©|(by )?permission|reproduced|(click|larger) )"
    r"|^.{0,70}\b(photos?|collection|archives)\b.{0,30}$|^Associated Press|\]\s*\["
)
_CREDIT_ASIDE = re.compile(r"(?i)\s*\([^()]*\b(photos?|fig\.|enlarge)[^()]*\)|(?<=\.) Photo(graph)?s? (by|in|from) .*")
_NUMBER = re.compile(r"(?i)^((fig(ure|\.)?|plate) ?\d+\w?|\d{1,3}(?=\.))[.:—–\s-]+")
_ABBREVIATION = r"(?<!\b[A-Z])(?<!\b[A-Z][a-z])(?<!\b(?i:mt|st|no|ft|lt|dr|mr|mm))(?<!\b(?i:mrs|gen|col|maj|sgt|pvt))"
_SENTENCE_END = re.compile(rf"{_ABBREVIATION}(?<!\b(?i:capt))[.!?][”\"]?(?= [“\"(A-Z])")
_TOP_AND_BOTTOM = re.compile(r"(?P<top>.+?) \(top\)[.;,]? (?:and )?(?P<bottom>.+?) \(bottom\)[.;,]? ?(?P<rest>.*)")
_WORD = re.compile(r"\b[^\W\d_]+\b")


class Book(NamedTuple):
    """Where a book's page comes from. An `unseen` one has no sibling among the others, and is only tested on."""

    repository: str
    commit: str
    page: Path
    unseen: bool

    @property
    def folder(self) -> str:
        """The folder of its page and pictures."""
        return self.page.parts[0]


def books(lists: Path = LISTS) -> list[Book]:
    """Return the books of the study."""
    rows = csv.DictReader(read_text(lists / BOOKS).splitlines(), delimiter="\t")
    return [Book(row["repository"], row["commit"], Path(row["page"]), row["unseen"] == "1") for row in rows]


def read_gutenberg(folder: Path, lists: Path = LISTS) -> Split:
    """Read the listed photos' posts. A row's `source` is its chapter.

    The paragraph is the rest of the legend if that is long enough (`in_legend`), and else the chapter's nearest.
    """
    if not (lists / BOOKS).exists() or not (lists / PHOTOS).exists():
        raise StudyError(f"{folder} has neither our books nor a {BOOKS} and a {PHOTOS} that list others.")
    if absent := [book.page for book in books(lists) if not (folder / book.page).exists()]:
        raise StudyError(f"{folder / absent[0]} is missing. Remove that book's folder, and download it again.")
    used = json.loads(read_text(lists / PHOTOS))
    listed = {named_photo(folder / book, name) for book, names in used.items() for name in names}
    rows: dict[Path, Row] = {}
    for book in books(lists):
        for row in _posts(folder / book.page):
            if row["photo"] in listed and row["caption"]:
                rows.setdefault(row["photo"], row | {"book": book.folder, "unseen": book.unseen})
    return gathered("Gutenberg", rows.values(), Counter({"photos with no legend": len(listed) - len(rows)}))


def _posts(page: Path) -> Iterator[Row]:
    from bs4 import BeautifulSoup

    from photocontext.datasets.figures import captioned

    document = BeautifulSoup(page.read_bytes(), "html.parser")
    for aside in document.select(_NOT_PROSE):
        aside.extract()
    for note in document.select("div.figcenter + :is(p.note, p.note2)"):  # One book's legends stand after their frames.
        note.find_previous_siblings("div", limit=1)[0].append(note)
    for image in document.find_all("img"):
        _mark_legend(image)
    figures = captioned(document)
    places = _places(document, {id(legend) for _, legend in figures if legend})
    usual_case = _usual_case(document)
    for image, caption, rest in _told(figures):
        chapter, nearest = places[id(image)]
        in_legend = len(rest.split()) >= SHORTEST_PARAGRAPH
        yield {
            "photo": named_photo(page.parent, str(image.get("src", ""))),
            "source": f"{page.parent.name} {chapter}",
            "caption": _without_shouting(caption, usual_case),
            "paragraph": rest if in_legend else nearest,
            "in_legend": in_legend,
        }


def _told(figures: list[tuple["Tag", "Tag | None"]]) -> Iterator[tuple["Tag", str, str]]:
    """Yield each image with its caption and the rest of its legend. One legend may tell of two, top and bottom."""
    for (image, legend), (following, its_own) in pairwise([*figures, (None, None)]):
        if not (image and legend):
            continue
        lines = _lines(legend)
        if both := _TOP_AND_BOTTOM.fullmatch(" ".join(lines)):
            yield image, _sentences(both["top"])[0], both["rest"]
            if following and not its_own:
                yield following, _capitalised(_sentences(both["bottom"])[-1]), both["rest"]
        elif lines:
            sentences = [sentence for line in lines for sentence in _sentences(line)]
            yield image, sentences[0], " ".join(sentences[1:])


def _text(element: "Tag") -> str:
    return " ".join(element.get_text().split())


def _mark_legend(image: "Tag") -> None:
    """Make a figure of an image and the text that follows it in the smallest element round both, up to the next image.

    Each book has its own names for these, so none can be relied on.
    """
    from bs4 import Tag

    branch = image
    while branch.parent and not any(each.get_text(strip=True) for each in branch.next_siblings):
        if branch.parent.get_text(strip=True):
            return
        branch = branch.parent
    frame = branch.parent
    if not frame or frame.name not in {"div", "figure", "td"} or frame.find(HEADINGS):
        return
    if len(_text(frame)) > LONGEST_LEGEND or frame.find("figcaption", recursive=False):
        return
    legend = Tag(name="figcaption")
    legend.extend(list(takewhile(lambda each: not _has_image(each), branch.next_siblings)))
    branch.wrap(Tag(name="figure")).append(legend)


def _has_image(part: object) -> bool:
    from bs4 import Tag

    return isinstance(part, Tag) and (part.name == "img" or part.img is not None)


def _places(document: "BeautifulSoup", legends: set[int]) -> dict[int, tuple[int, str]]:
    """Return each image's chapter, and that chapter's last paragraph before it or, if there is none, its first."""
    chapter, last = 0, ""
    firsts: dict[int, str] = {}
    places = {}
    for part in document.find_all([*HEADINGS, "p", "img"]):
        if part.name in HEADINGS:
            chapter, last = chapter + 1, ""
        elif part.name == "img":
            places[id(part)] = chapter, last
        elif legends.isdisjoint(map(id, [part, *part.parents])) and len(_text(part).split()) >= SHORTEST_PARAGRAPH:
            last = _text(part)
            firsts.setdefault(chapter, last)
    return {image: (chapter, before or firsts.get(chapter, "")) for image, (chapter, before) in places.items()}


def _lines(legend: "Tag") -> list[str]:
    """Return a legend's lines, less its credits and its number."""
    from photocontext.datasets.figures import lines_of

    lines = [_CREDIT_ASIDE.sub("", _NUMBER.sub("", line)) for line in lines_of(legend)]
    return [line for line in lines if _WORD.search(line) and not _CREDIT_LINE.search(line)]


def _sentences(line: str) -> list[str]:
    ends = [0, *(found.end() for found in _SENTENCE_END.finditer(line)), len(line)]
    return [line[start:end].strip() for start, end in pairwise(ends)]


def _usual_case(document: "BeautifulSoup") -> dict[str, str]:
    """Return how the book most often writes each word inside a sentence."""
    spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for word in re.findall(r"(?<=[a-z,]\s)[^\W\d_]+", document.get_text()):
        spellings[word.lower()][word] += 1
    return {word: counts.most_common(1)[0][0] for word, counts in spellings.items()}


def _without_shouting(caption: str, usual_case: dict[str, str]) -> str:
    """Put words that are all capitals in the book's own case, so that names can be told from other words."""

    def usual(word: re.Match[str]) -> str:
        is_initial = len(word[0]) == 1 and caption[word.end() :].startswith(".")
        if is_initial or not word[0].isupper():
            return word[0]
        return usual_case.get(word[0].lower(), word[0].lower())

    if not re.search(r"[A-Z]{4}", caption):
        return caption
    return _capitalised(re.sub(r"(?<=\w['’])S\b", "s", _WORD.sub(usual, caption)))


def _capitalised(text: str) -> str:
    return re.sub(r"[^\W_]", lambda first: first[0].upper(), text, count=1)
