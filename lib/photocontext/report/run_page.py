"""One self-contained HTML page for a run: whether it is complete and sound, its verdicts, then all else, folded."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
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
from photocontext.core.statistics import with_interval
from photocontext.report.agreement import agrees, compare
from photocontext.report.claims import claims_table
from photocontext.report.notebook_page import notebook_html

FURTHEST = 10


@dataclass
class Progress:
    """The names of all the notebooks, of those that failed and those not run in full, and of damaged files."""

    notebooks: list[str]
    failed: list[str] = field(default_factory=list)
    unfinished: list[str] = field(default_factory=list)
    damaged: list[str] = field(default_factory=list)


def write_run_page(
    out: Path, profile: str, recorded: Mapping[str, Table], progress: Progress, notes: Sequence[str] = ()
) -> str:
    """Write `report.html` in a run's folder, and return its first sentence. `notes` say what failed or was left out."""
    ours, bad_tables = _read_each(out, out.glob("results/*.csv"), lambda path: load_table(path.parent, path.stem))
    bodies, bad_notebooks = _read_each(out, [out / f"{name}.ipynb" for name in progress.notebooks], notebook_html)
    damaged = list(dict.fromkeys([*bad_tables, *bad_notebooks, *progress.damaged]))
    rows = {name: _in_words(name, compare(table, recorded.get(name))) for name, table in ours.items()}
    judged = [name for name in rows if rows[name].compared.any()]
    unsound = [name for name in judged if not agrees(rows[name])]
    sentence = _first_sentence(progress, damaged, judged, unsound)

    differing = [row for each in rows.values() for row in each[each.differs].itertuples()]
    usable = {name: table for name, table in ours.items() if np.isfinite(table.rows.value).all()}
    page = render(
        "run.html",
        sentence=sentence,
        is_alarming=bool(progress.failed or damaged or unsound),
        profile=profile,
        progress=progress,
        notes=notes,
        tables=ours,
        rows=rows,
        unsound=unsound,
        other_data=[name for name in judged if ours[name].about.get("data") != recorded[name].about.get("data")],
        hardware=_hardware(ours.values()),
        recorded_hardware=_hardware(recorded[name] for name in judged),
        furthest=sorted(differing, key=lambda row: (row.table not in unsound, -row.distance))[:FURTHEST],
        claims=claims_table(load_tables(recorded_results("laptop")) if profile == "demo" else usable).frame,
        recorded_verdicts=claims_table(recorded).frame.verdict.to_dict() if profile != "demo" and recorded else {},
        notebooks=bodies,
    )
    write_file(out / "report.html", page)
    return sentence


def _first_sentence(progress: Progress, damaged: Sequence[str], judged: Sequence[str], unsound: Sequence[str]) -> str:
    faults = [f"{name} failed or was stopped" for name in progress.failed]
    faults += [f"{name} is damaged or changed" for name in damaged]
    if faults:
        return f"This run is broken: {'; '.join(faults)}."
    extent = "This run is complete"
    if progress.unfinished:
        whole = len(progress.notebooks) - len(progress.unfinished)
        extent = f"This run is incomplete, with {whole} of {len(progress.notebooks)} notebooks run in full"
    luck = "another seed or number of threads would leave it"
    if unsound:
        tables = ", ".join(unsound)
        return f"{extent}, and it is not sound: in {tables} it is further from the recorded run than {luck}."
    if not judged:
        return f"{extent}, and it has no number that can be checked against a recorded one."
    return f"{extent}, and it is sound: no table is further from the recorded one than {luck}."


def _read_each(out: Path, paths: Iterable[Path], read: Callable[[Path], Any]) -> tuple[dict[str, Any], list[str]]:
    """Return what `read` makes of each file that is there, by its stem, and the names of those that it cannot read."""
    found, damaged = {}, []
    for path in sorted(filter(Path.exists, paths)):
        try:
            found[path.stem] = read(path)
        except (StudyError, ValueError, AttributeError, nbformat.ValidationError):
            damaged.append(path.relative_to(out).as_posix())
    return found, damaged


def _hardware(tables: Iterable[Table]) -> str:
    abouts = [table.about for table in tables if "hardware" in table.about]
    machines = {"device {device}, threads {threads}".format(**about["hardware"]) for about in abouts}
    trainers = {f"models trained on {each}" for about in abouts for each in about.get("trained_on", [])}
    return "; ".join([*sorted(machines), *sorted(trainers)])


def _in_words(name: str, rows: pd.DataFrame) -> pd.DataFrame:
    """Add the table's name, and each number as text: ours, the recorded one and the paper's."""
    theirs = rows.filter(like="_recorded").rename(columns=lambda column: column.removesuffix("_recorded"))
    papers = dict(list(published(name).groupby(["variant", "metric"])))
    return rows.assign(
        table=name,
        x=rows.x.map("{:g}".format, na_action="ignore").fillna(""),
        ours=[_as_text(row, "no number") for row in rows.itertuples()],
        recorded=[_as_text(row, "") for row in theirs.assign(variant=rows.variant).itertuples()],
        paper=[_papers_number(papers.get((row.variant, row.metric)), row.dataset) for row in rows.itertuples()],
    )


def _as_text(row: Any, otherwise: str) -> str:
    return with_interval(row) if np.isfinite(row.value) else otherwise


def _papers_number(found: pd.DataFrame | None, dataset: str) -> str:
    if found is None:
        return ""
    if found.dataset.nunique() > 1:
        found = found[found.dataset.str.split().str[-1] == dataset.split()[-1]]
    return "" if found.empty else f"{found.value.iloc[0]:g} ({found.dataset.iloc[0]})"
