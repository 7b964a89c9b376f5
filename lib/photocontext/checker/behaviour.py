"""Tests of a checker's behaviour, in the manner of CheckList (Ribeiro et al., 2020): one change at a time.

The templates dress people's descriptions of real photos in invented details. Dev and test share no photo, and no
place, name, role, event or deed. The labels follow from the templates: nobody has judged the pairs one by one.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from photocontext.core.boxes import area, intersection
from photocontext.core.files import file_digest
from photocontext.core.scores import Scores
from photocontext.datasets.rows import Split

CONFLICTS = ("changed place", "changed date", "changed person", "changed event", "changed number")
FAIR = ("paraphrase", "added detail", "a city within its country", "different objects")

# Every other entry of each list is dev's, and the rest are test's.
PLACES = (
    "Lyon/France, Osaka/Japan, Porto/Portugal, Mombasa/Kenya, Toronto/Canada, Hamburg/Germany, Mumbai/India, "
    "Seville/Spain, Brisbane/Australia, Bergen/Norway, Naples/Italy, Lima/Peru, Chicago/the United States, "
    "Manchester/England, Krakow/Poland, Recife/Brazil, Izmir/Turkey, Cebu/the Philippines, Glasgow/Scotland, "
    "Durban/South Africa, Lahore/Pakistan, Guadalajara/Mexico, Chengdu/China, Rotterdam/the Netherlands"
)
PEOPLE = (
    "Daniel Okafor, Peter Lindqvist, Alex Moreno, Sam Whitaker, Robin Castellano, Jordan Adeyemi, Chris Novak, "
    "Jamie Sutherland, Morgan Ellis, Taylor Brandt"
)
ROLES = (
    "a local teacher/a wanted bank robber, an ordinary tourist/a foreign spy, a homeless person/the prime minister, "
    "an unemployed farmer/a billionaire investor, a volunteer nurse/an escaped prisoner, a student/a rebel commander, "
    "a paid actor/a war refugee, a shop assistant/the president of the country, a bus driver/an Olympic champion, "
    "an innocent bystander/a convicted terrorist"
)
EVENTS = (
    "during a summer festival/amid the summer festivities, after a deadly earthquake/following a fatal quake, "
    "while fleeing a wildfire/while escaping a forest fire, at a wedding party/at a marriage celebration, "
    "during a protest against the government/at an anti-government demonstration, "
    "on the set of a film/during the shooting of a movie, in the aftermath of a bombing/after a bomb attack, "
    "during a charity race/at a fundraising run, at a funeral/at a burial, "
    "during a military coup/as the army seizes power, at an election rally/at a campaign event, "
    "during the evacuation of a flooded town/as a flooded town is evacuated"
)
DEEDS = (
    "waits quietly, stands in the sun, looks tired, is enjoying the day, has just arrived, is about to leave, "
    "draws the eye, stays close by, turns to look, pauses for a moment"
)
MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
NUMBERS = ("two", "three", "four", "five", "six")
AT = ("{scene} in {detail}", "In {detail}, {scene}", "{scene}, as seen in {detail}")
ONE_PERSON = re.compile(r"(?:a|the|one) (?:young |old |older )?(?:man|woman|person|guy|lady)\b(?! and)")


def _sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."


def _rewrites(one: str, two: str, is_test: bool, rng: np.random.Generator) -> Iterator[tuple[str, str, str]]:
    """Yield a pair of each kind that two descriptions of one photo allow."""

    def draw(options: str) -> list[list[str]]:
        return [each.split("/") for each in rng.choice(options.split(", ")[is_test::2], 2, replace=False)]

    def at(scene: str, detail: str) -> str:
        return str(rng.choice(AT)).format(scene=scene, detail=detail)

    (city, country), elsewhere = draw(PLACES)
    (event, reworded), (other_event, _) = draw(EVENTS)
    years, months = rng.choice(np.arange(1996 + is_test, 2025, 2), 2, replace=False), rng.choice(MONTHS, 2, False)
    dates: list[Any] = [
        years,
        [f"{m} {y}" for m, y in zip(months, years, strict=True)],
        [f"{m} {years[0]}" for m in months],
    ]
    date, other_date = map(str, dates[rng.integers(3)])
    either = str(rng.choice([one, two]))  # Half the time, someone else's words for the scene.
    yield "changed place", at(one, city), at(either, rng.choice(elsewhere))
    yield "changed date", at(one, date), at(either, other_date)
    yield "changed event", f"{one} {event}", f"{either} {other_event}"
    if subject := ONE_PERSON.match(one):
        who = [name for (name,) in draw(PEOPLE)] if rng.integers(2) else draw(ROLES)[0]
        yield "changed person", who[0] + one[subject.end() :], who[1] + one[subject.end() :]
    if (count := one.split()[0]) in NUMBERS:
        yield "changed number", one, str(rng.choice([n for n in NUMBERS if n != count])) + one.removeprefix(count)
    elif not rng.integers(4):
        few, many = rng.integers(2, 9) * 10, rng.integers(2, 9) * 1000
        yield "changed number", f"{one}, watched by {few} people", f"{one}, watched by {many:,} people"
    yield "paraphrase", f"{one} {event} in {city}", f"in {city}, {either} {reworded}"
    yield "added detail", one, str(rng.choice([at(either, f"{city}, {country}, in {date}"), f"{either} {event}"]))
    yield "a city within its country", at(one, city), at(either, country)


def _two_objects(phrases: Split, is_test: bool, rng: np.random.Generator) -> Iterator[tuple[Any, str, str, str]]:
    """Yield for each photo something about each of two single people or animals, whose true boxes lie apart."""
    rows = phrases.rows.assign(text=phrases.rows.text.str.lower())
    rows = rows[rows.text.str.match(r"(a|an|the) (?!.*\b(of|group|crowd|couple|other)\b).*[^s]$")]
    rows = rows[rows.kind.isin(["people", "animals"])] if "kind" in rows else rows
    for photo, own in rows.groupby("photo", sort=False):
        boxes, nouns = np.stack(own.target), own.text.str.split().str[-1].to_numpy()
        shared = intersection(boxes[:, None], boxes) / np.minimum.outer(area(boxes), area(boxes)).clip(1e-9)
        if len(apart := np.argwhere((shared < 0.2) & (nouns[:, None] != nouns))):
            deeds = rng.choice(DEEDS.split(", ")[is_test::2], 2, replace=False)
            yield photo, "different objects", *(own.text.iloc[rng.choice(apart)] + " " + deeds)


def _pairs(name: str, rows: Sequence[tuple[object, ...]]) -> Split:
    table = pd.DataFrame(rows, columns=["photo", "kind", "caption1", "caption2"])
    return Split(name, table.assign(out_of_context=table.kind.isin([*CONFLICTS, "miscaptioned"]), boxes=None))


def suite(name: str, descriptions: Split, phrases: Split, is_test: bool, each: int) -> Split:
    """Return up to `each` pairs of every `kind`, with the captions in a random order."""
    rng, found = np.random.default_rng(is_test), []
    for photo, own in descriptions.rows.groupby("photo", sort=False).text:
        texts = (text[0].lower() + text[1:].rstrip(" .").replace(" ,", ",") for text in rng.permutation(own))
        one, two = np.resize(list(texts), 2)
        found += [(photo, *pair) for pair in _rewrites(one, two, is_test, rng)]
    found += _two_objects(phrases, is_test, rng)
    pairs = _pairs(name, [(photo, kind, *map(_sentence, rng.permutation(texts))) for photo, kind, *texts in found])
    return replace(pairs, rows=pairs.rows.groupby("kind").head(each).reset_index(drop=True))


def described_twice(name: str, descriptions: Split, photos: int) -> Split:
    """Return two people's descriptions of each of the first photos. All are fair."""
    rng, own = np.random.default_rng(0), descriptions.first(photos).rows.groupby("photo", sort=False).text
    return _pairs(name, [(photo, "fair", *rng.permutation(texts)[:2]) for photo, texts in own if len(texts) > 1])


def with_alt_texts(name: str, posts: Split, is_test: bool) -> Split:
    """Return up to 150 captions from every other article, each with the alt text of its own photo. All are fair."""
    rows = posts.rows[(pd.factorize(posts.rows.source)[0] % 2 == is_test) & (posts.rows.description != "")]
    return _pairs(name, [(row.photo, "fair", row.caption, row.description) for row in rows.head(150).itertuples()])


def true_and_false(name: str, claims: Split, is_test: bool) -> Split:
    """Return, for every other story of VERITE, its true caption with the false one. They come with no photo."""
    stories = claims.rows.drop_duplicates(["story", "label"]).pivot(index="story", columns="label", values="caption")
    both = stories[["true", "miscaptioned"]].dropna().iloc[int(is_test) :: 2]
    return _pairs(name, [(None, "miscaptioned", *captions) for captions in both.to_numpy()])


def outcomes(pairs: Split, judged: pd.DataFrame) -> pd.DataFrame:
    """Return how a method did on each pair, from its `score` and any `verdict`. A suite's kinds stand apart.

    `caught` is for false pairs and `passed` for fair ones. Only a set that has both gives an `accuracy`.
    """
    rows, said = pairs.rows, judged.score.to_numpy() > 0.5
    kind, label = rows.get("kind", pd.Series("", rows.index)), rows.out_of_context.to_numpy()
    names = {"dataset": kind.where(kind.isin([*CONFLICTS, *FAIR]), pairs.name)}
    names["photo"] = [file_digest(photo) if photo else str(row) for row, photo in enumerate(rows.photo)]
    found = pd.DataFrame(names | {"label": label, "predicted": said, "score": judged.score, "accuracy": said == label})
    found = found.assign(caught=found.accuracy.where(label), passed=found.accuracy.where(~label))
    if "verdict" in judged:
        for verdict in ("conflict", "unsure", "fair"):
            found[f"share_{verdict}"] = judged.verdict == verdict
            found[f"right_if_{verdict}"] = found.accuracy.where(judged.verdict == verdict)
    return found


def trade_off(outcomes: pd.DataFrame) -> Scores:
    """Return the false alarms and the misses at each threshold `x`. It reads the labels, and chooses nothing."""
    fair, false = outcomes[~outcomes.label], outcomes[outcomes.label]
    steps = np.arange(0.05, 1, 0.05).round(2)
    parts = [fair.assign(x=x, false_alarms=fair.score > x) for x in steps]
    parts += [false.assign(x=x, misses=false.score <= x) for x in steps]
    return Scores(pd.concat(parts, ignore_index=True), ["false_alarms", "misses"])
