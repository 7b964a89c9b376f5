"""Copy a demo run's executed notebooks over the committed ones, less all that papermill added."""

import base64
import io
import sys
from pathlib import Path

import nbformat
from PIL import Image

from photocontext.core.files import notebook_cells, write_file
from photocontext.run.plan import NOTEBOOKS


def with_small_palette(png: str) -> str:
    """Return a base64 PNG in 256 colours, which is a third of the size."""
    small = io.BytesIO()
    Image.open(io.BytesIO(base64.b64decode(png))).convert("RGB").quantize(256, Image.Quantize.FASTOCTREE).save(
        small, "png", optimize=True
    )
    return base64.b64encode(small.getvalue()).decode()


def refresh(executed: Path, committed: Path) -> None:
    """Write one notebook."""
    notebook = nbformat.read(executed, as_version=4)
    if notebook.metadata.papermill.parameters["profile"] != "demo" or notebook.metadata.papermill.exception:
        sys.exit(f"{executed} is not a finished demo run. Outputs on real data must never be committed.")
    notebook.metadata = {name: notebook.metadata[name] for name in ("kernelspec", "language_info")}
    notebook.cells = [cell for cell in notebook.cells if "injected-parameters" not in cell.metadata.tags]
    for cell in notebook.cells:
        cell.metadata = {name: cell.metadata[name] for name in ("tags", "jupyter") if cell.metadata.get(name)}
    for count, cell in enumerate((cell for cell in notebook.cells if cell.cell_type == "code"), 1):
        cell.execution_count = count
        for output in cell.outputs:
            if "execution_count" in output:
                output.execution_count = count
            if "image/png" in output.get("data", {}):
                output.data["image/png"] = with_small_palette(output.data["image/png"])
    refreshed = (nbformat.writes(notebook) + "\n").encode()
    if notebook_cells(refreshed) != notebook_cells(committed.read_bytes()):
        sys.exit(f"{committed} and {executed} have different cells. Run that notebook again.")
    write_file(committed, refreshed)


if __name__ == "__main__":
    for each in NOTEBOOKS:
        refresh(Path(sys.argv[1]) / each.path.name, each.path)
