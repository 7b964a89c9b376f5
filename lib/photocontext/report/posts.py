"""Figures that quote posts and their captions. On real data they stay in the run's folder."""

import textwrap
from collections.abc import Mapping, Sequence

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.figure import Figure

from photocontext.report.pictures import draw_photo
from photocontext.report.style import drawable, family, footnote, use_style

MAP_TOKENS = 70


def posts_with_captions(posts: pd.DataFrame, captions: Mapping[str, Sequence[str]], note: str) -> Figure:
    """Draw posts one under another, as in Fig. 5: the photo if there is one, the paragraph, and each named caption."""
    use_style()
    height = max(1.3, 0.2 * len(captions) + 0.7)
    figure, grid = plt.subplots(
        len(posts), 2, figsize=(9.5, height * len(posts) + 0.3), width_ratios=(1, 5), squeeze=False
    )
    for index, ((left, right), post) in enumerate(zip(grid, posts.itertuples(), strict=True)):
        left.set_axis_off()
        right.set_axis_off()
        if post.image is not None and post.image.suffix != ".npy":
            draw_photo(left, post.image)
        lines = [("paragraph", line, "#555555") for line in textwrap.wrap(post.paragraph, 95, max_lines=3)]
        for name, texts in captions.items():
            colour = "black" if name in {"caption", "reference"} else family(name)[1]
            lines.append((name, textwrap.shorten(texts[index], 95), colour))
        for number, (name, text, colour) in enumerate(lines):
            style = {"y": 1 - number * 0.18 / height, "color": colour, "fontsize": 8, "va": "top"}
            right.text(x=0.21, s=name * (number == 0 or name != "paragraph"), ha="right", weight="bold", **style)
            right.text(x=0.22, s=drawable(text), **style)
    footnote(figure, note)
    return figure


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
