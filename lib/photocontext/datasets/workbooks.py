"""The text in an Excel workbook's cells. It is read as a stream, so a stray cell far from the rest costs nothing."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from defusedxml.ElementTree import fromstring
from openpyxl.cell.text import Text
from openpyxl.reader.excel import ExcelReader
from openpyxl.utils.escape import unescape
from openpyxl.xml.constants import SHARED_STRINGS

from photocontext.core.errors import StudyError

_MAX_COLUMNS = 1000


class _Reader(ExcelReader):
    def read_strings(self) -> None:
        """Leave the escapes alone. openpyxl undoes just the one that keeps "a_x1080_b.jpg" from being taken for one."""
        if part := self.package.find(SHARED_STRINGS):
            texts = fromstring(self.archive.read(part.PartName.lstrip("/"))).iterfind("{*}si")
            self.shared_strings = [Text.from_tree(text).content for text in texts]


def read_tabs(path: Path) -> dict[str, list[tuple[str, list[str]]]]:
    """Return the place and the cells of each tab's rows. Of a formula, that is the result which the file stores."""
    try:
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):  # It warns of styles that it drops.
            reader = _Reader(file, read_only=True, data_only=True, keep_links=False)
            reader.read()
            return {tab.title: list(_rows(tab)) for tab in reader.wb.worksheets}
    except Exception as error:  # A damaged part raises whatever its parser does.
        raise StudyError(
            f"{path} cannot be read as an Excel workbook ({error}). Save it as .xlsx or CSV UTF-8."
        ) from None


def _rows(tab: Any) -> Iterator[tuple[str, list[str]]]:
    tab.reset_dimensions()  # The size that a tab declares may be far too large, or too small.
    for number, row in enumerate(tab.iter_rows(values_only=True), 1):
        if filled := [index for index, value in enumerate(row[:_MAX_COLUMNS]) if value is not None]:
            yield f"row {number}", [_text(value) for value in row[: filled[-1] + 1]]


def _text(value: object) -> str:
    if isinstance(value, str):  # An emoji is escaped in two halves, which UTF-16 joins.
        return str(unescape(value).encode("utf-16", "surrogatepass").decode("utf-16", "replace"))
    return "" if value is None else str(value).removesuffix(".0")
