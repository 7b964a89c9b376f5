"""The folder that a corpus is written to, and its labels. They are kept in a COSMOS test file, and nowhere else."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from photocontext.core.errors import StudyError
from photocontext.core.files import stored_json, write_file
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
    if folder.exists() and any(folder.iterdir()):
        raise StudyError(f"{folder} already holds other data. Choose a new folder for your corpus.")
    write_json_lines(mark, [{"format_version": FORMAT_VERSION}])
    return folder


def write_json_lines(path: Path, records: Iterable[Mapping[str, object]]) -> None:
    """Write one object on each line."""
    write_file(path, "".join(json.dumps(record) + "\n" for record in records))


type Pair = Mapping[Any, Any]


def _key(pair: Pair) -> tuple[object, frozenset[object]]:
    return pair.get("img_local_path"), frozenset([pair.get("caption1"), pair.get("caption2")])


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
        records = json_records(self.path, read_text(self.path)) if self.path.exists() else []
        for place, _, error in records:
            if error:  # Saving would drop the line.
                raise StudyError(f"{self.path}, {place}: {error}")
        return [record.values for record in records]

    def of(self, pairs: list[Pair]) -> list[int | None]:
        """Return each pair's label, if it has one."""
        labels = {_key(row): row.get("context_label") for row in self.rows()}
        return [labels.get(_key(pair)) for pair in pairs]

    def save(self, pair: Pair, label: int | None) -> None:
        """Store one label in place of the pair's earlier one. None takes it back."""
        claim(self.root / "cosmos")
        rows = {_key(row): row for row in self.rows()}
        rows[_key(pair)] = {**pair, **rows.get(_key(pair), {}), "context_label": label}
        write_json_lines(self.path, [row for key, row in rows.items() if key != _key(pair) or label is not None])
