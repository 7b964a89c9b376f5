"""Tables as people save them: CSV with any usual separator, Excel, JSON Lines or one JSON array."""

import csv
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import is_zipfile

import pandas as pd

from photocontext.core.errors import StudyError
from photocontext.core.files import atomic
from photocontext.datasets.rows import read_text

MAX_FILE_BYTES = 200_000_000
FORMULA = re.compile(r"\s*[-=+@]")
ALIASES = {"imglocalpath": "image", "contextlabel": "label"}  # COSMOS's own names for the columns.
_WORKBOOKS = {".xlsx", ".xlsm", ".xls", ".xlsb", ".ods", ".numbers"}  # The last four are named only to be refused.
_FAILED_FORMULAS = {"#N/A", "#NAME?", "#REF!", "#VALUE!", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!", "#CALC!", "#ERROR!"}
_PHOTO_NAME = re.compile(r"\.(jpe?g|png|gif|bmp|tiff?|webp|avif|hei[cf])\W*$", re.IGNORECASE)
# Python refuses to make an int of thousands of digits.
_JSON = json.JSONDecoder(strict=False, parse_int=lambda digits: int(digits) if len(digits) < 600 else float(digits))


class NotATableError(StudyError):
    """The file is no table of the kind asked for: it has no such header, or is neither text nor a workbook."""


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
    if path.is_file() and path.stat().st_size > MAX_FILE_BYTES:
        raise StudyError(f"{path} is larger than {MAX_FILE_BYTES // 10**6} MB. Split it into smaller files.")
    read = _from_workbook if path.suffix.lower() in _WORKBOOKS and path.is_file() else _from_text
    if (records := read(path, columns, optional)) is None:
        raise NotATableError(f"{path} has no header with the columns {', '.join(columns)}. Add one above the rows.")
    if not records:
        raise StudyError(f"{path} has no rows. Add one with {', '.join(columns)}.")
    return records


def write_table(path: Path, rows: pd.DataFrame) -> None:
    """Write CSV for people to open in a spreadsheet. An apostrophe keeps a text such as "=1+1" from being run."""
    safe = rows.map(lambda cell: f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell)
    with atomic(path) as scratch:
        safe.to_csv(scratch, index=False, encoding="utf-8-sig")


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


def _choose(record: Record, columns: Sequence[str], optional: Sequence[str]) -> Record:
    if record.error:
        return record
    names = [plain_name(name) for name in record.values]
    columns = [*columns, *(column for column in optional if column in names)]
    if unclear := [column for column in columns if names.count(column) != 1]:
        return Record(record.place, {}, f"This row needs exactly one {' and one '.join(unclear)}.")
    values = dict(zip(names, record.values.values(), strict=True))
    return Record(record.place, {column: values[column] for column in columns})


def _from_workbook(path: Path, columns: Sequence[str], optional: Sequence[str]) -> list[Record] | None:
    from photocontext.datasets.workbooks import read_tabs

    try:
        tabs = read_tabs(path)
    except Exception as error:  # A damaged part raises whatever its parser does.
        kind = StudyError if is_zipfile(path) else NotATableError
        raise kind(f"{path} cannot be read as an Excel workbook ({error}). Save it as .xlsx or CSV UTF-8.") from None
    found = {tab: _below_header(path, lines, columns, optional, on_grid=True) for tab, lines in tabs.items()}
    tables = {tab: records for tab, records in found.items() if records is not None}
    if len(tables) < 2:
        return next(iter(tables.values()), None)
    return [each._replace(place=f'tab "{tab}", {each.place}') for tab, records in tables.items() for each in records]


def _from_text(path: Path, columns: Sequence[str], optional: Sequence[str]) -> list[Record] | None:
    try:
        text = read_text(path)
    except StudyError as error:  # A CSV file in another encoding is a table all the same.
        if isinstance(error.__context__, UnicodeDecodeError) and path.suffix.lower() not in {".csv", ".tsv"}:
            raise NotATableError(str(error)) from None
        raise
    if text.lstrip().startswith("{") or path.suffix.lower() in {".json", ".jsonl"}:
        records = json_records(path, text)
        if records and not any(plain_name(name) in columns for record in records for name in record.values):
            raise NotATableError(f"{path} has no row with {', '.join(columns)}. {records[0].error or 'Add them.'}")
        return [_choose(record, columns, optional) for record in records]
    readings = (_below_header(path, _lines(text, separator), columns, optional) for separator in ",;\t|")
    return next((records for records in readings if records is not None), None)


def _lines(text: str, separator: str) -> Iterator[Line]:
    """Split text into rows of cells. On a line whose quotes do not enclose cells, they are part of the text."""
    lines, start = text.split("\n"), 0
    while start < len(lines):
        rest = (lines[index] + "\n" for index in range(start, len(lines)))
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            cells, end = next(reader), start + reader.line_num
            if end > start + 1 and _are_rows(line.split(separator) for line in lines[start:end]):
                raise csv.Error
        except csv.Error:
            cells, end = lines[start].split(separator), start + 1
        yield f"line {end}" if end == start + 1 else f"lines {start + 1} to {end}", cells
        start = end


def _are_rows(lines: Iterable[list[str]]) -> bool:
    """Tell the rows between two stray quotes from the lines of one cell: they name photos, one below another."""
    photos = [column for cells in lines for column, cell in enumerate(cells) if _PHOTO_NAME.search(cell)]
    return len(photos) > len(set(photos))


def _below_header(
    path: Path, lines: Iterable[Line], columns: Sequence[str], optional: Sequence[str], on_grid: bool = False
) -> list[Record] | None:
    """Return what is below a header with all the columns, if there is one. On a grid, a cell beside it is a note."""
    lines = iter(lines)
    headers = ([plain_name(cell) for cell in cells] for _, cells in lines)
    if not (header := next((names for names in headers if set(columns) <= set(names)), None)):
        return None
    columns = [*columns, *(column for column in optional if column in header)]
    if repeated := [column for column in columns if header.count(column) > 1]:
        raise StudyError(f"{path} has more than one column named {repeated[0]}. Keep one.")
    rows = ((place, cells[: len(header)] if on_grid else cells) for place, cells in lines)
    filled = [line for line in rows if "".join(line[1]).strip()]
    return [_record(*line, header, columns) for line in filled if [plain_name(c) for c in line[1]] != header]


def _record(place: str, cells: list[str], header: list[str], columns: Sequence[str]) -> Record:
    if "".join(cells[len(header) :]).strip():
        return Record(place, {}, "This row has more cells than the header. Quote any text that holds the separator.")
    values = dict(zip(header, cells, strict=False))
    if failed := [column for column in columns if values.get(column) in _FAILED_FORMULAS]:
        return Record(place, {}, f"{failed[0]} is {values[failed[0]]}, which a failed formula leaves. Mend that cell.")
    return Record(place, {column: values.get(column, "") for column in columns})
