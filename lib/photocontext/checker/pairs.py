"""The parts of the benchmark: dev to fit and choose on, and test to report on."""

from dataclasses import replace

import numpy as np
import pandas as pd

from photocontext.core.files import file_digest
from photocontext.datasets.rows import Split

SEED = 0
DEV_SHARE = 0.4


def is_dev(pairs: Split) -> np.ndarray:
    """Return which rows are dev: those of a random 40% of the photos. Copies of a photo count as one.

    Photos are numbered in the order of the file, so the rule reads no label and does not depend on their size.
    """
    photo, distinct = pd.factorize(pairs.rows.photo.map(file_digest))
    return np.random.default_rng(SEED).permutation(len(distinct))[photo] < round(DEV_SHARE * len(distinct))


def part(pairs: Split, name: str, rows: np.ndarray) -> Split:
    """Return some of the pairs under a name of their own."""
    return replace(pairs, name=name, rows=pairs.rows[rows].reset_index(drop=True))


def photo_decides(pairs: Split) -> np.ndarray:
    """Return the rows whose two captions also stand, with another photo, under the other label."""
    labels = pairs.rows.groupby(["caption1", "caption2"]).out_of_context
    return np.asarray(labels.transform("nunique") > 1)
