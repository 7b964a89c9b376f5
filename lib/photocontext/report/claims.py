"""The study summed up from its recorded results: a verdict on each of the papers' claims, and the headline numbers."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from photocontext.core.results import Table, published
from photocontext.core.statistics import MINUS
from photocontext.report.tables import Comparison, with_interval
from photocontext.report.verdicts import (
    NOT_SEEN,
    SEEN,
    UNINFORMATIVE,
    collapsed,
    judged,
    rows_of,
    usual_controls,
    verdict,
)

NOT_TESTED = "not tested"

type Row = tuple[str, str, str, str]  # a table, dataset, variant and metric


def _above_chance(rows: pd.DataFrame) -> str:
    return SEEN if rows.low.iloc[0] > 0.5 else NOT_SEEN


def _reaches(printed: float, own_data: bool = False) -> Callable[[pd.DataFrame], str]:
    """Judge an accuracy that the paper prints to two digits, where chance is 0.5."""
    yes, no = ("holds", "does not hold") if own_data else (SEEN, NOT_SEEN)

    def judge(rows: pd.DataFrame) -> str:
        ours = rows.iloc[0]
        if not ours.low - 0.005 <= printed <= ours.high + 0.005:
            return f"{no}: {'lower' if ours.value < printed else 'higher'}"
        return yes if ours.low > 0.5 else f"{UNINFORMATIVE}: the interval holds chance too"

    return judge


class Claim(NamedTuple):
    """What a paper says, what we set against it, where that is recorded and, for a gain, what else must be beaten."""

    says: str
    evidence: str
    row: Row | None = None
    judge: Callable[[pd.DataFrame], str] = verdict
    controls: tuple[str, ...] = ()


def _gain(says: str, evidence: str, row: Row, *controls: str) -> Claim:
    return Claim(says, evidence, row, controls=controls or tuple(usual_controls(row[2].split(MINUS)[0], row[3])))


def _same_object(says: str, head: str) -> Claim:
    row = "cosmos_same_object", "Entities test", f"{head} minus {head}, photo swapped", "accuracy"
    return _gain(says, "same-object accuracy, gain over a swapped photo", row, f"{head}, phrases swapped")


def _detection(variant: str, table: str = "detection") -> Row:
    return f"cosmos_{table}", "COSMOS test", variant, "accuracy"


def _ablation(table: int, variant: str) -> Row:
    return f"cosmos_table{table}", "COSMOS test", variant, "context_accuracy"


def _real(variant: str, posts: str = "both corpora") -> Row:
    return "captioning_real", posts, variant, "cider"


def _context(says: str, other: str, *controls: str, posts: str = "both corpora") -> Claim:
    evidence = "gain in CIDEr" + f" over {other}, on {posts}" * (posts != "both corpora")
    return _gain(says, evidence, _real(f"contextual minus {other}", posts), *controls, "constant caption")


def _by_loss(says: str, other: str) -> Claim:
    return Claim(
        says, "fall in nats a token", ("captioning_real", "both corpora", f"{other} minus contextual", "val_loss")
    )


_WORDS, _ALL_PHOTOS = "word vectors + LSTM", "100% of the photos minus 10% of the photos"
_NO_PARAGRAPH, _NO_PHOTO = "contextual, shuffled paragraphs", "contextual, shuffled photos"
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
        _gain(
            "The box test adds to text alone",
            "gain, in that run; the form of the veto by shape was picked on these rows",
            ("cosmos_audit", "COSMOS test", "veto: the authors' box test minus no veto", "accuracy_with_veto"),
            "veto: the photo's shape",
        ),
        _gain(
            "The same, rebuilt",
            "gain, with our matcher",
            _detection(f"full rule, stored score, stored boxes, with whole image minus {TEXT}"),
            TEXT,
        ),
        _same_object("The matcher's boxes tell whether two texts mean one object", "matcher"),
        _same_object("The same, with the matcher repaired", "repaired matcher"),
        _same_object("The same, with our grounder in its place", "better grounder"),
        _gain(
            "Boxes ground better than attention",
            "gain in grounding accuracy",
            ("cosmos_table2", "Entities test", "predicted boxes minus self-attention", "accuracy"),
        ),
        _gain("A sentence encoder beats word vectors", "gain", _ablation(3, f"sentence encoder minus {_WORDS}")),
        _gain("More data detects better", "gain from 10 times the photos", _ablation(4, _ALL_PHOTOS)),
        _gain("It beats its rivals", "gain over att-RNN", _ablation(5, "COSMOS minus att-RNN")),
        _gain("Augmentation helps", "gain over hypernyms alone", _ablation(7, "all three minus hypernyms")),
    ],
    "Captioning": [
        _context("Both inputs beat the photo alone", "image-only", _NO_PARAGRAPH),
        _by_loss("The same, by the loss on the true caption", "image-only"),
        _context("Both inputs beat the paragraph alone", "text-only", _NO_PHOTO),
        _by_loss("The same, by that loss", "text-only"),
        _gain(
            "The same, with our phrase picker",
            "gain in CIDEr; its design was chosen on these posts",
            _real("phrase picker minus text-only phrase picker"),
            "phrase picker, shuffled photos",
        ),
        _context("Overlap makes context useful", "image-only", _NO_PARAGRAPH, posts="-NE-overlap"),
        _context("BERT's embeddings beat learnt ones", "contextual from scratch"),
        _gain(
            "Reddit's comments help to write the title",
            "gain in CIDEr over other posts' comments; one seed",
            ("captioning_table1", "Reddit -NE", "text-only minus text-only, shuffled paragraphs", "cider"),
            "constant caption",
        ),
        Claim("Contextual captions of Reddit's posts score best", "needs Reddit's photos"),
        Claim("People prefer contextual captions, and those without names", "needs raters"),
    ],
}


def _variety(table: Table) -> tuple[str, str, str, str]:
    means = table.means[table.means.metric == "distinct_captions"].groupby("variant").value.first().round(2)
    ours, others = means.get("contextual", np.nan), means.reindex(["image-only", "text-only"])
    says, evidence = (
        "Contextual captions are more varied",
        "share of distinct captions, against image-only and text-only",
    )
    if np.isnan([ours, *others]).any():
        return says, evidence, "", NOT_TESTED
    idle = collapsed(table, "contextual")
    unbeaten = " or ".join(others.index[others >= ours])
    shares = f"{ours:.2f} against {' and '.join(others.map('{:.2f}'.format))}"
    found = f"{NOT_SEEN}: not above {unbeaten}" if unbeaten else SEEN
    return says, evidence, shares, f"{UNINFORMATIVE}: {idle}" if idle else found


def claims_table(tables: Mapping[str, Table]) -> Comparison:
    """Return each claim with its evidence and its verdict. Demo data test none."""
    lines, tables = [], {name: table for name, table in tables.items() if table.about.get("profile") != "demo"}
    for paper, its_claims in CLAIMS.items():
        for says, evidence, row, judge, controls in its_claims:
            ours, found = "", NOT_TESTED
            if row and row[0] in tables and len(rows := rows_of(tables[row[0]], *row[1:])):
                ours = with_interval(rows.iloc[0])
                found = judged(tables[row[0]], *row[1:], controls) if controls else judge(rows)
            lines.append((paper, says, evidence, ours, found))
    if "captioning_real" in tables:
        lines.insert(-3, ("Captioning", *_variety(tables["captioning_real"])))
    frame = pd.DataFrame(lines, columns=["paper", "claim", "evidence", "ours", "verdict"]).set_index(["paper", "claim"])
    note = "Brackets hold 95% intervals. Unless Reddit is named, captioning is of Wikipedia and textbooks."
    return Comparison(frame, note)


_RULES = {
    "text alone, stored score": "text alone, stored score",
    "full rule, authors' checkpoint": "full rule, stored score, reference IoUs",
    "full rule, our matcher": "full rule, stored score, stored boxes, with whole image",
    "text alone, our score": "text alone, our score",
    "full rule from pixels": "full rule, our score, our boxes, with whole image",
}
_GROUNDERS = {
    "largest box": ("grounding", "largest box (predicted)"),
    "our matcher": ("grounding", "matcher with whole image"),
    "the matcher repaired": ("bridge", "+ DINOv2's patches as features: repaired"),
}
_SAME_OBJECT = {
    "text alone, trained on dev": "text alone",
    "our matcher": "matcher",
    "the matcher repaired": "repaired matcher",
    "our grounder": "better grounder",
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
        f"Grounding, Entities test: {name}": (f"cosmos_{table}", "Entities test", variant, "accuracy")
        for name, (table, variant) in _GROUNDERS.items()
    },
    **{
        f"Grounding, {dataset}: our grounder": ("cosmos_grounder", dataset, "better grounder", "accuracy")
        for dataset in ("Entities test", "RefCOCO test")
    },
    **{
        f"Same object, Entities test: {name}": ("cosmos_same_object", "Entities test", variant, "accuracy")
        for name, variant in _SAME_OBJECT.items()
    },
    **{
        f"Captioning, CIDEr on real captions: {variant}": _real(variant)
        for variant in ("first words", "image-only", "text-only", "contextual", "pointer-generator", "phrase picker")
    },
}


def headline_table(tables: Mapping[str, Table]) -> Comparison:
    """Return the headline numbers beside the paper's."""
    rows, labels = {}, set()
    for title, (name, dataset, variant, metric) in ROWS.items():
        if name in tables:
            query = f"dataset == {dataset!r} and variant == {variant!r} and metric == {metric!r}"
            ours, paper = tables[name].means.query(query), published(name).query(query)
            rows[title] = ["".join(paper.value.map("{:.2f}".format)), "".join(map(with_interval, ours.itertuples()))]
            labels.add(tables[name].about["label"])
    frame = pd.DataFrame.from_dict(rows, orient="index", columns=["paper", "ours [95% interval]"])
    return Comparison(frame, " ".join(sorted(labels)))
