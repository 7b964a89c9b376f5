"""A run's folder: which folders a run may write into, and which notebooks have finished there."""

import json
from collections.abc import Collection
from pathlib import Path

from photocontext.core.errors import StudyError
from photocontext.core.files import file_digest, fingerprint, write_file
from photocontext.core.folders import BUNDLED
from photocontext.run.plan import Notebook

FORMAT_VERSION = 1
MARK = "photocontext-run.json"
# What shows a folder with no mark to be a run's: a file that only a run writes, and some bytes in it.
SIGNS = {
    "finished/[0-9][0-9]_*": b"",
    "[0-9][0-9]_*.ipynb": b'"injected-parameters"',
    "results/*.json": b'"stage_versions"',
    "ratings/key.json": b'"format_version"',
    "own_corpus/pages/*.html": b".example/",
}


def refuse_own_files(out: Path) -> None:
    """Keep every run, also one in a notebook, from writing over what the study ships or has recorded."""
    if out == BUNDLED or any(out.is_relative_to(BUNDLED / name) for name in ("data", "notebooks")):
        raise StudyError(f"{out} holds the study's own files, which a run never writes over. Choose another --out.")


def claim(out: Path, own: Collection[Path] = ()) -> bool:
    """Mark a folder as a run's if it is new, empty but for `own`, or one that a run made. Say whether it was."""
    if (out / MARK).exists():
        return True
    others = [p for p in out.glob("[!.]*") if not any(each.is_relative_to(p) for each in own)]
    is_runs = any(
        sign in path.read_bytes() for glob, sign in SIGNS.items() for path in out.glob(glob) if path.is_file()
    )
    if out.is_file() or (others and not is_runs):
        return False
    write_file(out / MARK, json.dumps({"format_version": FORMAT_VERSION}) + "\n")
    return True


def stamp(state: str, notebook: Notebook, out: Path) -> list[str]:
    """Return a hash of all that a notebook reads, and one of all that it has written."""
    matchers, copy = sorted(out.glob("models/matcher*")), out / notebook.path.name
    read = [notebook.path, *matchers * notebook.needs_matcher]
    written = [*notebook.outputs(out), *matchers * ("matcher" in notebook.models)]
    # Reading the executed notebook in JupyterLab may save it again, so it need only be whole.
    is_whole = copy.exists() and copy.read_bytes().endswith((b"\n}", b"\n}\n", b"\n}\r\n"))
    digests = [[path.exists() and file_digest(path) for path in paths] for paths in (read, written)]
    return [fingerprint(state, digests[0]), fingerprint(is_whole, digests[1])]
