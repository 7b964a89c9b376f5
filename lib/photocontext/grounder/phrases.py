"""Reading a phrase before it is grounded: what it is about, and where that lies from something else."""

import re
from typing import NamedTuple

# Each says where the thing meant lies from a landmark. These rules are written, not learnt.
RELATIONS = {
    "left of": r"((to|on|at|just) )?(the )?left( side)? (of|to)",
    "right of": r"((to|on|at|just) )?(the )?right( side)? of",
    "above": r"above|over|on top of",
    "below": r"below|under(neath)?|beneath",
    "in front of": r"in ?front of",
    "behind": r"behind|in back of",
    "beside": r"(right )?(next to|beside|near(est)?( to)?|close(st|r)? to)",
    "with": r"holding|carrying|riding|eating|using",
    "other than": r"other than",
}
_RELATION = re.compile("|".join(f" (?P<r{number}>{words}) " for number, words in enumerate(RELATIONS.values())))
_NO_LANDMARK = re.compile(
    r"(the |this )?(photo|picture|pic|image|screen|frame|camera|us|you|me|left|right|top|bottom|middle|cent(er|re))\b"
)
# "A group of dogs" is about dogs, but "a cup of coffee" is about a cup.
_COLLECTIVES = (
    "group|crowd|couple|pair|bunch|lot|number|team|herd|pack|flock|family|row|line|pile|stack|set|trio|one|two|three"
    "|piece|slice|half|part|side|back|front|top|bottom|left|right|body|patch|field|kind|sort|type"
)
_OF = re.compile(rf"\b(?!(?:{_COLLECTIVES})s? )(\w+) of\b")
# "A surfer" is spelt much like a surfboard, but is a person.
_DOER = re.compile(r"\b(?:(?:\w*board|\w*skat|ski|surf|bik|rid|driv|kayak|row|batt|catch|rac)er|\w*cyclist)(s?)\b")
# With no article, a garment names whoever wears it: "red shirt" is a person, and "a red shirt" is a shirt.
_NICKNAME = re.compile(
    r"(?!.*\b(a|an|the|his|her|their)\b).*\b(t?shirt|jacket|coat|suit|sweater|hoodie|jersey|dress|vest|hat|cap)\b"
)


# Words that say where a thing is. These rules are written, not learnt or tuned.
PLACES = (
    r"\bleft(most)?\b",
    r"\bright(most)?\b",
    r"(^|\b(the|at|on|very) )top\b|\btop(?= (left|right)\b)|\b(upper|highest)\b",  # "A red top" is a garment.
    r"\b(bottom|lower|lowest|closest|nearest)\b|\bfront\b(?! of)",
    r"\b(middle|center|centre)\b(?![ -]aged)",
)


class Reading(NamedTuple):
    """A phrase in its parts. With no relation, the landmark is the subject again."""

    subject: str
    relation: str
    landmark: str


def read_phrase(phrase: str) -> Reading:
    """Split "the dog to the left of a car" into "the dog", "left of" and "a car"."""
    phrase = phrase.lower()
    if other := re.match(r"(?:an|the )other (?!side\b)(\w.*)", phrase):
        return Reading(f"a {other[1]}", "other than", f"a {other[1]}")
    for found in _RELATION.finditer(phrase):
        subject, landmark = phrase[: found.start()].strip(), phrase[found.end() :].strip()
        if subject and landmark and not _NO_LANDMARK.match(landmark):
            return Reading(subject, list(RELATIONS)[int(str(found.lastgroup)[1:])], landmark)
    return Reading(phrase, "", phrase)


def plainly(phrase: str) -> str:
    """Reword a phrase in lower case so that its first noun is what it is about."""
    phrase = _DOER.sub(lambda doer: "people" if doer[1] else "person", _OF.sub(r"\1 with", phrase))
    return f"person in {phrase}" if _NICKNAME.match(phrase) else phrase


def place_words(phrase: str) -> list[bool]:
    """Return which of PLACES a phrase in lower case names."""
    return [bool(re.search(place, phrase)) for place in PLACES]


def without_places(phrase: str) -> str:
    """Return the rest of a phrase, so that "dog left" is taken to be about a dog and not about a left."""
    return " ".join(re.sub("|".join(PLACES), " ", phrase).split()) or "object"
