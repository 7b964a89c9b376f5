"""Our phrase picker's view of a paragraph: each stretch of it that could be a caption, and cues to how good a one."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

LONGEST, READ = 45, 300  # tokens: of a phrase, and of the paragraph
THINGS = 10  # noun phrases of a paragraph that are set against the photo, since each costs a pass of SigLIP
KINDS = ("noun phrase", "with what follows", "whole noun phrase", "clause", "sentence")
ENTITIES = ({"PERSON"}, {"GPE", "LOC"}, {"FAC", "ORG", "PRODUCT", "WORK_OF_ART", "EVENT"}, {"DATE"})
POINTING = {
    "this",
    "these",
    "that",
    "those",
    "such",
    "it",
    "its",
    "they",
    "their",
    "he",
    "she",
    "his",
    "her",
    "we",
    "you",
}
ASIDES = re.compile(r"\s*(?:\[[^\]]{0,20}\]|\((?:see |Figure |Table )[^()]*\)|\([^()]*[a-z.], \d{4}[^()]*\))")


class Phrases(NamedTuple):
    """A paragraph's candidates with their `cues`, (phrase, cue), and the `things` that it names.

    `holds` says which things each phrase holds, and `beside` which are in its sentence, both (phrase, thing).
    """

    texts: list[str]
    cues: np.ndarray
    things: list[str]
    holds: np.ndarray
    beside: np.ndarray


def readable(paragraph: str) -> str:
    """Return as much of a paragraph as is read, without its citations and references to figures."""
    return " ".join((ASIDES.sub("", paragraph).strip() or paragraph).split()[:READ])


def _stretches(doc: Any) -> Iterator[tuple[int, int, str]]:
    for chunk in doc.noun_chunks:
        if chunk.root.pos_ != "PRON":
            yield chunk.start, chunk.end, KINDS[0]
            last = chunk.root.right_edge.i + 1
            for later in doc.noun_chunks:
                if chunk.end < later.end < last:
                    yield chunk.start, later.end, KINDS[1]
            yield chunk.start, max(last, chunk.end), KINDS[2]
    for token in doc:
        subjects = [child for child in token.lefts if child.dep_ in {"nsubj", "nsubjpass"}]
        ends = [child.right_edge.i + 1 for child in token.rights if child.dep_ in {"dobj", "attr", "prep", "agent"}]
        yield from ((subjects[0].left_edge.i, end, KINDS[3]) for end in ends if subjects and token.dep_ != "relcl")
    yield from ((sentence.start, sentence.end, KINDS[4]) for sentence in doc.sents)


def _spans(doc: Any) -> dict[Any, str]:
    """Return each stretch once, less the punctuation at its ends, if its brackets and quotes are whole."""
    found = {}
    for start, end, kind in _stretches(doc):
        while start < end and doc[end - 1].text in {*",;:-–—(", *"." * (kind != KINDS[4])}:
            end -= 1
        text = doc[start:end].text
        is_whole = (
            text.count("(") == text.count(")") and text.count("“") == text.count("”") and text.count('"') % 2 == 0
        )
        if is_whole and 0 < end - start <= LONGEST and any(map(str.isalpha, text)):
            found[start, end] = kind
    return {doc[start:end]: kind for (start, end), kind in (found or {(0, LONGEST): KINDS[4]}).items()}


def read_phrases(doc: Any) -> Phrases:
    """Return the phrases of a parsed paragraph. There is at least one."""
    spans, starts = _spans(doc), [sentence.start for sentence in doc.sents]
    is_content = np.array([token.is_alpha and not token.is_stop for token in doc])
    counts = Counter(token.lower_[:6] for token in doc)
    again = is_content * np.log([counts[token.lower_[:6]] for token in doc])  # What a paragraph repeats is its topic.
    is_name = np.array([token.pos_ == "PROPN" for token in doc])
    tags = Counter(token.tag_ for token in doc)
    style = [np.log(len(doc)), is_name.mean(), *(tags[tag] / len(doc) for tag in ("VBD", "VBP", "NNS", "CD", "MD"))]

    def cues(span: Any, kind: str) -> list[float]:
        own, number = slice(span.start, span.end), starts.index(span[0].sent.start)
        words = {token.lower_[:6]: weight for token, weight in zip(span, again[own], strict=True)}
        size = [np.log(len(span)), np.log(len(span)) ** 2, is_content[own].mean(), len(span.text) / len(span)]
        place = [number == 0, number == len(starts) - 1, number / len(starts), span.start in starts, span.start == 0]
        topic = [again[own].mean(), again[own].max(), sum(words.values()) / len(span) ** 0.5, again[span.root.i]]
        names = [is_name[own].mean(), is_name[span.root.i], np.log1p(is_name[own].sum())]
        names += [any(token.ent_type_ in labels for token in span) for labels in ENTITIES]
        role = [span.root.dep_ in deps for deps in ({"nsubj", "nsubjpass"}, {"pobj"}, {"dobj", "attr"}, {"appos"})]
        leans = [span[0].lower_ in POINTING, any(token.lower_ in POINTING for token in span), span[0].lower_ == "the"]
        return [*size, *place, *topic, *names, *role, *leans, *(kind == each for each in KINDS), *style]

    def salience(span: Any) -> float:
        own = slice(span.start, span.end)
        is_subject, is_date = span.root.dep_.startswith("nsubj"), span.root.ent_type_ in {"DATE", "CARDINAL"}
        return float(is_name[own].any() + again[own].max() + is_subject / 2 - 3 * is_date - span.start / len(doc))

    chunks = sorted((chunk for chunk in doc.noun_chunks if chunk.root.pos_ != "PRON"), key=salience, reverse=True)
    things: dict[str, list[Any]] = {}
    for chunk in chunks or list(spans)[:1]:
        things.setdefault(chunk.root.lower_, []).append(chunk)
    kept = list(things.values())[:THINGS]
    holds, beside = (
        np.array([[any(at.start <= each.root.i < at.end for each in own) for own in kept] for at in stretches])
        for stretches in (spans, [span[0].sent for span in spans])
    )
    texts = [span.text[0].upper() + span.text[1:] for span in spans]
    values = np.array([cues(*each) for each in spans.items()], np.float32)
    return Phrases(texts, values, [own[0].text.lower() for own in kept], holds, beside)
