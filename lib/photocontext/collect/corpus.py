"""The folder that a corpus is written to, and its labels. They are kept in a COSMOS test file, and nowhere else."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unicodedata import normalize

from photocontext.collect.updates import turn_at, write_back
from photocontext.core.errors import StudyError
from photocontext.core.files import stored_json, write_file
from photocontext.datasets.catalogue import saved_as
from photocontext.datasets.cosmos import LABELS
from photocontext.datasets.rows import read_text
from photocontext.datasets.tables import json_records

FORMAT_VERSION = 1
MARK = "photocontext.json"


def claim(folder: Path) -> Path:
    """Return a folder that is empty or that these tools wrote. They must never write over a published dataset."""
    mark = folder / MARK
    if mark.exists():
        with stored_json(mark, FORMAT_VERSION, 'is damaged ({}). Write {{"format_version": 1}} in it.'):
            return folder
    if any(folder.glob("[!.]*")):  # Hidden files are the system's, or what a kill left of a write.
        raise StudyError(f"{folder} already holds other data. Choose a new folder for your corpus.")
    write_file(mark, json.dumps({"format_version": FORMAT_VERSION}) + "\n")
    return folder


def write_json_lines(path: Path, records: Iterable[Mapping[str, object]]) -> None:
    """Write back what `read_json_lines` gave, with its changes: one object on each line."""
    write_back({path: "".join(json.dumps(record) + "\n" for record in records)})


def read_json_lines(path: Path, **shape: Any) -> list[dict[str, Any]]:
    """Return a file's objects, or none if it is absent. One that is broken is refused, since saving would drop it."""
    records = json_records(path, read_text(path)) if path.exists() else []
    for place, values, error in records:
        wrong = ", ".join(name for name, kind in shape.items() if not _fits(values.get(name), kind))
        if error or wrong:
            raise StudyError(f"{path}, {place}: " + (error or f"This has no usable {wrong}. Mend it there."))
    return [record.values for record in records]


def _fits(value: Any, kind: Any) -> bool:
    """Say whether a value has a type or, for a list of names, is a list of objects with a text under each."""
    if not isinstance(kind, list):
        return isinstance(value, kind)
    return isinstance(value, list) and all(
        isinstance(each, dict) and all(isinstance(each.get(name), str) for name in kind) for each in value
    )


type Pair = Mapping[Any, Any]


def pair_key(pair: Pair) -> tuple[object, frozenset[object]]:
    """Return what makes a pair the same pair, whichever caption comes first and however an editor spaced it."""
    photo, *captions = (
        " ".join(normalize("NFC", str(pair.get(name))).split()) for name in ("img_local_path", "caption1", "caption2")
    )
    return photo, frozenset(captions)


@dataclass(frozen=True)
class Labels:
    """The labels of the corpus under `root`."""

    root: Path

    @property
    def path(self) -> Path:
        """The test file."""
        return self.root / "cosmos" / "annotations" / "test_data.json"

    def rows(self) -> list[dict[str, Any]]:
        """Return the labelled pairs."""
        return read_json_lines(self.path, img_local_path=str, caption1=str, caption2=str)

    def of(self, pairs: list[Pair]) -> list[int | None]:
        """Return each pair's label, if it has one."""
        said = {pair_key(row): str(row.get("context_label")).strip().lower() for row in self.rows()}
        labels = {key: int(LABELS[label]) for key, label in said.items() if label in LABELS}
        return [labels.get(pair_key(pair)) for pair in pairs]

    def save(self, pair: Pair, label: int | None) -> None:
        """Store one label in place of the pair's earlier one. None takes it back."""
        with turn_at(self.root):
            claim(self.root / "cosmos")
            if saved_as(self.path) != self.path:
                raise StudyError(f"The labels are in {saved_as(self.path)}, which saving would hide. Label them there.")
            rows, key = self.rows(), pair_key(pair)
            if label is None:
                rows = [row for row in rows if pair_key(row) != key]
            elif earlier := [row for row in rows if pair_key(row) == key]:
                for row in earlier:
                    row["context_label"] = label
            else:
                rows.append({**pair, "context_label": label})
            write_json_lines(self.path, rows)
