"""The study in a few sentences, one figure and one table, with every number taken from the stored results."""

from collections.abc import Mapping

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from photocontext.core.drawing import GREY, ORANGE, VERMILION, use_style
from photocontext.core.results import MissingResultError, Table
from photocontext.core.statistics import with_interval
from photocontext.report.prose import Numbers
from photocontext.report.style import SMALLEST, TWO_COLUMNS, dot, finish
from photocontext.report.tables import Comparison, paper_values, papers_rows

FINDINGS_TABLES = ("cosmos_audit", "captioning_table1")
FINDINGS_LABEL = (
    "No model of ours is in this figure. The boxes are from a third party's run of the authors' checkpoint."
)

# What each headline number is called, and its table, dataset, variant and metric.
_DETECTION, _CHECKER = ("cosmos_detection", "COSMOS test"), ("cosmos_checker", "COSMOS test part")
_TABLE2, _TWINS = ("cosmos_table2", "Entities test"), ("cosmos_twins", "Twins test")
_REDDIT = "captioning_table1", "Reddit -NE"
HEADLINES = {
    "Out of context: the source site alone": ("cosmos_audit", "COSMOS test", "the site is Snopes", "accuracy"),
    "Out of context: text alone": (*_DETECTION, "text alone, stored score", "accuracy"),
    "Out of context: full rule, authors' checkpoint": (
        *_DETECTION,
        "full rule, stored score, reference IoUs",
        "accuracy",
    ),
    "Out of context: full rule, our rebuild as released": (
        *_DETECTION,
        "full rule, stored score, stored boxes, with whole image",
        "accuracy",
    ),
    "Out of context, test part: TF-IDF": (*_CHECKER, "TF-IDF", "accuracy"),
    "Out of context, test part: our checker": (*_CHECKER, "our checker", "accuracy"),
    "Grounding: the best of DETR's boxes": (*_TABLE2, "best available box (predicted)", "accuracy"),
    "Grounding: the largest of them": (*_TABLE2, "largest box (predicted)", "accuracy"),
    "Grounding: the matcher as the paper describes it": (*_TABLE2, "matcher without whole image", "accuracy"),
    "Grounding: the matcher as released": (*_TABLE2, "matcher with whole image", "accuracy"),
    "Grounding: our grounder, with more boxes": ("cosmos_grounding", "Entities test", "grounder", "accuracy"),
    "Twins: the words alone": (*_TWINS, "text alone", "accuracy"),
    "Twins: the matcher as the paper describes it": (*_TWINS, "matcher without whole image", "accuracy"),
    "Twins: our grounder": (*_TWINS, "grounder", "accuracy"),
    "Twins: SigLIP 2 on each half": (*_TWINS, "SigLIP 2 on each half", "accuracy"),
    "CIDEr on Reddit: the comments' first sentence": (*_REDDIT, "first sentence", "cider_authors"),
    "CIDEr on Reddit: one constant caption": (*_REDDIT, "constant caption", "cider_authors"),
    "CIDEr on Reddit: the text-only model": (*_REDDIT, "text-only", "cider_authors"),
}


def headline_table(tables: Mapping[str, Table]) -> Comparison:
    """Return the headline numbers beside the paper's. One of a trained model is the mean over its seeds."""
    rows, labels = {}, set()
    for title, (name, dataset, variant, metric) in HEADLINES.items():
        if name in tables:
            paper = papers_rows(tables[name], metric, dataset)
            printed = "".join(paper.value[paper.variant == variant].map("{:g}".format))
            rows[title] = [printed, with_interval(tables[name].number(dataset, variant, metric))]
            labels.add(tables[name].about["label"])
    frame = pd.DataFrame.from_dict(rows, orient="index", columns=["paper", "ours [95% interval]"])
    return Comparison(frame, " ".join(sorted(labels)))


def findings(tables: Mapping[str, Table]) -> str:
    """Return the main findings as a Markdown list."""
    return Numbers(tables).render("findings.md")


def _panel(axes: Axes, rows: Mapping[str, tuple[pd.Series, str]], style: str) -> None:
    """Draw numbers one under another, each with its interval and its colour."""
    for place, (row, colour) in enumerate(rows.values()):
        axes.hlines(place, row.low, row.high, color=colour, linewidth=1.5)
        axes.plot(row.value, place, **dot(colour))
        axes.text(row.value, place - 0.18, format(row.value, style), ha="center", fontsize=SMALLEST + 1)
    axes.set(yticks=range(len(rows)), yticklabels=rows, ylim=(len(rows) - 0.5, -0.7))
    axes.margins(x=0.15)
    axes.xaxis.set_major_formatter("{x:.0%}" if style.endswith("%") else "{x:.2f}")
    axes.locator_params("x", nbins=3)


def findings_chart(tables: Mapping[str, Table]) -> Figure:
    """Draw the three findings, a panel for each."""
    table = findings_table(tables)

    def audited(variant: str, metric: str) -> pd.Series:
        return table.number("COSMOS test", variant, metric)

    ways = {
        "comparing\nthe captions": (audited("no veto", "accuracy_with_veto"), ORANGE),
        "and the\nauthors' boxes": (audited("veto: the authors' box test", "accuracy_with_veto"), VERMILION),
        "is the page\non Snopes?": (audited("the site is Snopes", "accuracy"), GREY),
    }
    overlaps = {
        "a box and the\nwhole photo": (audited("its own IoU", "exact_with_whole_image"), VERMILION),
        "the same, in\nanother photo": (audited("another row's IoU", "exact_with_whole_image"), GREY),
    }
    printed = paper_values(
        "captioning_table1", "cider_authors", ["image-only", "text-only", "contextual"], "Reddit -NE"
    )
    captions = {
        "its best model,\nas printed": (pd.Series(dict.fromkeys(["value", "low", "high"], printed.max())), VERMILION),
        "one caption\nfor every post": (table.number("Reddit -NE", "constant caption", "cider_authors"), GREY),
        "the comments'\nfirst sentence": (table.number("Reddit -NE", "first sentence", "cider_authors"), GREY),
    }

    use_style()
    figure, (left, middle, right) = plt.subplots(1, 3, figsize=(TWO_COLUMNS, 2.4))
    _panel(left, ways, ".0%")
    left.set(title="Is it out of context?\n(COSMOS's public pairs)", xlabel="right answers")
    _panel(middle, overlaps, ".0%")
    middle.set(title="What gives the\ncheckpoint's overlap?", xlabel="of its “two objects”", xlim=(0, 1))
    _panel(right, captions, ".3f")
    right.set(title="The captioning paper's\ntest file, without names", xlabel="CIDEr", xlim=(0, None))
    return finish(figure, table, "Three findings")


def findings_table(tables: Mapping[str, Table]) -> Table:
    """Return the numbers that the findings are drawn from, with the words that must go with them."""
    if absent := [name for name in FINDINGS_TABLES if name not in tables]:
        raise MissingResultError(f"There is no table {absent[0]}. Run the notebook that writes it.")
    rows = pd.concat([tables[name].rows for name in FINDINGS_TABLES], ignore_index=True)
    return Table("findings", rows, {"label": FINDINGS_LABEL})
