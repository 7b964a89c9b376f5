"""The sheets that raters send back: which files are sheets, what they say, and which are copies."""

import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

import pandas as pd

from photocontext.core.errors import StudyError
from photocontext.datasets.tables import NotATableError, plain_name, read_table

SCALE = range(1, 6)  # from irrelevant to highly relevant
_FEW = 3  # Two people may well give this many ratings alike.
_ALIKE = 0.9  # A sheet that shares this much with another may be an earlier save of it.
# A file of these kinds may hold ratings, so it is never passed over.
_SHEETS = {".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".xlsb", ".ods", ".numbers", ".zip", ".7z", ".rar", ".gz"}


class _Rating(NamedTuple):
    item: str
    rater: str
    rating: int
    sheet: str  # the file, and the tab if it has several
    place: str


def plain(cell: object) -> str:
    """Return an item or a name as it is compared. `write_table` may have put an apostrophe before it."""
    return "" if cell is None else normalize("NFKC", str(cell)).strip().lstrip("'").casefold()


def read_sheet(path: Path, name: str, items: set[str], problems: Counter[str]) -> list[_Rating]:
    """Return the ratings in one file."""
    rows = []
    for place, values, error in read_table(path, ["item", "rating"], optional=["rater"]):
        where = f"{name}, {place}"
        if error:
            raise StudyError(f"{where}: {error}")
        item, rating, rater = (plain(values.get(column)) for column in ("item", "rating", "rater"))
        if not rating:
            problems["rows with no rating"] += 1
        elif item not in items:
            raise StudyError(f"{where}: this study has no item {item!r}. Is it a total, or from another study?")
        elif (number := pd.to_numeric(rating.replace(",", "."), errors="coerce")) not in SCALE:
            raise StudyError(f"{where}: the rating {rating!r} is not a whole number from 1 to 5. Mend or clear it.")
        else:
            rows.append(_Rating(item, rater, int(number), where.rpartition(", ")[0], where))
    return rows


def read_answers(folder: Path, items: set[str], problems: Counter[str]) -> pd.DataFrame:
    """Return each rating in a folder and below it, once. What is left out or in doubt is added to `problems`."""
    rows, strays = [], []
    for path in sorted(path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir()):
        name = path.relative_to(folder)
        # Spreadsheets, JupyterLab and macOS leave locks and old copies under such names.
        if any(part.startswith((".", "~$", "__MACOSX")) for part in name.parts):
            strays.append(name)
            continue
        try:
            rows += read_sheet(path, name.as_posix(), items, problems)
        except NotATableError as error:
            if path.suffix.lower() in _SHEETS or _names_items(path, items):
                raise StudyError(f"{error} Unpack an archive, and move away a file with no ratings.") from None
            strays.append(name)
        else:
            _note_unread_tabs(path, name.as_posix(), items, problems)
    if strays:
        problems[f"files that were not read as sheets ({_in_brief(strays)})"] = len(strays)
    given = pd.DataFrame(rows, columns=_Rating._fields).astype({"rating": float})
    return _without_copies(_without_repeats(given, problems), problems)


def _names_items(path: Path, items: set[str]) -> bool:
    """Tell a sheet from a note, whatever its header and encoding: UTF-16 only puts zeros between an item's letters."""
    words = re.findall(rb"c[0-9a-f]{10}", path.read_bytes().replace(b"\0", b""))
    return len(items.intersection(map(bytes.decode, words))) > _FEW


def _note_unread_tabs(path: Path, name: str, items: set[str], problems: Counter[str]) -> None:
    if path.suffix.lower() in {".xlsx", ".xlsm"}:
        from photocontext.datasets.workbooks import read_tabs

        for tab, lines in read_tabs(path).items():
            rows = [set(map(plain_name, cells)) for _, cells in lines]
            if not any({"item", "rating"} <= row for row in rows) and (count := sum(bool(row & items) for row in rows)):
                problems[f'rows of {name}, tab "{tab}", which has no header with item and rating'] = count


def _in_brief(files: list[Path]) -> str:
    """Name files. Many of one kind in one folder, such as the photos, are named together."""
    kinds = [file.with_name(f"*{file.suffix}") for file in files]
    count = Counter(kinds)
    names = [kind if count[kind] > 5 else file for file, kind in zip(files, kinds, strict=True)]
    return ", ".join(name.as_posix() for name in dict.fromkeys(names))


def _without_repeats(given: pd.DataFrame, problems: Counter[str]) -> pd.DataFrame:
    """A rater who has a name rates an item once."""
    again = given.duplicated(["item", "rater", "rating"]) & (given.rater != "")
    problems["ratings given twice"], given = int(again.sum()), given[~again]
    if len(clash := given[given.duplicated(["item", "rater"], keep=False) & (given.rater != "")]):
        first, second, *_ = clash.sort_values(["item", "rater"], kind="stable").place
        raise StudyError(f"{first} and {second}: one rater gave one item two ratings. Keep one.")
    return given


def _without_copies(given: pd.DataFrame, problems: Counter[str]) -> pd.DataFrame:
    """A sheet with no name is known by its ratings, whatever their format and order."""
    anonymous = given.rater == ""
    kept = {f"those of {rater!r}": _votes(rows) for rater, rows in given[~anonymous].groupby("rater")}
    # The larger sheets come first, so that a part of one finds it there.
    for sheet, rows in sorted(given[anonymous].groupby("sheet"), key=lambda each: (-len(each[1]), len(str(each[0])))):
        votes = _votes(rows)
        if len(rows) > _FEW and (same := [other for other in kept if kept[other] == votes]):
            problems[f"ratings in {sheet}, which repeat {same[0]} (if it is no copy, fill in its rater)"] = len(rows)
            given = given.drop(rows.index)
            continue
        if alike := [other for other in kept if (votes & kept[other]).total() >= _ALIKE * len(rows)]:
            problems[f"ratings in {sheet}, KEPT though they are like {alike[0]} (if it is a copy, move it)"] = len(rows)
        kept[f"those in {sheet}"] = votes
    return given


def _votes(rows: pd.DataFrame) -> Counter[tuple[str, float]]:
    return Counter(zip(rows.item, rows.rating, strict=True))
