"""How a model that sees no boxes yields one: a heat map over the photo's grid, cut at a threshold."""

import math
from collections.abc import Callable

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor

from photocontext.boxes import grid_cells, union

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
