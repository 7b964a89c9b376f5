"""The study summed up from its recorded results: a verdict on each of the papers' claims, and the headline numbers."""

from collections.abc import Callable, Mapping
from itertools import product
from typing import NamedTuple

import pandas as pd

from photocontext.core.results import Table, published
from photocontext.report.tables import NOT_SEEN, SEEN, Comparison, verdict, with_interval

NOT_TESTED = "not tested"

type Row = tuple[str, str, str, str]  # a table, dataset, variant and metric


def _above_chance(rows: pd.DataFrame) -> str:
    return SEEN if rows.low.iloc[0] > 0.5 else NOT_SEEN


def _reaches(printed: float, own_data: bool = False) -> Callable[[pd.DataFrame], str]:
    yes, no = ("holds", "does not hold") if own_data else (SEEN, f"{NOT_SEEN}: lower")
    return lambda rows: yes if rows.high.iloc[0] >= printed else no


class Claim(NamedTuple):
    """What a paper says, what we set against it, and where that is recorded."""

    says: str
    evidence: str
    row: Row | None = None
    judge: Callable[[pd.DataFrame], str] = verdict


def _detection(variant: str, table: str = "detection") -> Row:
    return f"cosmos_{table}", "COSMOS test", variant, "accuracy"


def _ablation(table: int, variant: str) -> Row:
    return f"cosmos_table{table}", "COSMOS test", variant, "context_accuracy"


def _flickr(posts: str, variant: str) -> Row:
    return "captioning_flickr", f"Flickr8k {posts}", variant, "cider"


CHECKPOINT, TEXT = "full rule, stored score, reference IoUs", "text alone, stored score"
CLAIMS = {
    "COSMOS": [
        Claim(
            "Matching is learnt without labels",
            "match accuracy on its photos",
            ("cosmos_matching", "COSMOS test", "with whole image", "match_accuracy"),
            _above_chance,
        ),
        Claim("Text alone gets 0.77", "its own scores, on its public rows", _detection(TEXT), _reaches(0.77, True)),
        Claim(
            "The full rule gets 0.85", "a third party's run of its checkpoint", _detection(CHECKPOINT), _reaches(0.85)
        ),
        Claim("The box test adds to text alone", "gain, in that run", _detection(f"{CHECKPOINT} minus {TEXT}")),
        Claim(
            "The same, rebuilt",
            "gain, with our matcher",
            _detection(f"full rule, stored score, stored boxes, with whole image minus {TEXT}"),
        ),
        Claim(
            "Boxes ground better than attention",
            "gain in grounding accuracy",
            ("cosmos_table2", "Entities test", "predicted boxes minus self-attention", "accuracy"),
        ),
        Claim(
            "A sentence encoder beats word vectors", "gain", _ablation(3, "sentence encoder minus word vectors + LSTM")
        ),
        Claim(
            "More data detects better",
            "gain from 10 times the photos",
            _ablation(4, "100% of the photos minus 10% of the photos"),
        ),
        Claim(
            "It beats its rivals", "gain over att-RNN, whose box test does harm", _ablation(5, "COSMOS minus att-RNN")
        ),
        Claim("Augmentation helps", "gain over hypernyms alone", _ablation(7, "all three minus hypernyms")),
    ],
    "Captioning": [
        Claim("Both inputs beat the photo alone", "gain in CIDEr", _flickr("even mix", "contextual minus image-only")),
        Claim(
            "Both inputs beat the paragraph alone", "gain in CIDEr", _flickr("even mix", "contextual minus text-only")
        ),
        Claim(
            "Overlap makes context useful",
            "gain over the photo alone, all sentences on topic",
            _flickr("4 on topic", "contextual minus image-only"),
        ),
        Claim(
            "BERT's embeddings beat learnt ones",
            "gain in CIDEr; the paper asked raters",
            _flickr("even mix", "contextual minus contextual from scratch"),
        ),
        Claim("Contextual captions of Reddit's posts score best", "needs Reddit's photos"),
        Claim("People prefer contextual captions, and those without names", "needs raters"),
    ],
}


def _variety(table: Table) -> tuple[str, str, str, str]:
    means = table.means[table.means.metric == "distinct_captions"].groupby("variant").value.mean().round(2)
    ours, *others = means[["contextual", "image-only", "text-only"]]
    evidence = "share of distinct captions, against image-only and text-only"
    shares = f"{ours:.2f} against {others[0]:.2f} and {others[1]:.2f}"
    found = SEEN if ours > max(others) else f"{NOT_SEEN}: only against one"
    return "Contextual captions are more varied", evidence, shares, found


def claims_table(tables: Mapping[str, Table]) -> Comparison:
    """Return each claim with its evidence and its verdict."""
    lines = []
    for paper, its_claims in CLAIMS.items():
        for says, evidence, row, judge in its_claims:
            ours, found = "", NOT_TESTED
            if row and row[0] in tables:
                rows = tables[row[0]].rows
                rows = rows[(rows[["dataset", "variant", "metric"]] == row[1:]).all(axis=1)]
                ours, found = with_interval(rows.iloc[0]), judge(rows)
            lines.append((paper, says, evidence, ours, found))
    if "captioning_flickr" in tables:
        lines.insert(-2, ("Captioning", *_variety(tables["captioning_flickr"])))
    frame = pd.DataFrame(lines, columns=["paper", "claim", "evidence", "ours", "verdict"]).set_index(["paper", "claim"])
    note = "Brackets hold 95% intervals. The captioning rows are on Flickr8k made into posts, with one seed."
    return Comparison(frame, note)


_RULES = {
    "text alone, stored score": "text alone, stored score",
    "full rule, authors' checkpoint": "full rule, stored score, reference IoUs",
    "full rule, our matcher": "full rule, stored score, stored boxes, with whole image",
    "text alone, our score": "text alone, our score",
    "full rule from pixels": "full rule, our score, our boxes, with whole image",
}
_GROUNDERS = {
    "largest box": "largest box (predicted)",
    "our matcher": "matcher with whole image",
    "our grounder": "best",
}

# What a row is called, and its table, dataset, variant and metric.
ROWS = {
    "Match accuracy, Flickr8k test": ("cosmos_matching", "Flickr8k test", "with whole image", "match_accuracy"),
    "Match accuracy, COSMOS photos": ("cosmos_matching", "COSMOS test", "with whole image", "match_accuracy"),
    **{f"Out of context: {name}": _detection(variant) for name, variant in _RULES.items()},
    "Out of context, test part: text alone": ("cosmos_best", "COSMOS test part", "text alone", "accuracy"),
    "Out of context, test part: our checker": ("cosmos_best", "COSMOS test part", "best", "accuracy"),
    "Out of context: the source site alone": _detection("the site is Snopes", "audit"),
    "Out of context: caption 1 alone, trained on the labels": _detection("learnt: caption 1 alone", "audit"),
    **{
        f"Grounding, {dataset}: {name}": ("cosmos_grounding", dataset, variant, "accuracy")
        for dataset, (name, variant) in product(("Entities test", "RefCOCO"), _GROUNDERS.items())
    },
    **{
        f"Captioning, CIDEr on Flickr8k as posts: {variant}": _flickr("even mix", variant)
        for variant in ("image-only", "text-only", "contextual", "pointer-generator")
    },
}


def headline_table(tables: Mapping[str, Table]) -> Comparison:
    """Return the headline_table numbers beside the paper's."""
    rows, labels = {}, set()
    for title, (name, dataset, variant, metric) in ROWS.items():
        if name in tables:
            query = f"dataset == {dataset!r} and variant == {variant!r} and metric == {metric!r}"
            ours, paper = tables[name].means.query(query), published(name).query(query)
            rows[title] = ["".join(paper.value.map("{:.2f}".format)), "".join(map(with_interval, ours.itertuples()))]
            labels.add(tables[name].about["label"])
    frame = pd.DataFrame.from_dict(rows, orient="index", columns=["paper", "ours [95% interval]"])
    return Comparison(frame, " ".join(sorted(labels)))
