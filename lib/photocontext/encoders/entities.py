"""Named entities, and the hypernyms that replace them (COSMOS §4.1)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from photocontext.encoders.spacy_packages import SpacyPackage

LABELS = (
    *("CARDINAL", "DATE", "EVENT", "FAC", "GPE", "LANGUAGE", "LAW", "LOC", "MONEY"),
    *("NORP", "ORDINAL", "ORG", "PERCENT", "PERSON", "PRODUCT", "QUANTITY", "TIME", "WORK_OF_ART"),
)


class Entity(NamedTuple):
    """A named thing at `text[start:end]`."""

    start: int
    end: int
    label: str


@dataclass(frozen=True)
class SpacyModel:
    """One of spaCy's pipelines, with only the parts that a subclass asks for."""

    name: str = "en_core_web_sm"
    parts: ClassVar[dict[str, list[str]]] = {}

    @property
    def weights(self) -> SpacyPackage:
        """Where the pipeline comes from."""
        return SpacyPackage(self.name)

    @cached_property
    def _model(self) -> Any:
        return self.weights.load(**self.parts)


@dataclass(frozen=True)
class Tagger(SpacyModel):
    """spaCy's entity recogniser."""

    parts: ClassVar = {"enable": ["ner"]}

    def __call__(self, texts: Sequence[str]) -> list[np.ndarray]:
        """Return each text's entities as rows of start, end and position in LABELS."""
        return [
            np.array([(e.start_char, e.end_char, LABELS.index(e.label_)) for e in doc.ents], np.int32).reshape(-1, 3)
            for doc in self._model.pipe(texts, batch_size=256)
        ]


def with_hypernyms(text: str, entities: Sequence[Entity]) -> str:
    """Replace each entity by its label, so that "Ada in Paris" becomes "PERSON in GPE"."""
    for start, end, label in sorted(entities, reverse=True):
        text = text[:start] + label + text[end:]
    return text
