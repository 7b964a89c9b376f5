"""Is it COSMOS's loss that fails to ground, or our stand-ins? The loss's rival, its ceiling and its control."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import torch
from sklearn.decomposition import PCA
from sklearn.ensemble import HistGradientBoostingClassifier
from torch import Tensor

from photocontext.core.boxes import Boxes, area, iou
from photocontext.cosmos.batches import Batch, EncodedCorpus
from photocontext.cosmos.grounding import HIT
from photocontext.cosmos.matching import Matcher
from photocontext.datasets.rows import Split

COMPONENTS = 16  # of a phrase's vector, for the trees


class BridgeMatcher(Matcher):
    """Eq. 1 and 2, where a true pairing must beat a `wrong` "text" on its photo, as published, or a wrong "photo"."""

    needs_whole_batch = True

    def __init__(
        self, region_dim: int, text_dim: int, text_head: Literal["sentence", "lstm"] = "sentence", wrong: str = "text"
    ) -> None:
        super().__init__(region_dim, text_dim, text_head)
        if wrong not in ("text", "photo"):
            raise ValueError(f'`wrong` is "text" or "photo", and cannot be "{wrong}".')
        self.settings["wrong"] = wrong

    def forward(self, batch: Batch) -> Tensor:
        """Return the loss of each true pairing against its wrong one."""
        if self.settings["wrong"] == "photo":
            photo, (text, other_text) = batch.photo.chunk(2)[0], batch.text.chunk(2)
            other_photo = photo[text.argsort()][other_text]  # Each of the batch's texts is in one true pairing.
            batch = batch._replace(photo=torch.cat([photo, other_photo]), text=torch.cat([text, text]))
        return super().forward(batch)


def with_true_boxes(texts: Split, phrases: Split) -> Split:
    """Give each photo the boxes that people drew for its phrases, with no word on which text means which.

    A photo that has none keeps the boxes that its own dataset gives, or else is left out.
    """
    drawn = dict(zip(phrases.rows.photo, phrases.rows.boxes, strict=True))
    boxes = [drawn.get(photo, given) for photo, given in zip(texts.rows.photo, texts.rows.boxes, strict=True)]
    has_boxes = [each is not None and len(each) > 0 for each in boxes]
    return replace(texts, rows=texts.rows.assign(boxes=boxes)[has_boxes].reset_index(drop=True))


def only_right_boxes(corpus: EncodedCorpus, phrases: Split) -> EncodedCorpus:
    """Make each phrase's true box its only candidate. To train on this is to be told the box."""
    right = [
        (photo, int(iou(corpus.boxes[photo], target).argmax()))
        for photo, target in zip(corpus.owner, phrases.rows.target, strict=True)
    ]
    numbers = {each: number for number, each in enumerate(dict.fromkeys(right))}
    return replace(
        corpus,
        photo_ids=[corpus.photo_ids[photo] for photo, _ in numbers],
        boxes=[corpus.boxes[photo][[box]] for photo, box in numbers],
        views=[[corpus.views[0][photo][[box]] for photo, box in numbers]],
        owner=np.array([numbers[each] for each in right]),
    )


@dataclass(frozen=True)
class GeometryRule:
    """Chooses a box by the phrase and by the candidates' sizes and places. It never sees what is in them."""

    words: PCA
    trees: HistGradientBoostingClassifier

    @classmethod
    def fit(cls, corpus: EncodedCorpus, phrases: Split) -> "GeometryRule":
        """Fit it to phrases whose true boxes are known."""
        vectors = _sentence_vectors(corpus)
        words = PCA(min(COMPONENTS, len(vectors)), random_state=0).fit(vectors)
        pairs = zip(corpus.owner, phrases.rows.target, strict=True)
        is_right = np.concatenate([iou(corpus.boxes[photo], target) >= HIT for photo, target in pairs])
        trees = HistGradientBoostingClassifier(max_depth=4, early_stopping=False, random_state=0)
        return cls(words, trees.fit(np.concatenate(_described(corpus, words)), is_right))

    def boxes(self, corpus: EncodedCorpus) -> Boxes:
        """Return the box that it chooses for each text."""
        described = _described(corpus, self.words)
        ends = np.cumsum([len(each) for each in described])
        scores = np.split(self.trees.decision_function(np.concatenate(described)), ends[:-1])
        return np.stack([corpus.boxes[photo][each.argmax()] for photo, each in zip(corpus.owner, scores, strict=True)])


def _sentence_vectors(corpus: EncodedCorpus) -> np.ndarray:
    return np.concatenate([corpus.vectors[text] for text in range(len(corpus.texts))], dtype=np.float32)


def _described(corpus: EncodedCorpus, words: Any) -> list[np.ndarray]:
    """Return for each text a row for each candidate: its corners, its size, its rank by size, and the text."""
    described = []
    for photo, text in zip(corpus.owner, words.transform(_sentence_vectors(corpus)), strict=True):
        boxes = corpus.boxes[photo]
        sizes = area(boxes)
        rank = (-sizes).argsort().argsort()
        described.append(np.column_stack([boxes, sizes, sizes / sizes.max(), rank, np.tile(text, (len(boxes), 1))]))
    return described
