"""Runs the notebooks: copies through papermill, one process each, or their bare code to fill the cache."""

import contextlib
import io
import logging
import os
import time
import warnings
from collections.abc import Callable, Sequence
from importlib.metadata import distributions
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat
import papermill
from nbclient.exceptions import DeadKernelError

from photocontext.core import processes
from photocontext.core.errors import StudyError
from photocontext.core.files import atomic, file_digest, fingerprint, write_file
from photocontext.core.folders import PACKAGE, recorded_results, workspace
from photocontext.core.processes import KEPT_BYTES
from photocontext.core.profiles import SETTINGS_FILE
from photocontext.core.results import load_tables
from photocontext.datasets.catalogue import SOURCES
from photocontext.report.run_page import write_run_page
from photocontext.run.folder import stamp
from photocontext.run.kernel import OwnKernel
from photocontext.run.plan import MATCHING, Notebook, find_notebooks, no_matcher
from photocontext.run.study import Study

KERNEL_ENVIRONMENT = {
    "MALLOC_MMAP_THRESHOLD_": str(KEPT_BYTES),  # `keep_freed_memory`, for a process that has yet to start.
    "MALLOC_TRIM_THRESHOLD_": str(KEPT_BYTES),
}
# Progress goes to the kernel's own standard output; left uncaptured, it reaches the terminal and not the notebook.
KERNEL_ARGUMENTS = ["--IPKernelApp.capture_fd_output=False", "--IPKernelApp.log_level=CRITICAL"]


def run(study: Study, names: Sequence[str] = (), record: bool = False, say: Callable[[str], None] = print) -> None:
    """Run the named notebooks, or all that have not already finished on the same code, settings and data."""
    notebooks, started = find_notebooks(names), time.monotonic()
    if processes.count() > 1:
        raise StudyError("`run` is one process. To use several, start `photocontext prepare` in its place, then `run`.")
    lacking = {each.name: _absent(study, each.roles) for each in notebooks}
    runnable = ready_to_run(study, notebooks, say)
    study.claim(strict=True)
    state = _state(study)
    # Read now: after --record, the run would be compared with itself.
    recorded = load_tables(recorded_results(study.profile.name if study.profile.is_demo else "laptop"))
    for notebook in runnable:
        if notebook.needs_matcher and not (study.out / "models" / "matcher.safetensors").exists():
            raise no_matcher(study.profile.name)
        done = study.out / "finished" / notebook.name
        then, now = done.read_text("latin-1").split() if done.exists() else [], stamp(state, notebook, study.out)
        if not names and notebook.tables and then == now:
            say(f"{notebook.name}: already finished")
        else:
            is_changed = then[:1] == now[:1] and then != now
            say(f"{notebook.name}{': what it wrote is damaged or changed, so it runs again' * is_changed} ...")
            done.unlink(missing_ok=True)
            say(f"{notebook.name}: {execute(notebook, study):.0f} s")
            write_file(done, " ".join(stamp(state, notebook, study.out)))
        if record and not lacking[notebook.name]:  # A partial table must not replace a whole one.
            _record(notebook, study)

    left_out = []
    for name in filter(lacking.get, lacking):
        ran = any(each.name == name for each in runnable)
        how = ("Ran in part" + ", and not recorded" * record) if ran else "Left out"
        left_out.append(f"{how}: {name}, for lack of {' and '.join(SOURCES[each].title for each in lacking[name])}.")
    copies = [study.out / each.path.name for each in find_notebooks([])]
    page, outside = write_run_page(study.out, recorded, copies, left_out)
    say(f"{page} sets each number beside the recorded one. Outside the recorded interval: {outside}.")
    say(f"Done in {time.monotonic() - started:.0f} s. The notebooks and their results are in {study.out}")
    for line in [*left_out, *_advice(study, notebooks)]:
        say(line)


def ready_to_run(study: Study, notebooks: Sequence[Notebook], say: Callable[[str], None]) -> list[Notebook]:
    """Return the notebooks whose data are present, having fetched their weights before any long work."""
    runnable = [possible for each in notebooks if (possible := each.possible(study.data.can_fill))]
    if (advice := _advice(study, notebooks)) and not any(each.roles or each.tables for each in runnable):
        raise StudyError("\n".join(advice))
    if jobs := [job for each in runnable for job in each.weights]:
        from photocontext.encoders.standard import absent_vectors, fetch_weights

        is_paper = study.profile.name == "paper"
        try:
            fetch_weights(study.encoders, jobs)
            if {"box_joint", "topics"} & set(jobs):  # The shipped grounder keeps the stand-ins under every profile.
                fetch_weights(study.grounders_encoders, ["detector", "sentences", "similarity"])
        except StudyError as error:
            local = f'\nOr give a local copy, or "stand-in", under [weights] in {study.data.root / SETTINGS_FILE}.'
            raise StudyError(f"{error}{local * is_paper}") from None
        for line in absent_vectors(study.encoders, jobs) if is_paper else ():
            say(line)
    return runnable


def _advice(study: Study, notebooks: Sequence[Notebook]) -> list[str]:
    absent = _absent(study, [role for each in notebooks for role in each.roles])
    return [SOURCES[name].advice(study.data.root) for name in SOURCES if name in absent]


def execute(notebook: Notebook, study: Study) -> float:
    """Run a copy of one notebook into the run's folder, and return the seconds that it took."""
    parameters = study.parameters
    # papermill exits happily on a misspelt parameter and on sys.exit(), so check names before and outputs after.
    if unknown := parameters.keys() - papermill.inspect_notebook(notebook.path).keys():
        raise StudyError(f"{notebook.name} lacks the parameters {', '.join(sorted(unknown))}. Restore its first cell.")
    study.claim(strict=True)
    copy, before = study.out / notebook.path.name, {path: _written(path) for path in notebook.outputs(study.out)}
    for name, value in KERNEL_ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    for name in ("papermill", "traitlets"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    started, failure = time.monotonic(), ""
    options = {"kernel_name": "python3", "kernel_manager_class": OwnKernel, "extra_arguments": KERNEL_ARGUMENTS}
    options |= {"progress_bar": False, "request_save_on_cell_execute": False}
    with atomic(copy) as scratch, warnings.catch_warnings(action="ignore"):  # It warns of the scratch file's suffix.
        try:
            papermill.execute_notebook(notebook.path, scratch, parameters, **options)
        except papermill.PapermillExecutionError as error:
            failure = f"failed in cell {error.exec_count}:\n\n{error.source}\n\n{error.ename}: {error.evalue}"
            is_ours = error.traceback == [error.evalue]  # A StudyError shows its message alone.
            failure = f"stopped. {error.evalue}" if is_ours else f"{failure}\nThe traceback is in {copy}"
        except DeadKernelError:
            raise StudyError(f"{notebook.name} was killed, perhaps for lack of memory. Run again to resume.") from None
    if not failure and (unwritten := [path.name for path, then in before.items() if _written(path) in (then, None)]):
        failure = f"ended without writing {', '.join(unwritten)}. See where in {copy}"
    if failure:
        raise StudyError(f"{notebook.name} {failure}")
    return time.monotonic() - started


def _written(path: Path) -> tuple[int, int] | None:
    """Tell one writing of a file from the next. Earlier results are not removed first, in case the run is stopped."""
    return (path.stat().st_ino, path.stat().st_mtime_ns) if path.exists() else None


def _absent(study: Study, roles: Sequence[str]) -> list[str]:
    sources = dict.fromkeys(source for role in roles for source in study.profile.sources(role))
    return [source for source in sources if not study.data.has(source)]


def _state(study: Study) -> str:
    """Return a hash of what all notebooks depend on: code, libraries, the profile, the cache's place, data, weights."""
    code = [file_digest(path) for path in sorted(PACKAGE.rglob("*.py"))]
    libraries = sorted(f"{each.name} {each.version}" for each in distributions())
    files = sorted(folder / name for folder, _, names in study.data.root.walk(follow_symlinks=True) for name in names)
    data = [(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in files if path.exists()]
    weights = repr(study.encoders) if study.profile.name == "paper" else None  # They may lie anywhere.
    return fingerprint(code, libraries, study.profile.name, str(study.cache), data, weights)


def _record(notebook: Notebook, study: Study) -> None:
    """Copy a notebook's tables into data/, and from `laptop` the heads that `check` and `ground` use."""
    for path in notebook.outputs(study.out):
        is_model = path.parent.name == "models"
        if is_model and study.profile.name != "laptop":
            continue
        folder = "models" if is_model else Path("results", study.profile.name)
        inside = path.name if is_model else path.relative_to(study.out / "results")
        write_file(workspace() / "data" / folder / inside, path.read_bytes())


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
