"""Results as LaTeX: floats that fit a page of an article, with the paper's numbers beside ours."""

import re
import textwrap
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from photocontext.core.results import Table, published
from photocontext.core.statistics import MINUS, ONE_SEED, with_interval
from photocontext.report.captions import caption_of
from photocontext.report.style import metric_name
from photocontext.report.tables import Comparison, papers_rows

METRICS, LINES, CHARACTERS = 3, 48, 76  # The most that fit across a page, down it, and on one of its lines.
CAPTION_CHARACTERS = 55  # take the room of one such line
# Columns' shares of a line. A narrow cell has its interval below its value, and a wide one beside it.
PAPER, NARROW, WIDE = 0.085, 0.19, 0.29
DAGGER = r"$^\dagger$"
INTERVALS = "Brackets hold 95% intervals."

_ESCAPES = {each: f"\\{each}" for each in "&%$#_{}"} | {"×": r"$\times$", "−": "$-$", "“": "``", "”": "''", '"': "''"}
_ESCAPES |= {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_ESCAPES |= {"<": "$<$", ">": "$>$", "|": "$|$", "[": "{[}", "]": "{]}", "*": "{*}"}


def escaped(text: str) -> str:
    """Return LaTeX that prints a text as it is."""
    return "".join(_ESCAPES.get(each, each) for each in text)


def _number(text: str) -> str:
    """Set "0.768 [0.740, 0.795] (one seed)" with a dagger, and with a small interval that stays on one line."""
    value, bracket, interval = text.removesuffix(ONE_SEED).replace("-", "−").partition(" [")
    cell = escaped(value)
    if text.endswith(ONE_SEED):
        cell += DAGGER
    if bracket:
        cell += rf" \mbox{{\scriptsize{escaped('[' + interval.replace(' ', ''))}}}"
    return cell


def _row(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \\"


def _heading(text: str, columns: int) -> list[str]:
    return [r"\midrule", rf"\multicolumn{{{columns}}}{{l}}{{\itshape {escaped(text)}}} \\"]


def _column(share: float, side: str = "centering") -> str:
    return rf">{{\{side}\arraybackslash}}p{{\dimexpr{share:.3f}\linewidth-2\tabcolsep}}"


def _columns(shares: Sequence[float]) -> list[str]:
    """Return columns of numbers, after one of names that takes the rest of the line."""
    return [_column(0.995 - sum(shares), r"raggedright\hangindent0.7em"), *map(_column, shares)]


def _float(name: str, caption: str, columns: Sequence[str], lines: Sequence[str]) -> str:
    """Return a `table*`, which spans a page of one column or of two."""
    label, caption = re.sub(r"[^\w-]+", "-", name), escaped(caption)
    if any(DAGGER in line for line in lines):
        caption += f" {DAGGER}From one seed."
    start = [
        r"% Needs \usepackage{array,booktabs}.",
        r"\begin{table*}[htbp]",
        r"\centering\footnotesize\setlength{\tabcolsep}{2pt}\setlength{\belowcaptionskip}{4pt}",
        rf"\caption{{{caption}}}\label{{tab:{label}}}",
        rf"\begin{{tabular}}{{{''.join(columns)}}}",
    ]
    return "\n".join([*start, r"\toprule", *lines, r"\bottomrule", r"\end{tabular}", r"\end{table*}", ""])


def _shares(metrics: int, has_paper: bool) -> list[float]:
    """Return the shares of one metric's columns, in a table of so many metrics."""
    if has_paper:
        return [PAPER, WIDE if metrics == 1 else NARROW]
    return [WIDE if metrics < METRICS else NARROW]


def _fitting(rows: pd.DataFrame, metrics: list[str], has_paper: bool, room: float) -> tuple[list[str], pd.DataFrame]:
    """Return the metrics, and the datasets and variants, that fit on so many lines.

    Later datasets go first, and whole. Then metrics do, and only then the first dataset's last variants.
    """
    names = rows.loc[rows.metric.isin(metrics), ["dataset", "variant"]].drop_duplicates()
    shares = _shares(len(metrics), has_paper)
    width = int(CHARACTERS * (1 - sum(shares) * len(metrics)))
    least = 2 if NARROW in shares else 1
    lines = names.variant.map(lambda name: max(least, len(textwrap.wrap(name, width))))
    headings = 1.5 * ~names.dataset.duplicated()
    fits = (lines + headings).cumsum() <= room
    whole = fits.groupby(names.dataset).transform("all")
    if whole.any():
        return metrics, names[whole]
    return _fitting(rows, metrics[:-1], has_paper, room) if len(metrics) > 1 else (metrics, names[fits])


def _sheet(table: Table, rows: pd.DataFrame, name: str, says: str) -> str:
    """Return a table with a column for each metric. The paper's metrics and datasets come first, with its numbers."""
    ours = {(row.dataset, row.variant, row.metric): _number(with_interval(row)) for row in rows.itertuples()}
    theirs = {
        (dataset, row.variant, metric): f"{row.value:,g}"
        for dataset, metric in set(zip(rows.dataset, rows.metric, strict=True))
        for row in papers_rows(table, metric, dataset).itertuples()
    }
    shared = pd.DataFrame([key for key in ours if key in theirs], columns=["dataset", "variant", "metric"])
    in_paper = [metric for metric in published(table.name).metric.unique() if metric in set(shared.metric)]
    rows = pd.concat(rows[rows.dataset == each] for each in pd.concat([shared.dataset, rows.dataset]).unique())
    metrics = in_paper or list(rows.metric[rows.dataset == rows.dataset.iloc[0]].unique())
    caption = f"{says} {table.about['label']} {INTERVALS}"
    metrics, shown = _fitting(rows, metrics[:METRICS], bool(in_paper), LINES - len(caption) / CAPTION_CHARACTERS)

    sides, shares = [theirs, ours] if in_paper else [ours], _shares(len(metrics), bool(in_paper))
    columns = _columns(shares * len(metrics))
    titles = [rf"\multicolumn{{{len(sides)}}}{{{_column(sum(shares))}}}{{{escaped(metric_name(m))}}}" for m in metrics]
    lines = [_row(["", *titles])]
    if in_paper:
        lines.append(_row(["", *["paper", "ours"] * len(metrics)]))
    for dataset, variants in shown.groupby("dataset", sort=False).variant:
        lines += _heading(dataset, len(columns))
        for variant in variants:
            cells = [side.get((dataset, variant, metric), "") for metric in metrics for side in sides]
            lines.append(_row([escaped(variant), *cells]))

    all_rows, all_metrics = rows.groupby(["dataset", "variant"]).ngroups, rows.metric.nunique()
    if len(shown) < all_rows or len(metrics) < all_metrics:
        caption += f" Shown are {len(shown)} of {all_rows} rows and {len(metrics)} of {all_metrics} metrics:"
        caption += f" {table.name}.csv has the rest."
    return _float(name, caption, columns, lines)


def sheets(table: Table) -> dict[Path, str]:
    """Return the table's files by name: its main table, and its paired differences. A curve's points are in neither."""
    rows = table.means.drop_duplicates(["dataset", "variant", "metric"], keep=False)
    is_gap, says = rows.variant.str.contains(MINUS), caption_of(table.name)
    parts = [
        (rows[~is_gap], table.name, says),
        (rows[is_gap], f"{table.name}_differences", f"{says} Paired differences."),
    ]
    return {Path(f"{name}.tex"): _sheet(table, part, name, caption) for part, name, caption in parts if len(part)}


def latex(table: Table) -> str:
    """Return the main table, or nothing if the table holds only curves."""
    return next(iter(sheets(table).values()), "")


def frame_latex(frame: pd.DataFrame, name: str, caption: str) -> str:
    """Return a short table whose one or two columns hold numbers, as `with_interval` writes them."""
    lines = [_row(["", *map(escaped, frame.columns)]), r"\midrule"]
    lines += [_row([escaped(variant), *map(_number, cells)]) for variant, cells in frame.iterrows()]
    return _float(name, f"{caption} {INTERVALS}", _columns([WIDE] * len(frame.columns)), lines)


def claims_latex(claims: Comparison) -> str:
    """Return the papers' claims, each with our evidence and verdict."""
    columns = [_column(share, "raggedright") for share in (0.29, 0.26, NARROW, 0.255)]
    lines = [_row(["claim", "evidence", "ours", "verdict"])]
    for paper, part in claims.frame.reset_index().groupby("paper", sort=False):
        lines += _heading(str(paper), len(columns))
        for row in part.itertuples():
            lines.append(_row([escaped(row.claim), escaped(row.evidence), _number(row.ours), escaped(row.verdict)]))
    return _float("claims", f"The papers' claims, and what we found. {claims.note}", columns, lines)
