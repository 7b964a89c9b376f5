"""The names in a paragraph, and which of them may be a person's. A photo can bear out a place, but never a face."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

TITLES = {
    *("mr", "mrs", "ms", "miss", "dr", "sir", "lord", "lady", "king", "queen", "prince", "princess", "emperor"),
    *("president", "senator", "governor", "secretary", "minister", "professor", "chief", "pope", "bishop"),
    *("general", "gen", "colonel", "col", "major", "maj", "captain", "capt", "lieutenant", "lt", "admiral", "sergeant"),
}
_WORD = re.compile(r"[^\W\d_]{2,}")


def capitalised(text: str) -> set[str]:
    """Return a text's words that start with a capital, in lower case."""
    return {word.lower() for word in _WORD.findall(text) if word[0].isupper()}


class Names(NamedTuple):
    """The words of a paragraph's names, in lower case: `all` of them, and those of its `people`."""

    all: frozenset[str]
    people: frozenset[str]
    has_several_people: bool

    def any_in(self, text: str) -> bool:
        """Say whether a text holds one of the names."""
        return not self.all.isdisjoint(capitalised(text))

    def person_in(self, text: str) -> bool:
        """Say whether a text names one of the people."""
        return not self.people.isdisjoint(capitalised(text))


def read_names(doc: Any) -> Names:
    """Return a parsed paragraph's names. A word that is once a person's is so throughout, as spaCy often misses one."""
    names = [token for token in doc if token.pos_ == "PROPN" or (token.is_title and not token.is_sent_start)]
    people = [token for token in doc if token.ent_type_ == "PERSON" and not token.is_stop]
    people += [token for token in names if token.i and doc[token.i - 1].lower_.rstrip(".") in TITLES]
    places = {token.i for token in people}
    surnames = {token.lower_ for token in people if token.i + 1 not in places and token.is_alpha}
    return Names(_words(names), _words(people), len(surnames) > 1)


def _words(tokens: Iterable[Any]) -> frozenset[str]:
    return frozenset(capitalised(" ".join(token.text for token in tokens)))
