"""Changing a corpus or a rating study, whose files people edit too: take a turn, read, merge, and write back."""

from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from filelock import FileLock

from photocontext.core.files import atomic


def turn_at(folder: Path) -> FileLock:
    """Return the lock that a writer holds from its reading to its writing. The system frees it if the writer dies."""
    return FileLock(folder / ".lock")


def write_back(texts: Mapping[Path, str]) -> None:
    """Replace files with texts that carry all they held, so no copy is set aside. A full disk changes none."""
    with ExitStack() as replacements:
        for path, text in texts.items():
            scratch = replacements.enter_context(atomic(path))
            scratch.write_bytes(text.encode(errors="replace"))
