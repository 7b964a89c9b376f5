"""The COSMOS dataset (Aneja, Bregler and Nießner, 2021), in its authors' layout or saved as tables."""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from photocontext.core.errors import StudyError
from photocontext.datasets.catalogue import TABLES, saved_as
from photocontext.datasets.rows import (
    Split,
    UnusableRowError,
    check_photos,
    named_photo,
    read_text,
    usable_boxes,
    usable_photo,
    usable_text,
)
from photocontext.datasets.tables import Record, json_records, plain_name, read_table

LABELS = {"1": True, "1.0": True, "true": True, "0": False, "0.0": False, "false": False}
PAIR_COLUMNS = ["image", "caption1", "caption2", "label"]
OPTIONAL = ["articleurl", "bertbasescore", "maskrcnnbboxes"]

type Row = dict[str, Any]


def read_captions(folder: Path, split: str) -> Split:
    """Read "train" or "val": one row per caption, with `photo`, `text` and the stored `boxes`."""
    problems: Counter[str] = Counter()

    def captions(_: int, values: Row) -> list[Row]:
        articles = [values] if "caption" in values else values["articles"]
        photo, rows = _photo_and_boxes(folder, values, problems), []
        for article in articles or [{}]:
            try:
                rows.append(photo | {"text": usable_text(_plainly_named(article).get("caption"))})
            except UnusableRowError as cause:
                problems[str(cause)] += 1
        return rows

    records = _records(saved_as(folder / "annotations" / f"{split}_data.json"), folder, ["image", "caption"])
    return Split.of(f"COSMOS {split}", _convert(records, captions, problems), problems)


def read_pairs(folder: Path, limit: int | None = None) -> Split:
    """Read the test split: one row per pair of captions. What the file does not store is NaN, or None for boxes."""
    records = _records(saved_as(folder / "annotations" / "test_data.json"), folder, PAIR_COLUMNS)
    return _pairs("COSMOS test", records[:limit], folder, _reference_ious(folder / "reference_iou.txt", len(records)))


def read_labelled_pairs(path: Path, images: Path | None = None) -> Split:
    """Read any file of image, caption1, caption2 and label. Paths start from `images`, by default the file's folder."""
    records = _records(path, images or path.parent, PAIR_COLUMNS)
    return _pairs(path.name, records, images or path.parent, np.full(len(records), np.nan))


def _pairs(name: str, records: list[Record], folder: Path, reference: np.ndarray) -> Split:
    problems: Counter[str] = Counter()

    def pair(index: int, values: Row) -> list[Row]:
        label = str(values.get("label")).strip().lower()
        if label not in LABELS:
            raise UnusableRowError("rows whose label is not 0 or 1")
        row: Row = {name: usable_text(values.get(name)) for name in ("caption1", "caption2")}
        score = "" if values.get("bertbasescore") is None else str(values["bertbasescore"]).strip().replace(",", ".")
        row |= {"out_of_context": LABELS[label], "stored_similarity": float(score or "nan")}
        row |= {"reference_iou": reference[index], "url": str(values.get("articleurl") or "").strip()}
        return [_photo_and_boxes(folder, values, problems) | row]

    return Split.of(name, _convert(records, pair, problems), problems)


def as_captions(pairs: Split) -> Split:
    """Return one row per caption: all the first captions, then all the second."""
    halves = [pairs.rows[["photo", "boxes"]].assign(text=pairs.rows[name]) for name in ("caption1", "caption2")]
    return replace(pairs, rows=pd.concat(halves, ignore_index=True))


def _plainly_named(values: Row) -> Row:
    return {plain_name(name): value for name, value in values.items()}


def _records(path: Path, folder: Path, columns: Sequence[str]) -> list[Record]:
    if path.suffix.lower() in TABLES:
        records = read_table(path, columns, OPTIONAL)
        cause = next((f"unreadable rows, such as {place} ({error})" for place, _, error in records if error), "")
    else:
        records = [each._replace(values=_plainly_named(each.values)) for each in json_records(path, read_text(path))]
        cause = "rows that are not valid JSON"
    check_photos(_photo(folder, record.values) for record in records if "image" in record.values)
    return [record._replace(error=cause) if record.error else record for record in records]


def _photo(folder: Path, values: Row) -> Path:
    return named_photo(folder, str(values["image"]))


def _convert(records: list[Record], convert: Callable[[int, Row], list[Row]], problems: Counter[str]) -> list[Row]:
    rows = []
    for index, record in enumerate(records):
        try:
            if record.error:
                raise UnusableRowError(record.error)
            rows += convert(index, record.values)
        except UnusableRowError as cause:
            problems[str(cause)] += 1
        except KeyError as name:
            problems[f"rows without {name}"] += 1
        except (TypeError, ValueError, AttributeError):
            problems["rows with a field of the wrong type"] += 1
    return rows


def _photo_and_boxes(folder: Path, values: Row, problems: Counter[str]) -> Row:
    photo = _photo(folder, values)
    size, stored = usable_photo(photo), values.get("maskrcnnbboxes")
    if isinstance(stored, str):  # A table's cell holds them as text.
        stored = json.loads(stored.strip() or "null")
    return {"photo": photo, "boxes": None if stored is None else usable_boxes(stored, *size, problems)}


def _reference_ious(path: Path, rows: int) -> np.ndarray:
    if not path.exists():
        return np.full(rows, np.nan)
    try:
        return np.array(read_text(path).split(), dtype=float).reshape(rows)
    except ValueError:
        raise StudyError(f"{path} must hold one number for each of the {rows} test rows. Mend or remove it.") from None
