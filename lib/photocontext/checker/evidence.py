"""What the checker can learn about a photo and two captions. It is given nothing else, and never their order."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
import torch
from accelerate.utils import send_to_device

from photocontext.core.boxes import area, intersection, iou
from photocontext.core.processes import return_freed_memory
from photocontext.datasets.rows import Split
from photocontext.encoders.features import Features
from photocontext.encoders.sentences import EntailmentModel
from photocontext.encoders.standard import Encoders
from photocontext.grounder.cues import CueInputs
from photocontext.grounder.model import TEMPERATURE, Grounder

NAMES = {"who": {"PERSON"}, "where": {"GPE", "LOC"}, "when": {"DATE"}}
SENTENCES = 3  # of each caption


def unordered(rows: pd.DataFrame) -> pd.DataFrame:
    """Return `photo`, `first` and `second`, in alphabetical order, and whether that has `turned` the captions round."""
    one, two = rows.caption1.to_numpy(), rows.caption2.to_numpy()
    sides = {"first": np.minimum(one, two), "second": np.maximum(one, two), "turned": one > two}
    return pd.DataFrame({"photo": rows.photo.to_numpy(), **sides})


def _cosine(unit_vectors: Callable[[pd.Series], list[np.ndarray]], pairs: pd.DataFrame) -> np.ndarray:
    one, two = (np.concatenate(unit_vectors(pairs[side]), dtype=float) for side in ("first", "second"))
    return np.asarray((one * two).sum(axis=1))


@dataclass(frozen=True)
class Evidence:
    """Each cue is a method that gives a number, or a few, for each of some unordered pairs."""

    features: Features
    grounder: Grounder
    encoders: Encoders = field(default_factory=Encoders)
    spare_memory: bool = False

    def set_aside(self, *jobs: str) -> None:
        """With `spare_memory`, unload some encoders' weights. Each loads them again when it is next called."""
        states = [vars(getattr(self.encoders, job)) for job in jobs]
        if self.spare_memory and any("_model" in state for state in states):
            for state in states:
                state.pop("_model", None)
            return_freed_memory()

    def cues(self, names: Sequence[str], pairs: pd.DataFrame) -> np.ndarray:
        """Return some cues side by side, (pair, number)."""
        return np.column_stack([getattr(self, name)(pairs) for name in names]).astype(float)

    def similarity(self, pairs: pd.DataFrame) -> np.ndarray:
        """The paper's Eq. 3."""
        return self.features.similarity(self.encoders.similarity, pairs["first"], pairs["second"])

    def relations(self, model: EntailmentModel, pairs: pd.DataFrame) -> np.ndarray:
        """Return the log-probabilities of entailment, neither and contradiction, (way round, pair, 3)."""
        one, two = list(pairs["first"]), list(pairs["second"])
        return self.features.entailment(model, one + two, two + one).reshape(2, -1, 3)

    def _both_ways(self, model: EntailmentModel, pairs: pd.DataFrame) -> np.ndarray:
        chances = self.relations(model, pairs)
        return np.asarray((chances[..., 2] - chances[..., 0]).mean(axis=0))

    def contradiction(self, pairs: pd.DataFrame) -> np.ndarray:
        """The log-odds that one caption contradicts the other rather than follows from it, averaged over both ways."""
        return self._both_ways(self.encoders.entailment, pairs)

    def small_model(self, pairs: pd.DataFrame) -> np.ndarray:
        """The same from a smaller model, trained on other data."""
        return self._both_ways(self.encoders.small_entailment, pairs)

    def large_model(self, pairs: pd.DataFrame) -> np.ndarray:
        """The same from a model that takes three times as long."""
        return self._both_ways(self.encoders.large_entailment, pairs)

    def sentence_by_sentence(self, pairs: pd.DataFrame) -> np.ndarray:
        """The mean contradiction between each sentence of one caption and each of the other."""
        split = [pairs[side].str.split(r"(?<=[a-z]{2}[.!?]) (?=[A-Z])").str[:SENTENCES] for side in ("first", "second")]
        rows = [(row, *both) for row, sides in enumerate(zip(*split, strict=True)) for both in product(*sides)]
        sentences = pd.DataFrame(rows, columns=["row", "first", "second"])
        return pd.Series(self.contradiction(sentences)).groupby(sentences.row).mean().to_numpy()

    def named(self, captions: Sequence[str]) -> list[dict[str, list[str]]]:
        """Return who, where and when each caption names."""
        found = zip(captions, self.features.entities(self.encoders.tagger, captions), strict=True)
        return [
            {kind: [text[e.start : e.end] for e in entities if e.label in labels] for kind, labels in NAMES.items()}
            for text, entities in found
        ]

    def names(self, pairs: pd.DataFrame) -> np.ndarray:
        """For who, where and when: 1 if both captions name some and share no word, -1 if they share one, else 0."""

        def words(names: list[str]) -> set[str]:
            return set(re.findall(r"\w\w+", " ".join(names).lower())) - {"the", "of"}

        sides = zip(self.named(list(pairs["first"])), self.named(list(pairs["second"])), strict=True)
        sets = [[(words(one[kind]), words(two[kind])) for kind in NAMES] for one, two in sides]
        return np.array([[-1 if a & b else bool(a and b) for a, b in row] for row in sets])

    def places(self, pairs: pd.DataFrame) -> np.ndarray:
        """The same for where alone."""
        return self.names(pairs)[:, list(NAMES).index("where")]

    def same_topic(self, pairs: pd.DataFrame) -> np.ndarray:
        """Whether the captions speak of the same subject at all, by their sentence vectors."""
        return _cosine(partial(self.features.sentences, self.encoders.sentences), pairs)

    def same_scene(self, pairs: pd.DataFrame) -> np.ndarray:
        """Whether they would describe the same picture, by SigLIP's vectors of the texts."""
        return _cosine(partial(self.features.joint_texts, self.encoders.joint), pairs)

    def photo_fit(self, pairs: pd.DataFrame) -> np.ndarray:
        """How well the two captions describe the photo, on average."""
        texts = [*pairs["first"], *pairs["second"]]
        return self.features.photo_fit(self.encoders.joint, [*pairs.photo] * 2, texts).reshape(2, -1).mean(0)

    @torch.no_grad()
    def regions(self, pairs: pd.DataFrame) -> pd.DataFrame:
        """Return each caption's subject and likeliest box, their IoU, and the soft overlap of all that they may mean.

        Each subject spreads a belief over the boxes. The overlap is the expected share of the smaller box that lies
        in the larger, so a face overlaps its person, and a subject that fits nothing overlaps everything.
        """
        topics = self.features.topics(self.encoders.topics, [*pairs["first"], *pairs["second"]])
        phrases = pd.DataFrame({"photo": [*pairs.photo] * 2, "text": [phrase for _, phrase in topics]})
        corpus, rows = CueInputs(self.features, self.encoders).encode(Split("pairs", phrases)), []
        for row in range(len(pairs)):
            both = np.array([row, row + len(pairs)])
            batch = send_to_device(corpus.batch(corpus.owner[both], both), next(self.grounder.parameters()).device)
            one, two = (self.grounder.box_scores(batch) / TEMPERATURE).softmax(dim=1).cpu().numpy()
            boxes = corpus.boxes[corpus.owner[row]]
            inside = intersection(boxes[:, None], boxes) / np.minimum.outer(area(boxes), area(boxes)).clip(1e-9)
            chosen = boxes[one.argmax()], boxes[two.argmax()]
            rows.append((*(topics[side][0] for side in both), *chosen, float(iou(*chosen)), float(one @ inside @ two)))
        return pd.DataFrame(rows, columns=["subject1", "subject2", "box1", "box2", "iou", "overlap"])
