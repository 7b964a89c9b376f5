"""Our captioner, which `caption` runs: it drafts with and without the paragraph, and keeps what fits the photo.

A fit is 100 times SigLIP 2's cosine. The bars were chosen on the books' validation chapters and on Concadia.
"""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from photocontext.captioning.metrics import unsupported
from photocontext.captioning.names import Names, read_names
from photocontext.captioning.offers import Offer
from photocontext.captioning.picker import Picker
from photocontext.captioning.tidying import as_hint, is_sound, stands_alone, tidied
from photocontext.encoders.describer import Prompt
from photocontext.encoders.features import Features
from photocontext.encoders.standard import Encoders

PLAIN = "Write a short caption for this photo."
REQUESTS = (PLAIN, "Describe what this photo shows in one sentence.")
HINTED = "This photo may show {}. " + PLAIN
PHRASES = 3  # of the picker's

ON_TOPIC = 11.0  # The best thing of another post's paragraph reaches this about once in twenty.
DESCRIPTION, HINT, PHRASE = "description", "description with a hint", "phrase"
BARS = {DESCRIPTION: 11.0, HINT: 12.0, PHRASE: 14.5}
NAMED = 14.5  # the bar for any draft that holds a name
LEADS = {
    DESCRIPTION: 0.0,
    HINT: 1.0,
    PHRASE: 2.0,
}  # The paragraph knows more than the describer, so it wins a near tie.
PORTRAIT = re.compile(r"An? (?:[\w-]+ ){0,2}(?:man|woman|boy|girl|lady|person|portrait)\b")


class Draft(NamedTuple):
    """A possible caption, of one of the three kinds, with the names in it and its fit to the photo."""

    text: str
    kind: str
    names: Names
    fit: float


class Choice(NamedTuple):
    """The drafts that are safe, best first, and whether the photo shows anything that the paragraph names."""

    drafts: list[Draft]
    on_topic: bool

    @property
    def caption(self) -> str:
        """The best draft, or nothing."""
        return self.drafts[0].text if self.drafts else ""

    @property
    def uses_paragraph(self) -> bool:
        """Whether the caption owes anything to the paragraph."""
        return bool(self.drafts) and self.drafts[0].kind != DESCRIPTION


def choose(drafts: Sequence[Draft], offer: Offer) -> list[Draft]:
    """Return the drafts that the photo bears out and whose names are safe, best first."""
    paragraph, known = " ".join(offer.phrases.words), offer.phrases.names
    is_portrait = any(PORTRAIT.match(each.text) for each in drafts if each.kind == DESCRIPTION)

    def is_safe(draft: Draft) -> bool:
        if draft.names.people or known.person_in(draft.text) or unsupported(draft.text, paragraph):
            return False
        if draft.names.all:  # Under a portrait, any name may be a person's that the tagger has missed.
            return draft.names.all <= known.all and not is_portrait and draft.fit >= NAMED
        return draft.fit >= BARS[draft.kind]

    return sorted(filter(is_safe, drafts), key=lambda each: -each.fit - LEADS[each.kind])


def things_seen(offer: Offer) -> list[str]:
    """Return the paragraph's things that seem to be in the photo, likeliest first."""
    fits = pd.Series(100 * offer.things @ offer.photo, offer.phrases.things)
    return list(fits[fits >= ON_TOPIC].sort_values(ascending=False, kind="stable").index)


def write(
    features: Features, encoders: Encoders, picker: Picker, photos: Sequence[Path], offers: Sequence[Offer]
) -> list[Choice]:
    """Return the choice for each post. Without a describer, only the picker's phrases are drafted."""
    described = _descriptions(features, encoders, photos, offers) if encoders.describer else [{}] * len(offers)
    kinds = [dict.fromkeys(_phrases(picker, offer), PHRASE) | own for offer, own in zip(offers, described, strict=True)]
    texts = list(dict.fromkeys(text for each in kinds for text in each))
    vectors = dict(zip(texts, features.joint_texts(encoders.box_joint, map(str.lower, texts)), strict=True))
    names = dict(zip(texts, map(read_names, encoders.topics.parse(texts)), strict=True))
    choices = []
    for offer, own in zip(offers, kinds, strict=True):
        drafts = [Draft(text, own[text], names[text], 100 * (vectors[text] @ offer.photo).item()) for text in own]
        has_fitting_phrase = any(each.kind == PHRASE and each.fit >= ON_TOPIC for each in drafts)
        choices.append(Choice(choose(drafts, offer), has_fitting_phrase or bool(things_seen(offer))))
    return choices


def _phrases(picker: Picker, offer: Offer) -> list[str]:
    ranked = picker.ranked(offer).index.unique()
    return [text for text in ranked if text in offer.phrases.whole and stands_alone(text)][:PHRASES]


def _descriptions(
    features: Features, encoders: Encoders, photos: Sequence[Path], offers: Sequence[Offer]
) -> list[dict[str, str]]:
    """Return each photo's descriptions with their kinds. Given a whole paragraph, the model would only repeat it."""
    groups = []
    for sight, offer in zip(features.sights(encoders.describer, photos), offers, strict=True):
        hints = [as_hint(thing) for thing in things_seen(offer) if not offer.phrases.names.person_in(thing)]
        hinted = [HINTED.format(hint) for hint in hints if hint][:1]
        groups.append([Prompt(sight, request) for request in [*hinted, *REQUESTS]])
    described = []
    for answers in features.answers(encoders.describer, groups):
        kinds = [HINT, *[DESCRIPTION] * len(REQUESTS)][-len(answers) :]
        described.append({text: kind for text, kind in zip(map(tidied, answers), kinds, strict=True) if is_sound(text)})
    return described
