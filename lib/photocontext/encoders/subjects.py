"""What a phrase is about: "men" in "the two men beside a red bus"."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np


class Subject(NamedTuple):
    """The last noun before a phrase goes on to other things, and whether it means several."""

    noun: str
    plural: bool


@dataclass(frozen=True)
class SubjectFinder:
    """A rule on spaCy's parts of speech. Referring expressions are too terse for its parser."""

    name: str = "en_core_web_sm"

    @cached_property
    def _model(self) -> Any:
        import spacy

        return spacy.load(self.name, enable=["tok2vec", "tagger", "attribute_ruler"])

    def __call__(self, texts: Sequence[str]) -> list[np.ndarray]:
        """Return one row for each text: where its noun starts and ends, and 1 if plural."""
        return [np.array([_subject(doc)], np.int32) for doc in self._model.pipe(texts, batch_size=256)]


def _subject(doc: Any) -> tuple[int, int, bool]:
    noun, last, several = None, doc[0], False
    for token in doc:
        moves_on = token.pos_ in {"ADP", "VERB", "AUX", "SCONJ", "PRON"} or token.tag_ == ","
        if noun is not None and moves_on and token.lower_ != "of":  # "A group of dogs" is about dogs.
            break
        last = token
        if token.pos_ in {"NOUN", "PROPN"}:
            noun = token
        several |= noun is not None and token.lower_ == "and"
    noun = last if noun is None else noun
    return noun.idx, noun.idx + len(noun), several or noun.tag_ in {"NNS", "NNPS"}
