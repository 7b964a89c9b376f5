"""What the charts share: a colour for each kind of method, a legend, small print, and the same bytes each time."""

import re
import textwrap
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font

from photocontext.core.drawing import BLUE, GREEN, GREY, ORANGE, PURPLE, SKY, VERMILION
from photocontext.core.files import atomic
from photocontext.core.results import Table

# A variant takes the colour of the first pattern that it matches.
FAMILIES = {
    "control": (
        r"shuffled|swapped|^(random|largest|best available) box|^whole image|^(constant|first [sw]|nearest|ref)",
        GREY,
    ),
    "trained on the labels": (r"^learnt:", PURPLE),
    "text alone": (r"^text alone", ORANGE),
    "best, our own model": (r"^best", GREEN),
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
    "unsupported": "has a name or number\nnot in its paragraph",
    "val_loss": "validation loss",
}


def family(variant: str) -> tuple[str, str]:
    """Return the name and colour of the kind of method that a variant is."""
    return next((name, colour) for name, (pattern, colour) in FAMILIES.items() if re.search(pattern, variant))


def footnote(figure: Figure, text: str) -> None:
    """Write small print under a figure."""
    figure.supxlabel(textwrap.fill(text, int(figure.get_figwidth() * 17)), fontsize=7.5, color="#555555")


def metric_name(metric: str) -> str:
    """Return a metric's name as a chart shows it."""
    name = metric.removesuffix("_authors")
    return METRIC_NAMES.get(name, name.replace("_", " ")) + ", authors' way" * (name != metric)


def drawable(text: str) -> str:
    """Return a text with a box in place of each character that the font lacks, such as most emoji."""
    glyphs = get_font(findfont(FontProperties())).get_charmap()
    return "".join(each if ord(each) in glyphs else "□" for each in text)


def finish(figure: Figure, table: Table, title: str) -> Figure:
    """Give a chart its title, one legend for all its panels, and its table's label."""
    entries = (zip(*axes.get_legend_handles_labels(), strict=True) for axes in figure.axes)
    legend = {label: mark for entry in entries for mark, label in entry}
    figure.legend(legend.values(), legend, loc="outside right upper", fontsize=8)
    figure.suptitle(title, x=0.01, ha="left", fontweight="bold")
    footnote(figure, f"{table.about['label']} Bars, where drawn, are 95% intervals over photos.")
    return figure


def save(figure: Figure, stem: Path, source: str = "") -> list[Path]:
    """Write a figure as PNG and PDF, with no date in either, so that the same figure gives the same bytes.

    `source` goes into the metadata, where a test can see which numbers were drawn.
    """
    for suffix, metadata in (("png", {"Source": source}), ("pdf", {"CreationDate": None, "Subject": source})):
        with atomic(stem.with_suffix(f".{suffix}")) as scratch:
            figure.savefig(scratch, format=suffix, metadata=metadata)
    return [stem.with_suffix(".png"), stem.with_suffix(".pdf")]
