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
from photocontext.datasets.catalogue import SOURCES, Archive, is_there
from photocontext.datasets.fetching import DeadLinkError, UnreachedError, fetch, locked, unpack
from photocontext.datasets.reddit_photos import is_file_name, is_notice, photo_addresses, real_photo
from photocontext.datasets.rows import UnusableRowError, describe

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
    for url in dict.fromkeys(each.url for each in source.archives if not is_there(root / each.gives)):
        say(f"Fetching {url}")
        _fetch_archives([each for each in source.archives if each.url == url], root)
    if name == "reddit":
        say(f"Photos: {describe(fetch_photos(root / 'reddit'))}.")
    if missing := source.missing(root):
        raise StudyError(f"The download gave no {', '.join(missing)}. {source.how_to_get}.")
    say(f"{source.title}: present in {root}")


def _fetch_archives(archives: list[Archive], root: Path) -> None:
    """Fetch what one address gives. Another process that wants it waits, and then finds it there."""
    zipped = root / f".{fingerprint(archives[0].url)}.zip"
    with locked(zipped.with_suffix(".lock")):
        for archive in archives:
            if archive.into is None:
                fetch(archive.url, root / archive.gives)
            elif not is_there(root / archive.gives):
                unpack(fetch(archive.url, zipped), root / archive.into, archive.inside)
        zipped.unlink(missing_ok=True)


def fetch_photos(folder: Path) -> Counter[str]:
    """Fetch each post's photo into images/, from its address in data/image_urls.txt or else from the authors' site."""
    names = reddit.read_posts("Reddit", reddit.post_files(folder)).rows.photo.unique()
    addresses = photo_addresses(folder, set(names))
    # For a corpus made from dumps, the authors' photo of the same name would be another photo.
    sites = [] if (folder / "photocontext.json").exists() else [catalogue.REDDIT_PHOTOS]

    def outcome(name: str) -> str:
        if not is_file_name(name):
            return "names that are not a file's"
        if len(addresses[name]) > 1:
            return "names with several addresses"
        return _fetch_photo([*addresses[name], *(f"{site}/{quote(name)}" for site in sites)], folder / "images" / name)

    counts: Counter[str] = Counter()
    with ThreadPoolExecutor(CONNECTIONS) as pool:
        try:
            for done, kind in enumerate(pool.map(outcome, names), 1):
                counts[kind] += 1
                log.info("photos: %d of %d", done, len(names))
        finally:
            pool.shutdown(cancel_futures=True)
    return counts


def _fetch_photo(urls: list[str], path: Path) -> str:
    """Try each address in turn. Say how it went or, if all fail, how the first did."""
    if is_notice(path):
        path.unlink(missing_ok=True)
    if path.exists():
        return "already there"
    failures = []
    for url in urls:
        try:
            real_photo(fetch(url, path, 1, progress=False))
        except (DeadLinkError, UnusableRowError):  # Some hosts answer with a page that says that it is gone.
            path.unlink(missing_ok=True)
            failures.append("dead links")
        except UnreachedError:
            failures.append("not reached (run again to retry)")
        else:
            return "fetched"
    return failures[0] if failures else "names with no address"
