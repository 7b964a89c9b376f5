"""Flickr8k as posts: a stand-in in which we decide how much a paragraph has to do with its photo."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from photocontext.captioning.splits import Task
from photocontext.datasets.rows import Split

SENTENCES = 4
ON_TOPIC = (0, 1, 2, 4)


def as_posts(captions: Split, counts: Sequence[int], seed: int = 0) -> pd.DataFrame:
    """Make each caption the target of a post, and share `counts` out evenly among the posts.

    A post's count of sentences come from what others wrote about its photo, and the rest from other photos of the
    split. A photo with too few captions for that gives no posts.
    """
    rows = captions.rows[captions.rows.groupby("photo").text.transform("size") > SENTENCES]
    rng, owner = np.random.default_rng(seed), pd.factorize(rows.photo)[0]
    sentences = np.array([text if text[-1] in ".!?" else f"{text} ." for text in rows.text], dtype=object)
    own = pd.Series(owner).groupby(owner).indices
    on_topic, paragraphs = rng.permutation(np.resize(counts, len(rows))), []
    for index, count in enumerate(on_topic):
        mates = own[owner[index]]
        others = rng.choice(len(rows) - len(mates), SENTENCES - count, replace=False)
        for mate in mates:  # Step over the photo's own captions.
            others += others >= mate
        chosen = [*rng.permutation(mates[mates != index])[:count], *others]
        paragraphs.append(" ".join(sentences[rng.permutation(chosen)]))
    names = [photo.name for photo in rows.photo]
    ids = [f"{name}#{number}" for name, number in zip(names, rows.groupby("photo").cumcount(), strict=True)]
    posts = {"id": ids, "caption": rows.text.to_numpy(), "paragraph": paragraphs, "photo": names}
    return pd.DataFrame(posts | {"image": rows.photo.to_numpy(), "on_topic": on_topic})


def stand_in_task(name: str, train: Split, val: Split, test: Split) -> Task:
    """Train on an even mix of the counts, and test every target at each count."""
    tests = {f"{name} {count} on topic": as_posts(test, [count], seed=count) for count in ON_TOPIC}
    return Task(name, as_posts(train, ON_TOPIC), as_posts(val, ON_TOPIC), tests)
