"""The few numbers that sum the study up, for the README and the first notebook."""

from collections.abc import Mapping

import pandas as pd

from photocontext.core.results import Table, published
from photocontext.report.tables import Comparison, with_interval

# What a row is called, and its table, dataset, variant and metric.
ROWS = {
    "Match accuracy, Flickr8k test": ("cosmos_matching", "Flickr8k test", "with whole image", "match_accuracy"),
    "Match accuracy, COSMOS photos": ("cosmos_matching", "COSMOS test", "with whole image", "match_accuracy"),
    **{
        f"Out of context: {name}": ("cosmos_detection", "COSMOS test", variant, "accuracy")
        for name, variant in {
            "text alone, stored score": "text alone, stored score",
            "full rule, authors' checkpoint": "full rule, stored score, reference IoUs",
            "full rule, our matcher": "full rule, stored score, stored boxes, with whole image",
            "text alone, our score": "text alone, our score",
            "full rule from pixels": "full rule, our score, our boxes, with whole image",
        }.items()
    },
    **{
        f"Out of context, test part: {name}": ("cosmos_best", "COSMOS test part", variant, "accuracy")
        for name, variant in {"text alone": "text alone", "`best` (`check`)": "best"}.items()
    },
    "Out of context: the source site alone": ("cosmos_audit", "COSMOS test", "the site is Snopes", "accuracy"),
    "Out of context: caption 1 alone, trained on the labels": (
        "cosmos_audit",
        "COSMOS test",
        "learnt: caption 1 alone",
        "accuracy",
    ),
    **{
        f"Grounding, {dataset}: {name}": ("cosmos_grounding", dataset, variant, "accuracy")
        for dataset in ("Entities test", "RefCOCO")
        for name, variant in {
            "largest box": "largest box (predicted)",
            "our matcher": "matcher with whole image",
            "`best`": "best",
        }.items()
    },
    **{
        f"Captioning, CIDEr on Flickr8k as posts: {variant}": (
            "captioning_flickr",
            "Flickr8k even mix",
            variant,
            "cider",
        )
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
            rows[title] = [
                "".join(paper.value.map("{:.2f}".format)),
                "".join(with_interval(r) for _, r in ours.iterrows()),
            ]
            labels.add(tables[name].about["label"])
    frame = pd.DataFrame.from_dict(rows, orient="index", columns=["paper", "ours [95% interval]"])
    return Comparison(frame, " ".join(sorted(labels)))
