"""Writing captions for a batch of posts, greedily or with a beam."""

import torch
from torch import Tensor

from photocontext.captioning.examples import Batch
from photocontext.captioning.model import END_SLOT, UNKNOWN_SLOT, Captioner


def _allowed(scores: Tensor, step: int) -> Tensor:
    """Rule out the unknown token, and a caption with no words."""
    scores[..., [UNKNOWN_SLOT] if step else [UNKNOWN_SLOT, END_SLOT]] = -torch.inf
    return scores


@torch.no_grad()
def greedy(model: Captioner, batch: Batch, steps: int) -> Tensor:
    """Return the likeliest token at each step, (post, step), with padding after a caption's end."""
    inputs, memory = model.eval().read(batch)
    choices, slots = model.choices(batch.paragraph)
    state, written, ended = None, [], torch.zeros_like(choices[:, :1], dtype=torch.bool)
    for step in range(steps):
        hidden, state = model.decoder(inputs, state)
        chosen = _allowed(model.next_token(hidden, memory, slots), step).argmax(dim=-1)
        written.append(choices.gather(1, chosen) * ~ended)
        inputs, ended = model.embed(written[-1]), ended | (chosen == END_SLOT)
        if ended.all():
            break
    return torch.cat(written, dim=1)


@torch.no_grad()
def beam_search(model: Captioner, batch: Batch, steps: int, beam: int) -> Tensor:
    """Keep the `beam` likeliest captions so far, and return the one that is likeliest per token, (post, step)."""
    inputs, memory = model.eval().read(batch)
    choices, slots = model.choices(batch.paragraph)
    posts, state = len(choices), None
    totals, written = inputs.new_zeros(posts, 1), choices.new_zeros(posts, 1, 0)
    ended = torch.zeros_like(totals, dtype=torch.bool)
    for step in range(steps):
        hidden, state = model.decoder(inputs.flatten(0, 1)[:, None], state)
        scores = _allowed(model.next_token(hidden.view(posts, -1, hidden.shape[-1]), memory, slots), step)
        scores[ended] = -torch.inf  # A finished caption goes on in one way only, at no cost.
        scores[..., END_SLOT].masked_fill_(ended, 0)
        totals, best = (totals[..., None] + scores).flatten(1).topk(min(beam, scores[0].numel()))
        parent, chosen = best // scores.shape[-1], best % scores.shape[-1]
        tokens = choices.gather(1, chosen) * ~ended.gather(1, parent)
        written = torch.cat([written.take_along_dim(parent[..., None], dim=1), tokens[..., None]], dim=-1)
        rows = (parent + scores.shape[1] * torch.arange(posts, device=parent.device)[:, None]).flatten()
        inputs, state, ended = model.embed(tokens), (state[0][:, rows], state[1][:, rows]), chosen == END_SLOT
        if ended.all():
            break
    winner = (totals / (written != 0).sum(dim=-1)).argmax(dim=1)
    return written[torch.arange(posts), winner]
