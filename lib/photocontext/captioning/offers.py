"""What the phrase picker is given: a paragraph's phrases, and what frozen models say of its words and the photo."""

from collections.abc import Sequence
from functools import cache
from itertools import batched
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from photocontext.captioning.phrases import NUMBERED, Phrases, read_phrases, readable
from photocontext.encoders.features import Features
from photocontext.encoders.hub import MINILM
from photocontext.encoders.standard import Encoders
from photocontext.encoders.words import WordPieces

PARSED_AT_ONCE = 1024  # spaCy's documents are large.
FIRST_WORD = 1990  # About where BERT's vocabulary starts on whole words, commonest first.


class Offer(NamedTuple):
    """A paragraph's `phrases`, with each token's `rarity` and its `topic` cues, and each thing's vector."""

    phrases: Phrases
    rarity: np.ndarray
    topic: np.ndarray
    things: np.ndarray
    photo: np.ndarray  # in the things' space

    def photo_cues(self) -> np.ndarray:
        """Return for each token how well the things that it names, and those of its sentence, fit the photo."""
        read, fit = self.phrases, 20 * self.things @ self.photo
        names = np.array([[word in thing.lower().split() for thing in read.things] for word in read.words])
        is_thing, own = names.any(axis=1) & read.is_content, np.where(names, fit, fit.min()).max(axis=1)
        nearby = pd.Series(np.where(is_thing, own, fit.min())).groupby(read.sentence).transform("max").to_numpy()
        of_thing = [np.ones(len(own)), own, own - fit.mean(), own == fit.max(), (own - fit.max() + 0.5).clip(0)]
        of_content = [nearby - fit.max(), np.full(len(own), fit.max())]
        return np.column_stack([*(is_thing * of_thing), *(read.is_content * of_content)])


@cache
def _tokenizer() -> Any:
    tokenizer = WordPieces(MINILM).tokenizer  # It has BERT's vocabulary.
    tokenizer.no_padding()
    return tokenizer


def _rarity(words: Sequence[str]) -> np.ndarray:
    """Return the logarithm of each word's rank in English. One that takes several pieces is rare, as is a number."""
    pieces = [each.ids for each in _tokenizer().encode_batch(list(words), add_special_tokens=False)]
    ranks = np.array([np.log(max([5, *(i - FIRST_WORD for i in ids)])) + 3 * (len(ids) > 1) for ids in pieces])
    return np.where([word[:1].isdigit() for word in words], 8, ranks.clip(max=11))


def make_offers(
    features: Features, encoders: Encoders, photos: Sequence[Path], paragraphs: Sequence[str]
) -> list[Offer]:
    """Return each post's offer."""
    texts, joint = list(map(readable, paragraphs)), encoders.box_joint
    docs = (doc for some in batched(texts, PARSED_AT_ONCE) for doc in encoders.topics.parse(some, NUMBERED))
    read = list(map(read_phrases, docs))
    said = list(dict.fromkeys([*texts, *(word for each in read for word in each.words)]))
    meaning = dict(zip(said, np.concatenate(features.sentences(encoders.sentences, said), dtype="f"), strict=True))
    things = iter(features.joint_texts(joint, [thing.lower() for each in read for thing in each.things]))
    offers = []
    for text, each, look in zip(texts, read, features.whole_looks(joint, photos), strict=True):
        near = np.array([meaning[word] for word in each.words]) @ meaning[text] * each.is_content
        topic = np.column_stack([near, near**2, (near - near.max()) * each.is_content])
        vectors = np.concatenate([next(things) for _ in each.things], dtype="f")
        offers.append(Offer(each, _rarity(each.words), topic, vectors, look[0, : vectors.shape[1]].astype("f")))
    return offers
