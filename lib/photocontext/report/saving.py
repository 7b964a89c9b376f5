"""Writing a figure, with the same bytes each time."""

from pathlib import Path

from matplotlib.figure import Figure

from photocontext.core.files import atomic


def save(figure: Figure, stem: Path, source: str = "") -> list[Path]:
    """Write a figure as PNG and PDF, with no date in either, so that the same figure gives the same bytes.

    `source` goes into the metadata, where a test can see which numbers were drawn.
    """
    for suffix, metadata in (("png", {"Source": source}), ("pdf", {"CreationDate": None, "Subject": source})):
        with atomic(stem.with_suffix(f".{suffix}")) as scratch:
            figure.savefig(scratch, format=suffix, dpi=170, metadata=metadata)
        figure.set_layout_engine("none")  # It is laid out now, and doing so again takes as long as drawing.
    return [stem.with_suffix(".png"), stem.with_suffix(".pdf")]
