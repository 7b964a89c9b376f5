"""A weighted sum of cues with a threshold: what both of our checkers are built from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from photocontext.checker.evidence import Evidence, unordered
from photocontext.datasets.rows import Split

SMOOTHING = 0.15  # of the scores' spread


def best_threshold(scores: np.ndarray, labels: np.ndarray) -> float:
    """Return the threshold with the best accuracy, smoothed so that a few pairs beside it cannot decide."""
    candidates = np.linspace(scores.min(), scores.max(), 400)
    margins = (scores - candidates[:, None]) * np.where(labels, 1, -1) / (SMOOTHING * scores.std() + 1e-9)
    return float(candidates[expit(margins).mean(axis=1).argmax()])


@dataclass(frozen=True)
class Scale:
    """A weighted sum of cues, less a threshold. Above zero means that the captions conflict."""

    cues: Sequence[str]
    weights: Sequence[float]
    threshold: float = 0.0

    @classmethod
    def learn(cls, cues: Sequence[str], evidence: Evidence, built: Split, dev: pd.DataFrame, c: float = 0.1) -> "Scale":
        """Learn the weights from built pairs. The labels of `dev` choose one number, the threshold.

        `c` is the inverse of the penalty on the weights. A small one keeps cues that say much the same from
        crowding one another out, which pays when the real pairs differ from the built ones.
        """
        values = evidence.cues(cues, unordered(built.rows))
        spread = values.std(axis=0) + 1e-9
        fitted = LogisticRegression(C=c).fit((values - values.mean(axis=0)) / spread, built.rows.out_of_context)
        scale = cls(list(cues), (fitted.coef_[0] / np.linalg.norm(fitted.coef_) / spread).round(4).tolist())
        threshold = best_threshold(scale(evidence, unordered(dev)), dev.out_of_context.to_numpy())
        return replace(scale, threshold=round(threshold, 4))

    def __call__(self, evidence: Evidence, pairs: pd.DataFrame) -> np.ndarray:
        """Return how far each unordered pair is above the threshold."""
        return np.asarray(evidence.cues(self.cues, pairs) @ self.weights - self.threshold)

    def of(self, measured: pd.DataFrame) -> np.ndarray:
        """The same for pairs that have a column for each cue."""
        return np.asarray(measured[list(self.cues)].to_numpy(float) @ self.weights - self.threshold)
