"""The frozen encoders, run through the cache: each sees an input once."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from photocontext.core.boxes import Boxes
from photocontext.core.cache import Cache
from photocontext.core.code import code_digest
from photocontext.core.devices import QuickLinear, half_on_gpu
from photocontext.core.files import file_digests, fingerprint
from photocontext.encoders.describer import Prompt
from photocontext.encoders.detector import Detections
from photocontext.encoders.entities import LABELS, Entity, SpacyModel, with_hypernyms
from photocontext.encoders.images import looks_of_boxes, looks_of_photos
from photocontext.encoders.pixels import PLAIN, View, encode_photos, encode_regions
from photocontext.encoders.sentences import as_rows
from photocontext.encoders.subjects import Subject
from photocontext.encoders.words import WordSequences, split_words

# Raise a stage's version when it changes what it computes: the recorded results that used it then go stale.
VERSIONS = {"detections": 1, "regions": 1, "grids": 1, "patches": 1, "images": 1, "joint_photos": 1, "joint_texts": 1}
VERSIONS |= {"entities": 1, "subjects": 1, "sentences": 1, "words": 1, "similarity": 1, "entailment": 1, "looks": 1}
VERSIONS |= {"sights": 1, "answers": 1, "answer_losses": 1}
TEXTS_PER_SHARD = 4096
PROMPTS_PER_SHARD = 8

type Encoder = Any  # One of those in `Encoders`, or any object that is called in the same way.


def _box_keys(items: Sequence[tuple[Path, Boxes]]) -> list[str]:
    digests = file_digests([path for path, _ in items])
    return [fingerprint(digest, boxes.tolist()) for digest, (_, boxes) in zip(digests, items, strict=True)]


def _prompts_key(prompts: Sequence[Prompt]) -> str:
    sights = [None if each.sight is None else hashlib.sha256(each.sight).hexdigest() for each in prompts]
    return fingerprint(sights, [each[1:] for each in prompts])


@dataclass(frozen=True)
class Features:
    """Everything that the frozen encoders say about photos and texts, in the order asked."""

    cache: Cache
    used: set[str] = field(default_factory=set, compare=False)  # the stages asked for so far

    def _cached(self, stage: str, compute: Any, items: list[Any], keys: list[str], shard: int = 0) -> list[np.ndarray]:
        """Key a stage by `compute`, which must hold all of its arithmetic: the code of this file is in no key."""
        self.used.add(stage)
        code = code_digest(compute)
        release = compute.weights.release() if isinstance(compute, SpacyModel) else None
        settings = {"version": VERSIONS[stage], "code": code, "release": release} if code else None
        with QuickLinear():
            return self.cache.arrays(stage, settings, items, keys, compute, shard)

    def _of_photos(self, stage: str, encoder: Encoder, encode: Any, photos: Iterable[Path]) -> list[np.ndarray]:
        paths = list(photos)
        with half_on_gpu():
            return self._cached(stage, partial(encode_photos, encoder, encode), paths, file_digests(paths))

    def _of_texts(self, stage: str, encoder: Encoder, texts: Iterable[Any], shard: int = TEXTS_PER_SHARD) -> list[Any]:
        items = list(texts)
        return self._cached(stage, encoder, items, list(map(fingerprint, items)), shard)

    def detections(self, detector: Encoder, photos: Iterable[Path]) -> list[Detections]:
        """Return all of the detector's guesses for each photo."""
        found = self._of_photos("detections", detector, detector, photos)
        return [Detections(rows[:, :4], rows[:, 4], rows[:, 5].astype(int)) for rows in found]

    def regions(
        self, encoder: Encoder, photos: Iterable[Path], boxes: Iterable[Boxes], view: View = PLAIN
    ) -> list[np.ndarray]:
        """Return for each photo a vector per box and, last, one for the whole image."""
        items = list(zip(photos, boxes, strict=True))
        with half_on_gpu():
            return self._cached("regions", partial(encode_regions, encoder, view), items, _box_keys(items))

    def grids(self, encoder: Encoder, photos: Iterable[Path]) -> list[np.ndarray]:
        """Return each photo's 49 grid cells."""
        return self._of_photos("grids", encoder, encoder.grids, photos)

    def patches(self, encoder: Encoder, photos: Iterable[Path]) -> list[np.ndarray]:
        """Return each photo's patch vectors."""
        return self._of_photos("patches", encoder, encoder, photos)

    def images(self, encoder: Encoder, photos: Iterable[Path]) -> list[np.ndarray]:
        """Return each photo's one vector, (1, dim)."""
        return self._of_photos("images", encoder, encoder, photos)

    def entities(self, tagger: Encoder, texts: Iterable[str]) -> list[list[Entity]]:
        """Return each text's named entities."""
        found = self._of_texts("entities", tagger, texts)
        return [[Entity(start, end, LABELS[label]) for start, end, label in rows.tolist()] for rows in found]

    def hypernyms(self, tagger: Encoder, texts: Iterable[str]) -> list[str]:
        """Return each text with its entities replaced by their labels."""
        texts = list(texts)
        return [with_hypernyms(text, found) for text, found in zip(texts, self.entities(tagger, texts), strict=True)]

    def sentences(self, encoder: Encoder, texts: Iterable[str]) -> list[np.ndarray]:
        """Return each text's vector, (1, dim)."""
        return self._of_texts("sentences", encoder, texts)

    def subjects(self, finder: Encoder, texts: Iterable[str]) -> list[Subject]:
        """Return what each phrase is about."""
        texts = list(texts)
        found = [row[0].tolist() for row in self._of_texts("subjects", finder, texts)]
        return [Subject(t[start:end], bool(plural)) for t, (start, end, plural) in zip(texts, found, strict=True)]

    def words(self, vectors: Encoder, texts: Iterable[str]) -> WordSequences:
        """Return each text's word vectors, (word, dim)."""
        vocabulary: dict[str, int] = {}
        words = [np.array([vocabulary.setdefault(word, len(vocabulary)) for word in split_words(t)]) for t in texts]
        return WordSequences(np.concatenate(self._of_texts("words", vectors, vocabulary)), words)

    def joint_texts(self, encoder: Encoder, texts: Iterable[str]) -> list[np.ndarray]:
        """Return each text's vector in the space that it shares with photos, (1, dim)."""
        return self._of_texts("joint_texts", encoder, texts)

    def joint_photos(self, encoder: Encoder, photos: Iterable[Path]) -> list[np.ndarray]:
        """Return each photo's patches on their way into that space."""
        return self._of_photos("joint_photos", encoder, encoder.photos, photos)

    def looks(self, encoder: Encoder, photos: Sequence[Path], boxes: Sequence[Boxes]) -> list[np.ndarray]:
        """Return for each photo its boxes' vectors in that space, as `box_looks` makes them."""
        items = list(zip(self.joint_photos(encoder, photos), boxes, strict=True))
        keys = _box_keys(list(zip(photos, boxes, strict=True)))
        return self._cached("looks", partial(looks_of_boxes, encoder), items, keys)

    def whole_looks(self, encoder: Encoder, photos: Iterable[Path]) -> list[np.ndarray]:
        """Return the `looks` of each whole photo, without storing its patches, which take a hundred times the room."""
        return self._of_photos("looks", encoder, partial(looks_of_photos, encoder), photos)

    def sights(self, describer: Encoder, photos: Iterable[Path]) -> list[np.ndarray]:
        """Return each photo as a vision-language model's prompt holds it."""
        paths = list(photos)
        return self._cached("sights", partial(encode_photos, describer, describer.photos), paths, file_digests(paths))

    def answers(self, describer: Encoder, groups: Sequence[Sequence[Prompt]]) -> list[list[str]]:
        """Return the model's answer to each prompt of each group."""
        found = self._cached("answers", describer, list(groups), list(map(_prompts_key, groups)), PROMPTS_PER_SHARD)
        return [text.tobytes().decode().split("\n")[:-1] for text in found]

    def answer_losses(self, describer: Encoder, prompts: Sequence[Prompt]) -> np.ndarray:
        """Return the loss of each prompt's own answer and its count of tokens, (prompt, 2)."""
        keys = [_prompts_key([each]) for each in prompts]
        return np.concatenate(self._cached("answer_losses", describer.losses, list(prompts), keys))

    def entailment(self, model: Encoder, premises: Iterable[str], hypotheses: Iterable[str]) -> np.ndarray:
        """Return each pair's log-probabilities of entailment, neither and contradiction, (pair, 3)."""
        found = self._of_texts("entailment", model, zip(premises, hypotheses, strict=True), self.cache.shard_size)
        return np.array(found).reshape(-1, 3)

    def similarity(self, model: Encoder, firsts: Iterable[str], seconds: Iterable[str]) -> np.ndarray:
        """Return each pair's similarity (COSMOS Eq. 3)."""
        pairs, shard = zip(firsts, seconds, strict=True), self.cache.shard_size
        scores = self._of_texts("similarity", partial(as_rows, model), pairs, shard)
        return np.array([score.item() for score in scores])
