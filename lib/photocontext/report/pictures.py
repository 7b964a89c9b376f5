"""Figures that show photos or quote captions. On real data they stay in the run's folder."""

import textwrap
import warnings
from collections.abc import Sequence
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from PIL import Image

from photocontext.photos import open_photo
from photocontext.report.style import BLUE, GREEN, ORANGE, PURPLE, VERMILION, footnote, use_style

COLOURS = (BLUE, VERMILION, GREEN, PURPLE, ORANGE)
DASHES = ("-", "--", ":", "-.")


def draw_photo(
    axes: Axes, photo: Path | Image.Image, boxes: Sequence[np.ndarray] = (), tags: Sequence[str] = ()
) -> None:
    """Draw a photo with boxes. Their dashes differ, so that two in one place both show."""
    image = photo.copy() if isinstance(photo, Image.Image) else open_photo(Path(photo))
    image.thumbnail((900, 900))
    axes.imshow(image, extent=(0, 1, 1, 0), aspect=image.height / image.width)
    axes.set_axis_off()
    for index, (x1, y1, x2, y2) in enumerate(boxes):
        colour, dashes = COLOURS[index % len(COLOURS)], DASHES[index % len(DASHES)]
        axes.add_patch(
            Rectangle((x1, y1), x2 - x1, y2 - y1, fill=False, color=colour, ls=dashes, lw=2.5, clip_on=False)
        )
        if index < len(tags):
            x, side = (x2, "right") if index % 2 else (x1, "left")  # Each tag takes another corner.
            y, edge = (y2, "bottom") if index % 4 in (1, 2) else (y1, "top")
            plate = {"facecolor": colour, "edgecolor": "none", "pad": 1.5}
            axes.text(x, y, tags[index], color="white", fontsize=8, ha=side, va=edge, bbox=plate)


def _write_below(axes: Axes, texts: Sequence[str], width: int) -> None:
    above = axes
    for index, text in enumerate(texts):
        wrapped = textwrap.fill(f"{index + 1}. {text}", width, max_lines=5, subsequent_indent="    ")
        where = {"xy": (0, 0), "xycoords": above, "xytext": (0, -4), "textcoords": "offset points", "va": "top"}
        above = axes.annotate(wrapped, color=COLOURS[index % len(COLOURS)], fontsize=8.5, **where)  # type: ignore[arg-type,assignment]


def photo_grid(count: int, columns: int = 4, height: float = 3.0) -> tuple[Figure, list[Axes]]:
    """Return a figure with room for some photos."""
    use_style()
    lines = -(-count // columns)
    figure, grid = plt.subplots(lines, columns, figsize=(2.7 * columns, height * lines), squeeze=False)
    for axes in grid.flat:
        axes.set_axis_off()
        axes.set_anchor("N")
    return figure, list(grid.flat[:count])


def captioned_photos(rows: pd.DataFrame, note: str) -> Figure:
    """Draw the first four photos of some rows, each with two of its texts."""
    photos = list(rows.groupby("photo", sort=False))[:4]
    figure, panels = photo_grid(len(photos), height=3.7)
    for axes, (photo, its) in zip(panels, photos, strict=True):
        draw_photo(axes, photo)
        _write_below(axes, list(its.text[:2]), 38)
    footnote(figure, note)
    return figure


def grounded_pairs(pairs: pd.DataFrame, note: str) -> Figure:
    """Draw, as in COSMOS Fig. 7, the first pair of each kind: by its label, and by whether the box test overruled."""
    kinds = pairs.assign(overruled=pairs.fixed | pairs.broken).sort_values(
        ["overruled", "label"], ascending=[True, False], kind="stable"
    )
    shown = kinds.groupby(["overruled", "label"], sort=False).head(1)
    figure, panels = photo_grid(len(shown), len(shown), height=4.3)
    words = {True: "out of context", False: "fair"}
    for axes, row in zip(panels, shown.itertuples(), strict=True):
        draw_photo(axes, row.path, [row.box1, row.box2], [f"1: {row.score1:.1f}", f"2: {row.score2:.1f}"])
        title = f"truth: {words[row.label]}\nrule: {words[row.predicted]}"
        axes.set_title(f"{title}\nIoU {row.iou:.2f}, similarity {row.similarity:.2f}", loc="left")
        _write_below(axes, [row.caption1, row.caption2], 38)
    footnote(figure, note)
    return figure


def grounded_texts(photo: Path, texts: Sequence[str], boxes: Sequence[np.ndarray], title: str = "") -> Figure:
    """Draw one photo with the box that each text points to."""
    use_style()
    figure, axes = plt.subplots(figsize=(6, 6), layout="none")
    draw_photo(axes, photo, boxes, [str(number + 1) for number in range(len(texts))])
    axes.set_title(title, loc="left")
    _write_below(axes, texts, 75)
    return figure


def save_picture(figure: Figure, path: Path) -> None:
    """Write a figure of the user's own texts, whose letters the font may lack, in the format of the suffix."""
    with warnings.catch_warnings(action="ignore"):
        figure.savefig(path, format=path.suffix[1:] or "png", bbox_inches="tight")


def word_clouds(entities: pd.DataFrame, note: str) -> Figure:
    """Draw a cloud of the names under each of the commonest labels, as in COSMOS Fig. 11."""
    from wordcloud import WordCloud

    labels = entities.label.value_counts().index[:6]
    figure, panels = photo_grid(max(len(labels), 1), columns=3, height=1.8)
    for axes, label in zip(panels, labels, strict=False):
        cloud = WordCloud(width=400, height=220, background_color="white", max_words=40, random_state=0)
        cloud.generate_from_frequencies(entities.name[entities.label == label].value_counts().to_dict())
        axes.imshow(cloud.recolor(color_func=lambda *_, **__: BLUE))
        axes.set_title(label)
    footnote(figure, note)
    return figure
