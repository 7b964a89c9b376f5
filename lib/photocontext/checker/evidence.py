"""What the checker measures of a pair: first of its words and then, only where it could matter, of the photo."""

import re
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import torch
from accelerate.utils import send_to_device
from scipy.special import logit

from photocontext.checker.reading import ABOUT_A_REPORT, Reading, may_be_two_things, other_dates, read_caption
from photocontext.core.boxes import Boxes, area, intersection, iou
from photocontext.core.processes import return_freed_memory
from photocontext.datasets.pasted import clean_text
from photocontext.datasets.rows import Split
from photocontext.encoders.features import Features
from photocontext.encoders.standard import Encoders
from photocontext.grounder.cues import CueInputs
from photocontext.grounder.model import Grounder

SURE = 1e-3  # No chance counts as nearer than this to 0 or 1.
POINTS = re.compile(r"^\W*(?:\w+ ){1,4}(?:on|at) the (?:left|right)\b(?! of)", re.IGNORECASE | re.MULTILINE)
NO_SECOND_THING = -3.0  # the lowest `gap`


def unordered(rows: pd.DataFrame) -> pd.DataFrame:
    """Return `photo`, `first` and `second`, in alphabetical order, and whether that has `turned` the captions round.

    The captions are cleaned first: a link or a credit says nothing of the photo.
    """
    one, two = rows.caption1.map(clean_text).to_numpy(), rows.caption2.map(clean_text).to_numpy()
    sides = {"first": np.minimum(one, two), "second": np.maximum(one, two), "turned": one > two}
    return pd.DataFrame({"photo": rows.photo.to_numpy(), **sides})


@dataclass(frozen=True)
class Evidence:
    """Measures unordered pairs. It is given a photo and two captions, and nothing else."""

    features: Features
    grounder: Grounder
    encoders: Encoders = field(default_factory=Encoders)
    spare_memory: bool = False

    def _set_aside(self, *jobs: str) -> None:
        """With `spare_memory`, unload some encoders' weights. Each loads them again when it is next called."""
        states = [vars(getattr(self.encoders, job)) for job in jobs]
        if self.spare_memory and any("_model" in state for state in states):
            for state in states:
                state.pop("_model", None)
            return_freed_memory()

    def _chances(self, pairs: pd.DataFrame) -> np.ndarray:
        """Return the log-odds of entailment, neither and contradiction: the lower way round, then the higher."""
        one, two = list(pairs["first"]), list(pairs["second"])
        chances = np.exp(self.features.entailment(self.encoders.entailment, one + two, two + one)).reshape(2, -1, 3)
        return np.sort(logit(chances.clip(SURE, 1 - SURE)), axis=0)

    def of_words(self, pairs: pd.DataFrame) -> pd.DataFrame:
        """Return the pairs with each caption's reading, and a column for each cue."""
        self._set_aside("shaped_detector", "patches", "box_joint")
        read = [list(map(read_caption, self.encoders.topics.parse(pairs[s]))) for s in ("first", "second")]
        both, (lower, higher) = list(zip(*read, strict=True)), self._chances(pairs)
        shared = [", ".join(sorted(one.names & two.names)) for one, two in both]
        denials = [
            [
                each.denial if names or ABOUT_A_REPORT.search(text) else ""
                for each, text in zip(sides, texts, strict=True)
            ]
            for sides, names, *texts in zip(both, shared, pairs["first"], pairs["second"], strict=True)
        ]
        return pairs.assign(
            read=both,
            similarity=self.features.similarity(self.encoders.similarity, pairs["first"], pairs["second"]),
            both_ways=lower[:, 2],
            one_way=higher[:, 2],
            follows=higher[:, 0],
            shared=shared,
            about_a_report=(pairs["first"] + " | " + pairs["second"]).str.contains(ABOUT_A_REPORT),
            denials=denials,
            denies=[bool(one) != bool(two) for one, two in denials],
            named=[one.is_named and two.is_named for one, two in both],
            statements=[one.is_statement and two.is_statement for one, two in both],
            past=[one.is_past + two.is_past for one, two in both],
            other_places=self._other_places(both),
            other_dates=[other_dates(*each) for each in both],
            points=(pairs["first"] + "\n" + pairs["second"]).str.contains(POINTS),
            two_things=[may_be_two_things(*each) for each in both],
        )

    def _other_places(self, both: list[tuple[Reading, Reading]]) -> np.ndarray:
        """Say where two captions locate the scene apart. The entailment model knows that Lyon is in France."""
        sides = pd.DataFrame([[", ".join(each.places) for each in pair] for pair in both], columns=["first", "second"])
        words = sides.map(lambda places: set(re.findall(r"\w+", places.lower())) - {"the", "of"})
        is_open = np.array([bool(one and two) and not (one <= two or two <= one) for one, two in words.to_numpy()])
        if is_open.any():
            is_open[is_open] = self._chances("The photo was taken in " + sides[is_open] + ".")[0, :, 2] > logit(0.9)
        return is_open

    @torch.no_grad()
    def of_photo(self, pairs: pd.DataFrame) -> pd.DataFrame:
        """Ground both subjects of pairs that have been read, and say how far the photo sets them apart."""
        self._set_aside("entailment", "similarity")
        texts = [read[side].subject if read[side].noun else "a person" for side in (0, 1) for read in pairs.read]
        phrases = Split("subjects", pd.DataFrame({"photo": [*pairs.photo] * 2, "text": texts}))
        corpus, rows = CueInputs(self.features, self.encoders).encode(phrases), []
        for row, photo in enumerate(corpus.owner[: len(pairs)]):
            batch = corpus.batch(np.array([photo, photo]), np.array([row, row + len(pairs)]))
            scores = self.grounder.eval().box_scores(send_to_device(batch, next(self.grounder.parameters()).device))
            is_guessed = corpus.of_boxes[photo]["guessed"][:, 0] > 0
            rows.append(_one_thing_or_two(corpus.boxes[photo], is_guessed, *scores.cpu().numpy()))
        return pd.DataFrame(rows, pairs.index)


def _one_thing_or_two(boxes: Boxes, is_guessed: np.ndarray, one: np.ndarray, two: np.ndarray) -> dict[str, object]:
    """Return the best boxes for two subjects with these scores: each alone, as one thing, and as two.

    The `gap` is how much better two detected objects that lie apart fit the subjects than any one box fits both.
    """
    inside = intersection(boxes[:, None], boxes) / np.minimum.outer(area(boxes), area(boxes)).clip(1e-9)
    are_apart = (iou(boxes[:, None], boxes) <= 0.5) & (inside < 0.9) & ~is_guessed & ~is_guessed[:, None]
    as_one, as_two = one + two, np.where(are_apart, one[:, None] + two, -np.inf)
    each_alone = [one.argmax(), two.argmax()]
    apart = list(np.unravel_index(as_two.argmax(), as_two.shape)) if are_apart.any() else each_alone
    return {
        "gap": max(as_two.max() - as_one.max(), NO_SECOND_THING),
        "each_alone": boxes[each_alone],
        "as_one": boxes[[as_one.argmax(), as_one.argmax()]],
        "as_two": boxes[apart],
    }
