"""The study in a few sentences and one figure, with every number taken from the stored results."""

from collections.abc import Mapping

import matplotlib.pyplot as plt
from matplotlib.figure import Figure

from photocontext.core.drawing import BLUE, GREEN, GREY, ORANGE, SKY, VERMILION, use_style
from photocontext.core.results import Table
from photocontext.report.prose import Numbers
from photocontext.report.style import SMALLEST, TWO_COLUMNS, dot, finish

VETOES = {
    "the two captions alone": ("no veto", ORANGE),
    "+ the authors' boxes": ("veto: the authors' box test", VERMILION),
    "+ only the aspect ratio": ("veto: the photo's shape", GREY),
}
HEADS = {
    "COSMOS, as we rebuilt it": ("matcher", BLUE),
    "with its training repaired": ("repaired matcher", SKY),
    "with our best boxes": ("better grounder", GREEN),
    "the words alone, trained": ("text alone", ORANGE),
}


def findings(tables: Mapping[str, Table]) -> str:
    """Return the main findings as a Markdown list."""
    return Numbers(tables).render("findings.md")


def findings_chart(tables: Mapping[str, Table]) -> Figure:
    """Draw the main finding: the benchmark does not need the photo's content, and the same-object test does."""
    use_style()
    number = Numbers(tables)
    figure, (left, right) = plt.subplots(1, 2, figsize=(TWO_COLUMNS, 2.5))
    for axes, rows, where, metric in (
        (left, VETOES, ("cosmos_audit", "COSMOS test"), "accuracy_with_veto"),
        (right, HEADS, ("cosmos_same_object", "Entities test"), "accuracy"),
    ):
        for place, (variant, colour) in enumerate(rows.values()):
            row = number(*where, variant, metric)
            axes.hlines(place, row.low, row.high, color=colour, linewidth=1.5)
            axes.plot(row.value, place, **dot(colour) | {"markersize": 5.5})
            axes.text(row.value, place - 0.18, row.pct, ha="center", fontsize=SMALLEST + 1)
            if axes is right and variant != "text alone":
                swapped = number(*where, f"{variant}, photo swapped").value
                axes.plot(swapped, place + 0.2, "x", color="black", markersize=4, label="the same, given a wrong photo")
        axes.set(yticks=range(len(rows)), yticklabels=rows, ylim=(len(rows) - 0.5, -0.7))
        axes.xaxis.set_major_formatter("{x:.0%}")
        axes.locator_params("x", nbins=4)
    right.axvline(0.5, color=GREY, linestyle=":", linewidth=1, label="chance")
    left.set(title="Is this photo used out of context?\n(COSMOS's benchmark)", xlabel="right answers")
    right.set(title="Do two phrases refer to one object?\n(our test)", xlabel="right answers")
    return finish(figure, tables["cosmos_audit"], "The benchmark cannot show the paper's idea. Another test can")
