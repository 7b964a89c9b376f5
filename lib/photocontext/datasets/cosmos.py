"""The COSMOS dataset (Aneja, Bregler and Nießner, 2021), in its authors' layout."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from photocontext.datasets.rows import Split, UnusableRowError, read_text, usable_boxes, usable_photo, usable_text
from photocontext.datasets.tables import Record, json_records
from photocontext.errors import StudyError

type Row = dict[str, Any]


def read_captions(folder: Path, split: str) -> Split:
    """Read "train" or "val": one row per caption, with `photo`, `text` and the stored `boxes`."""
    problems: Counter[str] = Counter()

    def captions(_: int, values: Row) -> list[Row]:
        texts = [article.get("caption") for article in values["articles"]]
        usable = [text.strip() for text in texts if isinstance(text, str) and text.strip()]
        problems["rows with empty text"] += max(len(texts), 1) - len(usable)
        photo = _photo_and_boxes(folder, values, problems)
        return [photo | {"text": text} for text in usable]

    return Split.of(f"COSMOS {split}", _convert(_records(folder, split), captions, problems), problems)


def read_pairs(folder: Path, limit: int | None = None) -> Split:
    """Read the test split: one row per pair of captions. What the file does not store is NaN, or None for boxes."""
    problems: Counter[str] = Counter()
    records = _records(folder, "test")
    reference = _reference_ious(folder / "reference_iou.txt", len(records))

    def pair(index: int, values: Row) -> list[Row]:
        label = values.get("context_label", values.get("label"))
        if label not in (0, 1, "0", "1"):
            raise UnusableRowError("rows whose label is not 0 or 1")
        row = {name: usable_text(values.get(name)) for name in ("caption1", "caption2")}
        stored = {"stored_similarity": float(values.get("bert_base_score", "nan")), "reference_iou": reference[index]}
        return [_photo_and_boxes(folder, values, problems) | row | {"out_of_context": bool(int(label))} | stored]

    return Split.of("COSMOS test", _convert(records[:limit], pair, problems), problems)


def as_captions(pairs: Split) -> Split:
    """Return one row per caption: all the first captions, then all the second."""
    halves = [pairs.rows[["photo", "boxes"]].assign(text=pairs.rows[name]) for name in ("caption1", "caption2")]
    return replace(pairs, rows=pd.concat(halves, ignore_index=True))


def _records(folder: Path, split: str) -> list[Record]:
    path = folder / "annotations" / f"{split}_data.json"
    return json_records(path, read_text(path))


def _convert(records: list[Record], convert: Callable[[int, Row], list[Row]], problems: Counter[str]) -> list[Row]:
    rows = []
    for index, record in enumerate(records):
        try:
            if record.error:
                raise UnusableRowError("rows that are not valid JSON")
            rows += convert(index, record.values)
        except UnusableRowError as cause:
            problems[str(cause)] += 1
        except KeyError as name:
            problems[f"rows without {name}"] += 1
        except (TypeError, ValueError, AttributeError):
            problems["rows with a field of the wrong type"] += 1
    return rows


def _photo_and_boxes(folder: Path, values: Row, problems: Counter[str]) -> Row:
    photo = folder / values["img_local_path"]
    size, stored = usable_photo(photo), values.get("maskrcnn_bboxes")
    return {"photo": photo, "boxes": None if stored is None else usable_boxes(stored, *size, problems)}


def _reference_ious(path: Path, rows: int) -> np.ndarray:
    if not path.exists():
        return np.full(rows, np.nan)
    try:
        return np.array(read_text(path).split(), dtype=float).reshape(rows)
    except ValueError:
        raise StudyError(f"{path} must hold one number for each of the {rows} test rows. Mend or remove it.") from None
