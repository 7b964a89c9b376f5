"""The contextual captioner (§4) and its ablations."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn

from photocontext.captioning.examples import Batch
from photocontext.captioning.pointer import TINY, Pointer
from photocontext.core.profiles import Layers
from photocontext.core.training import LSTM

VERSION = 1  # Raise it when a change to the captioner, its inputs or its decoding changes a caption.
END_SLOT, UNKNOWN_SLOT = 0, 1  # The first two outputs.
DROPOUT = 0.3


@dataclass(frozen=True)
class Design:
    """What a model sees, where its embeddings come from, and whether it can copy from the paragraph."""

    name: str
    image: bool = True
    text: bool = True
    scratch: bool = False
    copy: bool = False


IMAGE_ONLY = Design("image-only", text=False)
TEXT_ONLY = Design("text-only", image=False)
CONTEXTUAL = Design("contextual")
SCRATCH = Design("contextual from scratch", scratch=True)
POINTER = Design("pointer-generator", copy=True)
PAPERS_THREE = (IMAGE_ONLY, TEXT_ONLY, CONTEXTUAL)
GRID = (*PAPERS_THREE, SCRATCH, POINTER)


class Memory(NamedTuple):
    """What the decoder may look at: the paragraph's tokens, their states g, and W_g g + b."""

    tokens: Tensor  # (post, token)
    states: Tensor  # (post, token, dim)
    keys: Tensor  # (post, token, dim)


class BiLSTM(nn.Module):
    """Two LSTMs, one reading each way. Padding comes last for both, so no word's state depends on it.

    Packed sequences would give the same states, but leave torch's fast path on the CPU.
    """

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.rightwards, self.leftwards = (LSTM(width, hidden, batch_first=True) for _ in range(2))

    @staticmethod
    def mirror(is_word: Tensor) -> Tensor:
        """Return the places that reverse each paragraph's words and leave its padding where it is."""
        place = torch.arange(is_word.shape[1], device=is_word.device)
        return torch.where(is_word, is_word.sum(dim=1, keepdim=True) - 1 - place, place)[..., None]

    def forward(self, words: Tensor, is_word: Tensor) -> Tensor:
        """Return each word's two states side by side, (post, token, 2 × hidden)."""
        mirror = self.mirror(is_word)
        backwards = self.leftwards(words.take_along_dim(mirror, dim=1))[0].take_along_dim(mirror, dim=1)
        return torch.cat([self.rightwards(words)[0], backwards], dim=-1)


class Attention(nn.Module):
    """Additive attention: Eq. 1, and Eq. 2 with the softmax and the tanh that it needs."""

    def __init__(self, state_dim: int, query_dim: int, width: int) -> None:
        super().__init__()
        self.keys, self.query = nn.Linear(state_dim, width), nn.Linear(query_dim, width, bias=False)
        self.v = nn.Linear(width, 1, bias=False)

    def forward(self, queries: Tensor, memory: Memory) -> tuple[Tensor, Tensor]:
        """Return the weighted sum of states, (post, step, dim), and the weights, (post, step, token)."""
        scores = self.v((memory.keys[:, None] + self.query(queries)[:, :, None]).tanh_()).squeeze(-1)
        weights = scores.masked_fill(memory.tokens[:, None] == 0, -torch.inf).softmax(dim=-1)
        return weights @ memory.states, weights


class Captioner(nn.Module):
    """An LSTM that starts from the photo and, at every step, attends to the paragraph.

    `table` holds a vector for each token, frozen unless the design learns from scratch. `outputs` are the tokens
    that it can write, and a token's slot is its place among them. `images` are the training photos' vectors.
    """

    outputs: Tensor
    slots: Tensor
    image_mean: Tensor
    image_spread: Tensor

    def __init__(self, design: Design, layers: Layers, table: Tensor, outputs: Sequence[int], images: Tensor) -> None:
        super().__init__()
        self.design, width = design, table.shape[1]
        context = 2 * layers.encoder if design.text else 0
        self.register_buffer("outputs", torch.tensor(outputs))
        self.register_buffer("slots", torch.full((len(table),), UNKNOWN_SLOT))
        self.slots[self.outputs] = torch.arange(len(outputs))
        if design.scratch:
            self.table = nn.Parameter(table)
        else:  # It never changes, so checkpoints do without it.
            self.register_buffer("table", table, persistent=False)
        if design.image:
            self.register_buffer("image_mean", images.mean(dim=0))
            self.register_buffer("image_spread", (images - self.image_mean).std().clamp(min=TINY))
            self.image = nn.Sequential(nn.Dropout(DROPOUT), nn.Linear(images.shape[1], width))
        else:
            self.start = nn.Parameter(torch.randn(width))
        if design.text:
            self.encoder = BiLSTM(width, layers.encoder)
            self.attention = Attention(context, layers.decoder, layers.attention)
        if design.copy:
            self.gate = Pointer(layers.decoder + context, 1)
        self.decoder = LSTM(width, layers.decoder, batch_first=True)
        self.dense = nn.Sequential(
            nn.Dropout(DROPOUT),
            nn.Linear(layers.decoder + context, layers.dense),
            nn.ReLU(),
            nn.Linear(layers.dense, len(outputs)),
        )

    def embed(self, tokens: Tensor) -> Tensor:
        """Return each token's vector."""
        return nn.functional.embedding(tokens, self.table)

    def first_input(self, images: Tensor) -> Tensor:
        """Return the standardised photo in the width of a word, or a learnt vector in its place, (post, 1, dim)."""
        if not self.design.image:
            return self.start.expand(len(images), 1, -1)
        return self.image((images - self.image_mean) / self.image_spread)[:, None]

    def read(self, batch: Batch) -> tuple[Tensor, Memory | None]:
        """Return the decoder's first input and the encoded paragraphs."""
        first = self.first_input(batch.image)
        if not self.design.text:
            return first, None
        states = self.encoder(self.embed(batch.paragraph), batch.paragraph != 0)
        return first, Memory(batch.paragraph, states, self.attention.keys(states))

    def look(self, hidden: Tensor, memory: Memory | None) -> tuple[Tensor, Tensor]:
        """Return each decoder state joined to what it attends to, and the attention's weights."""
        if memory is None:
            return hidden, hidden[..., :0]
        context, weights = self.attention(hidden, memory)
        return torch.cat([hidden, context], dim=-1), weights

    def teach(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Return `look` for every step at once, with the true caption as the words so far."""
        first, memory = self.read(batch)
        return self.look(self.decoder(torch.cat([first, self.embed(batch.caption[:, :-1])], dim=1))[0], memory)

    def forward(self, batch: Batch) -> Tensor:
        """Return each caption token's negative log-likelihood (Eq. 3). One that cannot be written counts as unknown."""
        joined, weights = self.teach(batch)
        real = batch.caption != 0
        slots = self.slots[batch.caption[real]]
        losses = nn.functional.cross_entropy(self.dense(joined[real]), slots, reduction="none")
        return self.gate.losses(joined, weights, losses, slots == UNKNOWN_SLOT, batch) if self.design.copy else losses

    def choices(self, paragraphs: Tensor) -> tuple[Tensor, Tensor]:
        """Return the tokens that each post can be given, and the slot among them of each of its paragraph's."""
        tokens = self.outputs.expand(len(paragraphs), -1)
        if not self.design.copy:
            return tokens, paragraphs[:, :0]
        return torch.cat([tokens, paragraphs], dim=1), self.gate.slots(self.outputs, self.slots[paragraphs], paragraphs)

    def next_token(self, hidden: Tensor, memory: Memory | None, slots: Tensor) -> Tensor:
        """Return the log-probability of each of `choices`, (post, hypothesis, slot)."""
        joined, weights = self.look(hidden, memory)
        logits = self.dense(joined)
        return self.gate.mix(joined, weights, logits, slots) if self.design.copy else logits.log_softmax(dim=-1)
