"""The frozen encoders, run through the cache: each sees an input once."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from importlib.metadata import version
from itertools import batched
from pathlib import Path
from typing import Any

import numpy as np

from photocontext.core.boxes import Boxes
from photocontext.core.cache import Cache
from photocontext.core.devices import device, half_on_gpu
from photocontext.core.files import file_digest, file_digests, fingerprint, in_threads
from photocontext.core.photos import shaped_pixels, square_pixels
from photocontext.encoders.detector import Detections, Detector
from photocontext.encoders.entities import LABELS, Entity, Tagger, with_hypernyms
from photocontext.encoders.images import ImageEncoder, PatchEncoder
from photocontext.encoders.joint import JointEncoder
from photocontext.encoders.mask_rcnn import MaskRcnnDetector
from photocontext.encoders.pixels import PHOTOS_PER_BATCH, PLAIN, View
from photocontext.encoders.regions import RegionVectors
from photocontext.encoders.sentences import CosineSimilarity, EntailmentModel, SentenceEncoder, SimilarityModel
from photocontext.encoders.subjects import Subject, SubjectFinder, TopicFinder
from photocontext.encoders.universal import UniversalEncoder
from photocontext.encoders.words import WordSequences, WordVectors, split_words

# Raise a stage's version when its code changes what it computes.
VERSIONS = {
    "detections": 1,
    "regions": 1,
    "grids": 1,
    "patches": 1,
    "entities": 1,
    "subjects": 1,
    "sentences": 1,
    "words": 1,
    "similarity": 1,
    "images": 1,
    "topics": 1,
    "joint_photos": 1,
    "joint_texts": 1,
    "entailment": 1,
}
TEXTS_PER_SHARD = 4096


def _settings(stage: str, encoder: Any, **more: object) -> dict[str, object]:
    return {"version": VERSIONS[stage], "encoder": asdict(encoder), **more}


def _decoded(encoder: Any, paths: Sequence[Path]) -> Iterator[list[np.ndarray]]:
    """Yield a shard's photos batch by batch. Threads decode the later ones while the encoder works."""
    pixels = shaped_pixels if getattr(encoder, "keeps_shape", False) else square_pixels
    size = PHOTOS_PER_BATCH * (1 if device().type == "cpu" else 4)
    yield from map(list, batched(in_threads(lambda path: pixels(path, encoder.size), paths), size))


@dataclass(frozen=True)
class Features:
    """Everything that the frozen encoders say about photos and texts, in the order asked."""

    cache: Cache

    def _of_photos(
        self, stage: str, encoder: Any, encode: Callable[[list[np.ndarray]], list[np.ndarray]], photos: Iterable[Path]
    ) -> list[np.ndarray]:
        def compute(paths: Sequence[Path]) -> list[np.ndarray]:
            return [out for batch in _decoded(encoder, paths) for out in encode(batch)]

        paths = list(photos)
        with half_on_gpu():
            return self.cache.arrays(stage, _settings(stage, encoder), paths, file_digests(paths), compute)

    def _of_texts(self, stage: str, encoder: Any, texts: Iterable[str], **more: object) -> list[np.ndarray]:
        texts = list(texts)
        keys = [fingerprint(text) for text in texts]
        return self.cache.arrays(stage, _settings(stage, encoder, **more), texts, keys, encoder, TEXTS_PER_SHARD)

    def detections(self, detector: Detector | MaskRcnnDetector, photos: Iterable[Path]) -> list[Detections]:
        """Return all of the detector's guesses for each photo."""
        found = self._of_photos("detections", detector, detector, photos)
        return [Detections(rows[:, :4], rows[:, 4], rows[:, 5].astype(int)) for rows in found]

    def regions(
        self, encoder: RegionVectors, photos: Iterable[Path], boxes: Iterable[Boxes], view: View = PLAIN
    ) -> list[np.ndarray]:
        """Return for each photo a vector per box and, last, one for the whole image."""

        def compute(items: Sequence[tuple[Path, Boxes]]) -> list[np.ndarray]:
            vectors: list[np.ndarray] = []
            for batch in _decoded(encoder, [path for path, _ in items]):
                its = zip(batch, items[len(vectors) :], strict=False)
                seen = [view.apply(pixels, b, int(file_digest(p)[:8], 16)) for pixels, (p, b) in its]
                vectors += encoder([pixels for pixels, _ in seen], [moved for _, moved in seen])
            return vectors

        items = list(zip(photos, boxes, strict=True))
        digests = file_digests([path for path, _ in items])
        keys = [fingerprint(digest, each.tolist()) for digest, (_, each) in zip(digests, items, strict=True)]
        with half_on_gpu():
            return self.cache.arrays("regions", _settings("regions", encoder, view=asdict(view)), items, keys, compute)

    def grids(self, encoder: RegionVectors, photos: Iterable[Path]) -> list[np.ndarray]:
        """Return each photo's 49 grid cells."""
        return self._of_photos("grids", encoder, encoder.grids, photos)

    def patches(self, encoder: PatchEncoder, photos: Iterable[Path]) -> list[np.ndarray]:
        """Return each photo's patch vectors."""
        return self._of_photos("patches", encoder, encoder, photos)

    def images(self, encoder: ImageEncoder, photos: Iterable[Path]) -> list[np.ndarray]:
        """Return each photo's one vector, (1, dim)."""
        return self._of_photos("images", encoder, encoder, photos)

    def entities(self, tagger: Tagger, texts: Iterable[str]) -> list[list[Entity]]:
        """Return each text's named entities."""
        found = self._of_texts("entities", tagger, texts, release=version(tagger.name))
        return [[Entity(start, end, LABELS[label]) for start, end, label in rows.tolist()] for rows in found]

    def hypernyms(self, tagger: Tagger, texts: Iterable[str]) -> list[str]:
        """Return each text with its entities replaced by their labels."""
        texts = list(texts)
        return [with_hypernyms(text, found) for text, found in zip(texts, self.entities(tagger, texts), strict=True)]

    def sentences(self, encoder: SentenceEncoder | UniversalEncoder, texts: Iterable[str]) -> list[np.ndarray]:
        """Return each text's vector, (1, dim)."""
        return self._of_texts("sentences", encoder, texts)

    def subjects(self, finder: SubjectFinder, texts: Iterable[str]) -> list[Subject]:
        """Return what each phrase is about."""
        texts = list(texts)
        found = [row[0].tolist() for row in self._of_texts("subjects", finder, texts, release=version(finder.name))]
        return [Subject(t[start:end], bool(plural)) for t, (start, end, plural) in zip(texts, found, strict=True)]

    def words(self, vectors: WordVectors, texts: Iterable[str]) -> WordSequences:
        """Return each text's word vectors, (word, dim)."""
        vocabulary: dict[str, int] = {}
        words = [np.array([vocabulary.setdefault(word, len(vocabulary)) for word in split_words(t)]) for t in texts]
        return WordSequences(np.concatenate(self._of_texts("words", vectors, vocabulary)), words)

    def topics(self, finder: TopicFinder, texts: Iterable[str]) -> list[tuple[str, str]]:
        """Return each caption's subject as it is written, and as a phrase to ground: a name is just "a person"."""
        texts = list(texts)
        found = [row[0].tolist() for row in self._of_texts("topics", finder, texts, release=version(finder.name))]
        return [(t[i:j], "a person" if named else t[i:j]) for t, (i, j, named) in zip(texts, found, strict=True)]

    def joint_texts(self, encoder: JointEncoder, texts: Iterable[str]) -> list[np.ndarray]:
        """Return each text's vector in the space that it shares with photos, (1, dim)."""
        return self._of_texts("joint_texts", encoder, texts)

    def photo_fit(self, encoder: JointEncoder, photos: Iterable[Path], texts: Iterable[str]) -> np.ndarray:
        """Return how well each text describes its photo, as a cosine."""
        seen = self._of_photos("joint_photos", encoder, encoder.photos, photos)
        read = self.joint_texts(encoder, texts)
        return np.array([(a.astype(float) @ b.T).item() for a, b in zip(seen, read, strict=True)])

    def entailment(self, model: EntailmentModel, premises: Iterable[str], hypotheses: Iterable[str]) -> np.ndarray:
        """Return each pair's log-probabilities of entailment, neither and contradiction, (pair, 3)."""
        pairs = list(zip(premises, hypotheses, strict=True))
        keys = [fingerprint(pair) for pair in pairs]
        found = self.cache.arrays("entailment", _settings("entailment", model), pairs, keys, model)
        return np.array(found).reshape(len(pairs), 3)

    def similarity(
        self, model: SimilarityModel | CosineSimilarity, firsts: Iterable[str], seconds: Iterable[str]
    ) -> np.ndarray:
        """Return each pair's similarity (COSMOS Eq. 3)."""
        pairs = list(zip(firsts, seconds, strict=True))
        keys = [fingerprint(pair) for pair in pairs]
        settings = _settings("similarity", model)
        scores = self.cache.arrays("similarity", settings, pairs, keys, lambda new: list(model(new)[:, None, None]))
        return np.array([score.item() for score in scores])
