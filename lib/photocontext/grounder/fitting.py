"""Fitting the grounder's few weights to phrases whose true boxes are known. This is its only use of box labels."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from accelerate.utils import send_to_device
from torch import Tensor

from photocontext.core.boxes import iou
from photocontext.cosmos.batches import pad
from photocontext.cosmos.grounding import HIT
from photocontext.datasets.rows import Split
from photocontext.grounder.cues import CUES, CueInputs
from photocontext.grounder.model import Grounder

PENALTY = 1e-3  # on the squared weights of the standardised cues


class Candidates(NamedTuple):
    """The boxes that some phrases choose among. Every tensor is (phrase, box)."""

    cues: dict[str, Tensor]
    is_box: Tensor
    is_right: Tensor


@torch.no_grad()
def measure(grounder: Grounder, inputs: CueInputs, splits: Sequence[Split]) -> Candidates:
    """Return the cues of every candidate of every phrase, and which candidates are right."""
    values, are_right = [], []
    for split in splits:
        corpus = inputs.encode(split)
        for rows in corpus.chunks():
            batch = send_to_device(corpus.batch(corpus.owner[rows], rows), next(grounder.parameters()).device)
            cues = grounder.eval().cues(batch)
            for row, of_row in zip(rows, torch.stack([cues[cue] for cue in CUES], dim=-1).cpu().numpy(), strict=True):
                boxes = corpus.boxes[corpus.owner[row]]
                values.append(of_row[: len(boxes)])
                are_right.append(iou(boxes, split.rows.target[row])[:, None] >= HIT)
    padded, is_box = pad(values)
    return Candidates(dict(zip(CUES, padded.unbind(dim=-1), strict=True)), is_box, pad(are_right)[0][..., 0] > 0)


def fit_weights(candidates: Candidates, cues: Sequence[str] = CUES) -> dict[str, float]:
    """Return the weights of some cues with which a softmax over each phrase's boxes most favours the right ones.

    Only their ratios choose a box, so they are given in units of the cue "name", where that is among them.
    """
    can_be_right = candidates.is_right.any(dim=1)
    is_box, is_right = candidates.is_box[can_be_right], candidates.is_right[can_be_right]
    values = torch.stack([candidates.cues[cue][can_be_right] for cue in cues], dim=-1).double()  # (phrase, box, cue)
    spread = values[is_box].std(dim=0).clamp(min=1e-6)
    weights = torch.zeros(len(cues), dtype=torch.float64, requires_grad=True)
    optimiser = torch.optim.LBFGS([weights], max_iter=200, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimiser.zero_grad()
        chances = (values @ (weights / spread)).masked_fill(~is_box, -torch.inf).log_softmax(dim=1)
        of_right = chances.masked_fill(~is_right, -torch.inf).logsumexp(dim=1)
        total = PENALTY * weights.square().sum() - of_right.mean()
        total.backward()
        return total

    optimiser.step(loss)
    fitted = dict(zip(cues, (weights / spread).tolist(), strict=True))
    unit = abs(fitted.get("name", 0.0)) or 1.0
    return {cue: float(np.round(weight / unit, 3)) for cue, weight in fitted.items()}
