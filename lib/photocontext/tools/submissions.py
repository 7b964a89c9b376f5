"""The file in which someone answers an exam: written empty, and read back by id."""

import os
import textwrap
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from photocontext.core.errors import StudyError
from photocontext.datasets.tables import plain_name, read_table, write_table
from photocontext.tools.tasks import Exam

NAMED = 5  # of the rows with one fault


def write_template(path: Path, exam: Exam, root: Path) -> None:
    """Write each row's id and inputs, with empty columns for the answer. Image paths start from `root`."""
    if path.exists():
        raise StudyError(f"{path} exists, and may hold answers. Give the template another name.")
    if path.suffix.lower() != ".csv":
        raise StudyError(f"A template is a CSV file. End {path} in .csv.")
    images = [Path(os.path.relpath(photo, root)).as_posix() for photo in exam.rows.photo]
    rows = exam.rows.assign(image=images)[["id", "image", *exam.inputs]]
    write_table(path, rows.assign(**dict.fromkeys(exam.readers, "")))


def read_answers(path: Path, exam: Exam) -> list[Any]:
    """Return an answer for each row of the exam, in its order, or name everything that stands in the way."""
    columns = {plain_name(name): name for name in exam.readers}
    records = read_table(path, ["id"], list(columns))
    filled = [name for name in columns if any(_text(each.values.get(name)) for each in records)]
    if not filled:
        raise StudyError(f"{path} has no answers. Fill in the column {' or '.join(exam.readers)}.")
    column, known = columns[filled[0]], {row.id: row for row in exam.rows.itertuples()}
    answers: dict[str, Any] = {}
    faults = defaultdict(list)
    for place, values, error in records:
        name, cell = _text(values.get("id")).lower(), values.get(filled[0])
        if error:
            faults[f"Rows that cannot be read ({error})"].append(place)
        elif name not in known:
            faults["Unknown ids"].append(f"{textwrap.shorten(name, 40) or 'none'} ({place})")
        elif name in answers:
            faults["Repeated ids"].append(f"{name} ({place})")
        else:
            try:
                answers[name] = None
                if not _text(cell):
                    raise ValueError("is empty")
                answers[name] = exam.readers[column](cell, known[name])
            except ValueError as fault:
                faults[f"Rows whose {column} {fault}"].append(f"{name} ({place})")
    faults["Missing ids"] = [name for name in known if name not in answers]
    if lines := [f"{fault}: {_some(rows)}." for fault, rows in faults.items() if rows]:
        advice = f"Nothing was scored. {path} must answer each of the template's {len(known):,} ids once."
        raise StudyError("\n".join([*lines, advice]))
    return [answers[name] for name in known]


def _text(cell: Any) -> str:
    return "" if cell is None else str(cell).strip()


def _some(rows: Sequence[str]) -> str:
    return ", ".join(rows[:NAMED]) + f" and {len(rows) - NAMED:,} more" * (len(rows) > NAMED)
