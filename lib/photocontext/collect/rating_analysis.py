"""From ratings to Tables 2 to 4, the shares of §5.2 and the effects of Fig. 4.

Ratings are a table with a row for each post and a column for each model.
"""

from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np
import pandas as pd
from statsmodels.formula.api import ols

from photocontext.captioning.model import CONTEXTUAL, IMAGE_ONLY, SCRATCH, TEXT_ONLY
from photocontext.captioning.splits import VARIANTS
from photocontext.core.statistics import summarise, tidy

BASELINES = [IMAGE_ONLY.name, TEXT_ONLY.name]
SIGNIFICANT = 3  # the paper's word for a rating of this or more

# The eight models of the factorial experiment, with each factor at +1 or -1.
FACTORS = pd.DataFrame.from_dict(
    {
        f"{design.name} {variant}": (variant.startswith("+"), variant.endswith("overlap"), not design.scratch)
        for design, variant in product((CONTEXTUAL, SCRATCH), VARIANTS)
    },
    orient="index",
    columns=["NE", "overlap", "BERT"],
).map({True: 1, False: -1}.get)


def _rows(dataset: str, measures: Mapping[str, Mapping[str, pd.Series]]) -> pd.DataFrame:
    """Summarise each variant's measures, which give a value for each post that they apply to."""
    parts = [pd.DataFrame(dict(each), dtype=float).assign(variant=name) for name, each in measures.items()]
    outcomes = pd.concat(parts).rename_axis("photo").reset_index().assign(dataset=dataset)
    return summarise(outcomes, list(next(iter(measures.values()))))


def _against_baselines(dataset: str, ratings: pd.DataFrame) -> pd.DataFrame:
    tests = {"as_good_as": np.greater_equal, "better_than": np.greater}
    measures = {
        model: {
            f"{name}_{baseline.replace('-', '_')}": test(ratings[model], ratings[baseline])
            for baseline, (name, test) in product(BASELINES, tests.items())
        }
        for model in ratings.columns.drop(BASELINES)
    }
    return _rows(dataset, measures)


def analyse(ratings: pd.DataFrame, dataset: str) -> dict[str, pd.DataFrame]:
    """Return the result rows of each table, by its name. Fig. 4's needs all eight models and two posts."""
    shown = ratings[[model for model in ratings if not model.startswith(SCRATCH.name)]]
    best, baseline = shown.drop(columns=BASELINES).max(axis=1), shown[BASELINES].max(axis=1)
    significant, bad_base = shown.max(axis=1) >= SIGNIFICANT, baseline < SIGNIFICANT
    # A row for each caption that is top of its post, tied or not. Only so can the paper's Table 3 sum to 100%
    # and give the contextual models less than the share of posts in which they are strictly ahead.
    on_top = shown.eq(shown.max(axis=1), axis=0).stack()
    tops = on_top[on_top].index
    highest = pd.DataFrame({model: tops.get_level_values(1) == model for model in shown}, tops.get_level_values(0))
    shares = {
        "better than both baselines": best > baseline,
        "as good as both baselines": best >= baseline,
        "rated highest": highest.drop(columns=BASELINES).sum(axis=1),
        "significant": significant,
        "bad-base": bad_base,
        "better than both, of the significant": (best > baseline)[significant],
        "made significant, of the bad-base": (best >= SIGNIFICANT)[bad_base],
    }
    tables = {
        "captioning_table2": _against_baselines(dataset, shown),
        "captioning_table3": _rows(dataset, {model: {"rated_highest": highest[model]} for model in shown}),
        "captioning_table4": _against_baselines(dataset, shown[significant]),
        "captioning_shares": _rows(dataset, {name: {"share": each} for name, each in shares.items()}),
    }
    if set(FACTORS.index) <= set(ratings) and len(ratings) > 1:
        tables["captioning_effects"] = factorial_effects(ratings).assign(dataset=dataset)
    return {name: rows for name, rows in tables.items() if len(rows)}


def factorial_effects(ratings: pd.DataFrame) -> pd.DataFrame:
    """Return how much higher the mean rating is with each factor, or interaction, at +1 than at -1.

    A post's eight ratings rise and fall together, so the 95% intervals are clustered by post.
    """
    long = ratings[FACTORS.index].rename_axis(index="post", columns="model").stack().rename("rating").reset_index()
    long = long.join(FACTORS, on="model")
    fitted = ols("rating ~ NE * overlap * BERT", long).fit("pinv", "cluster", {"groups": long.post}, use_t=True)
    effects = 2 * fitted.conf_int().set_axis(["low", "high"], axis=1).assign(value=fitted.params).drop("Intercept")
    return tidy(effects.assign(variant=effects.index.str.replace(":", " × "), metric="effect", n=len(ratings)))


def simulate(effects: Mapping[str, float], posts: int = 250, seed: int = 0) -> pd.DataFrame:
    """Return made-up ratings in which each named factor has the given effect, and nothing else has any."""
    rng = np.random.default_rng(seed)
    models: Sequence[str] = [*FACTORS.index, *BASELINES]
    lift = (FACTORS[list(effects)] @ pd.Series(effects, dtype=float) / 2).reindex(models, fill_value=0)
    mean = 2.5 + rng.uniform(-0.7, 0.7, (posts, 1)) + lift.to_numpy()
    return pd.DataFrame(1 + rng.binomial(4, ((mean - 1) / 4).clip(0, 1)), range(1, posts + 1), models)
