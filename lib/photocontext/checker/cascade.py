"""The checker that `check` runs. A flag needs a ground in the words, and then the photo may lift it."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from photocontext.checker import grounds
from photocontext.checker.clues import Clues
from photocontext.checker.evidence import Evidence, unordered
from photocontext.checker.scales import Scale
from photocontext.core.boxes import WHOLE_IMAGE, iou
from photocontext.core.files import write_file

FORMAT_VERSION = 2
PLAINLY_ONE = Scale(["gap"], [-4.0], 1.0)  # One box fits both subjects better than any two, by a margin.
STORY_CUES = ("similarity", "both_ways", "one_way", "follows", "denies", "named", "statements", "past")


def _fitted(cues: Sequence[str], measured: pd.DataFrame, labels: pd.Series) -> Scale:
    """Return a logistic regression, whose sum is the log-odds of a conflict."""
    values = measured[list(cues)].to_numpy(float)
    mean, spread = values.mean(axis=0), values.std(axis=0).clip(1e-3)
    fitted = LogisticRegression(class_weight="balanced").fit((values - mean) / spread, labels)
    weights = fitted.coef_[0] / spread
    return Scale(list(cues), weights.round(4).tolist(), round(float(weights @ mean - fitted.intercept_[0]), 4))


@dataclass(frozen=True)
class Cascade:
    """Three scales, each above zero for a conflict. With one set to None, the checker does without that step.

    `plain` is for captions that contradict each other both ways round, and `stories` for those that do less.
    `one_thing` is the paper's box test: captions about two things in the photo can both be true.
    """

    plain: Scale
    stories: Scale | None = None
    one_thing: Scale | None = None

    @classmethod
    def learn(cls, evidence: Evidence, written: pd.DataFrame, real: pd.DataFrame) -> "Cascade":
        """Fit the scales to labelled dev pairs: those `written` from templates, each of a `kind`, and `real` ones."""
        clues, rows = Clues(evidence), pd.concat([written, real], ignore_index=True)
        words, label, is_real = clues.of_words(unordered(rows)), rows.out_of_context, rows.index >= len(written)
        is_two = rows.kind == "different objects"
        plain = (~is_real & ~is_two) | (is_real & ~label)  # Many real conflicts are no contradictions.
        plain &= ~(words.other_places | words.other_dates)
        scales = (["both_ways", "one_way"], plain), (STORY_CUES, is_real)
        checker = cls(*(_fitted(cues, words[kept], label[kept]) for cues, kept in scales))
        asked = words[(checker._by_words(words)[2] & label & ~is_real) | (words.two_things & is_two)]
        if label[asked.index].nunique() < 2:  # Nothing to fit it to, so the paper's test stands as it is.
            return replace(checker, one_thing=Scale(["gap"], [-4.0]))
        seen = asked.join(clues.of_photo(asked))
        return replace(checker, one_thing=_fitted(["gap", "similarity"], seen, label[asked.index]))

    def _by_words(self, words: pd.DataFrame) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return each pair's score, its ground, and whether the photo could lift its flag."""
        plain = expit(self.plain.of(words))
        story = expit(self.stories.of(words)) if self.stories else np.zeros(len(words))
        has_one_topic = (words.shared != "") | words.about_a_report
        lesser_grounds = {
            grounds.DENIAL: words.denies,
            grounds.ONE_WAY: words.one_way > 0,
            grounds.STORIES: has_one_topic,
        }
        lesser = np.select(list(lesser_grounds.values()), list(lesser_grounds), grounds.NOTHING)
        # Saying different things is no ground at all, and two stories about one topic are at most a doubt.
        story = np.select(
            [lesser == grounds.NOTHING, (lesser == grounds.STORIES) & (story > 0.5)],
            [story * grounds.UNSURE[0], 0.5 + (story - 0.5) * 2 * (grounds.UNSURE[1] - 0.5)],
            story,
        )
        is_elsewhere = (words.other_places | words.other_dates).to_numpy()
        score = np.max([plain, story, is_elsewhere * (0.6 + 0.4 * expit(words.one_way.to_numpy()))], axis=0)
        decides = {
            grounds.PLACES: words.other_places,
            grounds.DATES: words.other_dates,
            grounds.CONTRADICTION: plain > 0.5,
        }
        flagged = np.select(list(decides.values()), list(decides), lesser)
        passed = np.select(
            [words.follows > 0, (lesser == grounds.DENIAL) | (lesser == grounds.ONE_WAY)],
            [grounds.FOLLOWS, grounds.WEAK],
            grounds.NOTHING,
        )
        can_lift = (score > 0.5) & words.two_things & words.photo.notna() & ~is_elsewhere & ~words.denies
        return score, np.where(score > 0.5, flagged, passed), can_lift.to_numpy()

    def judge(self, evidence: Evidence, rows: pd.DataFrame, boxes: bool = False) -> pd.DataFrame:
        """Return each pair's `score`, `verdict` and `ground`, with its clues in the order that the captions came in.

        The photo is looked at only where it could change the answer or, with `boxes`, always. Elsewhere both
        boxes are the whole photo.
        """
        clues = Clues(evidence)
        words = clues.of_words(unordered(rows))
        score, ground, is_asked = self._by_words(words)
        is_asked = is_asked & (self.one_thing is not None)
        found = words.assign(score=score, ground=ground, asked=is_asked, grounded=is_asked | boxes)
        chosen, asked = [np.repeat(WHOLE_IMAGE, 2, axis=0)] * len(found), found[found.grounded]
        if len(asked):
            seen = asked.join(clues.of_photo(asked))
            one_thing = expit(self.one_thing.of(seen)) if self.one_thing else np.ones(len(seen))
            # "The one on the left" is unlike any caption, whatever it means. So the boxes alone may show one thing.
            one_thing = np.maximum(one_thing, seen.points * expit(PLAINLY_ONE.of(seen)))
            for row, chance in zip(seen.itertuples(), one_thing, strict=True):
                chosen[row.Index] = row.each_alone if not row.asked else row.as_one if chance > 0.5 else row.as_two
                found.loc[row.Index, "score"] = min(row.score, chance) if row.asked else row.score
            found["ground"] = found.ground.mask(found.asked & (found.score <= 0.5), grounds.TWO_THINGS)
        ordered = {
            name: [each[::-1] if turned else each for each, turned in zip(sides, found.turned, strict=True)]
            for name, sides in {"read": found.read, "denials": found.denials, "boxes": chosen}.items()
        }
        box1, box2 = np.swapaxes(ordered.pop("boxes"), 0, 1)
        found = found.assign(**ordered, box1=list(box1), box2=list(box2), iou=iou(box1, box2))
        return found.assign(verdict=grounds.verdicts(found.score), out_of_context=found.score > 0.5)

    def save(self, path: Path, **about: Any) -> None:
        """Write the checker as JSON. `Checker.load` reads it."""
        write_file(path, json.dumps({"format_version": FORMAT_VERSION, **asdict(self), **about}, indent=1) + "\n")
