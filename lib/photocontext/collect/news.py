"""From captioned photos to COSMOS's format: copies grouped, captions paired, splits written."""

from collections.abc import Sequence
from itertools import combinations
from pathlib import Path

import imagehash
import numpy as np
import pandas as pd
from PIL import Image
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from photocontext.collect.corpus import claim, write_json_lines
from photocontext.core.files import file_digest, fingerprint, in_threads, write_file
from photocontext.core.photos import open_photo

MAX_DISTANCE = 48  # bits of 256. A shrunk and compressed copy differs in about 10, and another photo in about half.
PAIRS_PER_PHOTO = 4
VAL_EVERY = 5


def perceptual_hash(photo: Image.Image) -> np.ndarray:
    """Return 256 bits that resizing, compression and small changes of colour leave much as they are."""
    return np.asarray(imagehash.phash(photo, hash_size=16).hash).ravel()


def group_copies(photos: Sequence[Path]) -> np.ndarray:
    """Return a number for each photo that its copies share. It stands in for the paper's reverse image search."""
    bits = list(in_threads(lambda path: perceptual_hash(open_photo(path)), photos))
    hashes = np.packbits(bits, axis=1).view(np.uint64)
    near = [
        np.flatnonzero(np.bitwise_count(hashes[: index + 1] ^ each).sum(axis=1) <= MAX_DISTANCE)
        for index, each in enumerate(hashes)
    ]
    ends = np.repeat(np.arange(len(near)), list(map(len, near))), np.concatenate(near)
    return np.asarray(connected_components(coo_array((np.ones(len(ends[0])), ends)), directed=False)[1])


def caption_pairs(captions: pd.DataFrame) -> list[tuple[pd.Series, pd.Series]]:
    """Return up to 4 pairs of one photo's captions that differ and come from different pages."""
    distinct = [row for _, row in captions[~captions.text.str.casefold().duplicated()].head(50).iterrows()]
    pairs = [(first, second) for first, second in combinations(distinct, 2) if first.page != second.page]
    return sorted(pairs, key=lambda pair: fingerprint(sorted(row.text for row in pair)))[:PAIRS_PER_PHOTO]


def write_cosmos(captions: pd.DataFrame, root: Path) -> pd.DataFrame:
    """Write grouped captions as a COSMOS dataset under `root`, and return the pairs that wait for labels.

    A photo with pairs is held out for testing. The others are divided into train and val. Labels are never touched.
    """
    folder = claim(root / "cosmos")
    splits: dict[str, list[dict[str, object]]] = {"train": [], "val": []}
    unlabelled = []
    for _, rows in captions[captions.english].groupby("group"):
        names = {photo: f"{file_digest(photo)}{photo.suffix.lower()}" for photo in rows.photo}
        # The largest copy, unless one is held out already: it may have labels.
        held_out = [photo for photo, name in names.items() if (folder / "test" / name).exists()]
        photo, pairs = max(held_out or names, key=lambda path: np.prod(open_photo(path).size)), caption_pairs(rows)
        split = "test" if pairs or held_out else "train" if int(file_digest(photo), 16) % VAL_EVERY else "val"
        local = f"{split}/{names[photo]}"
        write_file(folder / local, photo.read_bytes())
        if split != "test":
            distinct = rows.drop_duplicates("text").itertuples()
            articles = [{"caption": row.text, "article_url": row.url} for row in distinct]
            splits[split].append({"img_local_path": local, "articles": articles})
        unlabelled += [[local, first.text, second.text, first.url] for first, second in pairs]
    for split, records in splits.items():
        write_json_lines(folder / "annotations" / f"{split}_data.json", records)
    return pd.DataFrame(unlabelled, columns=["img_local_path", "caption1", "caption2", "article_url"])
