"""What a whole caption is about: "a pet cat" in "In Lisbon, a pet cat was rescued from a cellar"."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np


@dataclass(frozen=True)
class TopicFinder:
    """The first grammatical subject that spaCy's parser finds or, in a caption with no verb, its first noun phrase."""

    name: str = "en_core_web_sm"

    @cached_property
    def _model(self) -> Any:
        import spacy

        return spacy.load(self.name, exclude=["lemmatizer"])

    def __call__(self, texts: Sequence[str]) -> list[np.ndarray]:
        """Return one row for each text: where its subject starts and ends, and 1 if that is a person's name."""
        return [np.array([_topic(doc)], np.int32) for doc in self._model.pipe(texts, batch_size=64)]


def _topic(doc: Any) -> tuple[int, int, bool]:
    subjects = [token for token in doc if token.dep_ in {"nsubj", "nsubjpass"} and token.pos_ != "PRON"]
    if not (heads := subjects or [chunk.root for chunk in doc.noun_chunks]):
        return 0, len(doc.text), False
    first, last = heads[0].left_edge, heads[0].right_edge
    return first.idx, last.idx + len(last), heads[0].ent_type_ == "PERSON"
