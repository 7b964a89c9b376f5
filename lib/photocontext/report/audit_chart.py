"""The figure of the benchmark's audit."""

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from photocontext.report.style import BLUE, GREY, ORANGE, VERMILION, family, finish, use_style
from photocontext.results import MINUS
from photocontext.stored import Table

CURVES = {
    "share_out_of_context": ("The labels, by similarity", "similarity, in bins of 0.05", "share out of context"),
    "accuracy_by_similarity_threshold": ("Sensitivity (reads the labels)", "similarity threshold", "accuracy"),
    "accuracy_by_iou_threshold": ("Sensitivity (reads the labels)", "IoU threshold", "accuracy"),
}
COLOURS = {"stored score": "black", "our score": BLUE, "text alone": ORANGE, "full rule, reference IoUs": VERMILION}
FEWEST = 10  # rows in a bin that is drawn


def _accuracies(axes: Axes, table: Table) -> None:
    rows = table.means[(table.means.metric == "accuracy") & ~table.means.variant.str.contains(MINUS)]
    for place, row in enumerate(rows.itertuples()):
        colour = family(row.variant)[1] if row.variant.startswith(("best", "faithful", "learnt")) else GREY
        axes.hlines(place, row.low, row.high, color=colour)
        axes.plot(row.value, place, "o", color=colour, markersize=4.5)
    axes.axvline(0.5, color="black", linestyle=":", linewidth=1)
    axes.set(yticks=range(len(rows)), yticklabels=rows.variant, ylim=(len(rows) - 0.4, -0.6), xlabel="accuracy")
    axes.set_title("Shortcuts, then our methods\nwith their own and with swapped photos")
    axes.grid()


def audit_chart(table: Table) -> Figure:
    """Draw the shortcuts and the swaps, the labels' step at the threshold, and the rule's sensitivity."""
    use_style()
    metrics = [metric for metric in CURVES if (table.means.metric == metric).any()]
    figure, panels = plt.subplot_mosaic([["all", metric] for metric in metrics], figsize=(11.5, 6.4))
    _accuracies(panels["all"], table)
    for metric in metrics:
        rows, (title, xlabel, ylabel) = table.means[table.means.metric == metric], CURVES[metric]
        is_binned = metric == "share_out_of_context"
        for variant, curve in rows[rows.n >= FEWEST].groupby("variant", sort=False):
            x, colour = curve.x + 0.025 * is_binned, COLOURS.get(variant, GREY)
            panels[metric].fill_between(x, curve.low, curve.high, color=colour, alpha=0.15, linewidth=0)
            panels[metric].plot(x, curve.value, "o-", color=colour, markersize=3, linewidth=1.2, label=variant)
        panels[metric].axvline(0.5, color="black", linestyle=":", linewidth=1)
        panels[metric].set(title=title, xlabel=xlabel, ylabel=ylabel, xlim=(0, 1))
    return finish(figure, table, f"What does {table.rows.dataset.iloc[0]} give away?")
