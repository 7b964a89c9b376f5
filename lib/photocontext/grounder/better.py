"""The better grounder, which `ground` runs: the first one, with a look at each box and a sense of relations."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor, nn

from photocontext.core.boxes import Boxes, area, intersection, iou
from photocontext.cosmos.batches import Batch, EncodedCorpus
from photocontext.datasets.rows import Split
from photocontext.encoders.features import Features
from photocontext.encoders.standard import Encoders
from photocontext.grounder.cues import PARTS, SCENE, CueInputs
from photocontext.grounder.model import TEMPERATURE, Grounder
from photocontext.grounder.phrases import RELATIONS, plainly, read_phrase

# Fitted to the true boxes of the dev splits (Entities' dev, the three RefCOCOs' val), and rounded.
BETTER_WEIGHTS = {"name": 1.0, "size": 0.1, "confidence": 0.9, "number": 0.8, "place": 2.0, "learnt": 1.2}
BETTER_WEIGHTS |= {"guessed": -0.7, "look": 6.0, "contrast": 26.0, "relation": 0.8}


def relation_fit(boxes: Boxes) -> np.ndarray:
    """Return how well each box stands in each of RELATIONS to each other one, (relation, box, landmark)."""
    centres = (boxes[:, :2] + boxes[:, 2:]) / 2
    across, down = np.moveaxis(centres[:, None] - centres, 2, 0)
    right, below, in_front = np.tanh(8 * np.stack([across, down, boxes[:, None, 3] - boxes[:, 3]]))
    near, holds = 1 - 2 * np.hypot(across, down), intersection(boxes[:, None], boxes) / area(boxes).clip(1e-9)
    fit = (np.stack([-right, right, -below, below, in_front, -in_front, near, holds]) + near) / 2
    fit = np.concatenate([fit, np.full_like(fit[:1], 0.5)])  # Anything else is other than it.
    return np.where(iou(boxes[:, None], boxes) > 0.5, -0.5, fit)  # Nothing is its own landmark.


@dataclass(frozen=True)
class BetterInputs:
    """Encodes a split for the better grounder. After the first grounder's vectors come these parts.

    A box:    whether it was guessed and not detected | its look | its contrast with the rest of the photo.
    A phrase: its SigLIP vector | its relation, one-hot. It has two rows, for its subject and its landmark.
    """

    features: Features
    encoders: Encoders

    @property
    def cues(self) -> CueInputs:
        """The first grounder's inputs, with the detector that keeps a photo's shape."""
        return CueInputs(self.features, replace(self.encoders, detector=self.encoders.shaped_detector))

    def encode(self, split: Split) -> EncodedCorpus:
        """Return the split's corpus. It never reads the split's own boxes."""
        texts, joint = list(split.rows.text), self.encoders.box_joint
        readings = list(map(read_phrase, texts))
        first = self.cues.encode(replace(split, rows=split.rows.assign(text=[plainly(r.subject) for r in readings])))
        photos = list(split.rows.photo.iloc[np.unique(first.owner, return_index=True)[1]])
        regions = [
            np.column_stack([vectors, self.cues.is_of(vectors, [*PARTS, *SCENE]), looks])
            for vectors, looks in zip(first.views[0], self.features.looks(joint, photos, first.boxes), strict=True)
        ]
        rows = [
            np.concatenate([first.vectors[row] for row in range(len(texts))]),
            self.cues.phrase_vectors([each.landmark for each in readings]),
        ]
        read = np.concatenate(self.features.joint_texts(joint, map(str.lower, texts)))
        relations = np.array([[each.relation == name for name in RELATIONS] for each in readings])
        vectors = np.stack([np.hstack([row, read, relations]) for row in rows], axis=1)
        return replace(first, views=[regions], texts=texts, vectors=list(vectors))


class BetterGrounder(nn.Module):
    """Scores a box by a weighted sum of a trained grounder's cues and four more. It needs no training of its own."""

    def __init__(self, first: Grounder, weights: Mapping[str, float] = BETTER_WEIGHTS) -> None:
        super().__init__()
        self.weights, self.first = dict(weights), first
        self.reweighed = first.with_weights({cue: weights[cue] for cue in first.weights})

    def box_scores(self, batch: Batch) -> Tensor:
        """Return each pairing's score for every box, (pairing, box)."""
        old_box, old_text = self.first.dims
        subject, landmark = (
            batch._replace(regions=batch.regions[..., :old_box], words=row)
            for row in batch.words[..., :old_text].split(1, dim=1)
        )
        phrases = batch.words[batch.text, 0, old_text:]
        read, relation = phrases[:, : -len(RELATIONS)], phrases[:, -len(RELATIONS) :]
        parts = {"guessed": torch.ones_like(read[:, :1]), "look": read, "contrast": read}
        weighed = torch.cat([self.weights[cue] * part for cue, part in parts.items()], dim=1)
        seen = torch.einsum("pnd,pd->pn", batch.regions[batch.photo, :, old_box:], weighed)
        fits = seen.new_tensor(np.stack([relation_fit(boxes) for boxes in batch.boxes.cpu().numpy()]))[batch.photo]
        belief = (self.first.box_scores(landmark) / TEMPERATURE).softmax(dim=1)  # of where the landmark is
        related = torch.einsum("pr,prnl,pl->pn", relation, fits, belief)
        return self.reweighed.box_scores(subject) + seen + self.weights["relation"] * related

    point = Grounder.point
