"""Two tests of where a head points, each with its controls: is it the right box, and is it one box for one thing?"""

from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from photocontext.checker import same_object
from photocontext.checker.audit import swapped
from photocontext.core.errors import StudyError
from photocontext.cosmos.detection import THRESHOLD, ground_pairs
from photocontext.cosmos.grounding import control_outcomes
from photocontext.cosmos.inputs import Inputs
from photocontext.datasets.cosmos import as_captions
from photocontext.datasets.rows import Split
from photocontext.run.cosmos_lab import CosmosLab, Heads, phrase_test

SWAPPED = ", photo swapped"


@dataclass(frozen=True)
class BoxTests:
    """Phrases with true boxes, the same-object pairs made from them, and the inputs whose boxes are the controls."""

    phrases: Split
    pairs: Split
    detected: Inputs

    @classmethod
    def of(cls, lab: CosmosLab) -> "BoxTests":
        """Take the profile's own test phrases, and the first dataset that yields enough pairs."""
        builder = same_object.SameObject(lab.study.features, lab.study.grounders_encoders)
        tests = [test for _, test in lab.study.data.phrase_parts().values()]
        if not (pairs := next(filter(same_object.is_enough, map(builder.matched, tests)), None)):
            raise StudyError(same_object.TOO_FEW)
        return cls(tests[0], pairs, replace(lab.inputs, boxes="detected", regions="boxes"))

    def outcomes(self, variant: str, by_seed: Heads, inputs: Any) -> pd.DataFrame:
        """Return the heads' `accuracy` of grounding, `same_object` accuracy, and pairs that get the `same_box`."""
        parts = [phrase_test(variant, by_seed, inputs, [self.phrases]).drop(columns="same_box")]
        for name, pairs in {variant: self.pairs, variant + SWAPPED: swapped(self.pairs)}.items():
            corpus = inputs.encode(as_captions(pairs))
            for seed, head in by_seed.items():
                overlap = ground_pairs(head, corpus).iou.to_numpy()
                rows = same_object.outcomes(self.pairs, {name: overlap > THRESHOLD})
                parts.append(
                    rows.rename(columns={"accuracy": "same_object"}).assign(same_box=overlap > 0.999, seed=seed)
                )
        return pd.concat(parts, ignore_index=True)

    def controls(self) -> pd.DataFrame:
        """Return the outcomes of choosing among the detector's boxes without reading the phrase."""
        return control_outcomes(self.detected.encode(self.phrases), self.phrases, " (predicted)")
