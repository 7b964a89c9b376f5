"""Table 2's models that see no boxes, and how they yield one: a heat map over a grid, cut at a threshold."""

import math
from collections.abc import Callable

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor, nn

from photocontext.core.boxes import grid_cells, union
from photocontext.cosmos.batches import Batch
from photocontext.cosmos.matching import DIM, LstmHead, margin_loss, object_head


class FullImage(nn.Module):
    """The matcher with the whole image as its only region. Its box comes from Grad-CAM."""

    def __init__(self, region_dim: int, text_dim: int) -> None:
        super().__init__()
        self.settings = {"region_dim": region_dim, "text_dim": text_dim}
        self.objects, self.texts = object_head(region_dim), LstmHead(text_dim)

    def forward(self, batch: Batch) -> Tensor:
        """Return the loss of each true pairing against its wrong one."""
        images = self.objects(batch.regions.mean(dim=1)).index_select(0, batch.photo)
        texts = self.texts(batch.words, batch.is_word).index_select(0, batch.text)
        return margin_loss(*(images * texts).sum(dim=1).chunk(2))

    def point(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Return each pairing's score and the corners of its box."""
        texts = self.texts(batch.words, batch.is_word)[batch.text]
        scores, heat = grad_cam(lambda image: (self.objects(image) * texts).sum(dim=1), batch.regions[batch.photo])
        return scores, box_around_heat(heat)


class SelfAttention(nn.Module):
    """The grid's cells attend to one another, then the phrase attends to the cells. Its box is where it looks."""

    def __init__(self, region_dim: int, text_dim: int) -> None:
        super().__init__()
        self.settings = {"region_dim": region_dim, "text_dim": text_dim}
        self.cells = nn.Sequential(nn.Linear(region_dim, DIM), nn.ReLU())
        self.among_cells = nn.MultiheadAttention(DIM, num_heads=4, batch_first=True)
        self.texts = LstmHead(text_dim)

    def _attend(self, batch: Batch) -> tuple[Tensor, Tensor]:
        cells = self.cells(batch.regions)
        cells = cells + self.among_cells(cells, cells, cells, need_weights=False)[0]
        scores = torch.einsum("pnd,td->ptn", cells, self.texts(batch.words, batch.is_word)).flatten(0, 1)
        scores = scores.index_select(0, batch.photo * len(batch.words) + batch.text)  # (pairing, cell)
        attention = scores.softmax(dim=1)
        return (attention * scores).sum(dim=1), attention

    def forward(self, batch: Batch) -> Tensor:
        """Return the loss of each true pairing against its wrong one."""
        return margin_loss(*self._attend(batch)[0].chunk(2))

    def point(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Return each pairing's score and the corners of its box."""
        scores, attention = self._attend(batch)
        return scores, box_around_heat(attention)


THRESHOLD = 0.15  # of the hottest cell, as in the Grad-CAM paper (Selvaraju et al., 2017). COSMOS states none.


def box_around_heat(heat: Tensor) -> Tensor:
    """Return the box of each map's largest connected patch of hot cells. A map with no heat gives the whole image.

    Shapes: heat (batch, cell), row by row; result (batch, 4).
    """
    side = math.isqrt(heat.shape[1])
    cells, boxes = grid_cells(side), []
    for values in heat.detach().float().cpu().numpy():
        patches = ndimage.label((values >= THRESHOLD * values.max()).reshape(side, side))[0].ravel()
        boxes.append(union(cells[patches == np.bincount(patches)[1:].argmax() + 1]))
    return torch.from_numpy(np.stack(boxes))


def grad_cam(score: Callable[[Tensor], Tensor], cells: Tensor) -> tuple[Tensor, Tensor]:
    """Return the scores and Grad-CAM heat of a model that looks at the mean of a photo's cells.

    Each channel weighs in by the score's gradient, which after a mean is the same in every cell.
    Shapes: cells (batch, cell, channel); scores (batch,), heat (batch, cell).
    """
    with torch.enable_grad():
        image = cells.mean(dim=1).requires_grad_()
        scores = score(image)
        (gradient,) = torch.autograd.grad(scores.sum(), image)
    return scores.detach(), torch.einsum("bnc,bc->bn", cells, gradient).relu()
