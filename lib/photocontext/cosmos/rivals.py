"""The rivals of Table 5, as match / no-match classifiers on the same frozen ResNet as the matcher.

Each has a hidden layer after fusion. A linear layer on joined features scores a(photo) + b(text), which
cannot tell whether the two belong together.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from photocontext.cosmos.batches import Batch, EncodedCorpus
from photocontext.cosmos.boxless import box_around_heat, grad_cam
from photocontext.cosmos.matching import LstmHead

WIDTH = 128


def _layer(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, outputs), nn.LeakyReLU())


class _Classifier(nn.Module):
    """What the rivals share. Each brings its own `texts` module and its own way to `fuse`."""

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
