"""Captions that need no model, and posts with the wrong input. They show what a score is worth."""

from collections.abc import Mapping, Sequence
from itertools import batched
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import pairwise_distances_argmin

from photocontext.captioning.metrics import plain, word_scores
from photocontext.captioning.splits import CAPTION_TOKENS, english
from photocontext.core.errors import StudyError

if TYPE_CHECKING:  # `score` needs this module, and no torch.
    from photocontext.captioning.writer import ImageVectors


def constant_caption(train: pd.DataFrame) -> str:
    """Return the training caption most like all the others, weighing words and pairs of them much as CIDEr does.

    It must be of a usual length. A title such as ".", or a very long one, would otherwise win and be too easy to beat.
    """
    words = train.caption.map(plain)
    vectors = TfidfVectorizer(ngram_range=(1, 2), token_pattern=r"\S+").fit_transform(words)
    lengths = words.str.count(" ")
    likeness = vectors @ np.asarray(vectors.mean(axis=0)).ravel()
    return str(train.caption.iloc[np.argmax(likeness * lengths.between(*lengths.quantile([0.5, 0.75], "higher")))])


def first_sentences(posts: pd.DataFrame) -> list[str]:
    """Return each paragraph's first sentence, no longer than a model's caption may be."""
    return [next(doc.sents)[:CAPTION_TOKENS].text for doc in english().pipe(posts.paragraph)]


def first_words(train: pd.DataFrame, posts: pd.DataFrame) -> list[str]:
    """Return each paragraph's first n words, with the n that has the best CIDEr on its `corpus`'s training posts."""

    def cut(rows: pd.DataFrame, count: int) -> pd.Series:
        return rows.paragraph.str.split().str[:count].str.join(" ")

    def best(rows: pd.DataFrame) -> int:
        return max(
            (4, 6, 8, 10, 12, 16, 20, 25),
            key=lambda n: word_scores(list(cut(rows, n)), list(rows.caption)).cider.mean(),
        )

    counts = {corpus: best(rows.head(1000)) for corpus, rows in train.groupby("corpus")}
    cuts = [cut(rows, counts.get(corpus, 8)) for corpus, rows in posts.groupby("corpus")]
    return list(pd.concat(cuts).loc[posts.index])


def nearest_by_paragraph(train: pd.DataFrame, posts: pd.DataFrame) -> list[str]:
    """Return the caption of the training post whose paragraph shares most rare words with each post's."""
    words = TfidfVectorizer(sublinear_tf=True, token_pattern=r"\w+|\S", dtype=np.float32)
    return _nearest(train, words.fit_transform(train.paragraph), words.transform(posts.paragraph))


def nearest_by_photo(train: pd.DataFrame, posts: pd.DataFrame, images: "ImageVectors") -> list[str]:
    """Return the first caption of the training photo that looks most like each post's."""
    train = train.drop_duplicates("photo")
    return _nearest(train, images(train.image).astype(np.float32), images(posts.image).astype(np.float32))


def _nearest(train: pd.DataFrame, known: Any, asked: Any) -> list[str]:
    chunks = batched(range(asked.shape[0]), 1000)
    found = [pairwise_distances_argmin(asked[list(rows)], known, metric="cosine") for rows in chunks]
    return list(train.caption.iloc[np.concatenate(found)])


def from_text(train: pd.DataFrame, posts: pd.DataFrame) -> dict[str, list[str]]:
    """Return the captions of each control that needs no photo. Posts that have a `corpus` get their first words too."""
    written = {
        "constant caption": [constant_caption(train)] * len(posts),
        "first sentence": first_sentences(posts),
        "nearest paragraph's caption": nearest_by_paragraph(train, posts),
    }
    return written | ({"first words": first_words(train, posts)} if "corpus" in posts else {})


def shuffled(posts: pd.DataFrame, column: str, unlike: str = "") -> pd.DataFrame:
    """Give each post the "image" or the "paragraph" of a random post that is `unlike` it in some column.

    By default that is the `source`, such as a chapter, and for posts that have none the photo.
    """
    groups = posts[unlike or ("source" if "source" in posts else "photo")].to_numpy()
    if len(set(groups)) < 2:
        raise StudyError("Posts cannot be shuffled when all have one photo or one source. Add more.")
    rng, donors = np.random.default_rng(0), np.arange(len(posts))
    while (own := groups[donors] == groups).any():
        donors[own] = rng.integers(len(posts), size=own.sum())
    return posts.assign(**{column: posts[column].to_numpy()[donors]})


def as_rows(posts: pd.DataFrame, written: Mapping[str, Sequence[str]]) -> pd.DataFrame:
    """Return a row for each variant's caption of each post."""
    return pd.concat(posts[["id", "photo", "caption"]].assign(variant=name, written=w) for name, w in written.items())
