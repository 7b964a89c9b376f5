"""Results as LaTeX: a table to a file, the paper's numbers beside ours, no wider than an article's page."""

from collections.abc import Sequence
from itertools import batched
from pathlib import Path
from typing import Any

import pandas as pd

from photocontext.core.results import Table, published
from photocontext.core.statistics import MINUS
from photocontext.report.captions import caption_of
from photocontext.report.style import metric_name
from photocontext.report.tables import Comparison, papers_rows, with_interval

METRICS, LINES = 3, 40  # The most that fit across a page, and down it.
PAPER, STACKED, IN_LINE = 0.085, 0.17, 0.29  # Shares of the line's width, each with the space between columns.
_ESCAPES = {each: f"\\{each}" for each in "&%$#_{}"} | {"×": r"$\times$", "−": "$-$", "“": "``", "”": "''", '"': "''"}
_ESCAPES |= {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "[": "{[}", "]": "{]}"}
_ESCAPES |= {"<": "$<$", ">": "$>$", "|": "$|$"}

type Groups = dict[str, list[list[str]]]  # rows of cells, under each heading


def escaped(text: str) -> str:
    """Return LaTeX that prints a text as it is."""
    return text.translate(str.maketrans(_ESCAPES))  # type: ignore[arg-type]


def _page(label: str, caption: str, head: Sequence[str], columns: Sequence[tuple[str, float]], groups: Groups) -> str:
    """Return a float or, if it would not fit on a page, a longtable. A column is its side and share of the line."""
    ragged = [(side, rf"\dimexpr{share:.3f}\linewidth-2\tabcolsep\relax") for side, share in columns]
    spec = "".join(rf">{{\{side}\arraybackslash}}p{{{width}}}" for side, width in ragged)
    body, lines = [], len(caption) / 70
    for heading, rows in groups.items():
        title = rf"\multicolumn{{{len(columns)}}}{{l}}{{\itshape {escaped(heading)}}} \\*"
        body += [r"\midrule", *[title] * bool(heading), *(" & ".join(row) + r" \\" for row in rows)]
        lines += 1 + sum(
            max(1 + len(row[0]) // (75 * columns[0][1]), 1 + (r"\newline" in "".join(row))) for row in rows
        )
    top, named = [r"\toprule", *head], rf"\caption{{{escaped(caption)}}}\label{{tab:{label}}}"
    size = r"\footnotesize\setlength{\tabcolsep}{3pt}\setlength{\belowcaptionskip}{4pt}"
    if lines <= LINES:
        start = [r"\begin{table}[htbp]", rf"\centering{size}", named, rf"\begin{{tabular}}{{{spec}}}", *top]
        end = [r"\end{tabular}", r"\end{table}"]
    else:
        start = [rf"{{{size}", rf"\begin{{longtable}}{{{spec}}}", rf"{named}\\", *top, r"\endfirsthead"]
        start, end = [*start, *top, r"\midrule\endhead"], [r"\end{longtable}}"]
    return "\n".join([r"% Needs \usepackage{array,booktabs,longtable}.", *start, *body, r"\bottomrule", *end, ""])


def _cell(row: Any, stacked: bool) -> str:
    value, _, interval = with_interval(row).replace("-", "−").partition(" ")
    small = rf"{{\scriptsize\mbox{{{escaped(interval.replace(' ', '' if stacked else ' '))}}}}}"
    return escaped(value) + ((r"\newline " if stacked else "~") + small) * bool(interval)


def _sheet(table: Table, rows: pd.DataFrame, label: str, says: str = "") -> str:
    """Return a table with a column for each metric, and another where the paper has it."""
    metrics, datasets = list(rows.metric.unique()), rows.dataset.unique()
    theirs = {(d, m): papers_rows(table, m, d).set_index("variant").value for d in datasets for m in metrics}
    has_paper = {m: any(rows.variant.isin(theirs[d, m].index).any() for d in datasets) for m in metrics}
    stacked, groups = len(metrics) * IN_LINE + sum(has_paper.values()) * PAPER > 0.68, dict[str, list[list[str]]]()
    found = {(row.dataset, row.variant, row.metric): _cell(row, stacked) for row in rows.itertuples()}
    for dataset, variant in dict.fromkeys(key[:2] for key in found):
        cells = [escaped(variant)]
        for metric in metrics:
            printed = theirs[dataset, metric].get(variant)
            cells += ["" if printed is None else f"{printed:,g}"] * has_paper[metric]
            cells.append(found.get((dataset, variant, metric), ""))
        groups.setdefault(dataset, []).append(cells)
    ours = (STACKED + 0.035 * bool(says)) if stacked else IN_LINE + 0.03 * bool(says)
    shares = [share for metric in metrics for share in [PAPER] * has_paper[metric] + [ours]]
    names = []
    for metric in metrics:
        width = rf"\dimexpr{ours + PAPER * has_paper[metric]:.3f}\linewidth-2\tabcolsep\relax"
        name = escaped(metric_name(metric))
        names.append(
            rf"\multicolumn{{{1 + has_paper[metric]}}}{{>{{\centering\arraybackslash}}p{{{width}}}}}{{{name}}}"
        )
    whose = [word for metric in metrics for word in ["paper"] * has_paper[metric] + ["ours"]]
    head = [" & ".join(["", *each]) + r" \\" for each in [names, whose][: 1 + any(has_paper.values())]]
    caption = f"{caption_of(table.name)} {says}{table.about['label']} Brackets hold 95% intervals over photos."
    columns = [(r"raggedright\hangindent0.7em", 0.995 - sum(shares)), *(("centering", share) for share in shares)]
    return _page(label, caption, head, columns, groups)


def _main(table: Table, rows: pd.DataFrame) -> pd.Series:
    """Return which rows make the main table: the paper's metrics and datasets where we have them, or else the first."""
    pairs = rows[["metric", "dataset"]].drop_duplicates()
    shared = pairs.loc[[len(papers_rows(table, *pair)) > 0 for pair in pairs.itertuples(index=False)]]
    in_order = dict.fromkeys([*published(table.name).metric, *rows.metric])
    metrics = [each for each in in_order if each in set((shared if len(shared) else pairs).metric)][:METRICS]
    kept = rows.metric.isin(metrics) & ~rows.variant.str.startswith("tried:")
    if len(shared) or rows[kept].groupby(["dataset", "variant"]).ngroups > LINES:
        kept &= rows.dataset.isin(shared.dataset if len(shared) else rows.dataset[:1])
    return kept


def sheets(table: Table) -> dict[Path, str]:
    """Return the table's files by name: its main table, its paired differences, and the rest in an appendix.

    The points of a curve are in none of them.
    """
    rows, files = table.means.drop_duplicates(["dataset", "variant", "metric"], keep=False), {}
    is_gap = rows.variant.str.contains(MINUS)
    for suffix, says, part in (("", "", rows[~is_gap]), ("_differences", "Paired differences. ", rows[is_gap])):
        if len(part):
            kept, name = _main(table, part), table.name + suffix
            kept = kept if kept.any() else part.metric == part.metric.iloc[0]
            files[Path(f"{name}.tex")] = _sheet(table, part[kept], name, says)
            for number, metrics in enumerate(batched((rest := part[~kept]).metric.unique(), METRICS), 2):
                more = _sheet(table, rest[rest.metric.isin(metrics)], f"{name}_{number}", says)
                files[Path("appendix", f"{name}_{number}.tex")] = more
    return files


def latex(table: Table) -> str:
    """Return the main table, or nothing if the table holds only curves."""
    return next(iter(sheets(table).values()), "")


def claims_latex(claims: Comparison) -> str:
    """Return the papers' claims, each with our evidence and verdict."""
    groups = {
        str(paper): [[escaped(each) for each in (claim, *cells)] for (_, claim), cells in part.iterrows()]
        for paper, part in claims.frame.groupby("paper", sort=False)
    }
    columns = [("raggedright", share) for share in (0.28, 0.26, 0.215, 0.24)]
    tall = {
        paper: [[*row[:2], row[2].replace(" {[}", r"\newline {[}"), row[3]] for row in rows]
        for paper, rows in groups.items()
    }
    head = [r"claim & evidence & ours & verdict \\"]
    return _page("claims", f"The papers' claims, and what we found. {claims.note}", head, columns, tall)
