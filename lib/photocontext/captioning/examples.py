"""Posts as numbers: from text to tokens and back, and batches of about one length."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, trainers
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


PAD, UNKNOWN, END = "[PAD]", "[UNK]", "[SEP]"
SCRATCH_WORDS = 100_000


@dataclass(frozen=True)
class Vocabulary:
    """BERT's word pieces, or whole words from the training posts. Either way, padding is token 0."""

    tokenizer: Tokenizer

    @classmethod
    def learn(cls, texts: Iterable[str]) -> "Vocabulary":
        """Take the commonest words, of those seen twice: the rest teach the model what to do with an unknown one."""
        tokenizer = Tokenizer(models.WordLevel(unk_token=UNKNOWN))
        tokenizer.normalizer, tokenizer.pre_tokenizer = normalizers.BertNormalizer(), pre_tokenizers.BertPreTokenizer()
        trainer = trainers.WordLevelTrainer(
            vocab_size=SCRATCH_WORDS, min_frequency=2, special_tokens=[PAD, UNKNOWN, END], show_progress=False
        )
        tokenizer.train_from_iterator(texts, trainer)
        return cls(tokenizer)

    def __len__(self) -> int:
        return int(self.tokenizer.get_vocab_size())

    @cached_property
    def unknown(self) -> int:
        """The token for whatever the vocabulary lacks, such as an emoji."""
        return int(self.tokenizer.token_to_id(UNKNOWN))

    @cached_property
    def end(self) -> int:
        """The token that ends a caption."""
        return int(self.tokenizer.token_to_id(END))

    def encode(self, texts: Iterable[str]) -> list[list[int]]:
        """Return each text's tokens. A text with none counts as one unknown token."""
        # In lower case, a "[SEP]" that someone typed is just text.
        encoded = self.tokenizer.encode_batch([text.lower() for text in texts], add_special_tokens=False)
        return [each.ids or [self.unknown] for each in encoded]

    def pieces(self, tokens: Iterable[int]) -> list[str]:
        """Return each token as the vocabulary spells it."""
        return [self.tokenizer.id_to_token(token) for token in tokens]

    def decode(self, tokens: Iterable[int]) -> str:
        """Return a caption as text."""
        text = " ".join(self.pieces(token for token in tokens if token not in (0, self.end)))
        return re.sub(r"(^| )##| (?=[.,!?:;])", "", re.sub(r" (['’]) (?=(s|t|m|d|re|ve|ll)\b)", r"\1", text))

    def outputs(self, captions: Sequence[np.ndarray], min_count: int) -> list[int]:
        """Return the tokens that a model may write: the end, the unknown, and those in enough training captions."""
        counts = np.bincount(np.concatenate(captions), minlength=len(self))
        common = np.flatnonzero(counts >= min_count).tolist()
        return list(dict.fromkeys([self.end, self.unknown, *filter(None, common)]))
