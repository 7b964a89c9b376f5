"""From captioned photos to COSMOS's format: copies grouped, captions paired, splits written."""

from collections.abc import Callable, Iterable, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

import imagehash
import numpy as np
import pandas as pd
from PIL import Image
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from photocontext.collect.corpus import Labels, Pair, claim, pair_key, read_json_lines, write_json_lines
from photocontext.core.files import file_digest, fingerprint, in_threads, write_file
from photocontext.core.photos import open_reduced, photo_size

MAX_DISTANCE = 48  # bits of 256. A shrunk and compressed copy differs in about 10, and another photo in about half.
PAIRS_PER_PHOTO = 4
VAL_EVERY = 5
# A photo only ever moves up this list, so files written in this order lose nothing to a kill.
_FILES = {"test": "held_out.json", "train": "train_data.json", "val": "val_data.json"}
_PAIR = ["img_local_path", "caption1", "caption2", "article_url"]

type _Record = dict[str, Any]  # a photo's `img_local_path`, its `articles` and, if it is held out, its `pairs`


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
    return _connected(np.repeat(np.arange(len(near)), list(map(len, near))), np.concatenate(near))


def _connected(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    size = max(starts.max(), ends.max()) + 1
    links = coo_array((np.ones(len(starts)), (starts, ends)), shape=(size, size))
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
    folder = claim(root / "cosmos")
    splits: dict[str, list[_Record]] = {split: [] for split in _FILES}
    for stored, rows in _with_copies(_stored(root), captions[captions.english], folder):
        record = _merged(stored, rows, folder)
        is_val = record["img_local_path"].startswith("val/")
        splits["test" if "pairs" in record else "val" if is_val else "train"].append(record)
    for split, records in splits.items():
        write_json_lines(folder / "annotations" / _FILES[split], records)
    pairs = stored_pairs(root)
    moved = {f"{split}/{Path(each['img_local_path']).name}" for each in splits["test"] for split in ("train", "val")}
    for local in moved - set(pairs.img_local_path):
        (folder / local).unlink(missing_ok=True)
    return pairs


def stored_pairs(root: Path) -> pd.DataFrame:
    """Return every pair of the corpus under `root`, for the labelling form."""
    return pd.DataFrame(_pairs(_stored(root)), columns=_PAIR)


def _pairs(records: list[_Record]) -> list[Pair]:
    return _distinct((pair for record in records for pair in record.get("pairs", [])), pair_key)


def _distinct[Item](items: Iterable[Item], key: Callable[[Item], object]) -> list[Item]:
    first: dict[object, Item] = {}
    for item in items:
        first.setdefault(key(item), item)
    return list(first.values())


def _stored(root: Path) -> list[_Record]:
    """Return what a corpus knows of each photo, the held-out ones first."""
    folder = root / "cosmos"
    lists, shape = [folder / "annotations" / name for name in _FILES.values()], {"articles": ["caption"]}
    held_out = read_json_lines(lists[0], img_local_path=str, pairs=_PAIR, **shape)
    others = [each for path in lists[1:] for each in read_json_lines(path, img_local_path=str, **shape)]
    # A corpus with no list of its held-out photos still has their files and their labels.
    known = {each["img_local_path"]: each for each in held_out}
    labelled = [{name: str(pair.get(name) or "") for name in _PAIR} for pair in Labels(root).rows()]
    files = sorted(f"test/{path.name}" for path in folder.glob(f"test/{'[0-9a-f]' * 20}*"))
    for local in [pair["img_local_path"] for pair in labelled] + files:
        known.setdefault(local, {"img_local_path": local, "articles": [], "pairs": []})
    for pair in labelled:
        known[pair["img_local_path"]]["pairs"].append(pair)
    return [*known.values(), *others]


def _with_copies(
    stored: list[_Record], captions: pd.DataFrame, folder: Path
) -> Iterable[tuple[list[_Record], pd.DataFrame]]:
    """Return, for each photo, the stored records and the new rows of all its copies."""
    paths = [folder / record["img_local_path"] for record in stored] + list(captions.photo)
    if not stored:
        return (([], rows) for _, rows in captions.groupby("group"))
    files = [path for path in dict.fromkeys(paths) if path.is_file()]
    look = dict(zip(files, group_copies(files) if files else [], strict=True))
    keys = pd.Series([look.get(path, path) for path in paths] + [f"given {each}" for each in captions.group])
    nodes = keys.factorize()[0]  # Each new row links what its photo looks like to the group that it was given.
    looks, ends = nodes[: len(paths)], np.concatenate([nodes[: len(stored)], nodes[len(paths) :]])
    groups = pd.Series(range(len(paths))).groupby(_connected(looks, ends)[looks], sort=False)
    return (
        ([stored[at] for at in places if at < len(stored)], captions.iloc[places[places >= len(stored)] - len(stored)])
        for _, places in groups
    )


def _merged(stored: list[_Record], rows: pd.DataFrame, folder: Path) -> _Record:
    """Return the one record of a photo, having put its file in place. A stored copy is kept, or else the largest."""
    if stored:
        photo = folder / (local := stored[0]["img_local_path"])
    else:
        photo = max(rows.photo.unique(), key=lambda path: np.prod(photo_size(path)))
        digest = file_digest(photo)
        local = f"{'train' if int(digest, 16) % VAL_EVERY else 'val'}/{digest}{photo.suffix.lower()}"
    articles = [article for record in stored for article in record["articles"]]
    pairs = _pairs(stored)
    found = caption_pairs(_all_captions(articles, rows, pairs)) if len(rows) else []
    articles += [{"caption": row.text, "article_url": row.url} for row in rows.itertuples()]
    record = {"img_local_path": local, "articles": _distinct(articles, lambda each: each["caption"])}
    if found or any("pairs" in each for each in stored):
        record["img_local_path"] = local = f"test/{Path(local).name}"
        new = [dict(zip(_PAIR, [local, one.text, other.text, one.url], strict=True)) for one, other in found]
        record["pairs"] = _distinct([*pairs, *new], pair_key)[: max(PAIRS_PER_PHOTO, len(pairs))]
    if photo.is_file() and not (folder / local).exists():
        write_file(folder / local, photo.read_bytes())
    return (stored[0] if stored else {}) | record


def _all_captions(articles: list[_Record], rows: pd.DataFrame, pairs: list[Pair]) -> pd.DataFrame:
    """Return a photo's stored and new captions. Between folders, only its address says that a page is the same."""
    known = {article.get("article_url", "") for article in articles}
    captions: list[tuple[Any, ...]] = [(each["caption"], *[each.get("article_url", "")] * 2) for each in articles]
    for row in rows.itertuples():
        captions.append((row.text, row.url, row.url if row.url in known and row.url != row.page else (row.page,)))
    captions += [(pair["caption1"], pair["article_url"], pair["article_url"]) for pair in pairs]
    captions += [(pair["caption2"], "", "") for pair in pairs]
    return pd.DataFrame(captions, columns=["text", "url", "page"])
