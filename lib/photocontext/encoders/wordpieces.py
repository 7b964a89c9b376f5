"""BERT's word pieces and its table of their vectors, without its Transformer layers."""

from dataclasses import dataclass
from functools import cached_property

import torch
from safetensors import safe_open
from tokenizers import Tokenizer
from torch import Tensor

from photocontext.encoders.hub import BERT, WEIGHTS, HubModel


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
