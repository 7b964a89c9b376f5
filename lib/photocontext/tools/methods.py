"""The ways in which `check` can decide, and what each is worth."""

from photocontext.core.errors import StudyError
from photocontext.core.folders import recorded_results
from photocontext.core.results import load_table

# Each method's variant in the recorded table.
RECORDED = {"best": "our checker", "cosmos": "faithful rule"}


def find_method(name: str) -> str:
    """Return the method of that name. "auto" and "best" both mean our checker."""
    if name not in ("auto", *RECORDED):
        raise StudyError(f'There is no method "{name}". Choose one of auto, {", ".join(RECORDED)}.')
    return "best" if name == "auto" else name


def caveat(method: str) -> str:
    """Say what an answer is worth."""
    words = "This finds conflict between two captions. It cannot tell which of them is true."
    if table := load_table(recorded_results("laptop"), "cosmos_checker"):
        variant = RECORDED[find_method(method)]
        caught, passed = (table.number("COSMOS test part", variant, metric) for metric in ("caught", "passed"))
        words += (
            f" On {caught.n + passed.n} held-out pairs of the COSMOS benchmark, it missed {1 - caught.value:.0%} of the"
            f" false ones and flagged {1 - passed.value:.0%} of the fair ones. Their wording gives their labels away,"
            " so expect more errors on other captions."
        )
    return words
