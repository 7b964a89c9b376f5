"""Fetching a file from the web, and unpacking an archive."""

import shutil
import sys
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

import pooch
import requests

from photocontext.core.errors import StudyError

RETRIES = 3
TIMEOUT = 60  # seconds of silence
MAX_UNPACKED_BYTES = 100 * 10**9


class DeadLinkError(StudyError):
    """The host says that the file is gone, or not for us."""


def fetch(url: str, path: Path, retries: int = RETRIES, progress: bool = True) -> Path:
    """Download a file unless it is there already. A broken download leaves nothing under its name."""
    if not path.exists():
        pooch.get_logger().setLevel("ERROR")
        store = pooch.Pooch(path.parent, "", {path.name: None}, {path.name: url}, retry_if_failed=retries)
        downloader = pooch.HTTPDownloader(
            progressbar=progress and sys.stderr.isatty(), timeout=TIMEOUT, chunk_size=2**16
        )
        try:
            store.fetch(path.name, downloader=downloader)
        except requests.RequestException as error:
            cause = type(error).__name__ if error.response is None else f"HTTP {error.response.status_code}"
            is_dead = error.response is not None and error.response.status_code in {403, 404, 410, 451}
            message = f"{url} could not be downloaded ({cause}). Try again, or save it as {path}."
            raise (DeadLinkError if is_dead else StudyError)(message) from None
    return path


def unpack(archive: Path, folder: Path, inside: str = "") -> None:
    """Put a zip's files, or those below its top folder `inside`, into a folder. No file there is replaced.

    They are unpacked elsewhere first, so a damaged archive leaves nothing that looks like a dataset.
    """
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with zipfile.ZipFile(archive) as file, TemporaryDirectory(prefix=".", dir=folder) as scratch:
            if outside := [name for name in file.namelist() if name.startswith("/") or ".." in Path(name).parts]:
                raise StudyError(f"{archive} would write outside its folder ({outside[0]!r}), so it was not unpacked.")
            size = sum(member.file_size for member in file.infolist())
            if size > min(MAX_UNPACKED_BYTES, shutil.disk_usage(folder).free):
                limit = f"{folder} has room for, or than the limit of {MAX_UNPACKED_BYTES // 10**9} GB"
                raise StudyError(f"{archive} unpacks to {size / 1e9:.1f} GB, more than {limit}.")
            file.extractall(scratch)  # It makes no links.
            for top in Path(scratch).glob(inside) if inside else [Path(scratch)]:
                _merge(top, folder)
    except (zipfile.BadZipFile, EOFError, zipfile.zlib.error) as error:  # type: ignore[attr-defined]
        archive.unlink()
        raise StudyError(f"{archive.name} was not a whole zip file ({error}). Run again to fetch it anew.") from None


def _merge(source: Path, target: Path) -> None:
    for path in source.iterdir():
        if not (target / path.name).exists():
            path.rename(target / path.name)
        elif path.is_dir():
            _merge(path, target / path.name)
