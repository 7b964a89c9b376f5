"""What one caption asserts, by written rules on spaCy's parse: its subject, where and when, and whether it denies."""

import re
from typing import Any, NamedTuple

from photocontext.encoders.subjects import main_noun

MEDIA = r"(?:photo(?:graph)?|image|picture|video|claim|report|article|meme|quote)s?|claimed|reported|story|news"
ABOUT_A_REPORT = re.compile(rf"(?i)\b(?:{MEDIA}|rumou?r\w*|evidence|hoax\w*|caption\w*|statement\w*|it is|this is)\b")
DENIALS = re.compile(
    r"(?i)\b(?:not|no|never|fake\w*|hoax\w*|false\w*|untrue|satir\w+|parody|fabricat\w+|doctored|manipulat\w+|photoshop\w*"
    r"|digitally|altered|edited|staged|rumou?r\w*|misleading|mis(?:caption|label|attribut|identif)\w+|debunk\w+"
    r"|fiction\w*|actually|instead|in fact|in reality|unrelated)\b|\w+n[’']t\b"
)
PLACES, LOCATES = {"GPE", "LOC", "FAC"}, {"in", "at", "near", "through", "outside", "across", "over"}
UNSEEN = {"PERSON", "GPE", "LOC", "DATE"}  # No box tells these from another of their kind.
YEAR = re.compile(r"(?<![\d,.$#-])(?:1[89]|20)\d\d(?![\d-]|,\d|s\b)")
MONTH = re.compile(r"\b(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)")
LOOKS = re.compile(
    r"\b(?:black|white|brown|tan|gr[ae]y|red|orange|yellow|green|blue|purple|pink|blonde?|left|right|other|another)\b"
)


class Reading(NamedTuple):
    """A caption's parts."""

    subject: str  # as it is written
    noun: str  # the subject's head, or nothing if no box could show it: a name, or the photo itself
    places: tuple[str, ...]  # where it says that the scene is
    dates: tuple[str, ...]  # when
    names: frozenset[str]  # the words of names, but not of places and dates
    denial: str  # its first word that denies something
    is_named: bool
    is_statement: bool
    is_past: bool


def read_caption(doc: Any) -> Reading:
    """Read a parsed caption."""
    head, tags = main_noun(doc), {token.tag_ for token in doc}
    subject = doc if head is None else doc[head.left_edge.i : head.right_edge.i + 1]
    is_kind = subject[0].lower_ in {"a", "an"}  # "A Labrador" is no place.
    is_thing = head is not None and (is_kind or head.ent_type_ not in UNSEEN) and not re.fullmatch(MEDIA, head.lower_)
    proper = [token for token in doc if token.pos_ == "PROPN"]
    return Reading(
        subject.text,
        head.lower_ if is_thing else "",
        tuple(_places(doc)),
        tuple(each.text for each in doc.ents if each.label_ == "DATE" and _follows(each, {"in", "on", "during"})),
        frozenset(each.lower_ for each in proper if each.ent_type_ not in {*PLACES, "DATE"} and len(each) > 2),
        "".join(DENIALS.findall(doc.text)[:1]),
        bool(proper),
        bool(tags & {"VBD", "VBZ", "VBP", "MD"}),
        "VBD" in tags,
    )


def _follows(span: Any, words: set[str]) -> bool:
    before = [token.lower_ for token in span.doc[: span.start] if token.lower_ != "the"]
    return bool(words & set(before[-1:]))


def _places(doc: Any) -> list[str]:
    """Return the places that follow a word such as "in", each with any that follow it: "in Lyon, France"."""
    found, last = [], -2
    for each in doc.ents:
        is_place = each.label_ in PLACES or (each.label_ in {"ORG", "PERSON"} and _follows(each, {"in"}))
        if is_place and (_follows(each, LOCATES) or each.start - last <= 1):
            found.append(each.text)
            last = each.end
    return found


def other_dates(one: Reading, two: Reading) -> bool:
    """Say whether both captions give a year and share none or, in one year, both give a month and share none."""
    years, months = ([set(part.findall(" ".join(each.dates))) for each in (one, two)] for part in (YEAR, MONTH))
    return all(years) and any(all(sides) and not sides[0] & sides[1] for sides in (years, months))


def may_be_two_things(one: Reading, two: Reading) -> bool:
    """Say whether a photo could show the subjects apart: they have different nouns, or each has a colour or a side."""
    looks = [set(LOOKS.findall(each.subject.lower())) for each in (one, two)]
    openings = [re.split(r" (?:in|on|at|with|by|near|and) ", each.subject.lower())[0].split() for each in (one, two)]
    has_one_noun = one.noun in openings[1] or two.noun in openings[0] or one.noun == two.noun
    return bool(one.noun and two.noun) and (not has_one_noun or (all(looks) and looks[0] != looks[1]))
