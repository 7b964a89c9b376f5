"""`photocontext prepare`: a run's encoding and training alone, shared among processes, into the cache."""

import contextlib
import io
from collections.abc import Callable, Sequence
from tempfile import TemporaryDirectory
from typing import Any

import nbformat

from photocontext.core import processes
from photocontext.run.plan import MATCHING, Notebook, find_notebooks
from photocontext.run.runner import ready_to_run
from photocontext.run.study import Study


def prepare(study: Study, names: Sequence[str] = (), say: Callable[[str], None] = print) -> None:
    """Run the notebooks' code in every process, and keep only what it puts into the cache.

    The notebooks alone say which models a run needs, so nothing here can fall out of step with them. The cache
    and the fit loop divide the work.
    """
    import matplotlib

    matplotlib.use("agg")
    chosen = find_notebooks(names)
    if any(each.needs_matcher for each in chosen):
        chosen = find_notebooks([MATCHING, *(each.name for each in chosen)])
    if processes.rank():
        say = str  # type: ignore[assignment]  # One process speaks for all.
    with TemporaryDirectory() as out:
        for notebook in ready_to_run(study, [each for each in chosen if each.weights], say):
            say(f"{notebook.name} ...")
            _run_cells(notebook, study.parameters | {"out": out})
    say(f"The cache in {study.cache} is ready for `photocontext run`.")


def _run_cells(notebook: Notebook, parameters: dict[str, Any]) -> None:
    import matplotlib.pyplot as plt

    for cell in nbformat.read(notebook.path, 4).cells:
        if cell.cell_type == "code" and "parameters" not in cell.metadata.get("tags", []):
            with contextlib.redirect_stdout(io.StringIO()):
                exec(compile(cell.source, notebook.name, "exec"), parameters)
            plt.close("all")
