"""Posts as numbers, in batches of about one length."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

BUCKET = 50  # batches that are sorted together


class Batch(NamedTuple):
    """Some posts. Token 0 is padding, and comes last."""

    image: Tensor  # (post, dim)
    paragraph: Tensor  # (post, token)
    caption: Tensor  # (post, step)

    def share(self, index: int, count: int) -> "Batch":
        """Return one of `count` parts, or all of a batch that is too small to divide."""
        return self if len(self.image) < count else Batch(*(side[index::count] for side in self))


@dataclass(frozen=True)
class Examples:
    """Each post's image vector and tokens. A caption that was not cut short closes with the end token."""

    images: np.ndarray
    paragraphs: Sequence[np.ndarray]
    captions: Sequence[np.ndarray]

    def __len__(self) -> int:
        return len(self.images)

    @cached_property
    def digest(self) -> str:
        """A hash of every number that a model could see."""
        digest = hashlib.sha256(np.ascontiguousarray(self.images))
        for tokens in (*self.paragraphs, *self.captions):
            digest.update(tokens.tobytes() + b"\xff" * 8)
        return digest.hexdigest()

    def batch(self, rows: Sequence[int] | np.ndarray) -> Batch:
        """Return some posts, padded to the longest among them."""
        texts = ([torch.from_numpy(side[row]) for row in rows] for side in (self.paragraphs, self.captions))
        return Batch(torch.from_numpy(self.images[rows]).float(), *(pad_sequence(t, batch_first=True) for t in texts))

    def buckets(self, size: int, rng: np.random.Generator | None = None) -> list[np.ndarray]:
        """Return every row once, in groups whose paragraphs need little padding. With `rng`, at random."""
        lengths = np.array([len(tokens) for tokens in self.paragraphs])
        pools = _cut(rng.permutation(len(self)), size * BUCKET) if rng else [np.arange(len(self))]
        groups = [rows for pool in pools for rows in _cut(pool[lengths[pool].argsort(kind="stable")], size)]
        return [groups[index] for index in rng.permutation(len(groups))] if rng else groups

    def batches(self, size: int, rng: np.random.Generator | None = None) -> Iterator[Batch]:
        """Yield one epoch."""
        return map(self.batch, self.buckets(size, rng))


def _cut(rows: np.ndarray, size: int) -> list[np.ndarray]:
    return np.split(rows, range(size, len(rows), size))
