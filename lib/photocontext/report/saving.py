"""A figure as files, with the same bytes each time."""

import io
from pathlib import Path

import matplotlib.pyplot as plt
from matplotlib.figure import Figure

from photocontext.core.files import write_files

type Files = dict[Path, str | bytes]


def figure_files(figure: Figure, stem: Path, source: str = "") -> Files:
    """Close a figure, and return it as PNG and PDF. Neither holds a date, so the same figure gives the same bytes.

    `source` goes into the metadata, where a test can see which numbers were drawn.
    """
    files: Files = {}
    for suffix, metadata in (("png", {"Source": source}), ("pdf", {"CreationDate": None, "Subject": source})):
        drawn = io.BytesIO()
        figure.savefig(drawn, format=suffix, dpi=170, metadata=metadata)
        files[stem.with_suffix(f".{suffix}")] = drawn.getvalue()
        figure.set_layout_engine("none")  # It is laid out now, and doing so again takes as long as drawing.
    plt.close(figure)
    return files


def save(figure: Figure, stem: Path, source: str = "") -> list[Path]:
    """Write a figure as PNG and PDF."""
    files = figure_files(figure, stem, source)
    write_files(files)
    return list(files)
