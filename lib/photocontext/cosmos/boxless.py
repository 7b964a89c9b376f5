"""The two models of Table 2 that match a phrase to a photo without any boxes."""

import torch
from torch import Tensor, nn

from photocontext.cosmos.corpus import Batch
from photocontext.cosmos.heatmaps import box_around_heat, grad_cam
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
