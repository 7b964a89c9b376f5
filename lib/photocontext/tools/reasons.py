"""A checker's answers, in words."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from photocontext.core.boxes import area
from photocontext.core.folders import recorded_results
from photocontext.core.results import load_table

KINDS = {"who": "people", "where": "places", "when": "dates"}
# The recorded row that says how often each method was right.
RECORDED = {"best": "best", "cosmos": "faithful rule"}


def region_in_words(box: np.ndarray) -> str:
    """Say where a box is."""
    if area(box) > 0.8:
        return "the whole photo"
    x, y = ((box[:2] + box[2:]) / 2 * 5).astype(int).clip(0, 4)
    place = f"{('top', 'top', '', 'bottom', 'bottom')[y]} {('left', 'left', '', 'right', 'right')[x]}"
    return f"the {place.strip() or 'middle'} of the photo"


def best_reasons(
    row: Any, min_overlap: float, chances: np.ndarray, names: Sequence[Mapping[str, list[str]]]
) -> list[str]:
    """Explain one row of `Checker.judge`, which also has its `similarity` and its `names` cue.

    `chances` are those of entailment, neither and contradiction, each way round.
    """
    subjects = [textwrap.shorten(subject, 60, placeholder="…") for subject in (row.subject1, row.subject2)]
    reasons = [
        f"Caption {number} is about “{subject}”, and points to {region_in_words(box)}."
        for number, subject, box in zip((1, 2), subjects, (row.box1, row.box2), strict=True)
    ]
    same = (
        "may well be one thing" if row.overlap > min_overlap else "are different things, so both captions can be true"
    )
    reasons.append(f"These {same} (overlap {row.overlap:.2f}).")
    follows, _, contradicts = chances.max(axis=0)
    if max(follows, contradicts) < 0.5:
        relation = "Neither caption follows from the other, or plainly contradicts it"
    else:
        relation = (
            "The captions contradict each other" if contradicts > follows else "One caption follows from the other"
        )
    reasons.append(f"{relation} (contradiction {contradicts:.2f}, similarity {row.similarity:.2f}).")
    for (kind, plural), conflict in zip(KINDS.items(), row.names, strict=True):
        if conflict > 0:
            reasons.append(
                f"They name different {plural}: {' against '.join(', '.join(each[kind]) for each in names)}."
            )
    verdict = "conflict" if row.conflict > 0.5 else "do not conflict"
    return [*reasons, f"On balance their words {verdict}{', but it is a close call' * bool(row.close_call)}."]


def caveat(method: str) -> str:
    """Say what an answer is worth."""
    words = "This finds conflict between two captions. It cannot tell which of them is true."
    if table := load_table(recorded_results("laptop"), "cosmos_best"):
        rows = table.means[(table.means.variant == RECORDED[method]) & (table.means.metric == "accuracy")]
        row = rows[rows.dataset == "COSMOS test part"].iloc[0]
        words += f" On {row.n} held-out pairs of the COSMOS benchmark, this method was wrong on {1 - row.value:.0%}."
    return words
