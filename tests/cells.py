"""Runs chosen cells of a notebook, as a reader who skips the rest."""

import json
from pathlib import Path


def fresh_kernel(folder):
    return {"profile": "demo", "data": None, "out": folder / "run", "cache": folder / "cache"}


def run_cells(notebook, names, *marks):
    """Run, for each mark, the one code cell that holds it."""
    cells = json.loads((Path(__file__).parents[1] / "notebooks" / f"{notebook}.ipynb").read_bytes())["cells"]
    sources = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    for mark in marks:
        (source,) = [source for source in sources if mark in source]
        exec(source, names)
