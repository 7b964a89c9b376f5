"""From a split's photos and texts, through the frozen encoders, to a corpus."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from photocontext.core.boxes import WHOLE_IMAGE, Boxes, grid_cells
from photocontext.core.files import file_digest
from photocontext.cosmos.batches import EncodedCorpus
from photocontext.datasets.rows import Split
from photocontext.encoders.features import Features
from photocontext.encoders.pixels import PLAIN, View
from photocontext.encoders.regions import GRID, RegionVectors
from photocontext.encoders.standard import Encoders
from photocontext.encoders.words import WordVectors

MAX_BOXES = 10
MIN_CONFIDENCE = 0.5


def augmented(count: int, jitter: bool = True, rotation: bool = True) -> tuple[View, ...]:
    """Return the plain view and `count` augmented ones."""
    return (PLAIN, *(View(jitter, rotation, number) for number in range(count)))


def distinct_photos(rows: pd.DataFrame) -> tuple[np.ndarray, pd.DataFrame]:
    """Return each row's photo number, and one row for each photo. The same file with other boxes is another."""
    keys = [(photo, None if b is None else b.tobytes()) for photo, b in zip(rows.photo, rows.boxes, strict=True)]
    owner, _ = pd.factorize(pd.Series(keys))
    return owner, rows.iloc[np.unique(owner, return_index=True)[1]]


@dataclass(frozen=True)
class Inputs:
    """What a head gets to see. The defaults are the paper's method as its code was released.

    `boxes`: those "given" by the dataset (the detector's, where it gives none), or always the "detected" ones.
    `regions`: the boxes with or without the whole image, the image alone, or its 7 × 7 grid.
    `backbone`, `words`: another region encoder than the usual one; word vectors in place of a sentence vector.
    """

    features: Features
    encoders: Encoders
    boxes: Literal["given", "detected"] = "given"
    regions: Literal["boxes and image", "boxes", "image", "grid"] = "boxes and image"
    hypernyms: bool = True
    backbone: RegionVectors | None = None
    words: WordVectors | None = None

    def detected_boxes(self, photos: Sequence[Path]) -> list[Boxes]:
        """Return up to 10 confident boxes for each photo."""
        found = self.features.detections(self.encoders.detector, photos)
        return [each.top(MAX_BOXES, MIN_CONFIDENCE).boxes for each in found]

    def encode(self, split: Split, views: Sequence[View] = (PLAIN,)) -> EncodedCorpus:
        """Return the split's corpus. Only training should ask for more than the plain view."""
        owner, photos = distinct_photos(split.rows)
        boxes, regions = self._regions(list(photos.photo), list(photos.boxes), views)
        texts = list(split.rows.text)
        seen = self.features.hypernyms(self.encoders.tagger, texts) if self.hypernyms else texts
        features, words = self.features, self.words
        vectors = features.words(words, seen) if words else features.sentences(self.encoders.sentences, seen)
        ids = [file_digest(path) for path in photos.photo]
        return EncodedCorpus(split.name, ids, boxes, regions, texts, vectors, owner)

    def _regions(
        self, photos: list[Path], given: list[Boxes | None], views: Sequence[View]
    ) -> tuple[list[Boxes], list[list[np.ndarray]]]:
        if self.regions == "grid":
            return [grid_cells(GRID)] * len(photos), [self._grids(photos)]
        if self.boxes == "detected":
            given = [None] * len(photos)
        detected = iter(self.detected_boxes([p for p, boxes in zip(photos, given, strict=True) if boxes is None]))
        boxes = [next(detected) if each is None else each for each in given]
        regions = [self._vectors(photos, boxes, view) for view in views]
        candidates = [self._keep(np.concatenate([each, WHOLE_IMAGE])) for each in boxes]
        return candidates, [[self._keep(vectors) for vectors in view] for view in regions]

    def _grids(self, photos: list[Path]) -> list[np.ndarray]:
        return self.features.grids(self.backbone or self.encoders.regions, photos)

    def _vectors(self, photos: list[Path], boxes: list[Boxes], view: View) -> list[np.ndarray]:
        return self.features.regions(self.backbone or self.encoders.regions, photos, boxes, view)

    def _keep(self, rows: np.ndarray) -> np.ndarray:
        """Choose among a photo's rows, the last of which is the whole image. A photo with no box keeps that one."""
        if self.regions == "image":
            return rows[-1:]
        return rows[:-1] if self.regions == "boxes" and len(rows) > 1 else rows
