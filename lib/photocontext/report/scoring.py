"""`score`: someone's own answers beside ours and the controls', as numbers, a figure and LaTeX."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from photocontext.core.errors import StudyError
from photocontext.core.files import file_digest, write_file
from photocontext.core.folders import recorded_results, workspace
from photocontext.core.profiles import PROFILES
from photocontext.core.results import Table
from photocontext.core.statistics import MINUS, differences, summarise
from photocontext.datasets.selection import Datasets
from photocontext.report.tables import with_interval
from photocontext.tools.submissions import read_answers, write_template
from photocontext.tools.tasks import Exam, set_exam

YOURS = "yours"

type File = str | Path | None


def score(
    file: File = None, task: str = "detection", data: Any = None, out: File = None, template: File = None
) -> pd.DataFrame:
    """Score a file of answers beside ours, or write the `template` to be filled in and return its rows.

    `task` is "detection", "same-object", "grounding" or "captioning". `data` is the datasets' folder, or a `Study`.
    The table has the columns of a stored result. `out` gets it too, with a figure and LaTeX.
    """
    if bool(file) == bool(template):
        raise StudyError("Give either a FILE of answers to score, or a --template FILE to write.")
    folders = [recorded_results("laptop"), recorded_results("demo")]
    if isinstance(data, str | Path | None):
        datasets = Datasets(PROFILES["laptop"], Path(data or workspace() / "datasets").expanduser().resolve())
    else:
        datasets, folders = data.data, [data.out / "results", *folders]
    exam = set_exam(task, datasets, folders)
    if template:
        write_template(path := Path(template).expanduser(), exam, datasets.root)
        return pd.read_csv(path, keep_default_na=False)
    rows = _results(exam, read_answers(Path(str(file)).expanduser(), exam))
    rows.attrs["note"] = exam.note
    if out:
        _write(Table(f"score_{task}", rows, {"label": exam.note, "data": {}}), Path(out).expanduser())
    return rows


def _results(exam: Exam, answers: list[Any]) -> pd.DataFrame:
    photos = exam.rows.photo.map(file_digest)
    judged = {YOURS: exam.judge(answers), **exam.ours}
    whole = pd.concat(rows.assign(variant=name, photo=photos, dataset=exam.name) for name, rows in judged.items())
    parts = [whole[kept.loc[whole.index].to_numpy()].assign(dataset=name) for name, kept in exam.slices.items()]
    outcomes = pd.concat([whole, *parts], ignore_index=True)
    gaps = differences(outcomes, [(YOURS, other) for other in exam.ours], exam.metrics[:1])
    return pd.concat([summarise(outcomes, exam.metrics), gaps], ignore_index=True)


def _side_by_side(rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Return for each set of rows every method's first metric, and how far yours is above it."""
    from photocontext.report.style import metric_name

    rows, tables = rows[rows.metric == rows.metric.iloc[0]], {}
    for dataset, part in rows.groupby("dataset", sort=False):
        cells = pd.Series(list(map(with_interval, part.itertuples())), part.variant.to_numpy())
        own, gaps = cells[~cells.index.str.contains(MINUS)], cells.rename(lambda name: name.partition(MINUS)[2])
        columns = {metric_name(rows.metric.iloc[0]): own, "yours minus it": gaps.drop("").reindex(own.index).fillna("")}
        tables[f"{dataset} ({part.n.iloc[0]:,} rows)"] = pd.DataFrame(columns)
    return tables


def _write(table: Table, out: Path) -> None:
    import matplotlib.pyplot as plt

    from photocontext.report.charts import dot_chart
    from photocontext.report.saving import save

    figure = dot_chart(table, "Your method beside ours", [table.rows.metric.iloc[0]], YOURS, columns=3)
    save(figure, out / table.name)
    plt.close(figure)
    table.save(out)
    note = f"Brackets hold 95% intervals over photos. {table.about['label']}".replace("%", r"\%")
    parts = _side_by_side(table.rows).items()
    write_file(out / f"{table.name}.tex", "\n".join(t.to_latex(escape=True, caption=f"{n}. {note}") for n, t in parts))


def score_command(
    file: Path | None, task: str, data: File, out: File, template: File, as_json: bool, say: Callable[..., None]
) -> None:
    """Do `score`. By default its files go into a folder beside the answers."""
    out = out or (file and file.with_name(f"{file.stem}_score"))
    rows = score(file, task, data, out, template)
    if template:
        blank = " or ".join(rows.columns[(rows == "").all()])
        say(f"Wrote {len(rows):,} rows to {template}. Fill in {blank}. Image paths start from the datasets' folder.")
        return
    if as_json:
        found = json.loads(rows.drop(columns=["x", "seed"]).to_json(orient="records"))
        say(json.dumps({"task": task, **found[0], "results": found, "note": rows.attrs["note"]}))
    for title, table in {} if as_json else _side_by_side(rows).items():
        say(f"{title}\n{table.to_string()}\n")
    say(
        f"Brackets hold 95% intervals over photos. {rows.attrs['note']}\nThe figure and LaTeX are in {out}", err=as_json
    )
