"""The photos of a Reddit corpus: their names, their addresses, and the files that only look like them."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Container
from pathlib import Path

from pathvalidate import is_valid_filename

from photocontext.core.files import fingerprint
from photocontext.datasets.rows import UnusableRowError, read_text, usable_photo

SHARED_NAME = "posts whose photo's name has several addresses"
_IMGUR_NOTICE_MD5 = "d835884373f4d6c8f24742ceabe74946"


def photo_name(url: str) -> str:
    """Return the name under which the photo at an address is kept, unless it needs its `hashed_name`."""
    return re.split("[?#]", url)[0].rpartition("/")[2]


def hashed_name(url: str) -> str:
    """Return a name that no other address has, and that every system accepts."""
    return f"{fingerprint(url)}-{re.sub(r'[^A-Za-z0-9.]', '', photo_name(url))[-40:]}".rstrip(".")


def is_file_name(name: str) -> bool:
    """Say whether a name makes a visible file on every system, Windows included."""
    return is_valid_filename(name) and not name.startswith(".")


def plain_address(text: str) -> str:
    """Return a web address without Reddit's escapes, or nothing if the text is not one."""
    url = text.strip().replace("&amp;", "&").replace(" ", "%20")  # html.unescape would also spoil "&copy=1".
    return url if url.lower().startswith(("http://", "https://")) and url.isprintable() else ""


def photo_addresses(folder: Path, names: Container[str]) -> dict[str, set[str]]:
    """Return the addresses in a corpus's data/image_urls.txt, by the name that its posts call each photo."""
    listed, addresses = folder / "data" / "image_urls.txt", defaultdict(set)
    lines = read_text(listed).split() if listed.exists() else []
    for url in filter(None, map(plain_address, lines)):
        hashed = hashed_name(url)
        addresses[hashed if hashed in names else photo_name(url)].add(url)
    return addresses


def is_notice(path: Path) -> bool:
    """Say whether a file is the picture that Imgur gives in place of a removed one."""
    is_small = path.is_file() and path.stat().st_size < 10_000
    return is_small and hashlib.md5(path.read_bytes(), usedforsecurity=False).hexdigest() == _IMGUR_NOTICE_MD5


def real_photo(path: Path) -> None:
    """Refuse a file that is no photo, or only a notice."""
    usable_photo(path)
    if is_notice(path):
        raise UnusableRowError("posts whose photo is a notice that it was removed")
