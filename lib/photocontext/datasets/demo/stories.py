"""The words of the demo world. Its people, places and events are invented."""

from dataclasses import dataclass

import numpy as np

PEOPLE = ("Mara Quillfeather", "Tobias Wrenholt", "Ines Valdermoor", "Owen Tarrowick", "Lena Brightmarsh")
PLACES = ("Port Ansley", "Veldonia", "North Carrow", "Marlenburg", "San Torvino", "Eastmere")
GROUPS = ("the Halden Institute", "the Orrin Foundation", "Calloway Transport Ltd", "the Brackenridge Museum")
DAYS = ("Monday", "Thursday", "Saturday", "12 March", "3 October 2019")

# Three names for each thing in training, and two more that only the test split uses.
NAMES = {
    "cat": (("tabby cat", "cat", "striped cat"), ("green-eyed cat", "pet cat")),
    "cup": (("cup of coffee", "coffee cup", "espresso cup"), ("cup and saucer", "small cup of espresso")),
    "cameraman": (("cameraman", "man with a tripod", "photographer"), ("man with a camera", "press photographer")),
    "rocket": (("rocket", "white rocket", "space rocket"), ("launch rocket", "tall rocket")),
    "coins": (("set of coins", "coin collection", "hoard of coins"), ("tray of old coins", "row of silver coins")),
    "horse": (("horse", "black horse", "standing horse"), ("dark horse", "long-tailed horse")),
}

# What happened, each in two wordings that mean the same.
TRAINING_EVENTS = (
    ("went missing after a storm", "disappeared following a storm"),
    ("won first prize at the spring fair", "took the top award at the spring fair"),
    ("appeared in a television advert", "featured in a TV commercial"),
    ("drew large crowds to the harbour", "attracted many visitors to the harbour"),
    ("was blamed for a power cut", "was said to have caused a blackout"),
)
TEST_EVENTS = (
    ("was rescued from a flooded cellar", "was saved from a cellar full of water"),
    ("was turned back by border guards", "was refused entry at the border"),
    ("raised thousands for a children's hospital", "helped collect money for a children's hospital"),
    ("was at the centre of an election scandal", "was caught up in a scandal over the election"),
)
TRAINING_FORMS = (
    "A {name} {event} in {place} on {day}.",
    "{person} says that this {name} {event} in {place}.",
    "The {name} that {event}, according to {group}.",
)
TEST_FORMS = (
    "In {place}, a {name} {event}, {person} told reporters.",
    "This {name} {event} in {place}, said {person}.",
)


@dataclass(frozen=True)
class Story:
    """What is said to have happened to a thing, with where and when and who says so."""

    thing: str
    event: tuple[str, str]
    details: dict[str, str]


def pick[Option](options: tuple[Option, ...], rng: np.random.Generator) -> Option:
    """Return one of the options at random."""
    return options[rng.integers(len(options))]


def make_stories(things: list[str], test: bool, rng: np.random.Generator) -> list[Story]:
    """Return a story about each of up to four things, no two with the same event."""
    events = TEST_EVENTS if test else TRAINING_EVENTS
    options = {"person": PEOPLE, "place": PLACES, "group": GROUPS, "day": DAYS}
    return [
        Story(thing, events[event], {detail: pick(values, rng) for detail, values in options.items()})
        for thing, event in zip(things, rng.permutation(len(events)), strict=False)
    ]


def tell(story: Story, wording: int, test: bool, rng: np.random.Generator) -> str:
    """Return a news-style caption for a story, in its first or second wording."""
    form = pick(TEST_FORMS if test else TRAINING_FORMS, rng)
    return form.format(name=pick(NAMES[story.thing][test], rng), event=story.event[wording], **story.details)


def tell_twins(one: Story, rival: Story, side: str, rng: np.random.Generator) -> tuple[str, str]:
    """Return a caption that names its subject, and one that gives only its side. The photo says if they are one."""
    subjects = f"This {pick(NAMES[one.thing][True], rng)}", f"The one on the {side}"
    return f"{subjects[0]} won first prize in {rival.details['place']}.", f"{subjects[1]} came last in that contest."


def refer(thing: str, test: bool, rng: np.random.Generator) -> list[str]:
    """Return two referring expressions for a thing."""
    return [f"the {name}" for name in rng.permutation(NAMES[thing][test])[:2]]
