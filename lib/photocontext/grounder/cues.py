"""What the grounder knows: its candidate boxes, and the cues of each box and each phrase."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from photocontext.core.boxes import Boxes, area, grid_cells, intersection, union
from photocontext.core.files import file_digest
from photocontext.cosmos.batches import EncodedCorpus
from photocontext.cosmos.inputs import distinct_photos
from photocontext.datasets.rows import Split
from photocontext.encoders.detector import Detections
from photocontext.encoders.features import Features
from photocontext.encoders.standard import Encoders

# Words that say where a thing is. These rules are written, not learnt or tuned.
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


MAX_OBJECTS = 15
SURE = 0.7  # Groups and parts are built only from detections this confident.

# Where a part usually is in a person's box, and a part of the scene in the photo.
PARTS = {"head": (0.25, 0.0, 0.75, 0.22), "top": (0.05, 0.15, 0.95, 0.6), "legs": (0.1, 0.5, 0.9, 0.95)}
SCENE = {"scene": (0.0, 0.0, 1.0, 1.0), "ground": (0.0, 0.45, 1.0, 1.0), "sky": (0.0, 0.0, 1.0, 0.5)}

# Everyday words for a kind of box, where its name alone would not do.
OTHER_NAMES = {
    "person": ("person", "man", "woman", "boy", "girl", "child", "people", "guy", "lady", "player", "baby"),
    "sports ball": ("ball",),
    "head": ("head", "face", "hair", "hat", "helmet"),
    "top": ("shirt", "jacket", "sweater", "dress", "uniform"),
    "legs": ("pants", "shorts", "jeans", "legs"),
    "scene": ("scenery", "water", "forest", "field", "room", "building"),
    "ground": ("ground", "grass", "road", "floor", "sand", "snow"),
    "sky": ("sky", "trees", "mountains"),
}


class Proposals(NamedTuple):
    """Candidate boxes, each with its kind: a detector's class or a key of PARTS or SCENE."""

    boxes: Boxes
    kinds: list[str]
    confidence: np.ndarray
    is_group: np.ndarray


def all_kinds(class_names: Mapping[int, str]) -> list[str]:
    """Return every kind of box, in a fixed order."""
    return [*dict.fromkeys(class_names[number] for number in sorted(class_names)), *PARTS, *SCENE]


def propose(detections: Detections, class_names: Mapping[int, str]) -> Proposals:
    """Return a photo's candidates. Those of the scene are there even when nothing is detected."""
    found = detections.top(MAX_OBJECTS, min_confidence=0.05)
    kinds = [class_names[number] for number in found.classes]
    rows = [(box, kind, sure, False) for box, kind, sure in zip(found.boxes, kinds, found.confidence, strict=True)]
    for number in np.unique(found.classes[found.confidence >= SURE]):
        kind, members = class_names[number], found.boxes[(found.classes == number) & (found.confidence >= SURE)]
        members = members[(-area(members)).argsort(kind="stable")]
        prominent = int((area(members) >= area(members[0]) / 4).sum())
        sizes = sorted({2, prominent, len(members)})
        rows += [(union(members[:size]), kind, 1.0, True) for size in sizes if 1 < size <= len(members)]
        for person in members[:3] if kind == "person" else ():
            corner, size = np.tile(person[:2], 2), np.tile(person[2:] - person[:2], 2)
            rows += [(corner + size * where, part, 1.0, False) for part, where in PARTS.items()]
    rows += [(np.array(where), name, 1.0, False) for name, where in SCENE.items()]
    boxes, kinds, confidence, is_group = map(list, zip(*rows, strict=True))
    return Proposals(np.array(boxes, np.float32), kinds, np.array(confidence), np.array(is_group))


CUES = ("size", "confidence", "number", *("place",) * len(PLACES))


def pool_patches(patches: np.ndarray, boxes: Boxes) -> np.ndarray:
    """Return the mean patch vector inside each box, a patch counting by how much of it the box covers."""
    covered = intersection(boxes[:, None], grid_cells(math.isqrt(len(patches))))
    return covered / covered.sum(axis=1, keepdims=True).clip(1e-9) @ patches.astype(np.float32)


@dataclass(frozen=True)
class CueInputs:
    """Encodes a split for the grounder. Both sides' vectors have three parts, and part answers to part.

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
        vectors = list(self.phrase_vectors(texts)[:, None])
        return EncodedCorpus(split.name, ids, boxes, [regions], texts, vectors, owner)

    def is_of(self, box_vectors: np.ndarray, kinds: Sequence[str]) -> np.ndarray:
        """Say which boxes are of one of these kinds."""
        return box_vectors[:, -len(CUES) - len(self.kinds) : -len(CUES)] @ np.isin(self.kinds, kinds) > 0

    def _box_vectors(self, proposals: Proposals, patches: np.ndarray) -> np.ndarray:
        kind = np.array(proposals.kinds)[:, None] == np.array(self.kinds)
        # A place word singles out one object among others, so a part or the scene fits no place.
        fit = np.where(np.isin(proposals.kinds, [*PARTS, *SCENE])[:, None], -0.5, place_fit(proposals.boxes))
        cues = [np.log(area(proposals.boxes)), proposals.confidence, proposals.is_group, fit]
        return np.column_stack([pool_patches(patches, proposals.boxes), kind, *cues]).astype(np.float16)

    def _embed(self, texts: Sequence[str]) -> np.ndarray:
        return np.concatenate(self.features.sentences(self.encoders.sentences, texts)).astype(np.float32)

    def phrase_vectors(self, phrases: list[str]) -> np.ndarray:
        """Return each phrase's three parts, side by side."""
        phrases = [phrase.lower() for phrase in phrases]
        subjects = self.features.subjects(self.encoders.subjects, map(without_places, phrases))
        names = [OTHER_NAMES.get(kind, (kind,)) for kind in self.kinds]
        likeness = self._embed([each.noun for each in subjects]) @ self._embed([n for each in names for n in each]).T
        likeness = np.maximum.reduceat(likeness, np.cumsum([0, *map(len, names[:-1])]), axis=1)
        cues = [[1, 1, 1 if each.plural else -1, *place_words(p)] for each, p in zip(subjects, phrases, strict=True)]
        return np.column_stack([self._embed(phrases), likeness, cues]).astype(np.float16)
