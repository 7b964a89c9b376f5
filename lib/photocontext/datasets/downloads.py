"""`photocontext data --download`: each dataset that has a public address."""

import logging
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import quote

from photocontext.core.errors import StudyError
from photocontext.core.files import fingerprint
from photocontext.datasets import catalogue, reddit
from photocontext.datasets.catalogue import SOURCES, Source
from photocontext.datasets.fetching import DeadLinkError, fetch, unpack
from photocontext.datasets.rows import UnusableRowError, describe, read_text, usable_photo

log = logging.getLogger(__name__)

CONNECTIONS = 8
ALIASES = {"cosmos": "cosmos-test", "flickr30k_entities": "entities"}


def download(name: str, root: Path, say: Callable[[str], None] = print) -> None:
    """Show a dataset's terms, then fetch and unpack what is missing of it. Run again, it goes on where it stopped."""
    name = ALIASES.get(name.lower(), name.lower())
    if name not in SOURCES:
        raise StudyError(f'There is no dataset "{name}". Choose one of {", ".join(SOURCES)}.')
    source = SOURCES[name]
    say(f"{source.title}. Terms: {source.terms}.")
    if not source.archives:
        say(f"It has no public address. {source.how_to_get}, to get this layout in {root}:\n{catalogue.COSMOS_LAYOUT}")
        return
    _fetch_archives(source, root, say)
    if name == "reddit":
        say(f"Photos: {describe(fetch_photos(root / 'reddit'))}.")
    if missing := source.missing(root):
        raise StudyError(f"The download did not hold {', '.join(missing)}. {source.how_to_get}.")
    say(f"{source.title}: present in {root}")


def _fetch_archives(source: Source, root: Path, say: Callable[[str], None]) -> None:
    zips = set()
    for archive in source.archives:
        if not (root / archive.gives).exists():
            say(f"Fetching {archive.url}")
            if archive.into is None:
                fetch(archive.url, root / archive.gives)
                continue
            zips.add(path := fetch(archive.url, root / f".{fingerprint(archive.url)}.zip"))
            unpack(path, root / archive.into, archive.inside)
    for path in zips:
        path.unlink()


def fetch_photos(folder: Path) -> Counter[str]:
    """Fetch each post's photo into images/, from its address in data/image_urls.txt or else from the authors' site."""
    listed = folder / "data" / "image_urls.txt"
    words = read_text(listed).split() if listed.exists() else []
    urls = {reddit.photo_name(word): word for word in words if word.startswith(("http://", "https://"))}
    names = reddit.read_posts("Reddit", reddit.post_files(folder)).rows.photo.unique()

    def outcome(name: str) -> str:
        if name != Path(name).name or name.startswith("."):
            return "names that are not a file's"
        if (path := folder / "images" / name).exists():
            return "already there"
        try:
            usable_photo(fetch(urls.get(name) or f"{catalogue.REDDIT_PHOTOS}/{quote(name)}", path, 1, progress=False))
        except DeadLinkError:
            return "dead links"
        except UnusableRowError:  # The host answered with a page that says that it is gone.
            path.unlink()
            return "dead links"
        except StudyError:
            return "not reached (run again to retry)"
        return "fetched"

    counts: Counter[str] = Counter()
    with ThreadPoolExecutor(CONNECTIONS) as pool:
        try:
            for done, kind in enumerate(pool.map(outcome, names), 1):
                counts[kind] += 1
                log.info("photos: %d of %d", done, len(names))
        finally:
            pool.shutdown(cancel_futures=True)
    return counts
