"""Result tables on disk: a CSV of numbers, a JSON file that says how they were made, and the rows behind them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from photocontext.core.errors import StudyError
from photocontext.core.files import fingerprint, remove_file, stored_json, write_files
from photocontext.core.folders import BUNDLED
from photocontext.core.scores import Scores
from photocontext.core.statistics import COLUMNS, tidy
from photocontext.core.upgrades import from_version_1

FORMAT_VERSION = 2


class MissingResultError(StudyError, LookupError):
    """A table was asked for a name that it lacks."""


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

    def has(self, dataset: str, variant: str, metric: str) -> bool:
        """Say whether the table holds a number."""
        return len(self._where(dataset, variant, metric)) > 0

    def number(self, dataset: str, variant: str, metric: str) -> pd.Series:
        """Return the one row of a number, which is the mean over its seeds."""
        self.require(dataset=[dataset], variant=[variant], metric=[metric])
        if len(rows := self._where(dataset, variant, metric)) != 1:
            raise MissingResultError(f'{self.name} has {len(rows)} numbers for {metric} of "{variant}" on {dataset}.')
        return rows.iloc[0]

    def require(self, **names: Sequence[str]) -> None:
        """Refuse any `dataset`, `variant` or `metric` that the table lacks."""
        for column, wanted in names.items():
            known = list(self.rows[column].dropna().unique())
            if absent := [name for name in wanted if name not in known]:
                raise MissingResultError(f'{self.name} has no {column} "{absent[0]}". It has: {"; ".join(known)}.')

    def _where(self, dataset: str, variant: str, metric: str) -> pd.DataFrame:
        means = self.means
        return means[(means.dataset == dataset) & (means.variant == variant) & (means.metric == metric)]

    def save(self, folder: Path, scores: Sequence[Scores] = ()) -> None:
        """Write the table, and any opaque scores that it was made from."""
        asked = [{key: value for key, value in vars(each).items() if key != "outcomes"} for each in scores]
        about = {"format_version": FORMAT_VERSION} | self.about | {"rows": len(self.rows), "scores": asked}
        files: dict[Path, str | bytes] = {
            folder / f"{self.name}.csv": tidy(self.rows).to_csv(index=False, float_format="%.6g", lineterminator="\n"),
            folder / f"{self.name}.json": json.dumps(about, indent=1) + "\n",
        }
        parquet = folder / f"{self.name}.parquet"
        if scores:
            rows = pd.concat([each.outcomes.assign(part=part) for part, each in enumerate(scores)])
            files[parquet] = rows.to_parquet(index=False, compression="zstd", compression_level=15)
        elif (folder / f"{self.name}.json").exists():
            remove_file(parquet)
        write_files(files)


def load_table(folder: Path, name: str) -> Table | None:
    """Return a stored table, or None if the folder has none of that name."""
    path = folder / f"{name}.csv"
    if not path.exists():
        return None
    fault = "or its .csv file is damaged ({}). Run its notebook again."
    with stored_json(path.with_suffix(".json"), FORMAT_VERSION, fault) as about:
        is_old = about.pop("format_version") == 1
        columns = [column for column in COLUMNS if not (is_old and column == "seeds")]
        names = dict.fromkeys(["dataset", "variant", "metric"], str)  # A variant may be called None, NA or 1.
        rows = tidy(pd.read_csv(path, usecols=columns, dtype=names, keep_default_na=False, na_values=[""]))
        if (stored := about.pop("rows", len(rows))) != len(rows):
            raise ValueError(f"it has {len(rows)} rows of {stored}")
        if is_old:
            rows, about = from_version_1(name, rows, about)
        return Table(name, rows, about)


def load_scores(folder: Path, table: Table) -> list[Scores]:
    """Return the per-row scores that a stored table was made from. Counts and curves have none."""
    if not table.about.get("scores"):
        return []
    path = folder / f"{table.name}.parquet"
    try:
        rows = pd.read_parquet(path)
    except (OSError, ValueError) as error:
        raise StudyError(f"{path} cannot be read ({error}). Run its notebook again.") from None
    return [Scores(rows[rows.part == part], **asked) for part, asked in enumerate(table.about["scores"])]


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
