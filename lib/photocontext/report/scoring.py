"""`score`: someone's own answers beside ours and the controls', as numbers, a figure and LaTeX."""

import json
import logging
import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from photocontext.core.errors import StudyError
from photocontext.core.files import file_digest, refuse_own_input, write_file
from photocontext.core.folders import recorded_results, workspace
from photocontext.core.profiles import PROFILES
from photocontext.core.results import Table
from photocontext.core.statistics import MINUS, differences, summarise, with_interval
from photocontext.datasets.selection import Datasets
from photocontext.tools.submissions import read_answers, write_template
from photocontext.tools.tasks import Exam, set_exam

log = logging.getLogger(__name__)

YOURS = "yours"
SUFFIXES = (".csv", ".json", ".parquet", ".png", ".pdf", ".tex")  # of the files that `out` gets

type File = str | Path | None


def score(
    file: File = None, task: str = "detection", data: Any = None, out: File = None, template: File = None
) -> pd.DataFrame:
    """Score a file of answers beside ours, or write the `template` to be filled in and return its rows.

    `task` is "detection", "twins", "same-object", "grounding" or "captioning". `data` is the datasets' folder, or a
    `Study`. The table has the columns of a stored result. `out` gets it too, with a figure and LaTeX, in the files
    whose path without a suffix is the table's `attrs["files"]`.
    """
    if bool(file) == bool(template):
        raise StudyError("Give either a FILE of answers to score, or a --template FILE to write.")
    folders = [recorded_results("laptop"), recorded_results("demo")]
    if isinstance(data, str | Path | None):
        datasets = Datasets(PROFILES["laptop"], Path(data or workspace() / "datasets").expanduser().resolve())
    else:
        datasets = replace(data.data, read={})  # What `score` reads is no part of the study's own results.
        folders.insert(0, data.out / "results")
    if template:
        return write_template(Path(template).expanduser(), set_exam(task, datasets, folders), datasets.root)
    answers = Path(str(file)).expanduser()
    stem = _own_stem(Path(out).expanduser(), f"score_{task}", answers) if out else None
    exam = set_exam(task, datasets, folders)
    rows = _results(exam, read_answers(answers, exam))
    if stem:
        about = {"label": rows.attrs["note"], "data": {}, "answers": _seen_from(stem.parent, answers)}
        _write(Table(stem.name, rows, about), stem.parent)
        rows.attrs["files"] = str(stem)
    return rows


def _seen_from(folder: Path, path: Path) -> str:
    """Return a path that stays true when the folder and the file are moved together."""
    folder, path = folder.resolve(), path.resolve()
    return Path(os.path.relpath(path, folder)).as_posix() if path.drive == folder.drive else path.as_posix()


def _scored_file(stem: Path) -> str | None:
    """Return the file of answers whose results have this name. Whatever else has it is the writer's to protect."""
    try:
        return str(json.loads(stem.with_suffix(".json").read_bytes())["answers"])
    except (OSError, ValueError, KeyError, TypeError):
        return None


def _own_stem(out: Path, name: str, answers: Path) -> Path:
    """Return where these answers' results go: under the name or, if another file's have it, the name with a number."""
    stem, number, source = out / name, 1, _seen_from(out, answers)
    while True:
        refuse_own_input([stem.with_suffix(suffix) for suffix in SUFFIXES], [answers])
        if _scored_file(stem) in (None, source):
            break
        number += 1
        stem = out / f"{name}_{number}"
    if number > 1:
        log.warning("%s.* are another file's results, so those of %s are %s.*", name, answers.name, stem.name)
    return stem


def _results(exam: Exam, answers: list[Any]) -> pd.DataFrame:
    """Return every method's metrics on all the rows and on each slice, and how far yours is above it."""
    photos = exam.rows.family if "family" in exam.rows else exam.rows.photo.map(file_digest)
    judged = {YOURS: exam.judge(pd.Series(answers, exam.rows.index)), **exam.ours}
    subsets, left_out = {exam.name: exam.rows.index}, []
    for name, kept in exam.slices.items():
        if "label" in judged[YOURS] and judged[YOURS].label[kept].nunique() < 2:
            left_out.append(f"{name} ({kept.sum():,} rows)")
        else:
            subsets[name] = exam.rows.index[kept]
    outcomes = pd.concat(
        rows.loc[subset].assign(dataset=name, variant=variant, photo=photos)
        for name, subset in subsets.items()
        for variant, rows in judged.items()
        if subset.isin(rows.index).all()
    ).reset_index(drop=True)
    pairs = [(YOURS, other) for other in outcomes.variant.unique() if other != YOURS]
    gaps = differences(outcomes, pairs, exam.metrics[:1])
    results = pd.concat([summarise(outcomes, exam.metrics), gaps], ignore_index=True)
    results.attrs["note"] = exam.note
    if left_out:
        results.attrs["note"] += f" Left out, as rows with only one label have no accuracy: {', '.join(left_out)}."
    return results


def _side_by_side(rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Return for each set of rows every method's first metric, and how far yours is above it."""
    from photocontext.report.style import metric_name

    metric, tables = rows.metric.iloc[0], {}
    for dataset, part in rows[rows.metric == metric].groupby("dataset", sort=False):
        cells = {row.variant: with_interval(row) for row in part.itertuples()}
        methods = [name for name in cells if MINUS not in name]
        columns = {
            metric_name(metric): [cells[name] for name in methods],
            "yours minus it": [cells.get(YOURS + MINUS + name, "") for name in methods],
        }
        tables[f"{dataset} ({part.n.iloc[0]:,} rows)"] = pd.DataFrame(columns, methods)
    return tables


def _write(table: Table, out: Path) -> None:
    import matplotlib.pyplot as plt

    from photocontext.report.charts import dot_chart
    from photocontext.report.saving import save
    from photocontext.report.tex import frame_latex

    figure = dot_chart(table, "Your method beside ours", [table.rows.metric.iloc[0]], YOURS, columns=3)
    save(figure, out / table.name)
    plt.close(figure)
    table.save(out)
    panels = [
        frame_latex(frame, f"{table.name}-{number}", title, f"Your method beside ours. {table.about['label']}")
        for number, (title, frame) in enumerate(_side_by_side(table.rows).items(), 1)
    ]
    write_file(out / f"{table.name}.tex", "\n".join(panels))


def score_command(
    file: Path | None, task: str, data: File, out: File, template: File, as_json: bool, say: Callable[..., None]
) -> None:
    """Do `score`. By default its files go into a folder beside the answers."""
    if file and not out:
        out = file.with_name(f"{file.stem}_score")
    rows = score(file, task, data, out, template)
    if template:
        blank = " or ".join(rows.columns[(rows == "").all()])
        say(f"Wrote {len(rows):,} rows to {template}. Fill in {blank}. Image paths start from {rows.attrs['images']}")
        return
    if as_json:
        found = json.loads(rows.drop(columns=["x", "seed"]).to_json(orient="records"))
        say(json.dumps({"task": task, **found[0], "results": found, **rows.attrs}))
    else:
        for title, table in _side_by_side(rows).items():
            say(f"{title}\n{table.to_string()}\n")
    say(f"Brackets hold 95% intervals. {rows.attrs['note']}", err=as_json)
    say(f"The numbers, the figure and LaTeX are {rows.attrs['files']}.*", err=as_json)
