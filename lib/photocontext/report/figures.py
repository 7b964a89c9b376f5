"""`photocontext figures`: every chart and table, from stored results."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from photocontext.core.errors import StudyError
from photocontext.core.files import write_files
from photocontext.core.folders import recorded_results, workspace
from photocontext.core.profiles import find_profile
from photocontext.core.results import MissingResultError, Table, load_tables
from photocontext.report import pictures
from photocontext.report.captions import caption_of
from photocontext.report.charts import CHARTS, chart
from photocontext.report.claims import claims_table
from photocontext.report.saving import Files, figure_files
from photocontext.report.style import for_print, small_print
from photocontext.report.summary import findings_chart, findings_table
from photocontext.report.tex import claims_latex, sheets


def _chart_files(figure: Figure, table: Table, stem: Path) -> Files:
    caption = f"{caption_of(stem.name)} {small_print(table)}\n"
    return figure_files(for_print(figure), stem, table.digest) | {stem.with_suffix(".caption.txt"): caption}


def write_chart(figure: Figure, table: Table, stem: Path) -> None:
    """Write a chart for print, as PNG and PDF, with its caption beside it."""
    write_files(_chart_files(figure, table, stem))


def _result_files(results: Path, out: Path) -> Files:
    if not (tables := load_tables(results)):
        raise StudyError(f"There are no results in {results}. Make some with `photocontext run`.")
    files: Files = {}
    for name, table in tables.items():
        if name in CHARTS:
            files |= _chart_files(chart(table), table, out / name)
        files |= {out / path: text for path, text in sheets(table).items()}
    if all(table.about.get("profile") != "demo" for table in tables.values()):
        files[out / "claims.tex"] = claims_latex(claims_table(tables))
        with suppress(MissingResultError):  # A run on other data, or on part of it, has no such figure.
            files |= _chart_files(findings_chart(tables), findings_table(tables), out / "findings")
    return files


def write_figures(results: Path, out: Path) -> list[Path]:
    """Write each table in a results folder as LaTeX and as a chart. Real results also get the claims' verdicts."""
    files = _result_files(results, out)
    write_files(files)
    return list(files)


def _picture_files(run: Path, out: Path) -> Files:
    """Draw the figures that need a run's photos and captions. Only the demo's may leave the run's folder."""
    files: Files = {}
    tables = load_tables(run / "results")
    for name, table, draw in (
        ("word_clouds", "cosmos_table6", pictures.word_clouds),
        ("grounded_pairs", "cosmos_detection", pictures.grounded_pairs),
    ):
        rows = run / "predictions" / f"{name}.parquet"
        if table in tables and rows.exists():
            about = tables[table].about
            folder = out if about["profile"] == "demo" else run / "figures"
            try:
                files |= figure_files(draw(pd.read_parquet(rows), about["label"]), folder / name)
            except (ValueError, OSError) as error:
                raise StudyError(f"{rows} cannot be drawn ({error}). Run the notebook of {table} again.") from None
    return files


def write_all(profile: str, run: Path | None, out: Path | None, say: Callable[[str], None] = print) -> None:
    """Draw a profile's recorded results or, given a run's folder, that run's with its pictures."""
    find_profile(profile)
    if run:
        folder = out or run / "figures"
        files = _result_files(run / "results", folder) | _picture_files(run, folder)
    else:
        files = _result_files(recorded_results(profile), out or workspace() / "figures" / profile)
    write_files(files, refuse=out is not None)  # A folder that the user names may be their paper's.
    for folder, count in Counter(path.parent for path in files).items():
        say(f"Wrote {count} files to {folder}")
