"""Why `check` answered as it did. The first sentence is always the one that decided."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import expit

from photocontext.checker import grounds
from photocontext.core.boxes import area


def region_in_words(box: np.ndarray) -> str:
    """Say where a box is."""
    if area(box) > 0.8:
        return "the whole photo"
    x, y = ((box[:2] + box[2:]) / 2 * 5).astype(int).clip(0, 4)
    place = f"{('top', 'top', '', 'bottom', 'bottom')[y]} {('left', 'left', '', 'right', 'right')[x]}"
    return f"the {place.strip() or 'middle'} of the photo"


def rule_reasons(row: Any, threshold: float) -> list[str]:
    """Explain the paper's rule on one pair, from its boxes, their `iou` and its `similarity`."""
    where = "the same region" if row.iou > threshold else "different regions"
    meaning = "different things" if row.similarity < threshold else "much the same"
    regions = " and ".join(dict.fromkeys(map(region_in_words, (row.box1, row.box2))))
    points = f"The captions point to {where} (IoU {row.iou:.2f}): {regions}."
    says = f"The captions say {meaning} (similarity {row.similarity:.2f})."
    return [points, says] if row.similarity < threshold else [says, points]


def checker_reasons(row: Any, numbers: Sequence[int] = (1, 2)) -> list[str]:
    """Explain one row of `Checker.judge`, whose captions go by `numbers`."""
    subjects = [f"“{textwrap.shorten(each.subject, 60, placeholder='…')}”" for each in row.read]
    regions = [region_in_words(box) for box in (row.box1, row.box2)]
    places, dates = (" against ".join(", ".join(getattr(r, part)) for r in row.read) for part in ("places", "dates"))
    chances = f"{expit(row.one_way):.2f} one way round, {expit(row.both_ways):.2f} the other"
    denier, word = max(zip(numbers, row.denials, strict=True), key=lambda each: bool(each[1]))
    topic = f"one name ({row.shared})" if row.shared else "the photo or a report of it"
    decided = {
        grounds.PLACES: f"They put the photo in different places: {places}.",
        grounds.DATES: f"They give the photo different dates: {dates}.",
        grounds.CONTRADICTION: f"The captions contradict each other ({chances}).",
        grounds.DENIAL: f"Caption {denier} disputes something (“{word}”), and does not bear out the other.",
        grounds.ONE_WAY: f"One caption seems to contradict the other ({chances}).",
        grounds.STORIES: f"They tell different stories about {topic} (similarity {row.similarity:.2f}). Read both.",
        grounds.TWO_THINGS: "They are about different things, by the photo and by how little their words share, "
        f"so both can be true: {subjects[0]} is in {regions[0]}, and {subjects[1]} in {regions[1]}.",
        grounds.FOLLOWS: f"One caption follows from the other ({expit(row.follows):.2f}).",
        grounds.WEAK: "The captions differ, but too little to count against them.",
        grounds.NOTHING: "Neither caption contradicts the other. To say different things is no conflict.",
    }[row.ground]
    if row.ground in {grounds.PLACES, grounds.DATES}:
        return [decided, "Where and when hold for the whole photo, whatever each caption is about."]
    if row.asked and row.ground != grounds.TWO_THINGS:
        return [decided, f"The photo does not set {subjects[0]} apart from {subjects[1]}: both fit {regions[0]}."]
    return [decided]
