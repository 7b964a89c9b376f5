"""The pairs that the checker meets: built ones to learn from, a dev part to choose on, a test part to report on."""

from dataclasses import replace

import numpy as np
import pandas as pd

from photocontext.core.files import file_digest
from photocontext.datasets.demo.stories import DAYS, PEOPLE, PLACES, pick
from photocontext.datasets.rows import Split
from photocontext.encoders.features import Features
from photocontext.encoders.standard import Encoders

SEED = 0
DEV_SHARE = 0.4


def is_dev(pairs: Split) -> np.ndarray:
    """Return which rows are dev: those of a random 40% of the photos. Copies of a photo count as one.

    Photos are numbered in the order of the file, so the rule reads no label and does not depend on their size.
    """
    photo, distinct = pd.factorize(pairs.rows.photo.map(file_digest))
    return np.random.default_rng(SEED).permutation(len(distinct))[photo] < round(DEV_SHARE * len(distinct))


def part(pairs: Split, name: str, rows: np.ndarray) -> Split:
    """Return some of the pairs under a name of their own."""
    return replace(pairs, name=name, rows=pairs.rows[rows].reset_index(drop=True))


def photo_decides(pairs: Split) -> np.ndarray:
    """Return the rows whose two captions also stand, with another photo, under the other label."""
    labels = pairs.rows.groupby(["caption1", "caption2"]).out_of_context
    return np.asarray(labels.transform("nunique") > 1)


DETAILS = (("{} in {}", PLACES), ("{} on {}", DAYS), ("{}, photographed by {}", PEOPLE))
BACKGROUND = ("Visitors have returned to {}", "The weekend brought fine weather to {}", "Life goes on in {}")


def built_pairs(descriptions: Split, photos: int, features: Features, encoders: Encoders) -> Split:
    """Return three fair pairs and three out of context for each of the first photos.

    The captions are plain descriptions with invented names. None says that anything is true or false.
    """
    rng, rows = np.random.default_rng(0), []
    pool = descriptions.first(10 * photos).rows
    texts = pool.text.str.rstrip(" .").to_numpy()
    vectors = np.concatenate(features.sentences(encoders.sentences, pool.text)).astype(np.float32)
    for photo in descriptions.photos[:photos]:
        is_own = (pool.photo == photo).to_numpy()
        own = np.resize(rng.permutation(np.flatnonzero(is_own)), 2)
        one, two = texts[own]
        # Among the nearest, so that the subject is often the same, but not the very nearest, which would be true too.
        near = np.argsort(-(vectors @ vectors[own[0]]) + 2 * is_own, kind="stable")[: max(len(texts) // 20, 2)]
        elsewhere, also_elsewhere = texts[rng.choice(near, 2, replace=False)]
        form, options = pick(DETAILS, rng)
        detail, rival = rng.choice(options, 2, replace=False)
        told = form.format(one, detail)
        beside = pick((form.format(two, detail), pick(BACKGROUND, rng).format(pick(PLACES, rng))), rng)
        kinds = {
            "retold": (one, two, False),
            "one adds a detail": (told, two, False),
            "the same detail, or background": (told, beside, False),
            "another scene": (one, elsewhere, True),
            "another scene, with a detail": (told, also_elsewhere, True),
            "another place, day or name": (told, form.format(two, rival), True),
        }
        rows += [(photo, f"{first}.", f"{second}.", label, kind) for kind, (first, second, label) in kinds.items()]
    return Split("built pairs", pd.DataFrame(rows, columns=["photo", "caption1", "caption2", "out_of_context", "kind"]))
