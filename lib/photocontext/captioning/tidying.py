"""Rules of wording for our captioner: what makes a model's answer, or a paragraph's phrase, read as a caption."""

import re

from photocontext.captioning.phrases import POINTING
from photocontext.captioning.splits import english

FEWEST, MOST = 3, 16  # words

_PICTURE = r"(?:[\w-]+ ){0,4}?(?:photo(?:graph)?|picture|image)"
_FRAMING = re.compile(
    rf"(?i)^(?:in (?:an?|this|the) {_PICTURE},? (?:(?:we|i|you) (?:can )?see |there (?:is|are) )?"
    rf"|(?:(?:this|it) is )?(?:an?|this|the) {_PICTURE} (?:of|shows|showing|depicts|captures|features|is(?: of)?) "
    r"|(?:this|it) is (?=an? )|there (?:is|are) )"
)
_SHOWN = re.compile(
    rf"(?i) (?:(?:is|are) (?:shown|seen|pictured|visible)|can be seen)| in (?:an?|this|the) {_PICTURE}(?=\.$)"
)
_SENTENCE = re.compile(r".+?(?<!\b[A-Z])(?<!\b(?:Mt|St|No|Dr|Mr))[.!?](?= |$)")
# The model hedges when a hint is wrong, misreads lettering, and now and then says one word over and over.
_GUESS = re.compile(r"(?i)\b(?:may|might|likely|possibly|appears?)\b")
_LETTERING = re.compile(r"(?i)[\"“”]|\b(?:named|caption|reads|says|titled?|written)\b")
_STUTTER = re.compile(r"(?i)\b(\w+) \1\b")
_PLAIN_WORDS = re.compile(r"(?:[^\W_]|[ ,.'’-])+")
_POINTER_OR_COUNT = re.compile(rf"(?i)^(?:(?:{'|'.join(sorted(POINTING))}|two|three|four|many|\d[\d,]*) )+")


def tidied(answer: str) -> str:
    """Return an answer's first sentence, without such words as "A black and white photo of"."""
    answer = answer.strip('"')
    first = found[0] if (found := _SENTENCE.match(answer)) else answer
    scene = _SHOWN.sub("", _FRAMING.sub("", first))
    return scene[:1].upper() + scene[1:]


def is_sound(draft: str) -> bool:
    """Say whether a tidied answer is finished, says something, and has none of the signs of an invention."""
    is_suspect = any(sign.search(draft) for sign in (_GUESS, _LETTERING, _STUTTER))
    return draft.endswith(".") and len(draft.split()) >= FEWEST and not is_suspect


def stands_alone(phrase: str) -> bool:
    """Say whether a phrase is of a caption's length, finished, in plain words, and points at nothing before it."""
    words = phrase.lower().rstrip(".").split() or [""]
    points_back = words[0] in POINTING or not (POINTING - {"its", "their"}).isdisjoint(words)
    is_finished = not english().vocab[words[-1]].is_stop
    return FEWEST <= len(words) <= MOST and is_finished and not points_back and bool(_PLAIN_WORDS.fullmatch(phrase))


def as_hint(thing: str) -> str:
    """Return a thing without a "these" or a count, which the model would repeat. Scraps of tables give nothing."""
    return _POINTER_OR_COUNT.sub("", thing) if _PLAIN_WORDS.fullmatch(thing) else ""
