"""Prose whose numbers come from result tables, and whose sentences are tied to what those numbers say."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import partial
from math import nan
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from photocontext.core.results import Table
from photocontext.core.statistics import MINUS
from photocontext.report.tables import paper_values
from photocontext.report.verdicts import SEEN, rows_of, verdict

WARNING = "These results do not support this:"


@dataclass(frozen=True)
class Number:
    """A stored number. A difference is `above` zero if its interval and every seed agree on that."""

    value: float = nan
    low: float = nan
    high: float = nan
    n: float = nan
    sign: str = ""
    above: bool = False

    def _written(self, value: float, style: str) -> str:
        return "(not measured)" if pd.isna(value) else format(value, style).replace("-", "−")

    def __str__(self) -> str:
        return self._written(self.value, f"{self.sign}.3f")

    @property
    def ci(self) -> str:
        """Such as "0.768 [0.738, 0.797]"."""
        ends = (self._written(end, f"{self.sign}.3f") for end in (self.low, self.high))
        return str(self) if pd.isna(self.low) else "{} [{}, {}]".format(self, *ends)

    @property
    def pct(self) -> str:
        """Such as "77%"."""
        return self._written(self.value, ".0%")

    @property
    def count(self) -> str:
        """Such as "1,000"."""
        return self._written(self.value, ",.0f")

    @property
    def rows(self) -> str:
        """How many rows it was measured on."""
        return self._written(self.n, ",.0f")

    @property
    def below(self) -> bool:
        """Whether the whole interval is below zero."""
        return self.high < 0

    @property
    def level(self) -> bool:
        """Whether the interval holds zero."""
        return self.low <= 0 <= self.high


@dataclass
class Numbers:
    """Looks numbers up for a template, and keeps a list of the sentences that they contradict."""

    tables: Mapping[str, Table]
    contradicted: list[str] = field(default_factory=list)
    stood_in: dict[str, str] = field(default_factory=dict)  # Datasets that the tables lack, and what was read instead.

    def __call__(self, name: str, dataset: str, variant: str, metric: str = "accuracy") -> Number:
        """Return a number. A run on other data has other datasets, and then the one nearest in name is read."""
        means = self.tables[name].means
        present = list(means.dataset[(means.variant == variant) & (means.metric == metric)])
        if not present:
            return Number()
        if dataset not in present:
            self.stood_in[dataset] = get_close_matches(dataset, present, 1, 0)[0]
            dataset = self.stood_in[dataset]
        rows, is_gap = rows_of(self.tables[name], dataset, variant, metric), MINUS in variant
        mean = rows[["value", "low", "high", "n"]].astype(float).iloc[0]
        return Number(*mean, sign="+" * is_gap, above=is_gap and verdict(rows) == SEEN)  # type: ignore[misc]

    def given(self, *conditions: bool, caller: Callable[[], str]) -> str:
        """Return a template's sentence, with a warning before it unless all its conditions hold."""
        if all(conditions):
            return caller()
        self.contradicted.append(" ".join(caller().split()))
        return f"({WARNING}) {caller()}"

    def render(self, template: str, **values: Any) -> str:
        """Fill in one of the templates beside this file."""
        options: dict[str, Any] = {"trim_blocks": True, "lstrip_blocks": True}
        prose = Environment(loader=PackageLoader("photocontext.report"), undefined=StrictUndefined, **options)
        prose.globals |= {"row": self, "on": partial(partial, self), "given": self.given, "printed": _printed}
        return prose.get_template(template).render(**values)


def _printed(name: str, variant: str, metric: str = "accuracy", dataset: str | None = None) -> Number:
    return Number(paper_values(name, metric, [variant], dataset)[variant])
