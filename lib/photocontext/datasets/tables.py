"""Tables as people save them: CSV with any usual separator, Excel, JSON Lines or one JSON array."""

import csv
import json
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import dropwhile
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from photocontext.core.errors import StudyError
from photocontext.core.files import write_file
from photocontext.datasets.rows import read_text

MAX_FILE_BYTES = 200_000_000
FORMULA = re.compile(r"\s*[-=+@]")
ALIASES = {"imglocalpath": "image", "contextlabel": "label"}  # COSMOS's own names for the columns.
WORKBOOKS = {".xlsx", ".xlsm", ".xls", ".xlsb", ".ods", ".numbers"}  # The last four are named only to be refused.
_FAILED_FORMULAS = {"#N/A", "#NAME?", "#REF!", "#VALUE!", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!", "#CALC!", "#ERROR!"}
_PHOTO_NAME = re.compile(r"\.(jpe?g|png|gif|bmp|tiff?|webp|avif|hei[cf])\W*$", re.IGNORECASE)
# Python refuses to make an int of thousands of digits.
_JSON = json.JSONDecoder(strict=False, parse_int=lambda digits: int(digits) if len(digits) < 600 else float(digits))


class NotATableError(StudyError):
    """The file can be read, but has no header with the columns asked for."""


class Record(NamedTuple):
    """One row and where it stands in its file. A row that cannot be read has an `error` and no values."""

    place: str
    values: dict[str, Any]
    error: str = ""


type Line = tuple[str, list[str]]  # A place, and its cells.


def read_table(path: Path, columns: Sequence[str], optional: Sequence[str] = ()) -> list[Record]:
    """Return the given columns of every row that is not blank, in order, and the optional ones that it has.

    A workbook gives the rows of every tab that has the header.
    """
    wanted = [*columns, *optional]
    return [
        Record(place, {name: values[name] for name in wanted if name in values}, error)
        for place, values, error in read_every_column(path, columns, optional)
    ]


def read_every_column(path: Path, columns: Sequence[str], optional: Sequence[str] = ()) -> list[Record]:
    """Do `read_table`, but keep the other columns too, unchecked, each under its `plain_name`."""
    if path.is_file() and path.stat().st_size > MAX_FILE_BYTES:
        raise StudyError(f"{path} is larger than {MAX_FILE_BYTES // 10**6} MB. Split it into smaller files.")
    if path.suffix.lower() in WORKBOOKS and path.is_file():
        records = _from_workbook(path, columns, optional)
    else:
        records = _from_text(path, columns, optional)
    if not records:
        raise StudyError(f"{path} has no rows. Add one with {', '.join(columns)}.")
    return records


def write_table(path: Path, rows: pd.DataFrame) -> None:
    """Write CSV for people to open in a spreadsheet. An apostrophe keeps a text such as "=1+1" from being run."""
    safe = rows.map(lambda cell: f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell)
    write_file(path, safe.to_csv(index=False).encode("utf-8-sig", errors="replace"))


def json_records(path: Path, text: str) -> list[Record]:
    """Return the objects of a JSON array or of JSON Lines. A broken line spoils only itself."""
    try:
        whole = _JSON.decode(text)
    except (ValueError, RecursionError) as error:
        if text.lstrip().startswith("[") and path.suffix.lower() != ".jsonl":
            raise StudyError(f"{path} is not valid JSON ({error}). Mend it there.") from None
        return [_json_line(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    items = whole if isinstance(whole, list) else [whole]
    return [_json_object(f"item {number}", item) for number, item in enumerate(items, 1)]


def _json_line(number: int, line: str) -> Record:
    try:
        return _json_object(f"line {number}", _JSON.decode(line))
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", "it is nested too deeply")
        return Record(f"line {number}", {}, f"This is not valid JSON ({cause}). Put one object on each line.")


def _json_object(place: str, item: object) -> Record:
    if isinstance(item, dict):
        return Record(place, item)
    return Record(place, {}, "This is not a JSON object. Give each row as one.")


@lru_cache(maxsize=1024)
def plain_name(name: str) -> str:
    """Return a column's name without its letter case, spaces and punctuation."""
    plain = re.sub(r"[\W_]", "", name.casefold())
    return ALIASES.get(plain, plain)


def is_header(cells: list[str], columns: Sequence[str]) -> bool:
    """Say whether a line names all the columns."""
    return set(columns) <= set(map(plain_name, cells))


def has_header(lines: list[Line], columns: Sequence[str]) -> bool:
    """Say whether any line does."""
    return any(is_header(cells, columns) for _, cells in lines)


def split_csv(path: Path, text: str, columns: Sequence[str]) -> tuple[str, list[Line]]:
    """Return the separator with which a file's text has a header of the columns, and all its lines."""
    for separator in ",;\t|":
        lines = list(_lines(text, separator, columns))
        if has_header(lines, columns):
            return separator, lines
    raise _no_header(path, columns)


def _no_header(path: Path, columns: Sequence[str]) -> NotATableError:
    return NotATableError(f"{path} has no header with the columns {', '.join(columns)}. Add one above the rows.")


def _from_workbook(path: Path, columns: Sequence[str], optional: Sequence[str]) -> list[Record]:
    from photocontext.datasets.workbooks import read_tabs

    tabs = {tab: lines for tab, lines in read_tabs(path).items() if has_header(lines, columns)}
    if not tabs:
        raise _no_header(path, columns)
    records = []
    for tab, lines in tabs.items():
        prefix = f'tab "{tab}", ' if len(tabs) > 1 else ""
        named = [(prefix + place, cells) for place, cells in lines]
        records += _below_header(path, named, columns, optional, on_grid=True)
    return records


def _from_text(path: Path, columns: Sequence[str], optional: Sequence[str]) -> list[Record]:
    text = read_text(path)
    if not text.lstrip().startswith("{") and path.suffix.lower() not in {".json", ".jsonl"}:
        _, lines = split_csv(path, text, columns)
        return _below_header(path, lines, columns, optional)
    records = json_records(path, text)
    if records and not any(plain_name(name) in columns for record in records for name in record.values):
        raise NotATableError(f"{path} has no row with {', '.join(columns)}. {records[0].error or 'Add them.'}")
    return [record if record.error else _json_row(record, columns, optional) for record in records]


def _json_row(record: Record, columns: Sequence[str], optional: Sequence[str]) -> Record:
    names = [plain_name(name) for name in record.values]
    wanted = [*columns, *(column for column in optional if column in names)]
    if unclear := [column for column in wanted if names.count(column) != 1]:
        return Record(record.place, {}, f"This row needs exactly one {' and one '.join(unclear)}.")
    return Record(record.place, dict(zip(names, record.values.values(), strict=True)))


def _lines(text: str, separator: str, columns: Sequence[str]) -> Iterator[Line]:
    """Split text into rows of cells. On a line whose quotes do not enclose cells, they are part of the text."""
    lines, start, width = text.split("\n"), 0, 0
    while start < len(lines):
        rest = (lines[index] + "\n" for index in range(start, len(lines)))
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            cells, end = next(reader), start + reader.line_num
            is_misquoted = end > start + 1 and _are_rows(lines[start:end], separator, width)
        except csv.Error:
            is_misquoted = True
        if is_misquoted:
            cells, end = lines[start].split(separator), start + 1
        if not width and is_header(cells, columns):
            width = len(cells)
        yield f"line {end}" if end == start + 1 else f"lines {start + 1} to {end}", cells
        start = end


def _are_rows(lines: list[str], separator: str, width: int) -> bool:
    """Tell the rows between two stray quotes from the lines of one cell: they fill the header, and name photos."""
    rows = [line.split(separator) for line in lines]
    whole = [cells for cells in rows if len(cells) >= width]
    photos = [column for cells in whole for column, cell in enumerate(cells) if _PHOTO_NAME.search(cell)]
    return len(photos) > len(set(photos))


def _below_header(
    path: Path, lines: list[Line], columns: Sequence[str], optional: Sequence[str], on_grid: bool = False
) -> list[Record]:
    """Return the rows below the header, less blank ones and the header's repeats."""
    (_, names), *rows = dropwhile(lambda line: not is_header(line[1], columns), lines)
    header = [plain_name(name) for name in names]
    wanted = [*columns, *optional]
    if repeated := [column for column in wanted if header.count(column) > 1]:
        raise StudyError(f"{path} has more than one column named {repeated[0]}. Keep one.")
    records = []
    for place, cells in rows:
        if on_grid:  # There, a cell beside the table is a note.
            cells = cells[: len(header)]
        if "".join(cells).strip() and [plain_name(cell) for cell in cells] != header:
            records.append(_record(place, cells, header, wanted))
    return records


def _record(place: str, cells: list[str], header: list[str], wanted: Sequence[str]) -> Record:
    if "".join(cells[len(header) :]).strip():
        return Record(place, {}, "This row has more cells than the header. Quote any text that holds the separator.")
    values = dict.fromkeys(header, "") | dict(zip(header, cells, strict=False))
    if failed := [column for column in wanted if values.get(column) in _FAILED_FORMULAS]:
        return Record(place, {}, f"{failed[0]} is {values[failed[0]]}, which a failed formula leaves. Mend that cell.")
    return Record(place, values)
