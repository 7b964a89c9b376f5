"""Figures that show photos or quote captions. On real data they stay in the run's folder."""

import base64
import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from photocontext.core.drawing import BLUE, draw_photo, use_style, write_below
from photocontext.core.pages import render
from photocontext.core.photos import small_jpeg
from photocontext.report.style import drawable, family, footnote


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
        write_below(axes, list(its.text[:2]), 38)
    footnote(figure, note)
    return figure


def twin_set(rows: pd.DataFrame, note: str) -> Figure:
    """Draw one set of twins: each picture over its two questions and their answers."""
    use_style()
    figure, panels = plt.subplots(1, 2, figsize=(9, 3.2))
    for axes, (photo, its) in zip(panels, rows.groupby("photo", sort=False), strict=True):
        draw_photo(axes, photo)
        answers = its.same.map({True: "one and the same", False: "two"})
        write_below(axes, list("“" + its.caption1 + "” and “" + its.caption2 + "”: " + answers), 70)
    footnote(figure, note)
    return figure


def grounded_pairs(pairs: pd.DataFrame, note: str) -> Figure:
    """Draw, as in COSMOS Fig. 7, the first pair of each kind: by its label, and by whether the box test overruled."""
    kinds = pairs.assign(overruled=pairs.fixed | pairs.broken)
    kinds = kinds.sort_values(["overruled", "label"], ascending=[True, False], kind="stable")
    shown = kinds.groupby(["overruled", "label"], sort=False).head(1)
    figure, panels = photo_grid(len(shown), len(shown), height=4.7)
    words = {True: "out of context", False: "fair"}
    for axes, row in zip(panels, shown.itertuples(), strict=True):
        draw_photo(axes, row.path, [row.box1, row.box2], [f"1: {row.score1:.1f}", f"2: {row.score2:.1f}"])
        title = f"truth: {words[row.label]}\nrule: {words[row.predicted]}"
        axes.set_title(f"{title}\nIoU {row.iou:.2f}, similarity {row.similarity:.2f}", loc="left")
        write_below(axes, [row.caption1, row.caption2], 38)
    footnote(figure, note)
    return figure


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


def score_grid(photos: Sequence[Path], texts: Sequence[str], scores: np.ndarray, note: str) -> Figure:
    """Draw each text's score on each photo, (text, photo), under the photos themselves."""
    use_style()
    figure, axes = plt.subplots(figsize=(7.5, 4))
    axes.imshow(scores, cmap="Blues", aspect="auto", vmax=scores.max() + np.ptp(scores) / 2)
    for (row, column), score in np.ndenumerate(scores):
        axes.text(column, row, f"{score:.1f}", ha="center", va="center", weight="bold" if row == column else "normal")
    for column, photo in enumerate(photos):
        draw_photo(axes.inset_axes(((column + 0.03) / len(photos), 1.01, 0.94 / len(photos), 0.3)), photo)
    axes.set(xticks=[], yticks=range(len(texts)), yticklabels=[textwrap.fill(t, 45, max_lines=3) for t in texts])
    footnote(figure, note)
    return figure


def post_table(posts: pd.DataFrame, captions: Mapping[str, Sequence[str]], note: str) -> Any:
    """Show posts in a notebook, as in Fig. 5, with words that can be copied and that follow the theme."""
    from IPython.display import HTML

    shown = []
    for index, post in enumerate(posts.itertuples()):
        has_photo = post.image is not None and post.image.suffix != ".npy"
        jpeg = base64.b64encode(small_jpeg(post.image, 160)).decode() if has_photo else ""
        texts = {"paragraph": textwrap.shorten(post.paragraph, 400)} | {n: each[index] for n, each in captions.items()}
        shown.append((jpeg, texts))
    return HTML(render("posts.html", posts=shown, note=note))


MAP_TOKENS = 70


def attention_maps(maps: Mapping[str, pd.DataFrame], note: str) -> Figure:
    """Draw each model's attention: a row for each token written, a column for each of the paragraph's first tokens."""
    use_style()
    rows = [len(weights) for weights in maps.values()]
    size = (10, 0.16 * sum(rows) + 1.2 * len(maps))
    figure, grid = plt.subplots(len(maps), figsize=size, height_ratios=rows, squeeze=False)
    for axes, (name, weights) in zip(grid.flat, maps.items(), strict=True):
        shown = weights.iloc[:, :MAP_TOKENS]
        figure.colorbar(axes.imshow(shown, cmap="Blues", vmin=0, aspect="auto"), label="weight", pad=0.01)
        axes.set_xticks(range(shown.shape[1]), list(map(drawable, shown.columns)), rotation=90, fontsize=8)
        axes.set_yticks(range(len(shown)), list(map(drawable, shown.index)), fontsize=8)
        axes.set_title(name)
        axes.grid(False)
    footnote(figure, note)
    return figure


def opening_bars(openings: Mapping[str, pd.Series], note: str) -> Figure:
    """Draw the five commonest openings of each model's captions, as in Fig. 3."""
    use_style()
    figure, grid = plt.subplots(1, len(openings), figsize=(11, 2.3), sharex=True, squeeze=False)
    for axes, (name, shares) in zip(grid.flat, openings.items(), strict=True):
        axes.barh([f"{drawable(opening)} …" for opening in shares.index[:5]], shares[:5], color=family(name)[1])
        axes.set(title=name, xlabel="share of captions", ylim=(4.5, -0.5))
    footnote(figure, note)
    return figure
