"""A page as a browser saves it: HTML with its photos beside it or embedded, or one MHTML file."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from email import message_from_bytes
from hashlib import sha256
from os.path import normpath
from pathlib import Path
from typing import cast
from urllib.parse import unquote, urljoin
from urllib.request import urlopen

from bs4 import BeautifulSoup, Tag

from photocontext.core.files import write_file
from photocontext.datasets.rows import as_stored

_ARCHIVES = {".mhtml", ".mht"}
_PAGES = {".html", ".htm", ".xhtml", ".shtml", *_ARCHIVES}
_SOURCE = re.compile(r"data-.*(src|original|url|img|image|file).*|src|srcset")
_IN_SRCSET = re.compile(r"([^\s,](?:\S*[^\s,])?)[^,]*")


def page_files(folder: Path) -> list[Path]:
    """Return the pages in a folder, less the adverts and other frames that were saved among a page's files."""
    pages = sorted(path for path in folder.rglob("*") if path.suffix.lower() in _PAGES and path.is_file())
    beside = {page.with_name(f"{page.stem}_files") for page in pages}
    return [page for page in pages if beside.isdisjoint(page.parents)]


def sources(image: Tag) -> Iterator[str]:
    """Yield an image's addresses. Those for lazy loading come first, since `src` is then a placeholder."""
    picture = image.find_parent("picture")
    for element in (image, *(picture.find_all("source") if picture else [])):
        for name in sorted(filter(_SOURCE.fullmatch, element.attrs)):
            value = str(element[name]).strip()
            yield from _IN_SRCSET.findall(value) if "srcset" in name else [value]


@dataclass(frozen=True)
class SavedPage:
    """A page's markup, the address that it was saved from if it says so, and what it holds by address."""

    path: Path
    document: BeautifulSoup
    address: str = ""
    parts: dict[str, bytes] = field(default_factory=dict)

    @classmethod
    def open(cls, path: Path) -> "SavedPage":
        """Read a page in either format."""
        if path.suffix.lower() not in _ARCHIVES:
            return cls(path, BeautifulSoup(path.read_bytes(), "html.parser"))
        parts, pages = {}, []
        for part in message_from_bytes(path.read_bytes()).walk():
            content = cast(bytes, part.get_payload(decode=True))
            address = re.sub(r"\r?\n\s*", "", str(part.get("Content-Location", "")))
            if part.get_content_type() == "text/html":
                pages.append((content, part.get_content_charset(), address))
            elif content:
                parts[unquote(address)] = parts[f"cid:{str(part['Content-ID']).strip('<>')}"] = content
        (markup, encoding, address), *_frames = pages
        return cls(path, BeautifulSoup(markup, "html.parser", from_encoding=encoding), address, parts)

    def file(self, source: str, folder: Path, scratch: Path) -> Path | None:
        """Return the file that an address was saved as. It is inside `folder`, or else unpacked into `scratch`."""
        if source.startswith("data:"):
            with urlopen(source) as embedded:
                return _unpacked(embedded.read(), scratch)
        if self.parts:
            content = self.parts.get(unquote(urljoin(self.address, source)))
            return _unpacked(content, scratch) if content else None
        root, start = folder.resolve(), self.path.parent.resolve()
        for name in (unquote(re.split("[?#]", source)[0]), unquote(source), source):  # Not every browser escapes it.
            path = Path(normpath(start / name.replace("\\", "/")))
            # Tested before the disk is asked, as Windows would go online for //host/photo.jpg.
            if path.is_relative_to(root):
                path = as_stored(path)
                if path.is_file() and path.resolve().is_relative_to(root):
                    return path.resolve()
        return None


def _unpacked(content: bytes, scratch: Path) -> Path:
    path = scratch / f"{sha256(content).hexdigest()[:20]}.jpg"
    write_file(path, content)
    return path
