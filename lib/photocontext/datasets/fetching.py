"""Fetching a file from the web, and unpacking an archive."""

import re
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

import requests
import urllib3
from filelock import FileLock
from requests.adapters import HTTPAdapter
from tqdm import tqdm

from photocontext import __version__
from photocontext.core.errors import StudyError
from photocontext.core.files import atomic, fingerprint

RETRIES = 3
TIMEOUT = 60  # seconds of silence
MAX_UNPACKED_BYTES = 100 * 10**9
_MAX_WAIT = 120  # seconds, whatever Retry-After asks for
_BUSY, _GONE = {429, 500, 502, 503, 504}, {403, 404, 410, 451}
_NOTICE = re.compile(r"/(removed|deleted|photo_unavailable\w*)\.\w+($|[?#])")  # Where photo hosts send dead links.


class DeadLinkError(StudyError):
    """The host says that the file is gone, or not for us."""


class UnreachedError(StudyError):
    """The host is busy or silent, so a later try may work."""


class _Retry(urllib3.Retry):
    def get_backoff_time(self) -> float:
        """Wait before the first retry too, which urllib3 does not."""
        return 2 ** (len(self.history) - 1)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Wait until no other process holds this lock file, and remove it afterwards."""
    with FileLock(path):
        try:
            yield
        finally:
            with suppress(OSError):  # On Windows it cannot go while it is held, and filelock removes it.
                path.unlink()


def fetch(url: str, path: Path, retries: int = RETRIES, progress: bool = True) -> Path:
    """Download a file unless it is there already. A broken download waits in a .part file, and goes on from there."""
    if path.exists():
        return path
    part = path.with_name(f".{fingerprint(url, path.name)}.part")
    with locked(part.with_suffix(".lock")):
        if not path.exists():
            with atomic(path) as scratch:
                _download(url, part, retries, progress, f"Try again, or save it as {path}.")
                part.replace(scratch)
            part.with_suffix(".version").unlink()
    return path


def _download(url: str, part: Path, retries: int, progress: bool, advice: str) -> None:
    retry = _Retry(retries, status_forcelist=_BUSY, raise_on_status=False, retry_after_max=_MAX_WAIT)
    with requests.Session() as session:
        session.headers.update({"User-Agent": f"photocontext/{__version__}", "Accept-Encoding": "identity"})
        for scheme in ("http://", "https://"):
            session.mount(scheme, HTTPAdapter(max_retries=retry))
        try:
            for _ in range(retries):
                with suppress(urllib3.exceptions.HTTPError):  # Retry does not cover an answer that breaks off.
                    return _transfer(session, url, part, progress)
            return _transfer(session, url, part, progress)
        except (requests.RequestException, urllib3.exceptions.HTTPError, ValueError) as error:
            status = getattr(getattr(error, "response", None), "status_code", None)
            message = f"{url} could not be downloaded ({f'HTTP {status}' if status else type(error).__name__})."
            raise (DeadLinkError if status in _GONE else UnreachedError)(f"{message} {advice}") from None


def _transfer(session: requests.Session, url: str, part: Path, progress: bool) -> None:
    """Ask for what `part` lacks. It starts afresh unless the answer is the rest of the very same file."""
    noted = part.with_suffix(".version")
    have = part.stat().st_size if part.exists() and noted.exists() else 0
    with session.get(url, headers={"Range": f"bytes={have}-"} if have else {}, stream=True, timeout=TIMEOUT) as answer:
        start, size, version = _extent(answer)
        goes_on = bool(version) and start == have > 0 and version.encode() == noted.read_bytes()
        if have and answer.status_code in {206, 416} and not goes_on:
            part.unlink()
            return _transfer(session, url, part, progress)
        answer.raise_for_status()
        if answer.history and _NOTICE.search(answer.url):
            raise DeadLinkError(f"{url} leads to a notice that it was removed. Find another copy.")
        with (
            part.open("ab" if goes_on else "wb") as file,
            tqdm(total=size, initial=start, unit="B", unit_scale=True, disable=None if progress else True) as bar,
        ):
            noted.write_bytes(version.encode())
            while chunk := answer.raw.read1(2**16, decode_content=True):
                bar.update(file.write(chunk))
    if size and part.stat().st_size != size:
        raise urllib3.exceptions.ProtocolError
    return None


def _extent(answer: requests.Response) -> tuple[int, int, str]:
    """Return where an answer starts in its file, the file's size, and a mark of its version, as far as it tells."""
    headers = answer.headers
    span = re.match(r"bytes (\d+)-\d+/(\d+)", headers.get("Content-Range", ""))
    start, size = map(int, span.groups() if span else (0, headers.get("Content-Length", 0)))
    if not size or headers.get("Content-Encoding", "identity") != "identity":  # Then it counts other bytes than ours.
        return 0, 0, ""
    return start, size, fingerprint(size, headers.get("ETag"), headers.get("Last-Modified"))


def unpack(archive: Path, folder: Path, inside: str = "") -> None:
    """Put a zip's files, or those below its top folder `inside`, into a folder. No file there is replaced.

    They are unpacked elsewhere first, so a new folder appears whole or not at all.
    """
    with suppress(OSError):
        folder.rmdir()  # Only an empty one goes.
    near = folder if folder.exists() else folder.parent
    near.mkdir(parents=True, exist_ok=True)
    try:
        with zipfile.ZipFile(archive) as file, TemporaryDirectory(prefix=".", dir=near) as scratch:
            if outside := [name for name in file.namelist() if name.startswith("/") or ".." in Path(name).parts]:
                raise StudyError(f"{archive} would write outside its folder ({outside[0]!r}), so it was not unpacked.")
            members = list(_below(inside, file.infolist()))
            size = sum(member.file_size for member in members)
            if size > min(MAX_UNPACKED_BYTES, shutil.disk_usage(near).free):
                limit = f"{near} has room for, or than the limit of {MAX_UNPACKED_BYTES // 10**9} GB"
                raise StudyError(f"{archive} unpacks to {size / 1e9:.1f} GB, more than {limit}.")
            if members:
                file.extractall(Path(scratch, "new"), members)  # It makes no links.
                _merge(Path(scratch, "new"), folder)
    except (zipfile.BadZipFile, EOFError, zipfile.zlib.error) as error:  # type: ignore[attr-defined]
        archive.unlink()
        raise StudyError(f"{archive.name} was not a whole zip file ({error}). Run again to fetch it anew.") from None


def _below(inside: str, members: list[zipfile.ZipInfo]) -> Iterator[zipfile.ZipInfo]:
    """Yield the files below the folder that `inside` matches, named from there. Windows allows only short paths."""
    depth = len(PurePosixPath(inside).parts)
    for member in members:
        parts = PurePosixPath(member.filename).parts
        if not member.is_dir() and len(parts) > depth and (not inside or PurePosixPath(*parts[:depth]).match(inside)):
            member.filename = "/".join(parts[depth:])
            yield member


def _merge(source: Path, target: Path) -> None:
    if not target.exists():
        source.rename(target)
    elif source.is_dir():
        for path in source.iterdir():
            _merge(path, target / path.name)
