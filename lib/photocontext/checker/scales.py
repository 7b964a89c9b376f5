"""A weighted sum of cues with a threshold: what the checker is built from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression


@dataclass(frozen=True)
class Scale:
    """A weighted sum of cues, less a threshold. Above zero means that the captions conflict."""

    cues: Sequence[str]
    weights: Sequence[float]
    threshold: float = 0.0

    @classmethod
    def fit(cls, cues: Sequence[str], measured: pd.DataFrame, labels: pd.Series) -> "Scale":
        """Return a logistic regression, whose sum is the log-odds of a conflict."""
        values = measured[list(cues)].to_numpy(float)
        mean, spread = values.mean(axis=0), values.std(axis=0).clip(1e-3)
        fitted = LogisticRegression(class_weight="balanced").fit((values - mean) / spread, labels)
        weights = fitted.coef_[0] / spread
        return cls(list(cues), weights.round(4).tolist(), round(float(weights @ mean - fitted.intercept_[0]), 4))

    def of(self, measured: pd.DataFrame) -> np.ndarray:
        """Return how far each pair, which has a column for each cue, is above the threshold."""
        return np.asarray(measured[list(self.cues)].to_numpy(float) @ self.weights - self.threshold)
