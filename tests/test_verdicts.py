"""Every word of a verdict follows from the numbers, so edited numbers give other words."""

from dataclasses import replace

import pytest

from photocontext.core import load_tables, recorded_results
from photocontext.report import claims_table

RECORDED = load_tables(recorded_results("laptop"))
RIVALS, BOXES = "It beats its rivals", "Boxes ground better than attention"
ACTS = ("cosmos_table5", "COSMOS", "same_box", 0.6, 0.5, 0.7)
BEATS_TEXT = ("cosmos_table5", "COSMOS", "context_accuracy", 0.9, 0.88, 0.92)
GROUNDS = ("cosmos_table2", "predicted boxes minus largest box (predicted)", "accuracy", 0.1, 0.05, 0.15)


def text_alone(*numbers):
    return "Text alone gets 0.77", [("cosmos_detection", "text alone, stored score", "accuracy", *numbers)]


def lead(*numbers):
    return RIVALS, [ACTS, BEATS_TEXT, ("cosmos_table5", "COSMOS minus att-RNN", "context_accuracy", *numbers)]


def variety(share):
    counts = {"distinct_captions": share, "distinct_words": 1000}
    return [("captioning_real", "contextual", metric, count, None, None) for metric, count in counts.items()]


@pytest.mark.parametrize(
    ("claim", "edits", "words"),
    [
        (*text_alone(0.76, 0.74, 0.79), "holds"),
        (*text_alone(0.99, 0.98, 1.0), "does not hold: higher"),
        (*text_alone(0.6, 0.55, 0.65), "does not hold: lower"),
        (*text_alone(0.5, 0.2, 0.8), "uninformative: the interval holds chance too"),
        (RIVALS, [(*ACTS[:3], 0.95, 0.9, 1.0)], "uninformative: one box for both captions in 95% of pairs"),
        (RIVALS, [ACTS], "not seen with stand-ins: not shown to beat text alone"),
        (*lead(0.1, 0.05, 0.15), "seen with stand-ins"),
        (*lead(-0.2, -0.3, -0.1), "not seen with stand-ins: reversed"),
        (*lead(0.01, -0.02, 0.04), "not seen with stand-ins: within noise"),
        (*lead(0.01, -0.2, 0.2), "uninformative: the interval holds the paper's effect too"),
        (BOXES, [(*GROUNDS[:3], 0.0, -0.1, 0.1)], "not seen with stand-ins: not shown to beat largest box (predicted)"),
        (BOXES, [GROUNDS], "seen with stand-ins"),
        ("Contextual captions are more varied", variety(0.99), "seen with stand-ins"),
        ("Contextual captions are more varied", variety(0.05), "not above image-only or text-only"),
        ("Both inputs beat the photo alone", variety(0.001), "contextual writes hardly more than one caption"),
        ("Reddit's comments help to write the title", [], "text-only writes with only 54 words"),
    ],
)
def test_a_verdict_follows_the_numbers(claim, edits, words):
    tables = dict(RECORDED)
    for name, variant, metric, *numbers in edits:
        rows = tables[name].rows.copy()
        rows.loc[(rows.variant == variant) & (rows.metric == metric), ["value", "low", "high"]] = numbers
        tables[name] = replace(tables[name], rows=rows)
    found = claims_table(tables).frame.droplevel(0).verdict[claim]
    assert words in (found, found.partition(": ")[2])


def test_a_table_that_lacks_the_row_leaves_its_claim_untested():
    verdicts = claims_table(load_tables(recorded_results("demo"))).frame.droplevel(0).verdict
    assert set(verdicts[["Text alone gets 0.77", RIVALS, "Both inputs beat the photo alone"]]) == {"not tested"}
