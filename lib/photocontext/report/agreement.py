"""Whether a run's table is as close to the recorded one as another seed or number of threads would leave it.

A number *differs* if its interval and the recorded one do not meet. Between two seeds of the recorded `laptop` run,
up to 45% of a table's numbers did so, and between recordings of the demo up to 4%.
"""

import numpy as np
import pandas as pd

from photocontext.core.results import Table
from photocontext.core.statistics import KEYS

ROUNDING = 1e-6
STAND_IN_MARGIN = 0.125  # A number with no interval gets this share of itself on each side.
# The share of numbers that may differ: of those whose interval leaves out the luck of training, and of the rest.
BY_LUCK, BY_CHANCE = 0.5, 0.05


def _numbers(table: Table) -> pd.DataFrame:
    """Return a row for each number, with its range. Curves have no mean, and give their first seed."""
    rows = table.rows.assign(trainings=table.rows.groupby(KEYS, dropna=False).seed.transform("nunique"))
    rows = rows.sort_values("seed", na_position="first", kind="stable").drop_duplicates(KEYS)
    margin = (STAND_IN_MARGIN * rows.value.abs()).where(rows.metric != "count", 0)
    return rows.assign(least=rows.low.fillna(rows.value - margin), most=rows.high.fillna(rows.value + margin))


def compare(table: Table, recorded: Table | None) -> pd.DataFrame:
    """Return a table's numbers beside the recorded ones, whose columns end in `_recorded`.

    A number is `broken` if no luck can explain it: another count, or no number where the recorded run has one.
    """
    ours = _numbers(table)
    rows = ours.merge(_numbers(recorded) if recorded else ours[:0], "left", KEYS, suffixes=("", "_recorded"))
    compared = np.isfinite(rows.value_recorded)
    gap = np.maximum(rows.least - rows.most_recorded, rows.least_recorded - rows.most)
    broken = compared & (~np.isfinite(rows.value) | ((rows.metric == "count") & (gap > ROUNDING)))
    widths = (rows.most - rows.least) + (rows.most_recorded - rows.least_recorded)
    is_lucky = (rows.trainings == 1) | (rows.low.isna() & (rows.metric != "count"))
    return rows.assign(
        compared=compared,
        broken=broken,
        differs=broken | (gap > ROUNDING),
        distance=(gap / widths.clip(lower=1e-3)).mask(broken, np.inf),
        allowance=np.where(is_lucky, BY_LUCK, BY_CHANCE) * compared,
    )


def agrees(rows: pd.DataFrame) -> bool:
    """Say whether no more of a table's compared numbers differ than luck would explain."""
    return not rows.broken.any() and rows.differs.sum() <= rows.allowance.sum() + ROUNDING
