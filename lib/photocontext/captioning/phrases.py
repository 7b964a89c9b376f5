"""Our phrase picker's view of a paragraph: each stretch of it that could be a caption, and cues to how good a one."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from photocontext.captioning.names import Names, read_names

LONGEST, READ = 45, 300  # tokens: of a phrase, and of the paragraph
THINGS = 14  # noun phrases of a paragraph that are set against the photo, since each costs a pass of SigLIP
KINDS = ("noun phrase", "with what follows", "whole noun phrase", "clause", "sentence")
WHOLE = ("whole noun phrase", "clause", "sentence")
PARTS = ("PROPN", "NOUN", "ADJ", "VERB", "NUM", "ADV", "ADP", "DET", "AUX", "PRON")
ENTITIES = ({"PERSON"}, {"GPE", "LOC"}, {"FAC", "ORG", "PRODUCT", "WORK_OF_ART", "EVENT"}, {"DATE"})
POINTING = {"this", "these", "that", "those", "such", "it", "its", "they", "their"}
POINTING |= {"he", "she", "his", "her", "we", "you"}
ASIDES = re.compile(r"\s*(?:\[[^\]]{0,20}\]|\((?:see |Figure |Table )[^()]*\)|\([^()]*[a-z.], \d{4}[^()]*\))")
NUMBERED = re.compile(r"(?i)\b(?:nos?|figs?|vol|op|pt|ch|art|sec)\. \d+\w*")  # Its full stop ends no sentence.


class Phrases(NamedTuple):
    """A paragraph's candidates and its tokens, with cues for each, and the `things` that it names."""

    texts: list[str]
    cues: np.ndarray  # (phrase, cue)
    holds: np.ndarray  # (phrase, token): each of a phrase's words, once
    words: list[str]  # each token in lower case, or "" for punctuation
    word_cues: np.ndarray  # (token, cue)
    is_content: np.ndarray  # (token,)
    sentence: np.ndarray  # (token,)
    things: list[str]
    names: Names
    whole: frozenset[str]  # the texts that are a sentence, a clause, or a noun phrase with all that belongs to it


def readable(paragraph: str) -> str:
    """Return as much of a paragraph as is read, without its citations and references to figures."""
    return " ".join((ASIDES.sub("", paragraph).strip() or paragraph).split()[:READ])


def _stretches(doc: Any) -> Iterator[tuple[int, int, str]]:
    for chunk in doc.noun_chunks:
        if chunk.root.pos_ != "PRON":
            yield chunk.start, chunk.end, "noun phrase"
            last = chunk.root.right_edge.i + 1
            for later in doc.noun_chunks:
                if chunk.end < later.end < last:
                    yield chunk.start, later.end, "with what follows"
            yield chunk.start, max(last, chunk.end), "whole noun phrase"
    for token in doc:
        subjects = [child for child in token.lefts if child.dep_ in {"nsubj", "nsubjpass"}]
        ends = [child.right_edge.i + 1 for child in token.rights if child.dep_ in {"dobj", "attr", "prep", "agent"}]
        yield from ((subjects[0].left_edge.i, end, "clause") for end in ends if subjects and token.dep_ != "relcl")
    yield from ((sentence.start, sentence.end, "sentence") for sentence in doc.sents)


def _spans(doc: Any) -> dict[Any, str]:
    """Return each stretch once, less the punctuation at its ends, if its brackets and quotes are whole."""
    found = {}
    for start, end, kind in _stretches(doc):
        trailing = set(",;:-–—(") if kind == "sentence" else set(".,;:-–—(")
        while start < end and doc[end - 1].text in trailing:
            end -= 1
        while start < end and (doc[start].is_space or doc[start].text in {*".,;:-–—)"}):
            start += 1
        text = doc[start:end].text
        is_whole = (
            text.count("(") == text.count(")") and text.count("“") == text.count("”") and text.count('"') % 2 == 0
        )
        if is_whole and 0 < end - start <= LONGEST and any(map(str.isalpha, text)):
            found[start, end] = kind
    return {doc[start:end]: kind for (start, end), kind in (found or {(0, LONGEST): "sentence"}).items()}


def _things(doc: Any, again: np.ndarray) -> list[str]:
    """Return the noun phrases likeliest to be pictured: names, subjects, and what comes early or often."""

    def salience(span: Any) -> float:
        is_subject, is_date = span.root.dep_.startswith("nsubj"), span.root.ent_type_ in {"DATE", "CARDINAL"}
        is_name = any(token.pos_ == "PROPN" for token in span)
        return float(
            is_name + again[span.start : span.end].max() + is_subject / 2 - 3 * is_date - span.start / len(doc)
        )

    things: dict[str, str] = {}
    for chunk in sorted((each for each in doc.noun_chunks if each.root.pos_ != "PRON"), key=salience, reverse=True):
        things.setdefault(chunk.root.lower_, chunk.text)
    return list(things.values())[:THINGS] or [doc[:LONGEST].text]


def read_phrases(doc: Any) -> Phrases:
    """Return the phrases of a parsed paragraph. There is at least one."""
    spans, starts = _spans(doc), [sentence.start for sentence in doc.sents]
    words = ["" if token.is_punct or token.is_space else token.lower_ for token in doc]
    is_content = np.array([bool(word) and not token.is_stop for word, token in zip(words, doc, strict=True)])
    sentence, stems = np.searchsorted(starts, range(len(doc)), "right") - 1, Counter(each.lower_[:6] for each in doc)
    # What a paragraph repeats is its topic.
    again = is_content * np.array([token.is_alpha * np.log(stems[token.lower_[:6]]) for token in doc])
    is_name, tags = np.array([token.pos_ == "PROPN" for token in doc]), Counter(token.tag_ for token in doc)
    style = [np.log(len(doc) / 100), is_name.mean(), *(tags[t] / len(doc) for t in ("VBD", "VBP", "NNS", "CD", "MD"))]

    def of_word(token: Any) -> list[float]:
        first, often = words.index(words[token.i]), np.log(words.count(words[token.i]))
        place = [np.log1p(first), sentence[first] == 0, sentence[token.i] == sentence[-1]]
        if_content = is_content[token.i] * np.array([1, often, again[token.i], *place, is_name.mean()])
        kind = [*(token.pos_ == each for each in PARTS), *(token.ent_type_ in labels for labels in ENTITIES)]
        role = [each.dep_.startswith("nsubj") for each in (token, token.head)]
        return [often, *if_content, *kind, *role, token.dep_ == "compound", token.dep_ == "pobj", *style]

    def of_phrase(span: Any, kind: str) -> list[float]:
        own, number, length = slice(span.start, span.end), sentence[span.start], np.log(len(span) / 8)
        # An encyclopedia's captions are short and a textbook's long, and the paragraph's style tells which this is.
        size = [length**2, *(length * np.array([1, *style])), is_content[own].mean(), len(span.text) / len(span)]
        place = [number == 0, number == sentence[-1], number / len(starts), span.start in starts, span.start == 0]
        topic = [again[own].mean(), again[own].max(), again[span.root.i]]
        names = [is_name[own].mean(), is_name[span.root.i], np.log1p(is_name[own].sum())]
        names += [any(token.ent_type_ in labels for token in span) for labels in ENTITIES]
        role = [span.root.dep_ in deps for deps in ({"nsubj", "nsubjpass"}, {"pobj"}, {"dobj", "attr"}, {"appos"})]
        leans = [span[0].lower_ in POINTING, any(token.lower_ in POINTING for token in span), span[0].lower_ == "the"]
        return [*size, *place, *topic, *names, *role, *leans, *(kind == each for each in KINDS)]

    holds = np.zeros((len(spans), len(doc)), bool)
    for row, span in enumerate(spans):
        holds[row, list({words[token.i]: token.i for token in span if words[token.i]}.values())] = True
    texts, cues = [span.text[0].upper() + span.text[1:] for span in spans], [of_phrase(*each) for each in spans.items()]
    word_cues = np.array(list(map(of_word, doc)), np.float32)
    whole = frozenset(text for text, kind in zip(texts, spans.values(), strict=True) if kind in WHOLE)
    about = _things(doc, again), read_names(doc), whole
    return Phrases(texts, np.array(cues, np.float32), holds, words, word_cues, is_content, sentence, *about)
