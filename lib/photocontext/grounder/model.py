"""The grounder: it learns from photos and phrases alone, on top of cues that need no learning."""

import copy
from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn import functional

from photocontext.cosmos.batches import Batch
from photocontext.grounder.cues import CUES

# Chosen by accuracy on Entities' dev split, except "place": Entities has few place words, so that one is a guess.
WEIGHTS = {"name": 1.0, "size": 0.05, "confidence": 0.15, "number": 0.15, "place": 0.5, "learnt": 1.0}
TEMPERATURE = 0.1
DIM = 256


def _projection(width: int) -> nn.Module:
    return nn.Sequential(nn.LayerNorm(width), nn.Dropout(0.2), nn.Linear(width, DIM))


class Grounder(nn.Module):
    """Scores a box by a weighted sum of fixed cues and one learnt cosine between its looks and the phrase.

    It reads the vectors that `CueInputs` makes, in which there are `kinds` kinds of box.
    """

    needs_whole_batch = True  # Every photo in it is a wrong answer for the others' phrases.

    def __init__(self, region_dim: int, text_dim: int, kinds: int, weights: Mapping[str, float] = WEIGHTS) -> None:
        super().__init__()
        self.weights, self.dims = dict(weights), (region_dim, text_dim)
        self.settings = {"region_dim": region_dim, "text_dim": text_dim, "kinds": kinds, "weights": self.weights}
        self.cues = ("name",) * kinds + CUES
        self.objects, self.texts = _projection(region_dim - len(self.cues)), _projection(text_dim - len(self.cues))

    def with_weights(self, weights: Mapping[str, float]) -> "Grounder":
        """Return a copy that weighs its cues otherwise."""
        other = copy.deepcopy(self)
        other.weights.update(weights)
        return other

    def _scores(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Return the whole score of every text for every box, and its learnt part: (text, photo, box) each."""
        regions, words, cut = batch.regions, batch.words[:, 0], -len(self.cues)
        boxes = functional.normalize(self.objects(regions[..., :cut]), dim=-1)
        texts = functional.normalize(self.texts(words[:, :cut]), dim=-1)
        learnt = torch.einsum("td,pnd->tpn", texts, boxes)
        weights = words.new_tensor([self.weights[cue] for cue in self.cues])
        fixed = torch.einsum("td,pnd->tpn", words[:, cut:] * weights, regions[..., cut:])
        return (fixed + self.weights["learnt"] * learnt).masked_fill(~batch.is_box, -torch.inf), learnt

    def forward(self, batch: Batch) -> Tensor:
        """Return each phrase's loss at picking its own photo out of the whole batch.

        The cues say which boxes the phrase probably means, and only those boxes' looks count. So the loss
        cannot be met, as Eq. 2 can, by whichever box happens to describe the scene.
        """
        scores, learnt = self._scores(batch)
        belief = (scores.detach() / TEMPERATURE).softmax(dim=2)
        photo, text = batch.photo.chunk(2)[0], batch.text.chunk(2)[0]
        logits = (belief * learnt).sum(dim=2).index_select(0, text) / TEMPERATURE
        return functional.cross_entropy(logits, photo, reduction="none")

    def box_scores(self, batch: Batch) -> Tensor:
        """Return each pairing's score for every box, (pairing, box)."""
        return self._scores(batch)[0][batch.text, batch.photo]

    def point(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Return each pairing's score and the corners of its box."""
        best = self.box_scores(batch).max(dim=1)
        return best.values, batch.boxes[batch.photo, best.indices]
