"""The same-object test: do two phrases about a photo mean one thing? The words alone can tell much of it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.svm import SVC

from photocontext.checker.audit import FOLDS, caption_vectors
from photocontext.core.boxes import iou
from photocontext.core.errors import StudyError
from photocontext.core.files import file_digest
from photocontext.datasets.rows import Split
from photocontext.encoders.features import Features
from photocontext.encoders.standard import Encoders

APART = 0.2  # Two things count as different only if their true boxes have an IoU under this.
BIN = 0.05  # of the phrases' cosine

type Overlaps = Callable[[Split], ArrayLike]  # the IoU of the two boxes that a head chooses, for each pair


def balanced(pairs: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Keep a random choice of pairs in which, whatever the columns `by` hold, just half are the `same`."""
    drawn = pairs.sample(frac=1, random_state=0)
    strata = drawn.groupby(by).same
    fewer = np.minimum(strata.transform("sum"), strata.transform("size") - strata.transform("sum"))
    return drawn[drawn.groupby([*by, "same"]).cumcount() < fewer].sort_index(ignore_index=True)


@dataclass(frozen=True)
class SameObject:
    """Builds the test from phrases with true boxes, and the best answers that their words alone give."""

    features: Features
    encoders: Encoders

    def candidates(self, phrases: Split) -> Split:
        """Return every two wordings on one photo, of one kind, that mean one thing or two that lie apart."""
        rows = phrases.rows.rename(columns={"object": "chain", "text": "caption"})
        rows = rows.assign(caption=rows.caption.str.lower(), kind=rows.get("kind", ""))
        rows = rows.drop_duplicates(["photo", "caption", "chain"])
        rows = rows.drop_duplicates(["photo", "caption"], keep=False)  # One wording for two things means neither.
        subjects = self.features.subjects(self.encoders.subjects, rows.caption)
        rows = rows[["photo", "kind", "caption", "chain", "target"]].assign(noun=[each.noun for each in subjects])
        both = rows.merge(rows, on=["photo", "kind"], suffixes=("1", "2")).query("caption1 < caption2")
        both = both.assign(same=both.chain1 == both.chain2, boxes=None)
        both = both[both.same | (true_overlaps(Split(phrases.name, both)) < APART)]
        pairs = Split(phrases.name, both.reset_index(drop=True))
        cosine = np.einsum("pd,pd->p", *caption_vectors(pairs, self.features, self.encoders)) if len(both) else []
        return replace(pairs, rows=pairs.rows.assign(cosine=cosine, bin=np.floor(np.divide(cosine, BIN))))

    def matched(self, phrases: Split) -> Split:
        """Return pairs that are balanced within each kind and each bin of the cosine."""
        pairs = self.candidates(phrases)
        return replace(pairs, rows=balanced(pairs.rows, ["kind", "bin"]))

    def first_usable(self, parts: Iterable[tuple[Split, Split]]) -> tuple[Split, Split]:
        """Return the `matched` pairs of the first dev and test parts whose test has them on several photos."""
        for dev, test in parts:
            if len((pairs := self.matched(test)).photos) > 1:
                return self.matched(dev), pairs
        raise StudyError("Too few photos have two wordings for one thing, and a second thing. Add more phrases.")

    def _words(self, pairs: Split) -> tuple[np.ndarray, np.ndarray]:
        """Return what does not depend on the phrases' order: a few cues, and their vectors' difference and product."""
        rows, (first, second) = pairs.rows, caption_vectors(pairs, self.features, self.encoders)
        sides = [*rows.caption1, *rows.caption2], [*rows.caption2, *rows.caption1]
        chances = self.features.entailment(self.encoders.small_entailment, *sides).reshape(2, -1, 3) / 3
        plural = [each.plural for each in self.features.subjects(self.encoders.subjects, sides[0])]
        cues = [rows.cosine, rows.noun1 == rows.noun2, np.not_equal(*np.reshape(plural, (2, -1)))]
        return np.column_stack([*cues, *np.sort(chances, axis=0)]), np.hstack(
            [abs(first - second), 10 * first * second]
        )

    @staticmethod
    def can_learn(dev: Split) -> bool:
        """Say whether there are enough photos with each answer to cross-validate on."""
        return all(dev.rows.photo[dev.rows.same == answer].nunique() >= FOLDS for answer in (False, True))

    def learnt(self, dev: Split, test: Split, overlaps: Overlaps | None = None) -> np.ndarray:
        """Score `test` with the classifier that cross-validates best on `dev`: of the words, and any `overlaps`.

        Above zero means "one thing".
        """
        inputs = []
        for pairs in (dev, test):
            cues, vectors = self._words(pairs)
            cues = np.column_stack([cues, 2 * np.asarray(overlaps(pairs))]) if overlaps else cues
            inputs.append((cues, np.hstack([cues, vectors])))
        linear = [LogisticRegression(C=c, max_iter=1000) for c in (0.1, 1)]
        trees = HistGradientBoostingClassifier(max_iter=50, max_depth=3, random_state=0)
        tried = [(trees, 0), *((model, part) for model in (*linear, SVC()) for part in (0, 1))]
        folds = list(GroupKFold(FOLDS).split(dev.rows, groups=pd.factorize(dev.rows.photo)[0]))
        scores = [cross_val_score(model, inputs[0][part], dev.rows.same, cv=folds).mean() for model, part in tried]
        model, part = tried[np.argmax(scores)]
        return np.asarray(model.fit(inputs[0][part], dev.rows.same).decision_function(inputs[1][part]))


def outcomes(pairs: Split, said: dict[str, ArrayLike]) -> pd.DataFrame:
    """Return whether each variant was right on each pair, and whether it said "one thing"."""
    rows = pd.DataFrame({"dataset": pairs.name, "photo": pairs.rows.photo.map(file_digest), "label": pairs.rows.same})
    answers = {name: np.broadcast_to(each, len(rows)) for name, each in said.items()}
    return pd.concat(rows.assign(variant=n, accuracy=a == pairs.rows.same, said_same=a) for n, a in answers.items())


def true_overlaps(pairs: Split) -> np.ndarray:
    """Return the IoU of each pair's true boxes."""
    return np.array([iou(*targets) for targets in zip(pairs.rows.target1, pairs.rows.target2, strict=True)])
