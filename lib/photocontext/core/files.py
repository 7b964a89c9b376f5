"""Writing files without losing anybody's work, content hashes, and reading many files at once.

The one rule: a file is replaced or deleted only if we wrote it and it is unchanged since. Any other is refused, or
set aside with a line that says where. A hidden record in each folder has a hash of all that we wrote there, so it
moves with the folder. It is only ever added to, so two processes need no lock.
"""

import errno
import hashlib
import json
import logging
import os
import subprocess
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from photocontext.core.errors import StudyError
from photocontext.core.folders import BUNDLED

log = logging.getLogger(__name__)

RECORD, ASIDE = ".photocontext-written", "set_aside"
# What we write and Git keeps.
GENERATED = ("data/results", "data/models", "figures/laptop", "docs/article.pdf", "environment-linux-64.lock.yml")


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` only if the block finishes. It guards nothing: see `write_file`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        yield scratch
        scratch.replace(path)
    except OSError as error:
        if error.errno not in {errno.ENOSPC, errno.EDQUOT, errno.EFBIG}:
            raise
        raise StudyError(f"There is no room left to write {path}. Free some space, then run again to resume.") from None
    finally:
        scratch.unlink(missing_ok=True)


def write_file(path: Path, content: str | bytes, refuse: bool = False) -> None:
    """Write a whole file or nothing. Text is UTF-8. A user's file there is set aside or, with `refuse`, stops us."""
    write_files({path: content}, refuse)


def write_files(contents: Mapping[Path, str | bytes], refuse: bool = False) -> None:
    """Do `write_file` for files that belong together. After a refusal or a full disk, none has changed."""
    new = {path: each.encode(errors="replace") if isinstance(each, str) else each for path, each in contents.items()}
    in_the_way = [path for path in new if is_users(path, new[path])]
    if in_the_way and (refuse or any(path.is_dir() for path in in_the_way)):
        raise _refusal(in_the_way)
    with ExitStack() as replacements:
        for path, content in new.items():
            replacements.enter_context(atomic(path)).write_bytes(content)
        for path, content in new.items():
            # In a folder that several people share, the record may be another's. Our file then counts as a user's.
            with suppress(PermissionError), (path.parent / RECORD).open("ab") as record:
                record.write(_entry(path, content) + b"\n")
        for path in in_the_way:
            _set_aside(path)


def remove_file(path: Path) -> None:
    """Delete a file of ours, if it is there. A user's is set aside."""
    if is_users(path):
        _set_aside(path)
    else:
        path.unlink(missing_ok=True)


def refuse_users_files(paths: Iterable[Path]) -> None:
    """Stop a command, before it does any work, if a file that it is to write is a user's."""
    if in_the_way := [path for path in paths if is_users(path)]:
        raise _refusal(in_the_way)


def is_users(path: Path, new: bytes | None = None) -> bool:
    """Say whether something is at `path` that we did not write, or that has changed since, and is not just `new`."""
    if path.is_symlink() or (path.exists() and not path.is_file()):
        return True
    try:
        content = path.read_bytes()
    except FileNotFoundError:
        return False
    entry, record = _entry(path, content), path.parent / RECORD
    if new is not None and entry == _entry(path, new):
        return False
    if record.is_file() and entry in record.read_bytes():
        return False
    return not _is_as_committed(path, content)


def notebook_cells(content: bytes) -> list[tuple[str, str]]:
    """Return what was typed into a notebook, which running it or saving it again leaves alone. If damaged, nothing."""
    try:
        cells = [(cell["cell_type"], "".join(cell["source"])) for cell in json.loads(content)["cells"]]
    except (ValueError, KeyError, TypeError):
        return []
    return [(kind, source) for kind, source in cells if source]


def _entry(path: Path, content: bytes) -> bytes:
    cells = notebook_cells(content) if path.suffix == ".ipynb" else []
    return fingerprint(path.name, cells or hashlib.sha256(content).hexdigest()).encode()


def _is_as_committed(path: Path, content: bytes) -> bool:
    """Say whether this is one of the study's generated files, just as Git has it. A fresh clone has no record."""
    if not any(path.resolve().is_relative_to(BUNDLED / each) for each in GENERATED):
        return False
    try:
        shown = subprocess.run(["git", "cat-file", "blob", f"HEAD:./{path.name}"], cwd=path.parent, capture_output=True)
    except FileNotFoundError:  # Git is not installed.
        return False
    return shown.returncode == 0 and shown.stdout == content


def _set_aside(path: Path) -> None:
    kept = path.parent / ASIDE / f"{path.stem}_{time.strftime('%Y-%m-%d')}_{uuid.uuid4().hex[:8]}{path.suffix}"
    kept.parent.mkdir(exist_ok=True)
    with suppress(FileNotFoundError):  # Another process has just set it aside.
        path.rename(kept)
        log.warning("%s has been changed, or is not known to be ours. It is kept as %s", path.name, kept)


def _refusal(paths: Sequence[Path]) -> StudyError:
    names = ", ".join(map(str, paths[:3]))
    if len(paths) > 3:
        names += f" and {len(paths) - 3} more"
    return StudyError(
        f"That would write over {names}, which photocontext did not write or which changed since. "
        "Choose another name or folder, or move what is there."
    )


def refuse_own_input(outputs: Iterable[Path], inputs: Sequence[Path]) -> None:
    """Stop a command, before it does any work, from writing over a file that it was given to read."""
    for output in outputs:
        if output.exists() and any(each.exists() and output.samefile(each) for each in inputs):
            raise StudyError(f"That would write over its own input, {output}. Choose another name or folder.")


@contextmanager
def stored_json(path: Path, version: int, fault: str, read: Callable[[Path], Any] = Path.read_bytes) -> Iterator[Any]:
    """Yield what a stored format says. If it is damaged or lacks what the block needs, raise `fault` with the cause."""
    try:
        stored = json.loads(read(path))
        if stored["format_version"] > version:
            raise StudyError(f"{path} was written by a later photocontext. Upgrade to read it.")
        yield stored
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise StudyError(f"{path} {fault.format(error)}") from None


def fingerprint(*parts: object) -> str:
    """Return a short hash of JSON-serialisable values."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:20]


def file_digest(path: Path) -> str:
    """Return a short hash of a file's bytes, reading it again only after it has changed."""
    stat = path.stat()
    return _digest(path, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)


def file_digests(paths: Sequence[Path]) -> list[str]:
    """Return `file_digest` of many files."""
    distinct = list(dict.fromkeys(paths))
    digests = dict(zip(distinct, in_threads(file_digest, distinct), strict=True))
    return [digests[path] for path in paths]


def in_threads[Result](read: Callable[[Path], Result], paths: Sequence[Path]) -> Iterator[Result]:
    """Yield what `read` makes of each file, in order. Hashing and decoding let other threads run."""
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 16)) as pool:
        for start in range(0, len(paths), 1024):  # The pool would otherwise queue them all at once.
            yield from pool.map(read, paths[start : start + 1024])


@cache
def _digest(path: Path, *_stamp: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:20]
