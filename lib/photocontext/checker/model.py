"""The checker that `check` runs. A flag needs a ground in the words, and then the photo may lift it."""

import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from scipy.special import expit

from photocontext.checker import grounds
from photocontext.checker.evidence import Evidence, unordered
from photocontext.checker.scales import Scale
from photocontext.core.boxes import WHOLE_IMAGE, iou
from photocontext.core.errors import StudyError
from photocontext.core.files import stored_json, write_file

VERSION = 1  # Raise it when a change in this folder changes a fit or a score: recorded results then go stale.
FORMAT_VERSION = 2
PLAINLY_ONE = Scale(["gap"], [-4.0], 1.0)  # One box fits both subjects better than any two, by a margin.
STORY_CUES = ("similarity", "both_ways", "one_way", "follows", "denies", "named", "statements", "past")


@dataclass(frozen=True)
class Checker:
    """Three scales, each above zero for a conflict. With one set to None, the checker does without that step.

    `plain` is for captions that contradict each other both ways round, and `stories` for those that do less.
    `one_thing` is the paper's box test: captions about two things in the photo can both be true.
    """

    plain: Scale
    stories: Scale | None = None
    one_thing: Scale | None = None

    @classmethod
    def learn(cls, evidence: Evidence, written: pd.DataFrame, real: pd.DataFrame, photo: bool = True) -> "Checker":
        """Fit the scales to labelled dev pairs: those `written` from templates, each of a `kind`, and `real` ones.

        Without `photo`, it has every step and every cue but the one that looks. That is the photo's control.
        """
        rows = pd.concat([written, real], ignore_index=True)
        words, label = evidence.of_words(unordered(rows)), rows.out_of_context
        is_real, is_two = rows.index >= len(written), rows.kind == "different objects"
        is_plain = (~is_real & ~is_two) | (is_real & ~label)  # Many real conflicts are no contradictions.
        is_plain &= ~(words.other_places | words.other_dates)
        plain = Scale.fit(["both_ways", "one_way"], words[is_plain], label[is_plain])
        checker = cls(plain, Scale.fit(STORY_CUES, words[is_real], label[is_real]))
        _, _, can_lift = checker._by_words(words)
        asked = words[(can_lift & label & ~is_real) | (words.two_things & is_two)]
        if label[asked.index].nunique() < 2:  # Nothing to fit it to, so the paper's test stands as it is.
            return replace(checker, one_thing=Scale(["gap"], [-4.0]) if photo else None)
        if not photo:
            return replace(checker, one_thing=Scale.fit(["similarity"], asked, label[asked.index]))
        seen = asked.join(evidence.of_photo(asked))
        return replace(checker, one_thing=Scale.fit(["gap", "similarity"], seen, label[asked.index]))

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

    def _chance_of_one_thing(self, pairs: pd.DataFrame) -> np.ndarray:
        if self.one_thing is None:
            return np.ones(len(pairs))
        chance = expit(self.one_thing.of(pairs))
        if "gap" not in self.one_thing.cues:
            return np.asarray(chance)
        # "The one on the left" is unlike any caption, whatever it means. So the boxes alone may show one thing.
        return np.where(pairs.points, np.maximum(chance, expit(PLAINLY_ONE.of(pairs))), chance)

    def judge(self, evidence: Evidence, rows: pd.DataFrame, boxes: bool = False) -> pd.DataFrame:
        """Return each pair's `score`, `verdict` and `ground`, with its clues in the order that the captions came in.

        The photo is looked at only where it could change the answer or, with `boxes`, always. Elsewhere both
        boxes are the whole photo.
        """
        words = evidence.of_words(unordered(rows))
        score, ground, can_lift = self._by_words(words)
        is_asked = can_lift & (self.one_thing is not None)
        needs_photo = self.one_thing is not None and "gap" in self.one_thing.cues
        found = words.assign(score=score, ground=ground, asked=is_asked, grounded=(is_asked & needs_photo) | boxes)
        seen = evidence.of_photo(found[found.grounded]) if found.grounded.any() else pd.DataFrame(columns=["gap"])

        chance = np.where(is_asked, self._chance_of_one_thing(found.join(seen.gap)), 1.0)
        found["score"] = np.minimum(score, chance)
        found["ground"] = found.ground.mask(chance <= 0.5, grounds.TWO_THINGS)

        chosen = np.tile(WHOLE_IMAGE, (len(found), 2, 1))  # (pair, caption, 4)
        for row in seen.itertuples():
            if not is_asked[row.Index]:
                chosen[row.Index] = row.each_alone
            else:
                chosen[row.Index] = row.as_one if chance[row.Index] > 0.5 else row.as_two

        def as_given(sides: Any) -> list[Any]:
            return [each[::-1] if turned else each for each, turned in zip(sides, found.turned, strict=True)]

        box1, box2 = np.swapaxes(as_given(chosen), 0, 1)
        found = found.assign(read=as_given(found.read), denials=as_given(found.denials))
        found = found.assign(box1=list(box1), box2=list(box2), iou=iou(box1, box2))
        return found.assign(verdict=grounds.verdicts(found.score), out_of_context=found.score > 0.5)

    def save(self, path: Path, **about: Any) -> None:
        """Write the checker as JSON."""
        write_file(path, json.dumps({"format_version": FORMAT_VERSION, **asdict(self), **about}, indent=1) + "\n")

    @classmethod
    def load(cls, path: Path) -> "Checker | RetiredChecker":
        """Read a stored checker."""
        with stored_json(path, FORMAT_VERSION, "is not a stored checker ({}). Restore it, or run 07b again.") as stored:

            def scale(name: str) -> Any:
                return Scale(**stored[name]) if stored[name] else None

            if stored["format_version"] == 1:
                return RetiredChecker(scale("quick"), scale("second"), stored["margin"], stored["min_overlap"])
            return cls(scale("plain"), scale("stories"), scale("one_thing"))


@dataclass(frozen=True)
class RetiredChecker:
    """All that a file of format 1 holds. The models that measured its cues are no longer in the package."""

    quick: Scale
    second: Scale | None
    margin: float
    min_overlap: float

    def judge(self, *_: Any, **__: Any) -> NoReturn:
        """Say how to get one that can."""
        raise StudyError("A checker of format 1 cannot judge. Fit it again: run notebook 07b, or call `Checker.learn`.")
