"""Photos of one large person or dog, with two things that Entities' annotators agree on: who it is, and an attribute.

These rules choose the photos that twins are made of. They are frozen: another rule gives another benchmark.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from photocontext.core.boxes import area, intersection, iou

LARGE = 0.08  # of the photo, for the subject's box
RIVAL = 0.25  # of the subject's box. Any other person or animal must be smaller.

# Each phrase of a twin, and the words by which the annotators say it.
PEOPLE = {"the man": "man|guy", "the woman": "woman|lady", "the boy": "boy", "the girl": "girl"}
CHILD = {"the child": "child|kid|toddler", "": "man|guy|woman|lady"}  # where nobody agrees on boy or girl
COLOURS = "red|blue|green|yellow|white|black|orange|pink|purple|brown|gray|grey|tan"
TOPS = {f"the person in {colour}": colour for colour in ("red", "blue", "green", "yellow", "white", "orange", "pink")}
HEADWEAR = {"the person in a hat": "hat|cap", "the person in a helmet": "helmet"}
HELD = {
    "the person with a ball": "ball|football|basketball",
    "the person with a bike": "bike|bicycle",
    "the person with a skateboard": "skateboard",
    "the person with a guitar": "guitar",
}
DOGS = {"the black dog": "black", "the white dog": "white", "the brown dog": "brown|tan|golden"}
CARRIED = {"the dog with a ball": "ball", "the dog with a stick": "stick"}
GROUNDS = {  # An empty phrase is never asked for: its words only spoil an agreement.
    "the dog on grass": "grass|grassy|lawn|field",
    "the dog in the snow": "snow|snowy",
    "the dog in the water": "water|lake|river|pool|pond|ocean|stream",
    "": "sand|sandy|beach|dirt|dock|shore",
}
_TOP = rf"\b(t-shirt|shirt|jacket|coat|sweater|sweatshirt|hoodie|top|dress|jersey|outfit|uniform)$|^({COLOURS})$"
_PATTERNED = r"strip|plaid|pattern|print|flower|dot|spot|check|color|dark|pale"
_SEVERAL = r"\b(two|three|four|five|several|some|group|crowd|couple|people|men|women|children|\w+[^s]s)$"

type Phrases = Sequence[Any]  # rows with a `text`, a `kind`, a `chain` and a `target`


class Subject(NamedTuple):
    """What one photo shows, in the two phrases by which twins ask for it."""

    photo: Path
    box: np.ndarray
    kind: str
    who: str
    attribute: str


def _agreed(said: Phrases, phrases: Mapping[str, str], at_least: int = 1) -> str:
    """Return the one phrase whose words were said, or nothing if there are several, or too few say it."""
    counts = {
        phrase: sum(bool(re.search(rf"\b({words})\b", each.text)) for each in said) for phrase, words in phrases.items()
    }
    found = [phrase for phrase, count in counts.items() if count]
    return found[0] if len(found) == 1 and counts[found[0]] >= at_least else ""


def _has_one_colour(said: Phrases) -> bool:
    text = re.sub(r"\b(tan|golden|yellow(?= (dog|lab)))\b", "brown", " ".join(each.text for each in said))
    return len(set(re.findall(rf"\b({COLOURS})\b", text))) == 1 and not re.search(_PATTERNED, text)


def _covering(things: Phrases, box: np.ndarray, share: float) -> Phrases:
    return [each for each in things if intersection(each.target, box) > share * area(box)]


def _of_person(named: Phrases, things: Phrases, box: np.ndarray) -> tuple[str, dict[str, str]]:
    worn = [each for each in things if each.kind == "clothing"]
    tops = {each.chain for each in _covering(worn, box, 0.2) if re.search(_TOP, each.text)}
    top = [each for each in worn if each.chain in tops]
    return _agreed(named, PEOPLE, 2) or _agreed(named, CHILD, 2), {
        "what is held": _agreed(_covering(things, box, 0.02), HELD, 2),
        "headwear": _agreed(_covering(worn, box, 0.03), HEADWEAR, 2),
        "top's colour": _agreed(top, TOPS, 1 if _has_one_colour(worn) else 2) if _has_one_colour(top) else "",
    }


def _of_dog(named: Phrases, things: Phrases, box: np.ndarray, scenery: Phrases) -> tuple[str, dict[str, str]]:
    is_plain_dog = any(each.text.endswith("dog") for each in named) and _has_one_colour(named)
    return _agreed(named, DOGS) if is_plain_dog else "", {
        "what a dog carries": _agreed(_covering(things, box, 0.01), CARRIED, 2),
        "where a dog is": _agreed(scenery, GROUNDS, 2),
    }


def _subjects_of(phrases: Phrases) -> Iterator[Subject]:
    boxed = [each for each in phrases if each.target is not None]
    alive = [each for each in boxed if each.kind in ("people", "animals")]
    if not alive:
        return
    largest = max(alive, key=lambda each: area(each.target))
    box = largest.target
    named = [each for each in alive if iou(each.target, box) > 0.8]
    has_rival = any(iou(each.target, box) <= 0.8 and area(each.target) > RIVAL * area(box) for each in alive)
    if area(box) < LARGE or has_rival or any(re.search(_SEVERAL, each.text) for each in named):
        return
    things = [each for each in boxed if each.kind not in ("people", "animals")]
    if largest.kind == "people":
        who, attributes = _of_person(named, things, box)
    else:
        who, attributes = _of_dog(named, things, box, [each for each in phrases if each.kind in ("scene", "other")])
    yield from (Subject(largest.photo, box, kind, who, each) for kind, each in attributes.items() if who and each)


def find_subjects(phrases: pd.DataFrame) -> list[Subject]:
    """Return what can be asked of each photo, given all its phrases as Entities marks them."""
    by_photo = groupby(phrases.assign(text=phrases.text.str.lower()).itertuples(), key=lambda row: row.photo)
    return [subject for _, rows in by_photo for subject in _subjects_of(list(rows))]
