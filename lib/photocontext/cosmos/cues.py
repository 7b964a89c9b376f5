"""What `best` knows about each box and each phrase."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from photocontext.boxes import Boxes, area, grid_cells, intersection
from photocontext.cosmos.corpus import Corpus
from photocontext.cosmos.inputs import distinct_photos
from photocontext.cosmos.places import PLACES, place_fit, place_words, without_places
from photocontext.cosmos.proposals import OTHER_NAMES, PARTS, SCENE, Proposals, all_kinds, propose
from photocontext.datasets.rows import Split
from photocontext.encoders.standard import Encoders
from photocontext.features import Features
from photocontext.files import file_digest

CUES = ("size", "confidence", "number", *("place",) * len(PLACES))


def pool_patches(patches: np.ndarray, boxes: Boxes) -> np.ndarray:
    """Return the mean patch vector inside each box, a patch counting by how much of it the box covers."""
    covered = intersection(boxes[:, None], grid_cells(math.isqrt(len(patches))))
    return covered / covered.sum(axis=1, keepdims=True).clip(1e-9) @ patches.astype(np.float32)


@dataclass(frozen=True)
class CueInputs:
    """Encodes a split for `best`. Both sides' vectors have three parts, and part answers to part.

    A box:    its looks (DINOv2) | its kind, one-hot             | its log size, confidence, is a group, place.
    A phrase: its sentence vector | its likeness to each kind's names | 1, 1, is plural, place words.
    """

    features: Features
    encoders: Encoders

    @property
    def kinds(self) -> list[str]:
        """Every kind of box."""
        return all_kinds(self.encoders.detector.class_names)

    def encode(self, split: Split) -> Corpus:
        """Return the split's corpus. It never reads the split's own boxes."""
        owner, rows = distinct_photos(split.rows.assign(boxes=None))
        photos, texts, detector = list(rows.photo), list(split.rows.text), self.encoders.detector
        proposals = [propose(found, detector.class_names) for found in self.features.detections(detector, photos)]
        patches = self.features.patches(self.encoders.patches, photos)
        regions = [self._box_vectors(*each) for each in zip(proposals, patches, strict=True)]
        boxes, ids = [each.boxes for each in proposals], [file_digest(photo) for photo in photos]
        return Corpus(split.name, ids, boxes, [regions], texts, list(self._phrase_vectors(texts)[:, None]), owner)

    def _box_vectors(self, proposals: Proposals, patches: np.ndarray) -> np.ndarray:
        kind = np.array(proposals.kinds)[:, None] == np.array(self.kinds)
        # A place word singles out one object among others, so a part or the scene fits no place.
        fit = np.where(np.isin(proposals.kinds, [*PARTS, *SCENE])[:, None], -0.5, place_fit(proposals.boxes))
        cues = [np.log(area(proposals.boxes)), proposals.confidence, proposals.is_group, fit]
        return np.column_stack([pool_patches(patches, proposals.boxes), kind, *cues]).astype(np.float16)

    def _embed(self, texts: Sequence[str]) -> np.ndarray:
        return np.concatenate(self.features.sentences(self.encoders.sentences, texts)).astype(np.float32)

    def _phrase_vectors(self, phrases: list[str]) -> np.ndarray:
        phrases = [phrase.lower() for phrase in phrases]
        subjects = self.features.subjects(self.encoders.subjects, map(without_places, phrases))
        names = [OTHER_NAMES.get(kind, (kind,)) for kind in self.kinds]
        likeness = self._embed([each.noun for each in subjects]) @ self._embed([n for each in names for n in each]).T
        likeness = np.maximum.reduceat(likeness, np.cumsum([0, *map(len, names[:-1])]), axis=1)
        cues = [[1, 1, 1 if each.plural else -1, *place_words(p)] for each, p in zip(subjects, phrases, strict=True)]
        return np.column_stack([self._embed(phrases), likeness, cues]).astype(np.float16)
