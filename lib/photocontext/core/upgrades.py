"""Results as an earlier release stored them, brought up to date as they are loaded."""

from typing import Any

import pandas as pd

from photocontext.core.statistics import covering_seeds

# What the variant "best" was, in each table that had one.
BEST = {"cosmos_grounding": "first grounder", "cosmos_best": "our checker", "cosmos_behaviour": "our checker"}
# The variants that came from one training and were stored with no seed.
UNSEEDED = {
    "cosmos_same_object": "matcher|grounder|text and boxes",
    "cosmos_best": "faithful rule",
    "cosmos_audit": "faithful rule",
    "captioning_collapse": "^(?!constant caption$|references$)",
}


def from_version_1(name: str, rows: pd.DataFrame, about: dict[str, Any]) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Return a table with intervals that cover its seeds, and today's names. No value changes, and no row goes."""
    rows = covering_seeds(rows)
    if name in UNSEEDED:
        rows.loc[rows.variant.str.contains(UNSEEDED[name]), "seeds"] = 1
    if name in BEST:
        rows["variant"] = rows.variant.str.replace(r"(^|(?<=minus ))best\b(?! available)", BEST[name], regex=True)
        rows["metric"] = rows.metric.str.replace("accuracy_if_", "right_if_")
    if name == "cosmos_behaviour":  # Each of its sets has one class.
        is_false = rows.dataset.str.match("changed |VERITE")
        rows["metric"] = rows.metric.mask(rows.metric == "accuracy", is_false.map({True: "caught", False: "passed"}))
    return rows, with_todays_settings(about)


def with_todays_settings(about: dict[str, Any]) -> dict[str, Any]:
    """Return what a table or a head of version 1 was made with, under today's names."""
    if "best_photos" not in about.get("settings", {}):
        return about
    return about | {"settings": {key.replace("best_", "grounder_"): value for key, value in about["settings"].items()}}
