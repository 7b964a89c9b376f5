"""Cleaning a news caption, as in COSMOS §B."""

import re

from langdetect import DetectorFactory, LangDetectException, detect_langs

AGENCY = (
    r"(?:AP(?: Photo)?|Associated Press|AFP|Agence France-Presse|Reuters|REUTERS|Getty(?: Images)?|EPA(?:-EFE)?"
    r"|PA(?: Wire)?|Alamy|Shutterstock|Bloomberg|Wikimedia Commons|Unsplash)"
)
NAME = r"[A-Z][\w'’-]*(?: [A-Z]\.)?(?: [A-Z][\w'’-]*){0,3}"
LABEL = r"(?i:(?:photo(?:graph)?|image|picture)(?: credit| source)?\s?:|(?:credit|source)\s?(?::|\.\.\.|…)|©)"
BY = r"(?i:(?:photo(?:graph)?|image|picture) (?:by|courtesy of)\b)"
BREAK = r"(?:^|(?<=[.!?”\"])\s*|\s[|–—-]\s)"  # the start, the end of a sentence, or a dash

CREDITS = re.compile(
    rf"""\s*[(\[]\s*(?:{LABEL}|{BY})[^()\[\]]*[)\]]"""  # (Photo: Ann Lee)
    rf"""|\s*[(\[](?:[^()\[\]]*/\s?)?{AGENCY}(?:\s?(?:/|via )[^()\[\]]*)?[)\]]"""  # (AP Photo/Ann Lee)
    rf"""|(?:(?<=[.!?”"])\s*|\s[|–—-]\s)(?:{LABEL}|{BY}).{{0,120}}$|\s*©.{{0,120}}$"""  # Photograph: Ann Lee
    rf"""|^(?:{LABEL}|{BY})\s*(?:{NAME}|{AGENCY})(?:\s?/\s?{NAME})*$"""  # the same, and nothing else
    rf"""|{BREAK}(?:{NAME}\s?/\s?)*{AGENCY}(?:\s?(?:/|via )\s?{NAME})*\.?$"""  # Ann Lee/Getty Images
)


def without_credit(caption: str) -> str:
    """Return a caption without its photo credit, from which a model would learn the outlet and not the photo."""
    return " ".join(CREDITS.sub("", " ".join(caption.split())).split())


def is_english(caption: str) -> bool:
    """Say whether a caption may be English. A few words in Latin letters are too few to tell, and pass."""
    if caption.isascii() and len(caption.split()) < 5:
        return True
    DetectorFactory.seed = 0
    try:
        return any(guess.lang == "en" for guess in detect_langs(caption))
    except LangDetectException:  # It has no letters.
        return False
