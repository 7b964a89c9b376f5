"""What every notebook starts from: a profile, its folders, its data and its encoders."""

import time
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from photocontext.cache import Cache
from photocontext.datasets.selection import Datasets
from photocontext.errors import StudyError
from photocontext.files import atomic
from photocontext.folders import default_cache, recorded_results, workspace
from photocontext.profiles import find_profile
from photocontext.progress import show_progress
from photocontext.report.tables import Comparison, side_by_side
from photocontext.results import tidy
from photocontext.stored import Table, load_table

if TYPE_CHECKING:  # These import torch, which the notebooks that only read results do without.
    from photocontext.encoders.standard import Encoders
    from photocontext.features import Features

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
        self._started = time.monotonic()
        show_progress()

    @cached_property
    def data(self) -> Datasets:
        """The profile's datasets."""
        if self.profile.is_demo:
            from photocontext.datasets.demo import demo_world

            return Datasets(self.profile, demo_world(self.cache))
        return Datasets(self.profile, self._data_folder)

    @cached_property
    def encoders(self) -> "Encoders":
        """The frozen models. `paper` takes GloVe and fastText from the data folder when they are there."""
        from photocontext.encoders.standard import Encoders
        from photocontext.encoders.words import VectorFile

        patterns = {"words": ["glove/*.txt"], "subwords": ["fasttext/*.bin", "fasttext/*.vec"]}
        supplied: dict[str, Any] = {}
        for job, globs in patterns.items() if self.profile.name == "paper" else ():
            files = [path for glob in globs for path in sorted(self._data_folder.glob(glob))]
            if len(files) > 1:
                raise StudyError(f"{files[0].parent} holds {len(files)} files of word vectors. Keep one there.")
            if files:
                supplied[job] = VectorFile.at(files[0])
        return Encoders(**supplied)

    @cached_property
    def features(self) -> "Features":
        """The encoders' outputs, through the cache."""
        from photocontext.features import Features

        return Features(Cache(self.cache))

    def write(self, name: str, *parts: pd.DataFrame, outcomes: pd.DataFrame | None = None, note: str = "") -> Table:
        """Store a result table in the run's folder, with a note for its label and the per-row outcomes behind it."""
        from photocontext import provenance

        label = self.captioning_label if name.startswith("captioning") else self.label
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
        vectors = f"{'GloVe file' if hasattr(self.encoders.words, 'path') else 'spaCy vectors for GloVe'}, "
        vectors += "fastText file" if self.encoders.subwords else "gensim vectors for fastText"
        models = f"Stand-in models: DETR for Mask R-CNN, MiniLM for USE, RoBERTa for SBERT, {vectors}."
        return f"{data.get(self.profile.name, '')} {models}".strip()

    @property
    def captioning_label(self) -> str:
        """The words that go wherever this run's captioning numbers do."""
        data = {"demo": "Demo data: no evidence about the paper.", "laptop": "Small models, one seed."}
        models = ["ResNet-50 for ResNet-152"] * (self.encoders.images.depth != 152)
        models += ["spaCy vectors for GloVe"] * (not hasattr(self.encoders.words, "path"))
        return f"{data.get(self.profile.name, '')} {f'Stand-in models: {", ".join(models)}.' * bool(models)}".strip()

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
