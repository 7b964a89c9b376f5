"""What every notebook starts from: a profile, its folders, its data and its encoders."""

import time
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from photocontext.core.cache import Cache
from photocontext.core.errors import StudyError
from photocontext.core.files import atomic
from photocontext.core.folders import default_cache, recorded_results, workspace
from photocontext.core.processes import show_progress
from photocontext.core.profiles import find_profile
from photocontext.core.results import Table, load_table
from photocontext.core.statistics import tidy
from photocontext.datasets.selection import Datasets
from photocontext.report.tables import Comparison, side_by_side
from photocontext.run.settings import Settings, read_settings

if TYPE_CHECKING:  # These import torch, which the notebooks that only read results do without.
    from photocontext.encoders.features import Features
    from photocontext.encoders.standard import Encoders

type Folder = str | Path | None


class Study:
    """One run of the study. The arguments are those of `photocontext run`."""

    def __init__(self, profile: str = "demo", data: Folder = None, out: Folder = None, cache: Folder = None) -> None:
        self.profile = find_profile(profile)
        if data and self.profile.is_demo:
            raise StudyError("The demo makes its own data. To use a data folder, add --profile laptop or paper.")
        self.out = Path(out or workspace() / "runs" / profile).resolve()
        self.cache = Path(cache or default_cache()).resolve()
        self._data_folder = Path(data or workspace() / "datasets").resolve()
        self._settings = read_settings(self._data_folder) if profile == "paper" else None
        if self._settings:
            self.profile = replace(self.profile, cosmos=self._settings.cosmos, captioning=self._settings.captioning)
        self._started = time.monotonic()
        show_progress()

    @cached_property
    def data(self) -> Datasets:
        """The profile's datasets."""
        if self.profile.is_demo:
            from photocontext.datasets.demo.world import demo_world

            return Datasets(self.profile, demo_world(self.cache))
        return Datasets(self.profile, self._data_folder)

    @cached_property
    def encoders(self) -> "Encoders":
        """The frozen models: the papers' own for `paper`, and otherwise the stand-ins."""
        from photocontext.encoders.published import papers_encoders
        from photocontext.encoders.standard import Encoders, demo_encoders

        if self._settings:
            return papers_encoders(self._settings.weights, self._data_folder)
        return demo_encoders() if self.profile.is_demo else Encoders()

    @property
    def parameters(self) -> dict[str, str | None]:
        """What a notebook's first cell must say to be part of this run."""
        data = None if self.profile.is_demo else str(self._data_folder)
        return {"profile": self.profile.name, "data": data, "out": str(self.out), "cache": str(self.cache)}

    @cached_property
    def features(self) -> "Features":
        """The encoders' outputs, through the cache."""
        from photocontext.encoders.features import Features

        return Features(Cache(self.cache))

    def write(
        self, name: str, *parts: pd.DataFrame, outcomes: pd.DataFrame | None = None, note: str = "", label: str = ""
    ) -> Table:
        """Store a result table in the run's folder, and the per-row outcomes behind it. A note adds to its label."""
        from photocontext.run import provenance

        label = label or (self.captioning_label if name.startswith("captioning") else self.label)
        about = {"profile": self.profile.name, "label": label, **provenance.recipe(self.profile, self.encoders, name)}
        about |= {"label": f"{label} {note}"} if note else {}
        about["data"] = {split.name: split.digest() for split in self.data.read.values()}
        about |= provenance.origin() | {"seconds": round(time.monotonic() - self._started)}
        table = Table(name, tidy(pd.concat([tidy(part) for part in parts])), about)
        table.save(self.out / "results")
        if outcomes is not None:
            self.keep(name, outcomes)
        return table

    def keep(self, name: str, rows: pd.DataFrame) -> None:
        """Store rows that may quote a dataset. They stay in the run's folder and are never recorded."""
        with atomic(self.out / "predictions" / f"{name}.parquet") as scratch:
            rows.to_parquet(scratch, index=False)

    @property
    def label(self) -> str:
        """The words that go wherever this run's COSMOS numbers do."""
        data = {"demo": "Demo data: no evidence about the paper.", "laptop": "Trained on Flickr8k, not on news."}
        return self._labelled(data, "detector", "sentences", "similarity", "words", "subwords")

    @property
    def captioning_label(self) -> str:
        """The words that go wherever this run's captioning numbers do."""
        data = {"demo": "Demo data: no evidence about the paper.", "laptop": "Small models, one seed."}
        return self._labelled(data, "images", "words")

    def _labelled(self, data: dict[str, str], *jobs: str) -> str:
        from photocontext.encoders.standard import STAND_INS, Encoders

        used = [STAND_INS[job] for job in jobs if getattr(self.encoders, job) == getattr(Encoders(), job)]
        models = f"Stand-in models: {', '.join(used)}." if used else ""
        changed = "Run with a settings.toml." * (self._settings not in (None, Settings()))
        return " ".join(filter(None, [data.get(self.profile.name), changed, models]))

    def recorded(self, name: str) -> Table | None:
        """Return a table as it was recorded on real data."""
        return load_table(recorded_results("laptop"), name)

    def findings(self, name: str) -> Table:
        """Return the table that conclusions rest on: the recorded one, or this run's until there is one."""
        if table := self.recorded(name) or load_table(self.out / "results", name):
            return table
        raise StudyError(f"There is no table {name} yet. Run the cells that write it first.")

    def compare(self, name: str, metric: str, dataset: str | None = None, paired: bool = False) -> Comparison:
        """Return paper, recorded and this run side by side: the variants, or with `paired` their differences."""
        tables = {"recorded": self.recorded(name), "this run": load_table(self.out / "results", name)}
        return side_by_side(name, metric, tables, dataset, paired)
