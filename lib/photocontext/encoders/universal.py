"""The paper's own sentence encoder, through tensorflow-hub. Nothing else in the study imports TensorFlow."""

import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import batched
from pathlib import Path
from typing import Any

import numpy as np

from photocontext.core.errors import StudyError
from photocontext.encoders.hub import LocalModel


def _hub() -> Any:
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    with warnings.catch_warnings(action="ignore"):  # It imports the deprecated pkg_resources.
        import tensorflow as tf

        tf.config.set_visible_devices([], "GPU")  # Or it would take all of the GPU's memory at its first call.
        import tensorflow_hub

    return tensorflow_hub


@dataclass(frozen=True)
class TfHubModel:
    """A SavedModel, by its address."""

    url: str

    def folder(self) -> Path:
        """Return the model's folder, downloading it if need be."""
        try:
            return Path(_hub().resolve(self.url))
        except OSError as error:
            raise StudyError(f"{self.url} could not be downloaded ({error}). Get it there, and unpack it.") from None


USE = TfHubModel("https://tfhub.dev/google/universal-sentence-encoder/4")


@dataclass(frozen=True)
class UniversalEncoder:
    """The Universal Sentence Encoder, or any SavedModel that turns a batch of strings into vectors."""

    weights: TfHubModel | LocalModel = USE

    @cached_property
    def _model(self) -> Any:
        folder = self.weights.folder()
        try:
            return _hub().load(str(folder))
        except (OSError, ValueError):
            raise StudyError(f"{folder} is not a SavedModel. Unpack {USE.url} there.") from None

    def __call__(self, texts: Sequence[str]) -> list[np.ndarray]:
        """Return one vector for each text, (1, dim)."""
        vectors = np.concatenate([self._model(list(batch)).numpy() for batch in batched(texts, 256)])
        return list(vectors.astype(np.float16)[:, None])
