"""The rules by which a difference counts as seen, not seen or uninformative. Every word follows from the numbers."""

from collections.abc import Iterable, Sequence

import pandas as pd

from photocontext.core.results import Table
from photocontext.core.statistics import MINUS
from photocontext.report.tables import Comparison, paper_values, with_interval

SEEN, NOT_SEEN, UNINFORMATIVE = "seen with stand-ins", "not seen with stand-ins", "uninformative"
ONE_BOX = 0.85  # of the pairs, or more: the box test is idle. The authors' own checkpoint gives one box to 0.73.
ONE_CAPTION = 0.01  # distinct captions for each post, or fewer: the captioner has collapsed.
FEW_WORDS = 0.02  # of as many distinct words as the references use, or fewer: so it has.
_SCORES = {"accuracy": "grounding", "same_object": "same object", "context_accuracy": "COSMOS"}


def verdict(difference: pd.DataFrame, papers: float | None = None, idle: str = "", unbeaten: str = "") -> str:
    """Judge "first is above second" from its rows. The interval and every single seed must agree in sign.

    `papers` is the paper's effect, `idle` why the mechanism did not act, and `unbeaten` a control that stands.
    """
    mean = difference[difference.seed.isna()].iloc[0]
    if idle:
        return f"{UNINFORMATIVE}: {idle}"
    if mean.low <= 0 <= mean.high:
        is_wide = papers is not None and mean.low <= papers <= mean.high
        return f"{UNINFORMATIVE}: the interval holds the paper's effect too" if is_wide else f"{NOT_SEEN}: within noise"
    if not (difference.value * mean.value > 0).all():
        return f"{NOT_SEEN}: seeds disagree"
    if mean.value < 0:
        return f"{NOT_SEEN}: reversed"
    return f"{NOT_SEEN}: not shown to beat {unbeaten}" if unbeaten else SEEN


def rows_of(table: Table, dataset: str, variant: str, metric: str) -> pd.DataFrame:
    """Return a number's row, and below it those of its seeds. There may be none."""
    rows = table.rows[(table.rows[["dataset", "variant", "metric"]] == (dataset, variant, metric)).all(axis=1)]
    return rows.sort_values("seed", na_position="first")


def collapsed(table: Table, variant: str) -> str:
    """Return how a captioner has collapsed, on the table's first dataset, or nothing if it has not."""
    variety = table.means[table.means.metric.str.startswith("distinct")].groupby(["metric", "variant"]).value.first()
    if variety.get(("distinct_captions", variant), 1) <= ONE_CAPTION:
        return f"{variant} writes hardly more than one caption"
    words, usual = variety.get(("distinct_words", variant), 1), variety.get(("distinct_words", "references"), 0)
    return f"{variant} writes with only {words:.0f} words" if words <= FEW_WORDS * usual else ""


def judged(
    table: Table, dataset: str, variant: str, metric: str, controls: Sequence[str] = (), papers: float | None = None
) -> str:
    """Judge a stored difference. Its first side must also beat the `controls`, which ignore the input in question.

    `papers` is the paper's effect, for a table that is not one of the paper's.
    """
    first, second = variant.split(MINUS)

    def beats(control: str) -> bool:
        if len(paired := rows_of(table, dataset, first + MINUS + control, metric)):
            return verdict(paired) == SEEN
        ours, theirs = (rows_of(table, dataset, name, metric).head(1) for name in (first, control))
        return bool(ours.low.min() > (0.5 if control == "chance" else theirs.high.max()))

    idle, one_box = "", rows_of(table, dataset, first, "same_box").value.head(1).max()
    if one_box >= ONE_BOX and (metric in {"context_accuracy", "same_object"} or table.name == "cosmos_detection"):
        idle = f"one box for both captions in {one_box:.0%} of pairs"
    idle = collapsed(table, first) or collapsed(table, second) or idle
    unbeaten = next((control for control in controls if not beats(control)), "")
    papers = paper_values(table.name, metric, [variant]).get(variant, papers)
    return verdict(rows_of(table, dataset, variant, metric), papers, idle, unbeaten)


def usual_controls(variant: str, metric: str) -> list[str]:
    """Return what a COSMOS model must beat: itself without the photo or the phrase, or chance."""
    if metric == "same_object":
        return [f"{variant}, photo swapped"]
    if metric in {"context_accuracy", "match_accuracy"}:
        return ["text alone" if metric == "context_accuracy" else "chance"]
    return [f"largest box ({'true' if 'true boxes' in variant else 'predicted'})", f"{variant}, shuffled phrases"]


def orderings(tables: Iterable[Table | None], metric: str, dataset: str) -> Comparison:
    """Return a verdict on each stored difference that the paper reports as positive."""
    rows, labels = [], set()
    for table in filter(None, tables):
        chosen = table.means[(table.means.metric == metric) & (table.means.dataset == dataset)]
        paper = paper_values(table.name, metric, chosen.variant[chosen.variant.str.contains(MINUS)])
        for variant, gap in paper[paper > 0].items():
            ours = with_interval(rows_of(table, dataset, variant, metric).iloc[0])
            found = judged(table, dataset, variant, metric, usual_controls(variant.split(MINUS)[0], metric))
            rows.append((table.name.removeprefix("cosmos_"), variant.replace(MINUS, " > "), f"{gap:+.2f}", ours, found))
        labels.add(table.about["label"])
    frame = pd.DataFrame(rows, columns=["table", "the paper's ordering", "paper", "recorded", "verdict"])
    return Comparison(frame.set_index(list(frame)[:2]), f"{metric} on {dataset}. {' '.join(sorted(labels))}")


def repaired_orderings(table: Table) -> Comparison:
    """Judge the orderings of the paper's Tables 3, 4, 7 and 5 by each score of the repaired matcher."""
    gaps = table.means[table.means.variant.str.contains(MINUS)]
    cells: dict[tuple[str, str], dict[str, str]] = {}
    for number in "3475":
        paper = paper_values(f"cosmos_table{number}", "context_accuracy", gaps.variant.unique())
        for variant, gap in paper[paper > 0].items():
            found = cells[number, variant.replace(MINUS, " > ")] = {}
            for row in gaps[gaps.variant == variant].itertuples():
                controls = usual_controls(variant.split(MINUS)[0], row.metric)
                papers = gap if row.metric == "context_accuracy" else None
                said = judged(table, row.dataset, variant, row.metric, controls, papers).replace(" with stand-ins", "")
                found[_SCORES[row.metric]] = f"{with_interval(row)} {said}"
    frame = pd.DataFrame(cells).T.reindex(columns=list(_SCORES.values())).fillna("")
    return Comparison(frame.rename_axis(["table", "the paper's ordering"]), table.about["label"])
