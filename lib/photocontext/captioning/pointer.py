"""Our addition to the captioner: a pointer-generator (See et al., 2017), which can copy from the paragraph."""

import torch
from torch import Tensor, nn

from photocontext.captioning.examples import Batch

TINY = 1e-12


class Pointer(nn.Linear):
    """A gate. With its probability a token is written from the vocabulary, and otherwise copied from where it looks."""

    def losses(self, joined: Tensor, weights: Tensor, written: Tensor, is_unknown: Tensor, batch: Batch) -> Tensor:
        """Return each caption token's negative log-likelihood, given the one that it has of being `written`."""
        real, is_target = batch.caption != 0, batch.paragraph[:, None] == batch.caption[..., None]
        only_by_copying = is_unknown & is_target.any(dim=-1)[real]
        gate = self(joined[real]).squeeze(-1).float().sigmoid()
        written, copied = (-written).exp() * ~only_by_copying, (weights * is_target).sum(dim=-1)[real]
        return -(gate * written + (1 - gate) * copied + TINY).log()

    @staticmethod
    def slots(outputs: Tensor, slots: Tensor, paragraphs: Tensor) -> Tensor:
        """Return each paragraph token's slot. One that is not among the `outputs` gets an extra one, by its place."""
        first_place = (paragraphs[:, None] == paragraphs[..., None]).byte().argmax(dim=-1)
        return torch.where(outputs[slots] != paragraphs, len(outputs) + first_place, slots)

    def mix(self, joined: Tensor, weights: Tensor, logits: Tensor, slots: Tensor) -> Tensor:
        """Return the log-probability of each slot."""
        gate = self(joined).sigmoid()
        written = nn.functional.pad(gate * logits.softmax(dim=-1), (0, slots.shape[1]))
        return written.scatter_add_(-1, slots[:, None].expand_as(weights), (1 - gate) * weights).log()
