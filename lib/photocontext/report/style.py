"""One look for every figure, in Okabe and Ito's colour-blind-safe palette."""

import re
import textwrap
from pathlib import Path

import matplotlib.style
from matplotlib.figure import Figure

from photocontext.files import atomic

BLUE, VERMILION, GREEN, PURPLE, ORANGE, GREY = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#8c8c8c"

# A variant takes the colour of the first pattern that it matches.
FAMILIES = {
    "control": (r"shuffled|^(random|largest|best available) box|^whole image", GREY),
    "text alone": (r"^text alone", ORANGE),
    "best, our own model": (r"^best", GREEN),
    "model without boxes": (r"^(EANN|EmbraceNet|att-RNN|full image|self-attention)", PURPLE),
    "authors' checkpoint": (r"reference IoUs", VERMILION),
    "ours": (r"", BLUE),
}


def use_style() -> None:
    """Apply the style to all later figures."""
    matplotlib.style.use(Path(__file__).with_name("style.mplstyle"))


def family(variant: str) -> tuple[str, str]:
    """Return the name and colour of the kind of method that a variant is."""
    return next((name, colour) for name, (pattern, colour) in FAMILIES.items() if re.search(pattern, variant))


def footnote(figure: Figure, text: str) -> None:
    """Write small print under a figure."""
    figure.supxlabel(textwrap.fill(text, int(figure.get_figwidth() * 17)), fontsize=7.5, color="#555555")


def save(figure: Figure, stem: Path) -> list[Path]:
    """Write a figure as PNG and PDF, with no date in either, so that the same figure gives the same bytes."""
    for suffix, metadata in (("png", None), ("pdf", {"CreationDate": None})):
        with atomic(stem.with_suffix(f".{suffix}")) as scratch:
            figure.savefig(scratch, format=suffix, metadata=metadata)
    return [stem.with_suffix(".png"), stem.with_suffix(".pdf")]
