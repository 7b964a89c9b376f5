"""Our first checker, stored as format version 1, and the reader of both versions."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from photocontext.checker import cascade
from photocontext.checker.evidence import Evidence, unordered
from photocontext.checker.scales import SMOOTHING as SMOOTHING
from photocontext.checker.scales import Scale as Scale
from photocontext.checker.scales import best_threshold as best_threshold
from photocontext.core.files import stored_json, write_file
from photocontext.datasets.rows import Split

FORMAT_VERSION = 1
CLOSE_CALLS = 0.25  # of the dev pairs: as many as a second look can afford at a pair a second


@dataclass(frozen=True)
class Checker:
    """A quick look at every pair, a second at those within `margin` of the threshold, and the photo's veto.

    As in the paper's Eq. 4, captions that conflict are still fair if their subjects overlap by under `min_overlap`.
    """

    quick: Scale
    second: Scale | None = None
    margin: float = 0.0
    min_overlap: float = 0.0

    def with_second_look(
        self,
        cues: Sequence[str],
        evidence: Evidence,
        built: Split,
        dev: pd.DataFrame,
        c: float = 0.1,
        share: float = CLOSE_CALLS,
    ) -> "Checker":
        """Return a checker that judges the closest `share` of the calls again, with further cues."""
        distance = np.abs(self.quick(evidence, unordered(dev)))
        margin = round(float(np.quantile(distance, share)) + 1e-4, 4)
        second = Scale.learn([*self.quick.cues, *cues], evidence, built, dev[distance < margin], c)
        return replace(self, second=second, margin=margin)

    def judge(self, evidence: Evidence, rows: pd.DataFrame) -> pd.DataFrame:
        """Return each pair's `conflict` and `score`, from 0 to 1, its verdict and, if it has a veto, its regions."""
        pairs = unordered(rows)
        above = self.quick(evidence, pairs)
        close = np.abs(above) < self.margin
        if self.second and close.any():
            above[close] = self.second(evidence, pairs[close]).clip(-self.margin, self.margin)
        found = pd.DataFrame({"conflict": expit(above), "close_call": close, "score": expit(above)})
        if self.min_overlap:
            found = found.join(evidence.regions(pairs))
            found["score"] = np.minimum(found.conflict, found.overlap * 0.5 / self.min_overlap)
            for name in ("subject", "box"):  # Back into the order that the captions came in.
                one, two = found[f"{name}1"].copy(), found[f"{name}2"].copy()
                found[f"{name}1"], found[f"{name}2"] = one.mask(pairs.turned, two), two.mask(pairs.turned, one)
        return found.assign(out_of_context=found.score > 0.5)

    def save(self, path: Path, **about: Any) -> None:
        """Write the checker as JSON."""
        write_file(path, json.dumps({"format_version": FORMAT_VERSION, **asdict(self), **about}, indent=1) + "\n")

    @classmethod
    def load(cls, path: Path) -> "Checker | cascade.Cascade":
        """Read a checker of either version."""
        fault = "is not a stored checker ({}). Restore it, or run 07b again."
        with stored_json(path, cascade.FORMAT_VERSION, fault) as stored:
            if stored["format_version"] > FORMAT_VERSION:
                scales = (stored[name] and Scale(**stored[name]) for name in ("plain", "stories", "one_thing"))
                return cascade.Cascade(*scales)
            second = stored["second"] and Scale(**stored["second"])
            return cls(Scale(**stored["quick"]), second, stored["margin"], stored["min_overlap"])
