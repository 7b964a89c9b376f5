"""The heads that one notebook hands to the next, in the run's folder."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from photocontext.core.devices import note_training, trained_on
from photocontext.core.errors import StudyError
from photocontext.cosmos.heads import Head
from photocontext.datasets.rows import Split
from photocontext.run import provenance
from photocontext.run.plan import NOTEBOOKS
from photocontext.run.study import Study
from photocontext.tools.stored_heads import load_head, save_head


@dataclass(frozen=True)
class StoredHeads:
    """A head for each seed. They are made by the notebook that writes `table`, from the `splits`.

    The first seed's file has the plain name, and lists the other seeds.
    """

    study: Study
    name: str
    table: str
    splits: Sequence[Split]

    def exist(self) -> bool:
        """Say whether this run has stored them."""
        return (self.study.out / "models" / self._file()).exists()

    def save(self, by_seed: Mapping[int, Head]) -> None:
        """Store them, with what they were made with."""
        made_with = self._recipe()
        made_with |= {"data": self._data(), "profile": self.study.profile.name, "trained_on": trained_on()}
        made_with["settings"]["seeds"] = list(by_seed)
        if self.name in provenance.VERSIONS:
            made_with["stage_versions"][self.name] = provenance.VERSIONS[self.name]
        first, *others = by_seed
        for seed in others:
            save_head(by_seed[seed], self.study.model(self._file(seed)), made_with=made_with)
        save_head(by_seed[first], self.study.model(self._file()), made_with=made_with)

    def load(self, kind: Any = None, seeds: int | None = None) -> dict[int, Head]:
        """Return them, or those of the first `seeds`, whatever seeds and schedule their notebook was given."""
        head, header = load_head(self.study.model(self._file()), kind)
        made_with, current = header["made_with"], self._recipe()
        unfit = provenance.changed(made_with, {part: current[part] for part in ("encoders", "stage_versions")})
        if made_with.get("data", self._data()) != self._data():
            unfit.append("data")
        if unfit:
            maker = next(each.name for each in NOTEBOOKS if self.table in each.tables)
            raise StudyError(f"The {self.name} was trained with other {', '.join(unfit)}. Run {maker} again.")
        note_training(made_with.get("trained_on", []))
        settings = made_with["settings"]
        if other := [name for name, value in current["settings"].items() if settings.get(name, value) != value]:
            self.study.remarks[self.name] = f"The {self.name} was trained with its own {', '.join(other)}."
        first, *others = settings["seeds"][:seeds]
        return {first: head} | {seed: load_head(self.study.model(self._file(seed)), kind)[0] for seed in others}

    def _file(self, later_seed: int | None = None) -> str:
        return f"{self.name}.safetensors" if later_seed is None else f"{self.name}_seed{later_seed}.safetensors"

    def _recipe(self) -> dict[str, Any]:
        return provenance.recipe(self.study.profile, self.study.encoders, self.table)

    def _data(self) -> list[str]:
        return [split.digest() for split in self.splits]
