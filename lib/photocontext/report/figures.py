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
from photocontext.core.results import Table, load_tables
from photocontext.report import pictures
from photocontext.report.captions import caption_of
from photocontext.report.charts import CHARTS, chart
from photocontext.report.claims import claims_table
from photocontext.report.saving import save
from photocontext.report.style import for_print, small_print
from photocontext.report.summary import findings_chart
from photocontext.report.tex import claims_latex, sheets


def _save(figure: Figure, stem: Path, source: str = "") -> list[Path]:
    written = save(figure, stem, source)
    plt.close(figure)
    return written


def write_chart(figure: Figure, table: Table, stem: Path) -> list[Path]:
    """Write a chart for print, as PNG and PDF, with its caption beside it."""
    write_file(caption := stem.with_suffix(".caption.txt"), f"{caption_of(stem.name)} {small_print(table)}\n")
    return [*_save(for_print(figure), stem, table.digest), caption]


def write_figures(results: Path, out: Path) -> list[Path]:
    """Write each table in a results folder as LaTeX and as a chart. Real results also get the claims' verdicts."""
    if not (tables := load_tables(results)):
        raise StudyError(f"There are no results in {results}. Make some with `photocontext run`.")
    written, texts = [], dict[Path, str]()
    for name, table in tables.items():
        written += write_chart(chart(table), table, out / name) if name in CHARTS else []
        texts |= sheets(table)
    if all(table.about.get("profile") != "demo" for table in tables.values()):
        texts[Path("claims.tex")] = claims_latex(claims_table(tables))
        if {"cosmos_audit", "cosmos_same_object"} <= tables.keys():
            written += write_chart(findings_chart(tables), tables["cosmos_audit"], out / "findings")
    for path, text in texts.items():
        write_file(out / path, text)
    return written + [out / path for path in texts]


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
