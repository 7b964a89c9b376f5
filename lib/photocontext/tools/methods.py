"""The ways in which `check` can decide, and what each is worth."""

from photocontext.core.errors import StudyError
from photocontext.core.folders import recorded_results
from photocontext.core.results import load_table

# The recorded row that says how often each method was right.
RECORDED = {"best": "best", "cosmos": "faithful rule"}


def find_method(name: str) -> str:
    """Return the method of that name. "auto" is the one that did better on the benchmark's dev part."""
    if name not in ("auto", *RECORDED):
        raise StudyError(f'There is no method "{name}". Choose one of auto, {", ".join(RECORDED)}.')
    return "best" if name == "auto" else name


def caveat(method: str) -> str:
    """Say what an answer is worth."""
    words = "This finds conflict between two captions. It cannot tell which of them is true."
    if table := load_table(recorded_results("laptop"), "cosmos_best"):
        rows = table.means[(table.means.variant == RECORDED[find_method(method)]) & (table.means.metric == "accuracy")]
        row = rows[rows.dataset == "COSMOS test part"].iloc[0]
        words += f" On {row.n} held-out pairs of the COSMOS benchmark, this method was wrong on {1 - row.value:.0%}."
    return words
