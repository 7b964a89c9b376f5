"""`photocontext figures`: every chart and table, from stored results."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.figure import Figure

from photocontext.core.errors import StudyError
from photocontext.core.files import write_file
from photocontext.core.folders import recorded_results, workspace
from photocontext.core.profiles import find_profile
from photocontext.core.results import load_tables
from photocontext.report import pictures
from photocontext.report.charts import CHARTS, chart
from photocontext.report.style import save
from photocontext.report.tables import latex


def _save(figure: Figure, stem: Path, source: str = "") -> list[Path]:
    written = save(figure, stem, source)
    plt.close(figure)
    return written


def write_figures(results: Path, out: Path) -> list[Path]:
    """Write each table in a results folder as LaTeX and, if it has a chart, as PNG and PDF."""
    if not (tables := load_tables(results)):
        raise StudyError(f"There are no results in {results}. Make some with `photocontext run`.")
    written = []
    for name, table in tables.items():
        if name in CHARTS:
            written += _save(chart(table), out / name, table.digest)
        if text := latex(table):
            write_file(out / f"{name}.tex", text)
            written.append(out / f"{name}.tex")
    return written


def write_pictures(run: Path, out: Path) -> list[Path]:
    """Draw the figures that need a run's photos and captions. Only the demo's may leave the run's folder."""
    written, tables = [], load_tables(run / "results")
    for name, table, draw in (
        ("word_clouds", "cosmos_table6", pictures.word_clouds),
        ("grounded_pairs", "cosmos_detection", pictures.grounded_pairs),
    ):
        if table in tables and (rows := run / "predictions" / f"{name}.parquet").exists():
            about = tables[table].about
            folder = out if about["profile"] == "demo" else run / "figures"
            try:
                written += _save(draw(pd.read_parquet(rows), about["label"]), folder / name)
            except (ValueError, OSError) as error:
                raise StudyError(f"{rows} cannot be drawn ({error}). Run the notebook of {table} again.") from None
    return written


def write_all(profile: str, run: Path | None, out: Path | None, say: Callable[[str], None] = print) -> None:
    """Draw a profile's recorded results or, given a run's folder, that run's with its pictures."""
    find_profile(profile)
    out = out or (run / "figures" if run else workspace() / "figures" / profile)
    written = write_figures(run / "results" if run else recorded_results(profile), out)
    for folder, count in Counter(path.parent for path in written + (write_pictures(run, out) if run else [])).items():
        say(f"Wrote {count} files to {folder}")
