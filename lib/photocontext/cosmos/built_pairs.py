"""Labelled pairs that we build from photos with several descriptions, so that no benchmark's label trains `best`."""

import numpy as np
import pandas as pd

from photocontext.datasets.rows import Split
from photocontext.datasets.stories import DAYS, PEOPLE, PLACES, pick
from photocontext.encoders.standard import Encoders
from photocontext.features import Features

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
