"""What the grounder knows about each box and each phrase."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from photocontext.core.boxes import Boxes, area, grid_cells, intersection
from photocontext.core.files import file_digest
from photocontext.cosmos.batches import EncodedCorpus
from photocontext.cosmos.inputs import distinct_photos
from photocontext.datasets.rows import Split
from photocontext.encoders.features import Features
from photocontext.encoders.standard import Encoders
from photocontext.grounder.proposals import OTHER_NAMES, PARTS, SCENE, Proposals, all_kinds, propose

PLACES = (
    r"\bleft(most)?\b",
    r"\bright(most)?\b",
    r"(^|\b(the|at|on|very) )top\b|\btop(?= (left|right)\b)|\b(upper|highest)\b",  # "A red top" is a garment.
    r"\b(bottom|lower|lowest|closest|nearest)\b|\bfront\b(?! of)",
    r"\b(middle|center|centre)\b(?![ -]aged)",
)


def place_words(phrase: str) -> list[bool]:
    """Return which of PLACES a phrase in lower case names."""
    return [bool(re.search(place, phrase)) for place in PLACES]


def without_places(phrase: str) -> str:
    """Return the rest of a phrase, so that "dog left" is taken to be about a dog and not about a left."""
    return " ".join(re.sub("|".join(PLACES), " ", phrase).split()) or "object"


def place_fit(boxes: Boxes) -> np.ndarray:
    """Return how well each box's centre fits each of PLACES, from -0.5 to 0.5."""
    x, y = ((boxes[:, :2] + boxes[:, 2:]) / 2 - 0.5).T
    return np.stack([-x, x, -y, y, 0.25 - 1.5 * abs(x)], axis=1)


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

    def encode(self, split: Split) -> EncodedCorpus:
        """Return the split's corpus. It never reads the split's own boxes."""
        owner, rows = distinct_photos(split.rows.assign(boxes=None))
        photos, texts, detector = list(rows.photo), list(split.rows.text), self.encoders.detector
        proposals = [propose(found, detector.class_names) for found in self.features.detections(detector, photos)]
        patches = self.features.patches(self.encoders.patches, photos)
        regions = [self._box_vectors(*each) for each in zip(proposals, patches, strict=True)]
        boxes, ids = [each.boxes for each in proposals], [file_digest(photo) for photo in photos]
        return EncodedCorpus(
            split.name, ids, boxes, [regions], texts, list(self._phrase_vectors(texts)[:, None]), owner
        )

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
