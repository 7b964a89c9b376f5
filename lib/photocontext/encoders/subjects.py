"""What a text is about: "men" in "the two men by a bus", "a pet cat" in "In Lisbon, a pet cat was rescued"."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from photocontext.encoders.entities import SpacyModel


class Subject(NamedTuple):
    """The last noun before a phrase goes on to other things, and whether it means several."""

    noun: str
    plural: bool


@dataclass(frozen=True)
class SubjectFinder(SpacyModel):
    """A rule on spaCy's parts of speech. Referring expressions are too terse for its parser."""

    parts: ClassVar = {"enable": ["tok2vec", "tagger", "attribute_ruler"]}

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


@dataclass(frozen=True)
class TopicFinder(SpacyModel):
    """spaCy's parser, for whatever reads a whole sentence."""

    parts: ClassVar = {"exclude": ["lemmatizer"]}

    def parse(self, texts: Sequence[str], one_token: re.Pattern[str] | None = None) -> list[Any]:
        """Return spaCy's documents. What matches `one_token` stays whole, so no sentence ends inside it."""
        docs = list(map(self._model.make_doc, texts))
        for doc in docs:
            spans = [doc.char_span(*found.span()) for found in one_token.finditer(doc.text)] if one_token else []
            with doc.retokenize() as tokens:
                for span in filter(None, spans):
                    tokens.merge(span)
        return list(self._model.pipe(docs, batch_size=64))


def main_noun(doc: Any) -> Any:
    """Return the head of a parsed caption's subject or, if it has no verb, of its first noun phrase, or else None."""
    subjects = [token for token in doc if token.dep_ in {"nsubj", "nsubjpass"} and token.pos_ != "PRON"]
    return next(iter(subjects or [chunk.root for chunk in doc.noun_chunks]), None)
