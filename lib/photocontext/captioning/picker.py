"""Our phrase picker: it chooses the stretch of the paragraph that best suits the photo.

It copies, so it cannot invent a name or a number. Nor can it say anything that the paragraph does not.
"""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import expit

from photocontext.captioning import controls, metrics
from photocontext.captioning.offers import Offer
from photocontext.captioning.splits import Task
from photocontext.core.files import stored_json, write_file

FORMAT_VERSION = 1
VERSION = 2  # Raise it when a change to the picker, its phrases, its cues or the drafts changes a caption.
PICKER = "phrase picker"
WORD_PENALTY, PHRASE_PENALTY = 10.0, 8.0  # Against a sum of losses, so that a few posts move the weights little.

type Loss = Callable[[np.ndarray], tuple[float, np.ndarray]]  # from each row's score to a loss and its slopes


@dataclass(frozen=True)
class Weights:
    """A linear score of cues that have been standardised."""

    mean: Sequence[float]
    spread: Sequence[float]
    weights: Sequence[float]  # The last is the constant.

    def _standard(self, cues: np.ndarray) -> np.ndarray:
        return np.column_stack([((cues - self.mean) / self.spread).clip(-8, 8), np.ones(len(cues))])

    def __call__(self, cues: np.ndarray) -> np.ndarray:
        """Return each row's score."""
        return np.asarray(self._standard(cues) @ self.weights)

    @classmethod
    def fit(cls, cues: np.ndarray, loss: Loss, penalty: Any, start: "Weights | None") -> "Weights":
        """Minimise a loss, with a penalty on straying from `start`, or from zero. It is convex, so needs no seed."""
        start = start or cls(cues.mean(0).tolist(), cues.std(0).clip(0.01).tolist(), [0.0] * (cues.shape[1] + 1))
        standard = start._standard(cues)

        def total(weights: np.ndarray) -> tuple[float, np.ndarray]:
            (value, slopes), moved = loss(standard @ weights), weights - start.weights
            return value + moved @ (penalty * moved), slopes @ standard + 2 * penalty * moved

        return replace(start, weights=minimize(total, start.weights, jac=True, method="L-BFGS-B").x.round(5).tolist())


def _word_cues(offer: Offer, photo: bool) -> np.ndarray:
    seen = offer.photo_cues()[:, : None if photo else 1]  # The first says only that the word names a thing.
    return np.column_stack([offer.phrases.word_cues, offer.rarity, offer.rarity**2, offer.topic, seen])


def _phrase_cues(offer: Offer, chances: np.ndarray) -> np.ndarray:
    """Add to each phrase's cues its expected likeness to the caption, with rare words weighed up as CIDEr has them."""
    read, content = offer.phrases, offer.phrases.holds & offer.phrases.is_content
    weight = np.where(read.is_content, offer.rarity.clip(4), offer.rarity.clip(1.5, 4) / 2) ** 2
    alike = [read.holds @ (chances**power * weight) / np.sqrt(read.holds @ weight + 1e-6) + 1e-3 for power in (1, 2)]
    likeliest, mean = (content * chances).max(axis=1) + 0.01, (content @ chances + 0.05) / (content.sum(axis=1) + 1)
    return np.column_stack([*np.log([*alike, likeliest, mean]), read.cues])


@dataclass(frozen=True)
class Picker:
    """Two regressions: the chance that each word is in the caption, and from those which phrase to take."""

    words: Weights
    phrases: Weights
    photo: bool = True

    @classmethod
    def learn(
        cls, offers: Sequence[Offer], captions: Sequence[str], photo: bool = True, start: "Picker | None" = None
    ) -> "Picker":
        """Fit a picker to some posts and their true captions. Without `photo`, it never reads the photo."""
        cues, meant = [_word_cues(each, photo) for each in offers], [metrics.plain(each).split() for each in captions]
        tokens = [(word, word in own) for each, own in zip(offers, meant, strict=True) for word in each.phrases.words]
        is_word, in_caption = np.array(tokens, object).astype(bool).T

        def word_loss(scores: np.ndarray) -> tuple[float, np.ndarray]:
            return (np.logaddexp(0, scores) - in_caption * scores) @ is_word, (expit(scores) - in_caption) * is_word

        words = Weights.fit(np.concatenate(cues), word_loss, WORD_PENALTY, start.words if start else None)
        worth = metrics.cider_of_each([each.phrases.texts for each in offers], list(captions))
        owner, gain = np.repeat(range(len(worth)), list(map(len, worth))), np.concatenate(worth) / 10

        def phrase_loss(scores: np.ndarray) -> tuple[float, np.ndarray]:
            """The cross-entropy of choosing each of a post's phrases, weighed by its gain."""
            chances = np.exp(scores) / np.bincount(owner, np.exp(scores))[owner]
            return -gain @ np.log(chances), np.bincount(owner, gain)[owner] * chances - gain

        both = np.concatenate([_phrase_cues(each, expit(words(own))) for each, own in zip(offers, cues, strict=True)])
        penalty = PHRASE_PENALTY * np.where(np.arange(both.shape[1] + 1) < 4, 0.05, 1)  # Trust the words' chances most.
        return cls(words, Weights.fit(both, phrase_loss, penalty, start.phrases if start else None), photo)

    def chances(self, offer: Offer) -> np.ndarray:
        """Return the chance that each token is in the caption."""
        return np.asarray(expit(self.words(_word_cues(offer, self.photo))))

    def ranked(self, offer: Offer) -> pd.Series:
        """Return each phrase's score, best first. Of several people none is offered, as that would guess at a face."""
        scores = pd.Series(self.phrases(_phrase_cues(offer, self.chances(offer))), offer.phrases.texts)
        if offer.phrases.names.has_several_people:
            scores = scores[[not offer.phrases.names.person_in(text) for text in scores.index]]
        return scores.sort_values(ascending=False, kind="stable")

    def captions(self, offers: Sequence[Offer]) -> list[str]:
        """Return each post's best phrase, or nothing."""
        return [next(iter(self.ranked(each).index), "") for each in offers]

    def save(self, path: Path, **about: Any) -> None:
        """Write the picker as JSON."""
        write_file(path, json.dumps({"format_version": FORMAT_VERSION, **asdict(self), **about}) + "\n")

    @classmethod
    def load(cls, path: Path) -> "Picker":
        """Read a picker."""
        with stored_json(
            path, FORMAT_VERSION, "is not a stored captioner ({}). Restore it, or train it again."
        ) as stored:
            return cls(Weights(**stored["words"]), Weights(**stored["phrases"]), stored["photo"])


def cross_validated(tasks: Sequence[Task], start: Picker) -> pd.DataFrame:
    """Return each task's test posts, captioned by a picker that was tuned on its others. Every post has an `offer`."""
    parts = []
    for task in tasks:
        known = pd.concat([task.train, task.val])
        picker = Picker.learn(known.offer, known.caption, start=start)
        parts.append(controls.as_rows(task.test, {PICKER: picker.captions(task.test.offer)}))
    return pd.concat(parts)
