"""The grounder: a weighted sum of cues, one of which it learns from photos and phrases alone."""

import copy
from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn import functional

from photocontext.grounder.cues import CueBatch

VERSION = 2  # Raise it when a change in this folder changes a box or a weight: recorded results then go stale.
TEMPERATURE = 0.1
DIM = 256


def _projection(width: int) -> nn.Module:
    return nn.Sequential(nn.LayerNorm(width), nn.Dropout(0.2), nn.Linear(width, DIM))


class Grounder(nn.Module):
    """Scores a box by the cues that `weights` names. Training teaches the cue "learnt", and no weight.

    `presence` weighs the signs that a thing is in the photo at all: see `presence.py`.
    """

    needs_whole_batch = True  # Every photo in it is a wrong answer for the others' phrases.

    def __init__(
        self, region_dim: int, text_dim: int, weights: Mapping[str, float], presence: Mapping[str, float] | None = None
    ) -> None:
        super().__init__()
        self.dims, self.weights = (region_dim, text_dim), dict(weights)
        self.presence = dict(presence or {})
        self.objects, self.texts = _projection(region_dim), _projection(text_dim)

    @property
    def settings(self) -> dict[str, object]:
        """Its arguments."""
        return {
            "region_dim": self.dims[0],
            "text_dim": self.dims[1],
            "weights": self.weights,
            "presence": self.presence,
        }

    def with_weights(self, weights: Mapping[str, float]) -> "Grounder":
        """Return a copy with these weights in place of its own."""
        other = copy.deepcopy(self)
        other.weights = dict(weights)
        return other

    def _products(self, of_phrases: dict[str, Tensor], of_boxes: dict[str, Tensor]) -> dict[str, Tensor]:
        """Return each cue of every text for every box of every photo, (text, photo, box)."""
        phrases = of_phrases | {"learnt": functional.normalize(self.texts(of_phrases["learnt"]), dim=-1)}
        boxes = of_boxes | {"learnt": functional.normalize(self.objects(of_boxes["learnt"]), dim=-1)}
        return {cue: torch.einsum("td,pnd->tpn", phrases[cue], boxes[cue]) for cue in phrases}

    def _weighed(self, cues: dict[str, Tensor], is_box: Tensor) -> Tensor:
        scores = torch.stack([self.weights.get(cue, 0.0) * values for cue, values in cues.items()]).sum(dim=0)
        return scores.masked_fill(~is_box, -torch.inf)

    def forward(self, batch: CueBatch) -> Tensor:
        """Return each phrase's loss at picking its own photo out of the whole batch.

        The cues say which boxes the phrase probably means, and only those boxes' looks count.
        """
        cues = self._products(batch.of_phrases, batch.of_boxes)
        belief = (self._weighed(cues, batch.pairs.is_box).detach() / TEMPERATURE).softmax(dim=2)
        photo, text = batch.pairs.photo.chunk(2)[0], batch.pairs.text.chunk(2)[0]  # The true pairings.
        logits = (belief * cues["learnt"]).sum(dim=2).index_select(0, text) / TEMPERATURE
        return functional.cross_entropy(logits, photo, reduction="none")

    def cues(self, batch: CueBatch) -> dict[str, Tensor]:
        """Return each cue of each pairing for every box, (pairing, box)."""
        photo, text = batch.pairs.photo, batch.pairs.text
        cues = {cue: each[text, photo] for cue, each in self._products(batch.of_phrases, batch.of_boxes).items()}
        landmarks = self._weighed(self._products(batch.of_landmarks, batch.of_boxes), batch.pairs.is_box)
        belief = (landmarks[text, photo] / TEMPERATURE).softmax(dim=1)  # of where the landmark is
        cues["relation"] = torch.einsum("pr,prnl,pl->pn", batch.relations[text], batch.relation_fits[photo], belief)
        return cues

    def box_scores(self, batch: CueBatch) -> Tensor:
        """Return each pairing's score for every box, (pairing, box)."""
        return self._weighed(self.cues(batch), batch.pairs.is_box[batch.pairs.photo])

    def point(self, batch: CueBatch) -> tuple[Tensor, Tensor]:
        """Return each pairing's score and the corners of its box."""
        best = self.box_scores(batch).max(dim=1)
        return best.values, batch.pairs.boxes[batch.pairs.photo, best.indices]
