"""The folder that a corpus is written to."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path

from photocontext.errors import StudyError
from photocontext.files import atomic

FORMAT_VERSION = 1
MARK = "photocontext.json"


def claim(folder: Path) -> Path:
    """Return a folder that is empty or that these tools wrote. They must never write over a published dataset."""
    mark = folder / MARK
    if mark.exists():
        if json.loads(mark.read_text(encoding="utf-8"))["format_version"] > FORMAT_VERSION:
            raise StudyError(f"{folder} was written by a later photocontext. Upgrade to add to it.")
    elif folder.exists() and any(folder.iterdir()):
        raise StudyError(f"{folder} already holds other data. Choose a new folder for your corpus.")
    else:
        write_json_lines(mark, [{"format_version": FORMAT_VERSION}])
    return folder


def write_json_lines(path: Path, records: Iterable[Mapping[str, object]]) -> None:
    """Write one object on each line."""
    with atomic(path) as scratch:
        scratch.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
