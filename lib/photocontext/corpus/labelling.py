"""Labelling pairs of captions. The labels are kept in a COSMOS test file, and nowhere else."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ipywidgets as widgets
import pandas as pd

from photocontext.corpus.folder import claim, write_json_lines
from photocontext.datasets.rows import read_text
from photocontext.datasets.tables import json_records
from photocontext.errors import StudyError
from photocontext.forms import Pager, as_text, picture

ANSWERS = {"Out of context": 1, "Fair": 0, "No answer": None}
QUESTION = "<b>Do the captions speak of the same thing in the photo, yet say things that cannot both be true?</b>"

type Pair = Mapping[Any, Any]


def _key(pair: Pair) -> tuple[object, frozenset[object]]:
    return pair.get("img_local_path"), frozenset([pair.get("caption1"), pair.get("caption2")])


@dataclass(frozen=True)
class Labels:
    """The labels of the corpus under `root`."""

    root: Path

    @property
    def path(self) -> Path:
        """The test file."""
        return self.root / "cosmos" / "annotations" / "test_data.json"

    def rows(self) -> list[dict[str, Any]]:
        """Return the labelled pairs."""
        records = json_records(self.path, read_text(self.path)) if self.path.exists() else []
        for place, _, error in records:
            if error:  # Saving would drop the line.
                raise StudyError(f"{self.path}, {place}: {error}")
        return [record.values for record in records]

    def of(self, pairs: list[Pair]) -> list[int | None]:
        """Return each pair's label, if it has one."""
        labels = {_key(row): row.get("context_label") for row in self.rows()}
        return [labels.get(_key(pair)) for pair in pairs]

    def save(self, pair: Pair, label: int | None) -> None:
        """Store one label in place of the pair's earlier one. None takes it back."""
        claim(self.root / "cosmos")
        rows = {_key(row): row for row in self.rows()}
        rows[_key(pair)] = {**pair, **rows.get(_key(pair), {}), "context_label": label}
        write_json_lines(self.path, [row for key, row in rows.items() if key != _key(pair) or label is not None])


def labelling_form(root: Path, pairs: pd.DataFrame) -> Pager:
    """Return a form that shows one pair at a time, saves each click, and opens at the first pair with no label."""
    labels, rows = Labels(root), list[Pair](pairs.to_dict("records"))
    if not rows:
        raise StudyError("There are no pairs to label. Save more pages: a pair needs one photo on two of them.")

    def page(index: int) -> list[widgets.Widget]:
        pair = rows[index]
        (label,) = labels.of([pair])
        buttons = widgets.ToggleButtons(options=list(ANSWERS), index=list(ANSWERS.values()).index(label))
        buttons.observe(lambda change: form.saving(labels.save, pair, ANSWERS[change.new]), "value")
        captions = [as_text(f"{number}. {pair[f'caption{number}']}") for number in (1, 2)]
        return [picture(root / "cosmos" / pair["img_local_path"]), *captions, widgets.HTML(QUESTION), buttons]

    form = Pager("Pair", page, lambda: [label is not None for label in labels.of(rows)])
    return form
