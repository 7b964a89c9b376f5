"""Tables as people save them: CSV with any usual separator, Excel, JSON Lines or one JSON array."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile

import pandas as pd

from photocontext.core.errors import StudyError
from photocontext.core.files import atomic
from photocontext.datasets.rows import read_text

MAX_FILE_BYTES = 200_000_000
FORMULA = re.compile(r"\s*[-=+@]")
ALIASES = {"imglocalpath": "image", "contextlabel": "label"}  # COSMOS's own names for the columns.


class Record(NamedTuple):
    """One row and where it stands in its file. A row that cannot be read has an `error` and no values."""

    place: str
    values: dict[str, Any]
    error: str = ""


type Line = tuple[str, list[str] | str]  # A place, and its cells or why they cannot be read.


def read_table(path: Path, columns: Sequence[str], optional: Sequence[str] = ()) -> list[Record]:
    """Return the given columns of every row that is not blank, in order, and the optional ones that it has."""
    if path.is_file() and path.stat().st_size > MAX_FILE_BYTES:
        raise StudyError(f"{path} is larger than {MAX_FILE_BYTES // 10**6} MB. Split it into smaller files.")
    if path.suffix.lower() == ".xlsx":
        records = _below_header(path, _sheets(path), columns, optional)
    elif (text := read_text(path)).lstrip().startswith("{") or path.suffix.lower() in {".json", ".jsonl"}:
        records = [_choose(record, columns, optional) for record in json_records(path, text)]
    else:
        records = _below_header(path, (_lines(text, separator) for separator in ",;\t|"), columns, optional)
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
        whole = json.loads(text)
    except json.JSONDecodeError as error:
        if text.lstrip().startswith("["):
            raise StudyError(f"{path} is not valid JSON ({error}). Mend it there.") from None
        return [_json_line(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    items = whole if isinstance(whole, list) else [whole]
    return [_json_object(f"item {number}", item) for number, item in enumerate(items, 1)]


def _json_line(number: int, line: str) -> Record:
    try:
        return _json_object(f"line {number}", json.loads(line))
    except json.JSONDecodeError as error:
        return Record(f"line {number}", {}, f"This is not valid JSON ({error.msg}). Put one object on each line.")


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


def _lines(text: str, separator: str) -> Iterator[Line]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    while True:
        start = reader.line_num + 1
        try:
            yield f"line {start}", next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            place = f"line {start}" if reader.line_num == start else f"lines {start} to {reader.line_num}"
            yield place, f"This is not valid CSV ({error}). Quote the whole cell, and double the quotes inside it."


def _sheets(path: Path) -> list[list[Line]]:
    try:
        book = pd.read_excel(path, sheet_name=None, header=None, dtype=str, na_filter=False, engine="openpyxl")
    except (OSError, ValueError, KeyError, BadZipFile) as error:
        raise StudyError(f"{path} cannot be read as an Excel workbook ({error}). Save it as CSV UTF-8.") from None
    return [[(f"row {n}", cells) for n, cells in enumerate(sheet.to_numpy().tolist(), 1)] for sheet in book.values()]


def _below_header(
    path: Path, readings: Iterable[Iterable[Line]], columns: Sequence[str], optional: Sequence[str]
) -> list[Record]:
    """Find the first reading of the file that has a header with all the columns, and return what is below it."""
    for reading in readings:
        lines = iter(reading)
        for _, cells in lines:
            header = [] if isinstance(cells, str) else [plain_name(cell) for cell in cells]
            if not set(columns) <= set(header):
                continue
            columns = [*columns, *(column for column in optional if column in header)]
            if repeated := [column for column in columns if header.count(column) > 1]:
                raise StudyError(f"{path} has more than one column named {repeated[0]}. Keep one.")
            filled = [line for line in lines if "".join(line[1]).strip()]
            return [_record(*line, header, columns) for line in filled if [plain_name(c) for c in line[1]] != header]
    raise StudyError(f"{path} has no header with the columns {', '.join(columns)}. Add one above the rows.")


def _record(place: str, cells: list[str] | str, header: list[str], columns: Sequence[str]) -> Record:
    if isinstance(cells, str):
        return Record(place, {}, cells)
    if "".join(cells[len(header) :]).strip():
        return Record(place, {}, "This row has more cells than the header. Quote any text that holds the separator.")
    values = dict(zip(header, cells, strict=False))
    return Record(place, {column: values.get(column, "") for column in columns})
