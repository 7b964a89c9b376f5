"""A stored model or table says what it was made with, and is stale once that has changed."""

import copy
from dataclasses import replace

import pandas as pd
import pytest

from photocontext import Study, StudyError
from photocontext.core.profiles import PROFILES, Schedule
from photocontext.cosmos import Matcher
from photocontext.datasets.demo.world import write_world
from photocontext.encoders import Encoders
from photocontext.run import CosmosLab, heads_of, recipe
from photocontext.run.provenance import changed

CELL = '''
from photocontext.cosmos import Matcher as Base
class Matcher(Base):
    """{}"""
    def forward(self, batch):  # {}
        return super().forward(batch) * scale + {}
'''


@pytest.fixture
def lab(tmp_path):
    lab = CosmosLab(Study("demo", out=tmp_path / "out", cache=tmp_path / "cache"))
    lab.settings = replace(lab.settings, schedule=Schedule(1e-9, max_epochs=1))
    return lab


def test_changed_settings_are_those_used_and_those_recorded(lab, planted):
    lab.settings = replace(lab.settings, seeds=(5, 6), schedule=Schedule(max_epochs=2))
    trained = lab.train(Matcher, planted(8, 0)[0], planted(4, 1)[0])
    assert {seed: len(each.history) for seed, each in trained.items()} == {5: 2, 6: 2}
    assert lab.study.write("cosmos_matching", pd.DataFrame({"value": [1]})).about["settings"]["seeds"] == [5, 6]


def test_a_stored_matcher_is_refused_under_other_data_and_never_loaded_as_another_class(tmp_path, planted):
    def lab_on(seed):
        write_world(data := tmp_path / f"data{seed}", seed, {"train": 2, "val": 2})
        (data / "settings.toml").write_text("[cosmos]\nseeds = [0]\nschedule = {max_epochs = 1}")
        return CosmosLab(Study("paper", data, tmp_path / "out", tmp_path / "cache"))

    exec(CELL.format("", "", 0), names := {"scale": 1})
    lab, mine = lab_on(0), names["Matcher"]
    lab.save_matchers({True: heads_of(lab.train(mine, planted(8, 0)[0], planted(4, 1)[0]))})
    assert type(lab.load_matchers(kind=mine)[0]) is mine
    with pytest.raises(StudyError, match="holds your Matcher"):
        lab.load_matchers()
    with pytest.raises(StudyError, match="trained with other data"):
        lab_on(1).load_matchers(kind=mine)


@pytest.mark.parametrize(
    ("part", "name"), [("settings", "texts_per_visit"), ("encoders", "images"), ("stage_versions", "images")]
)
def test_what_a_stored_recipe_lacks_makes_it_stale(part, name):
    stored = copy.deepcopy(current := recipe(PROFILES["laptop"], Encoders(), "cosmos_audit"))
    del stored[part][name]
    assert changed(stored, current) == [name]
