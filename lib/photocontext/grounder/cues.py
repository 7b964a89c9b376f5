"""What the grounder knows. Each cue is the product of some numbers about a phrase with as many about a box.

Cue         Of the phrase                                Of the box
size        1                                            the logarithm of its area
confidence  1                                            the detector's
guessed     1                                            1 if it is a rough part of a person or of the scene
name        its noun's likeness to each kind's names     its kind, one-hot
number      1 if plural, else -1                         1 if it is a group
place       which of left, right, top and so on it says  how well it lies there
colour      which colours it names                       how much of each it holds
learnt      its sentence vector, projected               its DINOv2 patches, projected
look        its SigLIP vector                            SigLIP's attention, held to the box
contrast    the same                                     how its patches differ from the rest

The last, `relation`, is how well a box stands towards the box of the phrase's landmark.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

import joblib
import numpy as np
import torch
from torch import Tensor

from photocontext.core.boxes import area
from photocontext.core.files import file_digest, in_threads
from photocontext.core.photos import square_pixels
from photocontext.cosmos.batches import Batch, EncodedCorpus, pad
from photocontext.cosmos.inputs import distinct_photos
from photocontext.datasets.rows import Split
from photocontext.encoders.features import Encoder, Features
from photocontext.encoders.standard import Encoders
from photocontext.grounder.colours import SIDE, box_colours, named_colours
from photocontext.grounder.phrases import RELATIONS, place_words, plainly, read_phrase, without_places
from photocontext.grounder.proposals import (
    OTHER_NAMES,
    PARTS,
    SCENE,
    Proposals,
    all_kinds,
    place_fit,
    pool_patches,
    propose,
    relation_fit,
)

BLIND = ("size", "confidence", "guessed")  # These never read the phrase.
WRITTEN = (*BLIND, "name", "number", "place", "colour")  # These need no training, and no close look.
CUES = (*WRITTEN, "learnt", "look", "contrast", "relation")


class CueBatch(NamedTuple):
    """Pairings of a photo with a phrase, and both sides of each cue by its name."""

    pairs: Batch
    of_boxes: dict[str, Tensor]  # (photo, box, part)
    of_phrases: dict[str, Tensor]  # (text, part)
    of_landmarks: dict[str, Tensor]  # (text, part)
    relations: Tensor  # (text, relation), one-hot or all zero
    relation_fits: Tensor  # (photo, relation, box, landmark)


@dataclass(frozen=True)
class CueCorpus(EncodedCorpus):
    """A split as the grounder sees it."""

    of_boxes: Sequence[Mapping[str, np.ndarray]]  # photo, cue → (box, part)
    of_phrases: Mapping[str, np.ndarray]  # cue → (text, part)
    of_landmarks: Mapping[str, np.ndarray]
    relations: np.ndarray

    @cached_property
    def digest(self) -> str:
        """A hash of every number that the grounder could learn from."""
        return str(joblib.hash([self.owner, self.of_boxes, self.of_phrases]))

    def batch(self, photos: np.ndarray, texts: np.ndarray, rng: np.random.Generator | None = None) -> CueBatch:  # type: ignore[override]
        """Pair `photos[i]` with `texts[i]`."""
        pairs = super().batch(photos, texts, rng)
        photos, texts = np.unique(photos), np.unique(texts)
        return CueBatch(
            pairs,
            {cue: pad([self.of_boxes[photo][cue] for photo in photos])[0] for cue in self.of_boxes[0]},
            {cue: torch.from_numpy(parts[texts]).float() for cue, parts in self.of_phrases.items()},
            {cue: torch.from_numpy(parts[texts]).float() for cue, parts in self.of_landmarks.items()},
            torch.from_numpy(self.relations[texts]).float(),
            torch.from_numpy(np.stack([relation_fit(boxes) for boxes in pairs.boxes.numpy()])).float(),
        )


@dataclass(frozen=True)
class CueInputs:
    """Encodes a split for the grounder. For training, `quick` detects on smaller photos and leaves SigLIP out."""

    features: Features
    encoders: Encoders
    quick: bool = False

    @property
    def detector(self) -> Encoder:
        """The one whose boxes are the candidates."""
        return self.encoders.detector if self.quick else self.encoders.shaped_detector

    def encode(self, split: Split) -> CueCorpus:
        """Return the split's corpus. It never reads the split's own boxes."""
        owner, rows = distinct_photos(split.rows.assign(boxes=None))
        photos: list[Path] = list(rows.photo)
        detections = self.features.detections(self.detector, photos)
        proposals = [propose(found, self.detector.class_names) for found in detections]
        boxes = [each.boxes for each in proposals]
        patches = self.features.patches(self.encoders.patches, photos)
        pixels = in_threads(partial(square_pixels, size=SIDE), photos)
        of_boxes = list(map(self._of_boxes, proposals, patches, pixels))

        texts = list(split.rows.text)
        readings = list(map(read_phrase, texts))
        of_phrases = self._of_phrases([plainly(each.subject) for each in readings])
        of_landmarks = self._of_phrases([each.landmark for each in readings])
        relations = np.array([[each.relation == name for name in RELATIONS] for each in readings])

        if not self.quick:
            siglip = self.encoders.box_joint
            read = np.concatenate(self.features.joint_texts(siglip, map(str.lower, texts)))
            of_phrases |= {"look": read, "contrast": read}
            for parts, looks in zip(of_boxes, self.features.looks(siglip, photos, boxes), strict=True):
                parts["look"], parts["contrast"] = np.split(looks, 2, axis=1)

        ids, views = list(map(file_digest, photos)), [[parts["learnt"] for parts in of_boxes]]
        vectors = list(of_phrases["learnt"][:, None])
        return CueCorpus(
            split.name, ids, boxes, views, texts, vectors, owner, of_boxes, of_phrases, of_landmarks, relations
        )

    def _of_boxes(self, proposals: Proposals, patches: np.ndarray, pixels: np.ndarray) -> dict[str, np.ndarray]:
        kinds = np.array(proposals.kinds)[:, None]
        is_guessed = np.isin(kinds, [*PARTS, *SCENE])
        return _halves(
            size=np.log(area(proposals.boxes))[:, None],
            confidence=proposals.confidence[:, None],
            guessed=is_guessed,
            name=kinds == np.array(all_kinds(self.detector.class_names)),
            number=proposals.is_group[:, None],
            # A place word singles out one object among others, so a part or the scene fits no place.
            place=np.where(is_guessed, -0.5, place_fit(proposals.boxes)),
            colour=box_colours(pixels, proposals.boxes),
            learnt=pool_patches(patches, proposals.boxes),
        )

    def _of_phrases(self, phrases: list[str]) -> dict[str, np.ndarray]:
        subjects = self.features.subjects(self.encoders.subjects, map(without_places, phrases))
        names = [OTHER_NAMES.get(kind, (kind,)) for kind in all_kinds(self.detector.class_names)]
        nouns = self._embed([each.noun for each in subjects])
        likeness = nouns @ self._embed([name for each in names for name in each]).T
        first_name_of_kind = np.cumsum([0, *map(len, names[:-1])])
        return _halves(
            **dict.fromkeys(BLIND, np.ones((len(phrases), 1))),
            name=np.maximum.reduceat(likeness, first_name_of_kind, axis=1),
            number=np.array([[1 if each.plural else -1] for each in subjects]),
            place=np.array(list(map(place_words, phrases))),
            colour=np.array(list(map(named_colours, phrases))),
            learnt=self._embed(phrases),
        )

    def _embed(self, texts: Sequence[str]) -> np.ndarray:
        return np.concatenate(self.features.sentences(self.encoders.sentences, texts)).astype(np.float32)


def _halves(**parts: np.ndarray) -> dict[str, np.ndarray]:
    return {cue: each.astype(np.float16) for cue, each in parts.items()}
