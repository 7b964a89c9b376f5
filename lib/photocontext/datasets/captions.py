"""Cleaning a news caption, as in COSMOS §B."""

import re
from functools import cache

from py3langid.langid import MODEL_FILE, LanguageIdentifier

AGENCY = (
    r"(?:AP(?: Photo)?|Associated Press|AFP|Agence France-Presse|Reuters|REUTERS|Getty(?: Images)?|EPA(?:-EFE)?"
    r"|PA(?: Wire| Media)?|AAP|Alamy(?: Stock Photo)?|Shutterstock|iStock|Bloomberg|Wikimedia Commons|Unsplash|Pexels)"
)
_WORD = r"[A-ZÀ-ÞĀ-Ž][\w'’-]*"
_NEXT_WORD = rf"(?: [A-Z]\.)?(?: (?:d[aeiu]|de[lnr]|la|v[ao]n|of|&))* {_WORD}"
NAME = rf"{_WORD}(?:{_NEXT_WORD}){{0,4}}"
_FULL_NAME = rf"{_WORD}(?:{_NEXT_WORD}){{1,3}}"
_OUTLETS = rf"(?:(?:\s?/\s?| via | for (?:the )?){NAME})"
_KIND = r"(?:file )?(?:photo(?:graph)?|image|picture|illustration)s?"
LABEL = rf"(?i:{_KIND}(?: credits?| source)?\s?:|(?:credits?|source|courtesy)\s?(?::|\.\.\.|…)|©)"
BY = rf"(?i:(?:{_KIND} (?:by|courtesy(?: of)?|via|credit|copyright)|courtesy(?= of| (?-i:[A-Z]))(?: of)?)\b)"
BREAK = r"(?:^|(?<=[.!?”\"])\s*|\s[|–—-]\s)"  # the start, the end of a sentence, or a dash
_IN_FULL = r"(?<!\b[A-Z]\.)(?<!\b[A-Z][a-z]\.)(?<!\b(?:Mrs|Gov|Sen|Rep|Gen|Rev)\.)"  # not "U.S." or "St."
_SENTENCE_END = rf"(?:(?<=[.!?”\"]){_IN_FULL}\s*|\s\|\s)"

CREDITS = re.compile(
    rf"""\s*[(\[]\s*(?:{LABEL}|{BY})[^()\[\]]*[)\]]"""  # (Photo: Ann Lee)
    rf"""|\s*[(\[](?:[^()\[\]]*/\s?|{NAME}, )?{AGENCY}(?:\s?(?:/|via )[^()\[\]]*)?[)\]]"""  # (AP Photo/Ann Lee)
    rf"""|\s*[(\[]{_FULL_NAME}{_OUTLETS}+[)\]]\.?$"""  # (Ann Lee/The Gazette)
    rf"""|{_SENTENCE_END}[(\[](?:{_FULL_NAME}(?:, {NAME})?|{NAME}{_OUTLETS}+|Supplied[^()]*)[)\]]$"""  # (Ann Lee)
    rf"""|(?:(?<=[.!?”"])\s*|\s[|–—-]\s|\s(?=[A-Z]\w*(?: \w+)?:))(?:{LABEL}|{BY}).{{0,120}}$"""  # Photograph: Ann Lee
    rf"""|\s*©.{{0,120}}$"""
    rf"""|^(?:{LABEL}|{BY})\s*{NAME}(?:{_OUTLETS}|(?:,| on) {NAME})*\.?$"""  # the same, and nothing else
    rf"""|{BREAK}(?:{NAME}(?:\s?/\s?| via | for ))*{AGENCY}{_OUTLETS}*\.?$"""  # Ann Lee/Getty Images
    rf"""|(?:{_SENTENCE_END}|^(?=.*(?:/| for The ))){_FULL_NAME}{_OUTLETS}+$"""  # Ann Lee for The Gazette
    r"""|^(?i:(?:image|media|photo) caption\b[,:]?|caption:)"""  # said for screen readers
)
_NO_CAPTION = re.compile(
    r"(?i)\W*|.*\.(jpe?g|png|gif|webp|avif|heic|svg|tiff?|bmp)|https?://\S+|\S+\.(com|org|net|co\.\w\w)\S*"  # addresses
    r"|\S*_\S*|(?-i:[a-z][a-z\d-]*)|[^\s-]+(-[^\s-]+){2,}"  # names of files
    r"|(?-i:IMG|DSC[A-Z]?|PXL|DJI|GOPR|P)[ -]?\d{4,}\S*|(screen ?shot|whatsapp image) \d.*"  # as cameras give them
    r"|((an?|the|no|alt|featured?|lead|main|hero|header|cover|stock|file|article|profile|enlarge|placeholder|untitled"
    r"|undefined|null|image|img|photo(graph)?|picture|thumbnail|caption|text|description|banner|icon|avatar"
    r"|advertisement)\b[\W\d]*)+|(image|photo)\d+|(\S+ ){0,3}logo|no photo description available\."
)
_ODDS = 20  # A few words leave room for doubt: English passes unless another language is this many times likelier.


def without_credit(caption: str) -> str:
    """Return a caption without its photo credit, from which a model would learn the outlet and not the photo."""
    return " ".join(CREDITS.sub("", " ".join(caption.split())).split())


def says_something(text: str) -> bool:
    """Say whether a text is more than a file's name, an address or a word such as "image"."""
    return not _NO_CAPTION.fullmatch(text)


def with_alt_text(caption: str, alt: str) -> list[str]:
    """Return a photo's caption and its alt text, or one of them where the other only repeats it."""
    if caption.startswith(alt) and alt and re.fullmatch(rf"\s*\({_FULL_NAME}\)", caption.removeprefix(alt)):
        return [alt]  # The name that only the caption has is the photographer's.
    return [caption] if alt.rstrip(".… ").casefold() in caption.casefold() else [caption, alt]


def is_english(caption: str) -> bool:
    """Say whether a caption may be English. Names say nothing of that, so they are not counted, and pass alone."""
    words = caption.split()
    if any(word.islower() for word in words):
        words[1:] = [word for word in words[1:] if not word[0].isupper()]
    elif caption.isascii() and len(words) < 5:
        return True
    chances = dict(_languages().rank(f" {' '.join(words).lower()} "))
    return any(map(str.isalpha, caption)) and chances["en"] * _ODDS >= max(chances.values())


@cache
def _languages() -> LanguageIdentifier:
    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
