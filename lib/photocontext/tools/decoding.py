"""Captions as a decoder leaves them, with special tokens and word pieces, made into plain text."""

import logging
import re
from collections.abc import Sequence

from tokenizers import decoders

log = logging.getLogger(__name__)

_SPECIAL = re.compile(
    r"<(?!/w>)/?[a-z|][\w|]*>"  # <start>, </s>, <|endoftext|>
    r"|\[(?:cls|sep|pad|unk|mask|bos|sos|eos|start|end)\]"
    r"|\b(?:start|end)seq\b",
    re.IGNORECASE,
)
_ENDS = re.compile(r"</s>|\W*(?:end|im_end|eos|eot|sep|stop).*", re.IGNORECASE)
# Marks between words. Nearly every caption of such a decoder has one, whereas "Ġ" in a few is Maltese.
_BETWEEN_WORDS = {
    "Ġ": decoders.ByteLevel(),
    "▁": decoders.Metaspace(prepend_scheme="never"),
    "</w>": decoders.BPEDecoder(),
}
# Marks inside a word: WordPiece's "sun ##set", and subword-nmt's "sun@@ set".
_INSIDE_A_WORD = {"##": re.compile(r" ##(?=\S)"), "@@": re.compile(r"(?<=\S)@@(?: |$)")}
_SPLIT_APOSTROPHE = re.compile(r"(?<=\w) ' (?=(?:s|t|d|m|re|ve|ll)\b)")  # BERT's "dog ' s"


def as_text(captions: Sequence[str], paragraphs: Sequence[str]) -> list[str]:
    """Return the captions without a decoder's marks, and warn of those found."""
    marks = [token for row in zip(captions, paragraphs, strict=True) for token in _special_tokens(*row)]
    texts = list(map(_without_special_tokens, captions, paragraphs))
    for mark, decoder in _BETWEEN_WORDS.items():
        if sum(mark in text for text in texts) > len(texts) / 2:
            marks.append(mark)
            texts = [decoder.decode(text.split()).strip() for text in texts]
    for mark, joint in _INSIDE_A_WORD.items():
        if any(joint.search(text) for text in texts):
            marks.append(mark)
            texts = [joint.sub("", text) for text in texts]
    if not marks:
        return texts
    named = " ".join(list(dict.fromkeys(marks))[:10])
    log.warning("The captions were scored up to any end token, and without a decoder's marks: %s", named)
    return [_SPLIT_APOSTROPHE.sub("'", text) for text in texts]


def _special_tokens(caption: str, paragraph: str) -> list[str]:
    """Return a caption's special tokens. What its paragraph has too, such as "<html>", is text."""
    return [token for token in _SPECIAL.findall(caption) if token.lower() not in paragraph.lower()]


def _without_special_tokens(caption: str, paragraph: str) -> str:
    """Drop the tokens, and whatever a batch went on to write after the end. Some decoders start with an end token."""
    kept, rest = "", caption
    for token in _special_tokens(caption, paragraph):
        before, _, rest = rest.partition(token)
        kept = f"{kept} {before.strip()}".strip()
        if kept and _ENDS.fullmatch(token):
            return kept
    return f"{kept} {rest.strip()}".strip()
