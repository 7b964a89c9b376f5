"""What the charts share: a colour for each kind of method, a legend and small print."""

import re
import textwrap
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font

from photocontext.core.drawing import BLUE, GREEN, GREY, ORANGE, PURPLE, SKY, VERMILION
from photocontext.core.results import Table

ONE_COLUMN, TWO_COLUMNS, SMALLEST = 3.3, 6.9, 7  # A journal's widths in inches, and its least size of type.
# Each colour has a marker and dashes of its own, so that a chart can be read in grey.
MARKERS = {BLUE: "o", GREY: "s", ORANGE: "^", GREEN: "P", PURPLE: "v", SKY: "<", VERMILION: ">", "black": "*"}
DASHES = {ORANGE: "--", GREEN: "-.", PURPLE: ":", SKY: (0, (5, 1, 1, 1, 1, 1))}

# A variant takes the colour of the first pattern that it matches.
FAMILIES = {
    "yours": (r"^yours$", "black"),
    "control": (
        r"shuffled|swapped|^(random|largest|best available) box|^whole image|^(constant|first [sw]|nearest|ref)",
        GREY,
    ),
    "trained on the labels": (r"^learnt:", PURPLE),
    "text alone": (r"^text alone", ORANGE),
    "our own model": (r"^best", GREEN),
    "our grounders": (r"^(first|better) grounder|: the first grounder$|^text and boxes", GREEN),
    "repaired matcher": (r"repaired( matcher)?$", SKY),
    "model without boxes": (r"^(EANN|EmbraceNet|att-RNN|full image|self-attention)", PURPLE),
    "authors' checkpoint": (r"reference IoUs", VERMILION),
    "pointer-generator": (r"pointer-generator", GREEN),
    "phrase picker": (r"phrase picker", VERMILION),
    "image-only": (r"^image-only", PURPLE),
    "text-only": (r"^text-only", ORANGE),
    "contextual from scratch": (r"from scratch", SKY),
    "contextual": (r"^contextual", BLUE),
    "ours": (r"", BLUE),
}

METRIC_NAMES = {
    "mean_iou": "mean IoU",
    "mcc": "MCC",
    "same_box": "both texts choose one box",
    "same_object": "same-object accuracy",
    "share_of_captions": "share of captions",
    "bleu1": "BLEU-1",
    "rouge_l": "ROUGE-L",
    "cider": "CIDEr",
    "semsim": "SemSim",
    "unsupported": "name or number not in the paragraph",
    "val_loss": "validation loss",
    "spice": "SPICE",
    "said_same": "answers of “one thing”",
    "cosine_auc": "AUC of the words' cosine",
    "no_box": "photos with no box",
    "smallest_effect": "smallest effect in CIDEr that could be seen",
}


def family(variant: str) -> tuple[str, str]:
    """Return the name and colour of the kind of method that a variant is."""
    return next((name, colour) for name, (pattern, colour) in FAMILIES.items() if re.search(pattern, variant))


def dot(colour: str) -> dict[str, Any]:
    """Return how a point of that colour is drawn."""
    return {"color": colour, "marker": MARKERS[colour], "markersize": {GREY: 3, "black": 7}.get(colour, 4), "ls": ""}


def line(colour: str) -> dict[str, Any]:
    """Return how a curve of that colour is drawn."""
    return dot(colour) | {"ls": DASHES.get(colour, "-"), "linewidth": 1}


def footnote(figure: Figure, text: str) -> None:
    """Write small print under a figure."""
    figure.supxlabel(textwrap.fill(text, int(figure.get_figwidth() * 18)), fontsize=SMALLEST, color="#555555")


def variant_name(table: Table, variant: str) -> str:
    """Return a variant's name as a reader sees it. The stored `best` means another model in each table."""
    model = "first grounder" if table.name == "cosmos_grounding" else "our checker"
    return re.sub(r"(^|(?<=minus ))best\b(?! available)", model, variant)


def metric_name(metric: str) -> str:
    """Return a metric's name as a chart shows it."""
    name = metric.removesuffix("_authors")
    return METRIC_NAMES.get(name, name.replace("_", " ")) + ", authors' way" * (name != metric)


def drawable(text: str) -> str:
    """Return a text with a box in place of each character that the font lacks, such as most emoji."""
    glyphs = get_font(findfont(FontProperties())).get_charmap()
    return "".join(each if ord(each) in glyphs else "□" for each in text)


def finish(figure: Figure, table: Table, title: str) -> Figure:
    """Give a chart its sizes of type, one legend for all its panels with the title over it, and its table's label."""
    legend: dict[str, Any] = {}
    for axes in figure.axes:
        legend |= dict(zip(*axes.get_legend_handles_labels()[::-1], strict=True))
        axes.tick_params(labelsize=SMALLEST, length=2, pad=2)
        for text in (axes.title, axes.xaxis.label, axes.yaxis.label):
            text.set_fontsize(SMALLEST)
    names = [variant_name(table, name) for name in legend]
    columns = max(1, int(figure.get_figwidth() * 19 / (7 + np.mean(sorted(map(len, names))[-4:] or 0))))
    spacing: dict[str, Any] = {"columnspacing": 1, "handletextpad": 0.4, "labelspacing": 0.3, "alignment": "left"}
    figure.legend(legend.values(), names, loc="outside upper left", fontsize=SMALLEST, ncols=columns, **spacing)
    figure.set_dpi(125)
    retitle(figure, title)
    footnote(figure, small_print(table))
    return figure


def small_print(table: Table) -> str:
    """Return what must be read with a chart of the table."""
    return f"{table.about['label']} Bars and bands, where drawn, are 95% intervals over photos."


def retitle(figure: Figure, title: str) -> None:
    """Set a chart's title, in which {} stands for the one that it has."""
    (legend,) = figure.legends
    title = title.replace("{}", " ".join(legend.get_title().get_text().split()))
    legend.set_title(textwrap.fill(title, int(figure.get_figwidth() * 13)), FontProperties(size=8.5, weight="bold"))


def for_print(figure: Figure) -> Figure:
    """Take away a chart's title and small print, which in an article are its caption's job."""
    retitle(figure, "")
    footnote(figure, "")
    return figure
