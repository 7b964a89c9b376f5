"""Our phrase picker, which `caption` runs: it chooses the stretch of the paragraph that best suits the photo.

It copies, so it cannot invent a name or a number. Nor can it say anything that the paragraph does not.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from accelerate.utils import send_to_device
from sklearn.feature_extraction.text import TfidfVectorizer
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from photocontext.captioning.metrics import plain
from photocontext.captioning.phrases import Phrases, read_phrases, readable
from photocontext.core import training
from photocontext.core.boxes import WHOLE_IMAGE
from photocontext.core.code import code_digest
from photocontext.core.profiles import Schedule
from photocontext.encoders.features import Features
from photocontext.encoders.standard import Encoders

PHOTO_CUES = 5  # They come last.
SCHEDULE = Schedule(3e-3, batch_size=32, decay=0.5, decay_after=3, stop_after=6, max_epochs=30)


class Choices(NamedTuple):
    """Some posts' phrases, padded."""

    cues: Tensor  # (post, phrase, cue)
    is_phrase: Tensor  # (post, phrase)
    gains: Tensor  # (post, phrase): how like the true caption each is


class Picker(nn.Module):
    """A small network that scores each phrase from its cues. Without `photo`, it never reads the photo's."""

    needs_whole_batch = True
    mean: Tensor
    spread: Tensor

    def __init__(self, cues: int, photo: bool = True, width: int = 64) -> None:
        super().__init__()
        self.settings, self.read = {"cues": cues, "photo": photo, "width": width}, cues - PHOTO_CUES * (not photo)
        self.register_buffer("mean", torch.zeros(self.read))
        self.register_buffer("spread", torch.ones(self.read))
        self.direct = nn.Linear(self.read, 1)
        self.hidden = nn.Sequential(nn.Linear(self.read, width), nn.ReLU(), nn.Dropout(0.3), nn.Linear(width, 1))

    def scores(self, cues: Tensor) -> Tensor:
        """Return each phrase's score."""
        standard = ((cues[..., : self.read] - self.mean) / self.spread).clamp(-5, 5)
        return (self.direct(standard) + self.hidden(standard)).squeeze(-1)

    def forward(self, batch: Choices) -> Tensor:
        """Return each post's loss: the cross-entropy of choosing its phrases, each weighed by its gain."""
        chances = self.scores(batch.cues).masked_fill(~batch.is_phrase, -1e4).log_softmax(dim=1)
        return -(batch.gains * chances).sum(dim=1) / (batch.gains.sum(dim=1) + 1e-6).sqrt()


class Offer(NamedTuple):
    """One post's phrases and all their cues."""

    texts: list[str]
    cues: np.ndarray


@dataclass(frozen=True)
class PickerInputs:
    """Turns posts, with their `image` and `paragraph`, into offers."""

    features: Features
    encoders: Encoders

    def phrases(self, paragraphs: Sequence[str]) -> list[Phrases]:
        """Return each paragraph's phrases."""
        return list(map(read_phrases, self.encoders.topics.parse(list(map(readable, paragraphs)))))

    def offers(self, read: Sequence[Phrases], photos: Sequence[Path]) -> list[Offer]:
        """Add to each phrase's cues how well the things in it, and in its sentence, fit the photo."""
        joint = self.encoders.box_joint
        seen = self.features.looks(joint, list(photos), [WHOLE_IMAGE] * len(photos))
        things = iter(self.features.joint_texts(joint, [thing for each in read for thing in each.things]))
        offers = []
        for each, look in zip(read, seen, strict=True):
            vectors = np.concatenate([next(things) for _ in each.things], dtype=np.float32)
            fit = 20 * vectors @ look[0, : vectors.shape[1]]
            lead, count = fit - fit.mean(), each.holds.sum(axis=1)
            best, nearby = (np.where(held, lead, lead.min()).max(axis=1) for held in (each.holds, each.beside))
            cues = [best, nearby, each.holds @ lead / count.clip(1), each.holds[:, fit.argmax()], best + fit.mean()]
            offers.append(Offer(each.texts, np.column_stack([each.cues, count > 0, *cues]).astype(np.float32)))
        return offers

    def __call__(self, posts: pd.DataFrame) -> list[Offer]:
        """Return each post's offer."""
        return self.offers(self.phrases(list(posts.paragraph)), list(posts.image))


def gains(offers: Sequence[Offer], captions: Sequence[str]) -> list[np.ndarray]:
    """Return how like its caption each phrase is, much as CIDEr has it: rare words and pairs, at about its length."""
    meant, said = list(map(plain, captions)), [list(map(plain, each.texts)) for each in offers]
    everything = [*meant, *(max(texts, key=len) for texts in said)]
    rows = np.repeat(np.arange(len(said)), list(map(len, said)))
    texts, likeness = [text for each in said for text in each], np.zeros(len(rows))
    for size in (1, 2):
        words = TfidfVectorizer(ngram_range=(size, size), token_pattern=r"\S+", binary=True)
        words.fit([*everything, *texts, "any words"])
        likeness += np.asarray(words.transform(texts).multiply(words.transform(meant)[rows]).sum(axis=1)).ravel() / 2
    longer = np.array([text.count(" ") for text in texts]) - np.array([text.count(" ") for text in meant])[rows]
    return np.split((likeness * np.exp(-(longer**2) / 72)) ** 2, np.cumsum(list(map(len, said)))[:-1])


def train_picker(
    offers: Sequence[Offer], worth: Sequence[np.ndarray], is_val: np.ndarray, photo: bool, seed: int, cache: Path
) -> Picker:
    """Train a picker on phrases and their `gains`, or load it if this very code has been trained so before."""
    torch.manual_seed(seed)
    model, learn = Picker(offers[0].cues.shape[1], photo), np.flatnonzero(~is_val)
    seen = torch.from_numpy(np.concatenate([offers[row].cues for row in learn]))[:, : model.read]
    model.mean, model.spread = seen.mean(dim=0), seen.std(dim=0).clamp(min=0.01)
    sides = [each.cues for each in offers], [np.ones(len(each), bool) for each in worth], worth
    whole = Choices(*(pad_sequence([torch.from_numpy(each) for each in side], batch_first=True) for side in sides))

    def batches(rows: np.ndarray) -> Iterator[Choices]:
        for some in np.array_split(rows, -(-len(rows) // SCHEDULE.batch_size)):
            longest = int(whole.is_phrase[some].sum(dim=1).max())
            yield Choices(
                whole.cues[some, :longest], whole.is_phrase[some, :longest], whole.gains[some, :longest].float()
            )

    key = code_digest(model, train_picker, training.VERSION, list(sides[0]), list(worth), is_val, seed)
    learning = lambda rng: batches(rng.permutation(learn))  # noqa: E731
    training.fit(
        model, learning, lambda: batches(np.flatnonzero(is_val)), SCHEDULE, seed, cache / "pickers" / f"{key}.pt"
    )
    return model.half().float()  # as it will be stored


@torch.no_grad()
def pick(model: Picker, offers: Sequence[Offer]) -> list[str]:
    """Return each post's best phrase."""
    cues = (send_to_device(torch.from_numpy(each.cues), model.mean.device) for each in offers)
    return [each.texts[int(model.eval().scores(own).argmax())] for each, own in zip(offers, cues, strict=True)]
