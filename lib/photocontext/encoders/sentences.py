"""Frozen sentence models: one that embeds a caption, and one that compares two (COSMOS Eq. 3)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from photocontext.devices import device
from photocontext.encoders.hub import MINILM, STSB_ROBERTA, HubModel, Weights


@dataclass(frozen=True)
class SentenceEncoder:
    """MiniLM, which stands in for the Universal Sentence Encoder."""

    weights: Weights = MINILM

    @cached_property
    def _model(self) -> Any:
        from sentence_transformers import SentenceTransformer

        return SentenceTransformer(str(self.weights.folder()), device=str(device()))

    def __call__(self, texts: Sequence[str]) -> list[np.ndarray]:
        """Return one unit vector for each text, (1, dim)."""
        vectors = self._model.encode(list(texts), batch_size=64, show_progress_bar=False)
        return list(vectors.astype(np.float16)[:, None])


@dataclass(frozen=True)
class CosineSimilarity:
    """The cosine between two captions' vectors, as in the paper, whose SBERT was trained for this on STS-B."""

    weights: Weights

    @cached_property
    def _encoder(self) -> SentenceEncoder:
        return SentenceEncoder(self.weights)

    def __call__(self, pairs: Sequence[tuple[str, str]]) -> np.ndarray:
        """Return each pair's similarity, from -1 to 1."""
        from sklearn.metrics.pairwise import paired_cosine_distances

        sides = (np.concatenate(self._encoder(texts), dtype=np.float32) for texts in zip(*pairs, strict=True))
        return np.asarray(1 - paired_cosine_distances(*sides))


@dataclass(frozen=True)
class SimilarityModel:
    """A cross-encoder trained on people's ratings of sentence similarity (STS-B).

    The cosine of a retrieval model such as MiniLM does not serve here: it measures topic, not agreement.
    """

    weights: HubModel = STSB_ROBERTA

    @cached_property
    def _model(self) -> Any:
        from sentence_transformers import CrossEncoder

        return CrossEncoder(str(self.weights.folder()), device=str(device()))

    def __call__(self, pairs: Sequence[tuple[str, str]]) -> np.ndarray:
        """Return each pair's similarity, from 0 to 1."""
        order = np.argsort([len(first) + len(second) for first, second in pairs])  # Less padding.
        scores = self._model.predict([pairs[index] for index in order], batch_size=8, show_progress_bar=False)
        return np.asarray(scores[order.argsort()])
