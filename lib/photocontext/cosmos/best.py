"""`best`: a grounder that learns from photos and phrases alone, on top of cues that need no learning."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn import functional

from photocontext.cosmos.corpus import Batch
from photocontext.cosmos.cues import CUES

WEIGHTS = {"name": 1.0, "size": 0.05, "confidence": 0.15, "number": 0.15, "place": 0.5, "learnt": 1.0}
TEMPERATURE = 0.1
DIM = 256


class Grounder(nn.Module):
    """Scores a box by a weighted sum of fixed cues and one learnt cosine between its looks and the phrase."""

    def __init__(self, region_dim: int, text_dim: int, kinds: int, weights: Mapping[str, float] = WEIGHTS) -> None:
        super().__init__()
        self.settings = {"region_dim": region_dim, "text_dim": text_dim, "kinds": kinds, "weights": dict(weights)}
        self.weights = dict(weights)
        self.fixed = kinds + len(CUES)
        self.kinds = kinds
        looks, sentence = region_dim - self.fixed, text_dim - self.fixed
        self.objects = nn.Sequential(nn.LayerNorm(looks), nn.Dropout(0.2), nn.Linear(looks, DIM))
        self.texts = nn.Sequential(nn.LayerNorm(sentence), nn.Dropout(0.2), nn.Linear(sentence, DIM))

    def _parts(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Return the learnt and the fixed part of the score of every text for every box, (text, photo, box) each."""
        regions, words = batch.regions, batch.words[:, 0]
        boxes = functional.normalize(self.objects(regions[..., : -self.fixed]), dim=-1)
        texts = functional.normalize(self.texts(words[:, : -self.fixed]), dim=-1)
        weights = words.new_tensor([self.weights[cue] for cue in ("name",) * self.kinds + CUES])
        fixed = torch.einsum("td,pnd->tpn", words[:, -self.fixed :] * weights, regions[..., -self.fixed :])
        return torch.einsum("td,pnd->tpn", texts, boxes), fixed.masked_fill(~batch.is_box, -torch.inf)

    def forward(self, batch: Batch) -> Tensor:
        """Return each phrase's loss at picking its own photo out of the whole batch."""
        learnt, fixed = self._parts(batch)
        belief = (fixed / TEMPERATURE).softmax(dim=2)
        photo_scores = (belief * learnt).sum(dim=2)
        photo, text = batch.photo.chunk(2)[0], batch.text.chunk(2)[0]
        return functional.cross_entropy(photo_scores.index_select(0, text) / TEMPERATURE, photo, reduction="none")

    def point(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Return each pairing's score and the corners of its box."""
        learnt, fixed = self._parts(batch)
        best = (self.weights["learnt"] * learnt + fixed)[batch.text, batch.photo].max(dim=1)
        return best.values, batch.boxes[batch.photo, best.indices]
