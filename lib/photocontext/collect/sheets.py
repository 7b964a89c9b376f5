"""The sheets that raters send back, and what they say."""

from collections import Counter
from itertools import permutations
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

import pandas as pd

from photocontext.core.errors import StudyError
from photocontext.datasets.tables import WORKBOOKS, NotATableError, has_header, read_every_column
from photocontext.datasets.workbooks import read_tabs

SCALE = range(1, 6)  # from irrelevant to highly relevant
COLUMNS = ["item", "rating"]
_FEW = 3  # Two people may well give this many ratings alike.
_SHEETS = {".csv", ".tsv", *WORKBOOKS}
_SHEETS_OR_NOTES = {".txt", ".tab", ".json", ".jsonl", ".ndjson", ""}
_ARCHIVES = {".zip", ".7z", ".rar", ".gz"}


class _Rating(NamedTuple):
    item: str
    rater: str
    rating: int
    sheet: str  # the file, and the tab if it has several
    place: str


def plain(cell: object) -> str:
    """Return an item or a name as it is compared. `write_table` may have put an apostrophe before it."""
    return "" if cell is None else normalize("NFKC", str(cell)).strip().lstrip("'").casefold()


def _on_the_scale(cell: object) -> int | None:
    number = pd.to_numeric(plain(cell).replace(",", "."), errors="coerce")
    return int(number) if number in SCALE else None


def read_sheet(path: Path, name: str, items: set[str], problems: Counter[str]) -> list[_Rating]:
    """Return the ratings in one file."""
    rows = []
    for place, values, error in read_every_column(path, COLUMNS, optional=["rater"]):
        where = f"{name}, {place}"
        if error:
            raise StudyError(f"{where}: {error}")
        for column, cell in values.items():
            if "rating" in column and column != "rating" and _on_the_scale(cell):
                raise StudyError(
                    f"{where}: the column {column} seems to hold more ratings. Give each rating a row of its own, "
                    'under rating. If they are something else, take "rating" out of that name.'
                )
        item, said, rating = plain(values["item"]), plain(values["rating"]), _on_the_scale(values["rating"])
        if not said:
            problems["rows with no rating"] += 1
        elif item not in items:
            raise StudyError(f"{where}: this study has no item {item!r}. Is it a total, or from another study?")
        elif rating is None:
            raise StudyError(f"{where}: the rating {said!r} is not a whole number from 1 to 5. Mend or clear it.")
        else:
            rows.append(_Rating(item, plain(values.get("rater")), rating, where.rpartition(", ")[0], where))
    return rows


def read_answers(folder: Path, items: set[str], problems: Counter[str]) -> pd.DataFrame:
    """Return each rating in a folder and below it, once. What is left out is added to `problems`."""
    rows, strays = [], []
    for path in sorted(path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir()):
        name, suffix = path.relative_to(folder), path.suffix.lower()
        # Spreadsheets, JupyterLab and macOS leave locks and old copies under such names.
        is_hidden = any(part.startswith((".", "~$", "__MACOSX")) for part in name.parts)
        if is_hidden or suffix not in _SHEETS | _SHEETS_OR_NOTES | _ARCHIVES:
            strays.append(name)
        elif suffix in _ARCHIVES:
            raise StudyError(f"{path} is an archive, and may hold ratings. Unpack it there, and move it away.")
        else:
            try:
                rows += read_sheet(path, name.as_posix(), items, problems)
            except NotATableError as error:
                if suffix in _SHEETS:
                    raise StudyError(f"{error} Or move the file away, if it has no ratings.") from None
                strays.append(name)
            if suffix in WORKBOOKS:
                _note_unread_tabs(path, name.as_posix(), items, problems)
    if strays:
        problems[f"files that were not read as sheets ({_in_brief(strays)})"] = len(strays)
    given = _without_repeats(pd.DataFrame(rows, columns=_Rating._fields).astype({"rating": float}), problems)
    _refuse_copies(given)
    return given


def _note_unread_tabs(path: Path, name: str, items: set[str], problems: Counter[str]) -> None:
    for tab, lines in read_tabs(path).items():
        if not has_header(lines, COLUMNS):
            unread = [cells for _, cells in lines if items.intersection(map(plain, cells))]
            problems[f'rows of {name}, tab "{tab}", which has no header with item and rating'] = len(unread)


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


def _refuse_copies(given: pd.DataFrame) -> None:
    """Only a name tells a second rater from a copy, or an earlier save, of a sheet."""
    given = given.assign(source=given.sheet.where(given.rater == "", "the rater " + given.rater))
    votes = {source: Counter(zip(rows.item, rows.rating, strict=True)) for source, rows in given.groupby("source")}
    unnamed = set(given.sheet[given.rater == ""])
    for sheet, other in permutations(votes, 2):
        if sheet in unnamed and votes[sheet].total() > _FEW and votes[sheet] <= votes[other]:
            raise StudyError(
                f"{sheet} names no rater, and its ratings all repeat those of {other}. "
                "If it is a copy, move it away. If not, fill in its rater."
            )
