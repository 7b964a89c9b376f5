"""Encoded photos and texts, and the batches of right and wrong pairings that the heads learn from."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from photocontext.core.boxes import Boxes
from photocontext.core.errors import StudyError
from photocontext.encoders.words import WordSequences


class Batch(NamedTuple):
    """Pairings of a photo with a text. Each photo and text is held once, however many pairings it is in.

    In training, the first half of the pairings are true and the second half give the same photos a wrong text.
    """

    regions: Tensor  # (photo, box, dim)
    is_box: Tensor  # (photo, box), false for padding
    boxes: Tensor  # (photo, box, 4), in the plain view
    words: Tensor  # (text, word, dim); a sentence vector counts as one word
    is_word: Tensor  # (text, word)
    photo: Tensor  # (pairing,)
    text: Tensor  # (pairing,)

    def share(self, index: int, count: int) -> "Batch":
        """Return one of `count` parts of a training batch, or all of one that is too small to divide."""
        halves = torch.arange(len(self.photo)).reshape(2, -1)
        if halves.shape[1] < count:
            return self
        own = halves.tensor_split(count, dim=1)[index].flatten()
        (photos, photo), (texts, text) = (side[own].unique(return_inverse=True) for side in (self.photo, self.text))
        of_photos = self.regions[photos], self.is_box[photos], self.boxes[photos]
        return Batch(*of_photos, self.words[texts], self.is_word[texts], photo, text)


def pad(arrays: Sequence[np.ndarray]) -> tuple[Tensor, Tensor]:
    """Stack arrays of (length, dim) with zeros after the shorter ones, and say which rows are real."""
    lengths = np.array([len(array) for array in arrays])
    mask = torch.from_numpy(np.arange(lengths.max()) < lengths[:, None])
    padded = torch.zeros(*mask.shape, arrays[0].shape[1])
    padded[mask] = torch.from_numpy(np.concatenate(arrays)).float()
    return padded, mask


@dataclass(frozen=True)
class EncodedCorpus:
    """A split after the frozen encoders. Its texts are in the order of the split's rows."""

    name: str
    photo_ids: Sequence[str]  # content hashes: copies of one photo share theirs
    boxes: Sequence[Boxes]
    views: Sequence[Sequence[np.ndarray]]  # view, photo → (box, dim)
    texts: Sequence[str]
    vectors: Sequence[np.ndarray] | WordSequences  # text → (word, dim)
    owner: np.ndarray  # text → photo

    @property
    def dims(self) -> tuple[int, int]:
        """The widths of a region's vector and of a text's."""
        return self.views[0][0].shape[1], self.vectors[0].shape[1]

    @property
    def photo_of_text(self) -> np.ndarray:
        """The content hash of each text's photo."""
        return np.array(self.photo_ids)[self.owner]

    @cached_property
    def digest(self) -> str:
        """A hash of every number that a head could learn from."""
        digest = hashlib.sha256(self.owner.tobytes())
        for arrays in (*self.views, self.boxes, self.vectors):
            for index in range(len(arrays)):
                digest.update(np.ascontiguousarray(arrays[index]))
        return digest.hexdigest()

    @cached_property
    def wrong_texts(self) -> np.ndarray:
        """For each text, a random one that its photo never appears with. The same for every model and seed."""
        ids, distinct = self.photo_of_text, len(set(self.texts))
        own = defaultdict(set)
        for photo, text in zip(ids, self.texts, strict=True):
            own[photo].add(text)
        if any(len(texts) == distinct for texts in own.values()):
            raise StudyError(f"A photo in {self.name} has every text there is, so none is wrong. Add more photos.")
        rng, wrong = np.random.default_rng(0), np.arange(len(ids))
        for index, photo in enumerate(ids):
            while self.texts[wrong[index]] in own[photo]:
                wrong[index] = rng.integers(len(ids))
        return wrong

    def batch(self, photos: np.ndarray, texts: np.ndarray, rng: np.random.Generator | None = None) -> Batch:
        """Pair `photos[i]` with `texts[i]`. With `rng`, each photo comes in a view drawn at random."""
        (photos, photo), (texts, text) = np.unique(photos, return_inverse=True), np.unique(texts, return_inverse=True)
        views = np.zeros_like(photos) if rng is None else rng.integers(len(self.views), size=len(photos))
        regions = pad([self.views[view][index] for view, index in zip(views, photos, strict=True)])
        boxes, _ = pad([self.boxes[index] for index in photos])
        words = pad([self.vectors[index] for index in texts])
        return Batch(*regions, boxes, *words, torch.from_numpy(photo), torch.from_numpy(text))

    def training_batches(self, rng: np.random.Generator, size: int, texts_per_visit: int) -> Iterator[Batch]:
        """Visit each photo once. Each of its drawn texts meets one wrong text, drawn from the batch's other photos."""
        by_photo = np.split(self.owner.argsort(kind="stable"), np.bincount(self.owner).cumsum()[:-1])
        for photos in np.array_split(rng.permutation(len(by_photo)), max(round(len(by_photo) / size), 1)):
            right = np.concatenate([rng.permutation(by_photo[photo])[:texts_per_visit] for photo in photos])
            owners = self.owner[right]
            wrong = right[(rng.random((len(right), len(right))) * (owners[:, None] != owners)).argmax(axis=1)]
            yield self.batch(np.tile(owners, 2), np.concatenate([right, wrong]), rng)

    def chunks(self, size: int = 256) -> list[np.ndarray]:
        """Return the texts' numbers in groups that keep each photo's texts together, as far as they can."""
        return np.array_split(self.owner.argsort(kind="stable"), -(-len(self.owner) // size))
