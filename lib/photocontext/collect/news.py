"""From captioned photos to COSMOS's format: copies grouped, captions paired, splits written."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

import imagehash
import numpy as np
import pandas as pd
from PIL import Image
from scipy.cluster.hierarchy import DisjointSet
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from photocontext.collect.corpus import Labels, Pair, claim, pair_key, read_json_lines, write_json_lines
from photocontext.collect.updates import turn_at
from photocontext.core.files import file_digest, fingerprint, in_threads, write_file
from photocontext.core.photos import open_reduced, photo_size

MAX_DISTANCE = 48  # bits of 256. A shrunk and compressed copy differs in about 10, and another photo in about half.
PAIRS_PER_PHOTO = 4
VAL_EVERY = 5
# A photo only ever moves up this list, so files written in this order lose nothing to a kill.
_FILES = {"test": "held_out.json", "train": "train_data.json", "val": "val_data.json"}
_PAIR = ["img_local_path", "caption1", "caption2", "article_url"]

type _Record = dict[str, Any]  # a photo's `img_local_path`, its `articles` and, if it is held out, its `pairs`
type _Listed = tuple[str, _Record]  # and the split that lists it


def perceptual_hash(photo: Image.Image) -> np.ndarray:
    """Return 256 bits that resizing, compression and small changes of colour leave much as they are."""
    return np.asarray(imagehash.phash(photo, hash_size=16).hash).ravel()


def group_copies(photos: Sequence[Path]) -> np.ndarray:
    """Return a number for each photo that its copies share. It stands in for the paper's reverse image search."""
    bits = list(in_threads(lambda path: perceptual_hash(open_reduced(path)), photos))
    hashes = np.packbits(bits, axis=1).view(np.uint64)
    near = [
        np.flatnonzero(np.bitwise_count(hashes[: index + 1] ^ each).sum(axis=1) <= MAX_DISTANCE)
        for index, each in enumerate(hashes)
    ]
    starts, ends = np.repeat(np.arange(len(near)), list(map(len, near))), np.concatenate(near)
    links = coo_array((np.ones(len(starts)), (starts, ends)))
    return np.asarray(connected_components(links, directed=False)[1])


def caption_pairs(captions: pd.DataFrame) -> list[tuple[pd.Series, pd.Series]]:
    """Return up to 4 pairs of one photo's captions that differ and come from different pages."""
    distinct = [row for _, row in captions[~captions.text.str.casefold().duplicated()].head(50).iterrows()]
    pairs = [(first, second) for first, second in combinations(distinct, 2) if first.page != second.page]
    return sorted(pairs, key=lambda pair: fingerprint(sorted(row.text for row in pair)))[:PAIRS_PER_PHOTO]


def write_cosmos(captions: pd.DataFrame, root: Path) -> pd.DataFrame:
    """Add grouped captions to the COSMOS dataset under `root`, and return all its pairs, with or without labels.

    A photo with pairs is held out for testing. The others are divided into train and val. Labels are never touched.
    """
    with turn_at(root):
        folder = claim(root / "cosmos")
        photos = []
        for stored, rows in _with_copies(_stored(root), captions[captions.english], folder):
            if rows.empty and all(split != "test" for split, _ in stored):
                photos += stored
            else:
                photos.append(_merged(stored, rows, folder))
        for split, name in _FILES.items():
            write_json_lines(folder / "annotations" / name, [record for where, record in photos if where == split])
        _remove_moved_files(photos, folder)
        return stored_pairs(root)


def stored_pairs(root: Path) -> pd.DataFrame:
    """Return every pair of the corpus under `root`, for the labelling form."""
    return pd.DataFrame(_pairs(_stored(root)), columns=_PAIR)


def count_photos(root: Path) -> Counter[str]:
    """Return how many photos the corpus under `root` has in "train", "val" and "test"."""
    return Counter(split for split, _ in _stored(root))


def _pairs(photos: list[_Listed]) -> list[Pair]:
    return _distinct([pair for _, record in photos for pair in record.get("pairs", [])])


def _distinct(pairs: list[Pair]) -> list[Pair]:
    first: dict[object, Pair] = {}
    for pair in pairs:
        first.setdefault(pair_key(pair), pair)
    return list(first.values())


def _stored(root: Path) -> list[_Listed]:
    """Return what a corpus knows of each photo, the held-out ones first."""
    folder = root / "cosmos"
    lists = {split: folder / "annotations" / name for split, name in _FILES.items()}
    held_out = read_json_lines(lists["test"], img_local_path=str, articles=["caption"], pairs=_PAIR)
    # A corpus with no list of its held-out photos still has their files and their labels.
    known = {each["img_local_path"]: each for each in held_out}
    labelled = [{name: str(pair.get(name) or "") for name in _PAIR} for pair in Labels(root).rows()]
    files = sorted(f"test/{path.name}" for path in folder.glob(f"test/{'[0-9a-f]' * 20}*"))
    for local in [pair["img_local_path"] for pair in labelled] + files:
        known.setdefault(local, {"img_local_path": local, "articles": [], "pairs": []})
    for pair in labelled:
        known[pair["img_local_path"]]["pairs"].append(pair)
    photos = [("test", record) for record in known.values()]
    for split in ("train", "val"):
        photos += [(split, each) for each in read_json_lines(lists[split], img_local_path=str, articles=["caption"])]
    return photos


def _with_copies(stored: list[_Listed], rows: pd.DataFrame, folder: Path) -> list[tuple[list[_Listed], pd.DataFrame]]:
    """Return, for each photo, the stored records and the new rows of all its copies."""
    if not stored:
        return [([], group) for _, group in rows.groupby("group")]
    paths = [folder / record["img_local_path"] for _, record in stored] + list(rows.photo)
    files = [path for path in dict.fromkeys(paths) if path.is_file()]
    looks = group_copies(files) if files else np.array([])
    # Files are copies if they look alike, or if they were given one group.
    copies = DisjointSet(paths)
    for groups, members in ((looks, files), (rows.group, rows.photo)):
        first: dict[object, Path] = {}
        for group, path in zip(groups, members, strict=True):
            copies.merge(first.setdefault(group, path), path)
    listed, added = defaultdict(list), defaultdict(list)
    for photo, path in zip(stored, paths, strict=False):
        listed[copies[path]].append(photo)
    for position, path in enumerate(rows.photo):
        added[copies[path]].append(position)
    return [(listed[photo], rows.iloc[added[photo]]) for photo in listed | added]


def _merged(stored: list[_Listed], rows: pd.DataFrame, folder: Path) -> _Listed:
    """Return the one record of a photo, having put its file in place. A stored copy is kept, or else the largest."""
    if stored:
        split, record = stored[0]
        photo = folder / record["img_local_path"]
    else:
        photo = max(rows.photo.unique(), key=lambda path: np.prod(photo_size(path)))
        split = "train" if int(file_digest(photo), 16) % VAL_EVERY else "val"
        record = {"img_local_path": f"{split}/{_file_name(photo)}", "articles": []}
    for _, copy in stored[1:]:
        record["articles"] += [article for article in copy["articles"] if article not in record["articles"]]
        # What a person added is kept, except for boxes, which are in that copy's pixels.
        record |= {name: value for name, value in copy.items() if name not in {*record, "maskrcnn_bboxes"}}
    pairs = _pairs(stored)
    found = caption_pairs(_all_captions(record["articles"], rows, pairs)) if len(rows) else []
    for row in rows.itertuples():
        if all(article["caption"] != row.text for article in record["articles"]):
            record["articles"].append({"caption": row.text, "article_url": row.url})
    if found and split != "test":
        split, record["img_local_path"] = "test", f"test/{_file_name(photo)}"
    local = record["img_local_path"]
    if split == "test":
        new = [dict(zip(_PAIR, [local, one.text, other.text, one.url], strict=True)) for one, other in found]
        record["pairs"] = _distinct([*pairs, *new])[: max(PAIRS_PER_PHOTO, len(pairs))]
    if photo.is_file() and not (folder / local).exists():
        write_file(folder / local, photo.read_bytes())
    return split, record


def _file_name(photo: Path) -> str:
    return f"{file_digest(photo)}{photo.suffix.lower()}" if photo.is_file() else photo.name


def _remove_moved_files(photos: list[_Listed], folder: Path) -> None:
    """Delete the file that a held-out photo had in train or val, if it is the same and nothing names it any more."""
    named = {folder / each["img_local_path"] for each in [*(record for _, record in photos), *_pairs(photos)]}
    for photo in [path for path in named if path.parent == folder / "test" and path.is_file()]:
        for earlier in {folder / "train" / photo.name, folder / "val" / photo.name} - named:
            if earlier.is_file() and file_digest(earlier) == file_digest(photo):
                earlier.unlink()


def _all_captions(articles: list[_Record], rows: pd.DataFrame, pairs: list[Pair]) -> pd.DataFrame:
    """Return a photo's stored and new captions. Between folders, only its address says that a page is the same."""
    urls = [article.get("article_url", "") for article in articles]
    captions = [(article["caption"], url, url) for article, url in zip(articles, urls, strict=True)]
    for row in rows.itertuples():
        is_stored_page = row.url in urls and row.url != row.page
        captions.append((row.text, row.url, row.url if is_stored_page else f"new page {row.page}"))
    captions += [(pair["caption1"], pair["article_url"], pair["article_url"]) for pair in pairs]
    captions += [(pair["caption2"], "", "") for pair in pairs]
    return pd.DataFrame(captions, columns=["text", "url", "page"])
