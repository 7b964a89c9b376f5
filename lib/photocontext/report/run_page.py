"""One self-contained HTML page for a run: every number beside the recorded one and the paper's, then the notebooks."""

import logging
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import nbformat
import numpy as np
import pandas as pd

from photocontext.core.errors import StudyError
from photocontext.core.files import write_file
from photocontext.core.pages import render
from photocontext.core.results import Table, load_table, published
from photocontext.report.tables import with_interval

log = logging.getLogger(__name__)

KEYS = ["dataset", "variant", "metric", "x"]
MATHS = re.compile(r"\$\$(.+?)\$\$|\$([^$\n]+)\$", re.DOTALL)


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
    )


def _papers_number(paper: pd.DataFrame, row: pd.Series) -> str:
    found = paper[(paper.variant == row.variant) & (paper.metric == row.metric)]
    if found.dataset.nunique() > 1:
        found = found[found.dataset.str.split().str[-1] == row.dataset.split()[-1]]
    return "" if found.empty else f"{found.value.iloc[0]:g} ({found.dataset.iloc[0]})"


def _notebook(path: Path) -> str:
    from latex2mathml.converter import convert
    from nbconvert import HTMLExporter

    notebook, formulas = nbformat.read(path, 4), []

    def set_aside(match: re.Match[str]) -> str:  # MathML needs no script, but Markdown must not touch it.
        formulas.append(convert(match[1] or match[2], display="block" if match[1] else "inline"))
        return f"FORMULA{len(formulas) - 1}X"

    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = re.sub(r"\((\d\d\w+)\.ipynb\)", r"(#\1)", MATHS.sub(set_aside, cell.source))
    exporter = HTMLExporter(template_name="basic", exclude_input_prompt=True, exclude_output_prompt=True)
    exporter.exclude_anchor_links = True
    body = exporter.from_notebook_node(notebook)[0]
    return re.sub(r"FORMULA(\d+)X", lambda mark: dict(enumerate(formulas)).get(int(mark[1]), mark[0]), body)


def _whole(paths: Sequence[Path], read: Callable[[Path], Any]) -> dict[str, Any]:
    found = {}
    for path in paths:
        try:
            found[path.stem] = read(path)
        except (StudyError, ValueError, AttributeError, nbformat.ValidationError):
            log.warning("%s is damaged, and left out of the report. A run with no notebook named mends it.", path)
    return found


def write_run_page(out: Path, known: Mapping[str, Table], notebooks: Sequence[Path]) -> tuple[Path, int]:
    """Write `report.html` in a run's folder. Return it, and how many numbers are outside their recorded interval."""
    tables = []
    for name, table in _whole(sorted(out.glob("results/*.csv")), lambda csv: load_table(csv.parent, csv.stem)).items():
        rows, other = beside_recorded(table, known.get(name)), known.get(name)
        basis = "Nothing is recorded to compare it with."
        if other:
            data = "the same" if other.about["data"] == table.about["data"] else "different"
            basis = f"Compared with the recorded {other.about['profile']} run, on {data} data."
        tables.append({"name": name, "rows": rows, "outside": rows.outside.sum(), "basis": basis, "about": table.about})
    bodies = _whole([path for path in notebooks if path.exists()], _notebook)
    write_file(out / "report.html", render("run.html", tables=tables, notebooks=bodies))
    return out / "report.html", int(sum(table["outside"] for table in tables))
