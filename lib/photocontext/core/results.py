"""Result tables on disk: a CSV of numbers, and beside it a JSON file that says how they were made."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from photocontext.core.files import fingerprint, stored_json, write_file
from photocontext.core.folders import BUNDLED
from photocontext.core.statistics import COLUMNS, tidy

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Table:
    """A table's rows and its provenance."""

    name: str
    rows: pd.DataFrame
    about: dict[str, Any]

    @property
    def means(self) -> pd.DataFrame:
        """The rows that are not for a single seed."""
        return self.rows[self.rows.seed.isna()]

    @property
    def digest(self) -> str:
        """A hash of what a chart of it shows."""
        return fingerprint(self.rows.to_csv(float_format="%.6g", lineterminator="\n"), self.about["label"])

    def save(self, folder: Path) -> None:
        """Write both files."""
        write_file(folder / f"{self.name}.csv", self.rows.to_csv(index=False, float_format="%.6g", lineterminator="\n"))
        about = {"format_version": FORMAT_VERSION} | self.about | {"rows": len(self.rows)}
        write_file(folder / f"{self.name}.json", json.dumps(about, indent=1) + "\n")


def load_table(folder: Path, name: str) -> Table | None:
    """Return a stored table, or None if the folder has none of that name."""
    path = folder / f"{name}.csv"
    if not path.exists():
        return None
    fault = "or its .csv file is damaged ({}). Run its notebook again."
    with stored_json(path.with_suffix(".json"), FORMAT_VERSION, fault) as about:
        rows = tidy(pd.read_csv(path, usecols=COLUMNS))
        if (stored := about.pop("rows", len(rows))) != len(rows):
            raise ValueError(f"it has {len(rows)} rows of {stored}")
        return Table(name, rows, about)


def load_tables(folder: Path) -> dict[str, Table]:
    """Return every table in a folder, by name."""
    return {path.stem: table for path in sorted(folder.glob("*.csv")) if (table := load_table(folder, path.stem))}


@cache
def _published() -> pd.DataFrame:
    numbers = pd.read_csv(BUNDLED / "data" / "published.csv")
    # COSMOS does not say whether its "Object IoU" is a mean or a hit rate, so it stands beside both.
    metrics = numbers.metric.map(lambda name: ["mean_iou", "accuracy"] if name == "object_iou" else name)
    return numbers.assign(metric=metrics).explode("metric", ignore_index=True)


def published(table: str) -> pd.DataFrame:
    """Return the numbers that the papers print for one of our tables, under our names for its variants."""
    return _published()[_published().table == table].reset_index(drop=True)
