"""Copy the notebooks with each exercise's solution in its cell, for nbval to run.

Its arguments are the folder for the copies, and that of the run which they are to use.
A copy expects every mark to be "Right.", and fails if the exercises change anything in the run's folder.
"""

import re
import sys
from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell, new_output

from photocontext.core.files import write_file
from photocontext.run.course import RIGHT
from photocontext.run.plan import NOTEBOOKS

FILES = "{path: path.stat().st_mtime_ns for path in study.out.rglob('*')}"


def solved(notebook: nbformat.NotebookNode) -> nbformat.NotebookNode:
    """Put the solutions in. An exercise is three cells: its text, which holds the solution, the work and the mark."""
    cells = notebook.cells
    places = [place for place, cell in enumerate(cells) if "exercise" in cell.metadata.get("tags", [])]
    for place in places:
        text, work, marking = cells[place - 1 : place + 2]
        work.source += "\n" + re.findall(r"<details>.*```python\n(.*?)```", text.source, re.DOTALL)[0]
        marking.outputs = [new_output("stream", name="stdout", text=f"{RIGHT}\n")]
        marking.metadata.tags = ["nbval-check-output"]
    if places:
        cells.insert(places[-1] + 2, new_code_cell(f"assert files_before == {FILES}"))
        cells.insert(places[0], new_code_cell(f"files_before = {FILES}"))
    return notebook


if __name__ == "__main__":
    folder, run = map(Path, sys.argv[1:])
    for each in NOTEBOOKS:
        notebook = solved(nbformat.read(each.path, 4))
        parameters = next(cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", []))
        parameters.source += f"\nout = {str(run.resolve())!r}"
        write_file(folder / each.path.name, nbformat.writes(notebook))
