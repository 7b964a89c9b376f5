"""Atomic writes, content hashes, and reading many files at once."""

import errno
import hashlib
import json
import os
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from photocontext.core.errors import StudyError


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` only if the block finishes."""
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


def write_file(path: Path, content: str | bytes) -> None:
    """Write a whole file or nothing. Text is UTF-8."""
    with atomic(path) as scratch:
        scratch.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)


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
