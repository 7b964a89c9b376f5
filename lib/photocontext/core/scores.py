"""The per-row scores that a result table is made from, in a form that quotes no dataset and so can be recorded."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from photocontext.core.statistics import differences, parts_of, summarise

RUN = ["dataset", "variant", "x", "seed"]  # What names one model's pass over one test set.


@dataclass(frozen=True)
class Scores:
    """Outcomes, the `metrics` to make of them, and the pairs of variants to be `compared`.

    Pairs are compared on the metrics `compared_on`, or else on the first.
    """

    outcomes: pd.DataFrame
    metrics: Sequence[str]
    compared: Sequence[Sequence[str]] = ()
    compared_on: Sequence[str] = ()

    def table(self) -> pd.DataFrame:
        """Return each metric of each variant, then the paired differences."""
        rows = summarise(self.outcomes, self.metrics)
        if not self.compared:
            return rows
        pairs = [(first, second) for first, second in self.compared]
        gaps = differences(self.outcomes, pairs, self.compared_on or self.metrics[:1])
        return pd.concat([rows, gaps], ignore_index=True)

    def opaque(self) -> "Scores":
        """Keep only the metrics' parts, as numbers. A photo becomes a number too, and rows lose the dataset's order."""
        given = self.outcomes.reset_index(drop=True)
        wanted = [part for metric in [*self.metrics, *self.compared_on] for part in parts_of(metric)]
        parts = [name for name in dict.fromkeys(wanted) if name in given]  # `table` names any that is absent.
        numbers = given[parts].astype(float).round(4).astype(np.float32).dropna(how="all")
        if "label" in given and any("accuracy" in metric for metric in wanted):
            numbers["label"] = given.label.astype(np.float32)
        rows = given.reindex(index=numbers.index, columns=RUN).astype({"x": float, "seed": float})
        rows["photo"] = pd.factorize(given.photo[numbers.index].astype(str), sort=True)[0]
        run = rows.groupby(RUN, sort=False, dropna=False).ngroup()
        rows = rows.join(numbers).iloc[np.lexsort([rows.photo, run])].reset_index(drop=True)
        rows.insert(0, "id", rows.groupby(RUN, dropna=False).cumcount())
        return replace(self, outcomes=rows)
