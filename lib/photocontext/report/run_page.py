"""One self-contained HTML page for a run: its verdicts, what differs and what is missing; then all else, folded."""

import logging
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import nbformat
import numpy as np
import pandas as pd

from photocontext.core.errors import StudyError
from photocontext.core.files import write_file
from photocontext.core.folders import recorded_results
from photocontext.core.pages import render
from photocontext.core.results import Table, load_table, load_tables, published
from photocontext.report.claims import claims_table
from photocontext.report.notebook_page import notebook_html
from photocontext.report.tables import with_interval

log = logging.getLogger(__name__)

KEYS = ["dataset", "variant", "metric", "x"]
FURTHEST = 10


def beside_recorded(table: Table, recorded: Table | None) -> pd.DataFrame:
    """Return a table's numbers as text, with the paper's and the recorded ones, and whether each is `outside`.

    A recorded count must be met exactly. Any other number with no interval is never marked.
    """
    ours = table.means if len(table.means) else table.rows.drop_duplicates(KEYS)  # Curves have no mean: the first seed.
    theirs = recorded.rows.sort_values("seed", na_position="first").drop_duplicates(KEYS) if recorded else ours[:0]
    rows = ours.merge(theirs, "left", KEYS, suffixes=("", "_recorded"))
    known = rows[["variant"]].assign(**{name: rows[f"{name}_recorded"] for name in ("value", "low", "high")})
    exact = known.value.where(rows.metric == "count")
    outside = (rows.value < known.low.fillna(exact) - 1e-6) | (rows.value > known.high.fillna(exact) + 1e-6)
    paper = published(table.name)
    return rows[KEYS].assign(
        x=rows.x.map("{:g}".format, na_action="ignore").fillna(""),
        paper=[_papers_number(paper, row) for _, row in rows.iterrows()],
        recorded=["" if np.isnan(row.value) else with_interval(row) for _, row in known.iterrows()],
        ours=[with_interval(row) for _, row in rows.iterrows()],
        outside=outside,
        distance=(rows.value - known.value).abs() / (known.high - known.low).clip(1e-3),  # in widths of the interval
    )


def _papers_number(paper: pd.DataFrame, row: pd.Series) -> str:
    found = paper[(paper.variant == row.variant) & (paper.metric == row.metric)]
    if found.dataset.nunique() > 1:
        found = found[found.dataset.str.split().str[-1] == row.dataset.split()[-1]]
    return "" if found.empty else f"{found.value.iloc[0]:g} ({found.dataset.iloc[0]})"


def _whole(paths: Sequence[Path], read: Callable[[Path], Any]) -> dict[str, Any]:
    found = {}
    for path in paths:
        try:
            found[path.stem] = read(path)
        except (StudyError, ValueError, AttributeError, nbformat.ValidationError):
            log.warning("%s is damaged, and left out of the report. A run with no notebook named mends it.", path)
    return found


def _verdicts(ours: Mapping[str, Table], known: Mapping[str, Table]) -> pd.DataFrame:
    """Return each claim's verdict in this run and as recorded."""
    here, there = (claims_table(tables).frame for tables in (ours, known))
    return here.assign(recorded=there.verdict).fillna("").reset_index()


def write_run_page(
    out: Path, known: Mapping[str, Table], notebooks: Sequence[Path], lacking: Sequence[str] = ()
) -> tuple[Path, int]:
    """Write `report.html` in a run's folder. Return it, and how many numbers are outside their recorded interval.

    `lacking` are sentences on what was left out for lack of data.
    """
    ours, tables = _whole(sorted(out.glob("results/*.csv")), lambda csv: load_table(csv.parent, csv.stem)), []
    for name, table in ours.items():
        rows, other = beside_recorded(table, known.get(name)), known.get(name)
        basis = "Nothing is recorded to compare it with."
        if other:
            data = "the same" if other.about["data"] == table.about["data"] else "different"
            basis = f"Compared with the recorded {other.about['profile']} run, on {data} data."
        tables.append({"name": name, "rows": rows, "outside": rows.outside.sum(), "basis": basis, "about": table.about})
    marked = [(each["name"], row) for each in tables for row in each["rows"].query("outside").itertuples()]
    is_demo = any(table.about.get("profile") == "demo" for table in ours.values())
    real = load_tables(recorded_results("laptop")) if is_demo else known
    summary = {
        "is_demo": is_demo,
        "verdicts": _verdicts(real if is_demo else ours, real),
        "furthest": sorted(marked, key=lambda each: -np.nan_to_num(each[1].distance, nan=np.inf))[:FURTHEST],
        "outside": len(marked),
        "compared": sum((each["rows"].recorded != "").sum() for each in tables),
        "lacking": lacking,
        "unrun": [path.stem for path in notebooks if not path.exists()],
    }
    bodies = _whole([path for path in notebooks if path.exists()], notebook_html)
    write_file(out / "report.html", render("run.html", tables=tables, notebooks=bodies, **summary))
    return out / "report.html", len(marked)
