"""What the checker measures of a pair: first of its words and then, only where it could matter, of the photo."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from accelerate.utils import send_to_device
from scipy.special import logit

from photocontext.checker.evidence import Evidence
from photocontext.checker.reading import ABOUT_A_REPORT, Reading, may_be_two_things, other_dates, read_caption
from photocontext.core.boxes import area, intersection, iou
from photocontext.datasets.rows import Split
from photocontext.grounder.better import BetterGrounder, BetterInputs

SURE = 1e-3  # No chance counts as nearer than this to 0 or 1.
POINTS = re.compile(r"^\W*(?:\w+ ){1,4}(?:on|at) the (?:left|right)\b(?! of)", re.IGNORECASE | re.MULTILINE)
NO_SECOND_THING = -3.0  # the lowest `gap`


@dataclass(frozen=True)
class Clues:
    """Measures unordered pairs with the models of some `evidence`."""

    evidence: Evidence

    def _chances(self, pairs: pd.DataFrame) -> np.ndarray:
        """Return the log-odds of entailment, neither and contradiction: the lower way round, then the higher."""
        chances = np.exp(self.evidence.relations(self.evidence.encoders.entailment, pairs))
        return np.sort(logit(chances.clip(SURE, 1 - SURE)), axis=0)

    def of_words(self, pairs: pd.DataFrame) -> pd.DataFrame:
        """Return the pairs with each caption's reading, and a column for each cue."""
        self.evidence.set_aside("shaped_detector", "patches", "box_joint")
        read = [list(map(read_caption, self.evidence.encoders.topics.parse(pairs[s]))) for s in ("first", "second")]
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
            similarity=self.evidence.similarity(pairs),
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
        """Ground both subjects of pairs that have been read. Return the best way to take them as one thing, and as two.

        The `gap` is how much better two detected objects that lie apart fit the subjects than any one box fits both.
        """
        self.evidence.set_aside("entailment", "similarity")
        features, encoders = self.evidence.features, self.evidence.encoders
        texts = [read[side].subject if read[side].noun else "a person" for side in (0, 1) for read in pairs.read]
        phrases = Split("subjects", pd.DataFrame({"photo": [*pairs.photo] * 2, "text": texts}))
        head, rows = BetterGrounder(self.evidence.grounder), []
        corpus = BetterInputs(features, encoders).encode(phrases)
        for row in range(len(pairs)):
            sides = np.array([row, row + len(pairs)])
            batch = send_to_device(corpus.batch(corpus.owner[sides], sides), next(head.parameters()).device)
            one, two = head.eval().box_scores(batch).cpu().numpy()
            boxes, is_guess = corpus.boxes[corpus.owner[row]], batch.regions[0, :, head.first.dims[0]].cpu().numpy() > 0
            inside = intersection(boxes[:, None], boxes) / np.minimum.outer(area(boxes), area(boxes)).clip(1e-9)
            are_apart = (iou(boxes[:, None], boxes) <= 0.5) & (inside < 0.9) & ~is_guess & ~is_guess[:, None]
            as_two = np.where(are_apart, one[:, None] + two, -np.inf)
            gap = max(as_two.max() - (one + two).max(), NO_SECOND_THING)
            chosen = np.unravel_index(as_two.argmax(), as_two.shape)
            chosen = chosen if are_apart.any() else (one.argmax(), two.argmax())
            rows.append(
                (gap, boxes[[one.argmax(), two.argmax()]], boxes[[(one + two).argmax()] * 2], boxes[list(chosen)])
            )
        return pd.DataFrame(rows, pairs.index, ["gap", "each_alone", "as_one", "as_two"])
