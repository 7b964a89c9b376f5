"""Vectors of words: GloVe and fastText from the user's files, their stand-ins, and BERT's table of word pieces."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import torch
from safetensors import safe_open
from tokenizers import Tokenizer
from torch import Tensor

from photocontext.core.errors import StudyError
from photocontext.core.files import file_digest
from photocontext.encoders.entities import SpacyModel
from photocontext.encoders.hub import BERT, WEIGHTS, HubModel

DIM = 300


def split_words(text: str) -> list[str]:
    """Return a text's words in lower case. A text with none, such as an emoji, counts as one unknown word."""
    return re.findall(r"\w+", text.lower()) or [text]


def _look_up(table: Any, words: Sequence[str]) -> list[np.ndarray]:
    """Return each word's row of a gensim table, (1, dim), or zeros if it has none."""
    unknown = np.zeros(table.vector_size)
    return [(table[word] if word in table else unknown).astype(np.float16)[None] for word in words]  # noqa: SIM401


@dataclass(frozen=True)
class SpacyVectors(SpacyModel):
    """The 300-d vectors of a spaCy model: a stand-in for GloVe."""

    name: str = "en_core_web_md"
    release: str = "3.8.0"
    parts: ClassVar = {"exclude": ["tok2vec", "tagger", "parser", "ner", "lemmatizer"]}

    def __call__(self, words: Sequence[str]) -> list[np.ndarray]:
        """Return each word's vector, (1, dim)."""
        return [self._model.vocab.get_vector(word).astype(np.float16)[None] for word in words]


@dataclass(frozen=True)
class SubwordVectors:
    """Vectors with subwords, trained by gensim on the training captions: a stand-in for the published fastText."""

    texts: tuple[str, ...] = field(repr=False)

    @cached_property
    def _table(self) -> Any:
        from gensim.models import FastText

        sentences = [split_words(text) for text in self.texts]
        # With a second worker, no two runs would give the same vectors.
        return FastText(sentences, vector_size=DIM, sg=1, min_count=1, bucket=50_000, workers=1, seed=0).wv

    def __call__(self, words: Sequence[str]) -> list[np.ndarray]:
        """Return each word's vector, (1, dim)."""
        return _look_up(self._table, words)


@dataclass(frozen=True)
class VectorFile:
    """Published vectors: GloVe's .txt, or fastText's .vec or, with subwords, its .bin."""

    path: str
    digest: str

    @classmethod
    def at(cls, path: Path) -> "VectorFile":
        """Describe the file by its content, so that the cache notices another one in its place."""
        return cls(str(path), file_digest(path))

    @cached_property
    def _table(self) -> Any:
        from gensim.models import KeyedVectors
        from gensim.models.fasttext import load_facebook_vectors

        try:
            if self.path.endswith(".bin"):
                return load_facebook_vectors(self.path)
            return KeyedVectors.load_word2vec_format(self.path, no_header=self.path.endswith(".txt"))
        except (OSError, EOFError, ValueError, AssertionError, NotImplementedError) as error:
            raise StudyError(f"{self.path} cannot be read as word vectors ({error}). Download it again.") from None

    def __call__(self, words: Sequence[str]) -> list[np.ndarray]:
        """Return each word's vector, (1, dim)."""
        return _look_up(self._table, words)


type WordVectors = SpacyVectors | SubwordVectors | VectorFile


@dataclass(frozen=True)
class WordSequences:
    """Texts as sequences of word vectors, looked up when asked for so that a large corpus stays small."""

    table: np.ndarray
    words: list[np.ndarray]

    def __len__(self) -> int:
        return len(self.words)

    def __getitem__(self, index: int) -> np.ndarray:
        return self.table[self.words[index]]


@dataclass(frozen=True)
class WordPieces:
    """The input layer of a BERT model."""

    weights: HubModel = BERT

    @cached_property
    def tokenizer(self) -> Tokenizer:
        """Turns text into rows of the table."""
        return Tokenizer.from_file(str(self.weights.folder() / "tokenizer.json"))

    @cached_property
    def _components(self) -> Tensor:
        with safe_open(self.weights.folder() / WEIGHTS, "pt") as file:
            table = file.get_tensor("bert.embeddings.word_embeddings.weight")
        table = table - table.mean(dim=0)
        axes = torch.linalg.eigh((table.T @ table).double()).eigenvectors.flip(1).float()
        return table @ (axes * axes.sum(dim=0).sign())  # An axis's sign is arbitrary, so fix it.

    def table(self, width: int) -> Tensor:
        """Return each piece's first `width` principal components, with a spread of 1. At 768 nothing is lost.

        As stored, the numbers are tiny and share a large mean, so that to a fresh LSTM all words look alike.
        """
        kept = self._components[:, :width]
        return kept / kept.std()
