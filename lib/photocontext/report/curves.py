"""Line charts of the captioning tables."""

import matplotlib.pyplot as plt
from matplotlib.figure import Figure

from photocontext.report.style import GREY, family, finish, metric_name, use_style
from photocontext.results import MINUS
from photocontext.stored import Table

CONTROL_DASHES = ("-", "--", "-.", ":")


def captioner_curves(table: Table) -> Figure:
    """Draw each model's validation loss, epoch by epoch, with a dot at the epoch kept."""
    use_style()
    tasks = table.rows[table.rows.metric == "val_loss"].groupby("dataset", sort=False)
    figure, grid = plt.subplots(1, len(tasks), figsize=(3 + 2.6 * len(tasks), 3.2), squeeze=False)
    for axes, (dataset, rows) in zip(grid.flat, tasks, strict=True):
        for (variant, _), curve in rows.groupby(["variant", "seed"], sort=False):
            name, colour = family(variant)
            axes.plot(curve.x, curve.value, color=colour, linewidth=1.2, label=name)
            axes.plot(*curve.loc[curve.value.idxmin(), ["x", "value"]], "o", color=colour, markersize=4)
        axes.set(title=f"{dataset}\nvalidation loss for each token", xlabel="epoch")
        axes.locator_params("x", integer=True)
    return finish(figure, table, "Training the captioners")


def overlap_curves(table: Table, metric: str = "cider") -> Figure:
    """Draw a score against the number of sentences that are on topic: for the models, and with inputs shuffled."""
    use_style()
    rows = table.means[(table.means.metric == metric) & ~table.means.variant.str.contains(f"{MINUS}|beam")]
    curves = dict(list(rows.dropna(subset="x").groupby("variant", sort=False)))
    figure, (models, controls, *shuffles) = plt.subplots(1, 4, figsize=(12, 3.6), sharex=True, sharey=True)
    dashes = iter(CONTROL_DASHES)
    for variant, curve in curves.items():
        model, _, shuffled = variant.partition(", shuffled ")
        kind, colour = family(model)
        if kind == "control":
            controls.plot(curve.x, curve.value, color=GREY, linestyle=next(dashes), label=variant)
        elif shuffled:
            axes = shuffles[shuffled == "photos"]
            axes.plot(curves[model].x, curves[model].value, color=colour, alpha=0.3)
            axes.plot(curve.x, curve.value, "o:", color=colour, markersize=3)
        else:
            models.fill_between(curve.x, curve.low, curve.high, color=colour, alpha=0.15, linewidth=0)
            models.plot(curve.x, curve.value, "o-", color=colour, markersize=4, label=variant)
    titles = ("the models", "without a model", "dotted: paragraphs shuffled", "dotted: photos shuffled")
    for axes, title in zip(figure.axes, titles, strict=True):
        axes.set(title=title, xlabel="sentences on topic, of 4", xticks=rows.x.dropna().unique())
    models.set(ylabel=metric_name(metric), ylim=(0, None))
    return finish(
        figure, table, f"Descriptions as posts ({rows.dataset.iloc[0].split()[0]}): when does the paragraph help?"
    )
