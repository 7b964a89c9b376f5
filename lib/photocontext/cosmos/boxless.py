"""The models that see no boxes: Table 2's two, Table 5's rivals, and the heat maps that give them one."""

import math
from collections.abc import Callable, Sequence

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor, nn
from torch.nn import functional

from photocontext.core.boxes import grid_cells, union
from photocontext.cosmos.batches import Batch, EncodedCorpus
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


WIDTH = 128


def _layer(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, outputs), nn.LeakyReLU())


class _Classifier(nn.Module):
    """A rival, as a match / no-match classifier. Each brings its own `texts` module and its own way to `fuse`.

    A hidden layer follows the fusion. A linear one would score a(photo) + b(text), and so could not learn to match.
    """

    texts: nn.Module
    needs_whole_batch = True  # for its batch norms

    def __init__(self, region_dim: int, text_dim: int, width: int, fused_width: int) -> None:
        super().__init__()
        self.settings: dict[str, object] = {"region_dim": region_dim, "text_dim": text_dim, "width": width}
        # Standardised features let a classifier leave chance level within the schedule's patience.
        self.images = nn.Sequential(nn.BatchNorm1d(region_dim), _layer(region_dim, width))
        self.standardise_texts = nn.BatchNorm1d(width)
        self.decide = nn.Sequential(_layer(fused_width, 512), nn.Linear(512, 1), nn.Flatten(0))

    def fuse(self, images: Tensor, texts: Tensor) -> Tensor:
        raise NotImplementedError

    def extra_loss(self, fused: Tensor, batch: Batch) -> Tensor | float:
        return 0.0

    def _read(self, batch: Batch) -> Tensor:
        return self.standardise_texts(self.texts(batch.words, batch.is_word)).index_select(0, batch.text)

    def forward(self, batch: Batch) -> Tensor:
        fused = self.fuse(self.images(batch.regions.mean(dim=1)).index_select(0, batch.photo), self._read(batch))
        right, wrong = self.decide(fused).chunk(2)
        loss = (functional.softplus(-right) + functional.softplus(wrong)) / 2  # Binary cross-entropy.
        return loss + self.extra_loss(fused, batch) if self.training else loss

    def point(self, batch: Batch) -> tuple[Tensor, Tensor]:
        texts = self._read(batch)
        cells = batch.regions[batch.photo]
        scores, heat = grad_cam(lambda image: self.decide(self.fuse(self.images(image), texts)), cells)
        return scores, box_around_heat(heat)


class TextCnn(nn.Module):
    """Filters of 1 to 4 words, 20 of each, at their strongest anywhere in the text."""

    def __init__(self, text_dim: int, width: int) -> None:
        super().__init__()
        self.filters = nn.ModuleList(nn.Conv1d(text_dim, 20, size) for size in range(1, 5))
        self.layer = _layer(80, width)

    def forward(self, words: Tensor, is_word: Tensor) -> Tensor:
        """Return (text, width) from (text, word, text_dim)."""
        padded = functional.pad(words.mT, (0, 3))  # So that a filter can start at every word.
        found = torch.cat([each(padded)[..., : words.shape[1]] for each in self.filters], dim=1)
        return self.layer(found.masked_fill(~is_word[:, None], -torch.inf).amax(dim=2))


def caption_events(corpus: EncodedCorpus, count: int = 10) -> list[list[float]]:
    """Return the centres of clusters of the captions' mean word vectors, which serve as EANN's events."""
    from sklearn.cluster import KMeans

    means = np.stack([corpus.vectors[index].mean(axis=0, dtype=float) for index in range(len(corpus.texts))])
    return list(KMeans(count, random_state=0).fit(means).cluster_centers_.round(4).tolist())


class Eann(_Classifier):
    """EANN (Wang et al., 2018): joined features that are trained to hide which event a caption is about."""

    events: Tensor

    def __init__(self, region_dim: int, text_dim: int, events: Sequence[Sequence[float]], width: int = WIDTH) -> None:
        super().__init__(region_dim, text_dim, width, 2 * width)
        self.settings["events"] = events
        self.register_buffer("events", torch.tensor(events))
        self.texts = TextCnn(text_dim, width)
        self.discriminator = nn.Sequential(_layer(2 * width, 64), nn.Linear(64, len(events)))

    def fuse(self, images: Tensor, texts: Tensor) -> Tensor:
        """Join the two."""
        return torch.cat([images, texts], dim=1)

    def extra_loss(self, fused: Tensor, batch: Batch) -> Tensor:
        """Return the discriminator's loss, whose gradient reaches the features with its sign reversed."""
        means = batch.words.sum(dim=1) / batch.is_word.sum(dim=1, keepdim=True)
        events = torch.cdist(means, self.events).argmin(dim=1)[batch.text]
        return functional.cross_entropy(self.discriminator(2 * fused.detach() - fused), events)


class EmbraceNet(_Classifier):
    """EmbraceNet (Choi and Lee, 2019): both inputs docked to one width, each coordinate taken from one of them."""

    def __init__(self, region_dim: int, text_dim: int, width: int = WIDTH) -> None:
        super().__init__(region_dim, text_dim, width, width)
        self.texts = TextCnn(text_dim, width)

    def fuse(self, images: Tensor, texts: Tensor) -> Tensor:
        """Draw each coordinate at random in training, and take the expected value in testing."""
        return torch.where(torch.rand_like(images) < 0.5, images, texts) if self.training else (images + texts) / 2


class AttRnn(_Classifier):
    """att-RNN (Jin et al., 2017): an LSTM over the words decides how much each visual feature counts."""

    def __init__(self, region_dim: int, text_dim: int, width: int = WIDTH) -> None:
        super().__init__(region_dim, text_dim, width, 2 * width)
        self.texts = LstmHead(text_dim, width)
        self.attention = nn.Sequential(_layer(width, width), nn.Linear(width, width), nn.Softmax(dim=1))

    def fuse(self, images: Tensor, texts: Tensor) -> Tensor:
        """Join the text with the attended image, whose weights are scaled to a mean of one."""
        return torch.cat([images * self.attention(texts) * images.shape[1], texts], dim=1)
