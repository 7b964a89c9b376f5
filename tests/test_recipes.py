"""A stored model or table says what it was made with, and is stale once that has changed."""

import copy
from dataclasses import replace

import pandas as pd
import pytest

from photocontext import Study, StudyError
from photocontext.core import load_tables, recorded_results
from photocontext.core.profiles import PROFILES, Schedule
from photocontext.cosmos import Matcher
from photocontext.datasets.demo.world import write_world
from photocontext.encoders import Encoders
from photocontext.run import CosmosLab, heads_of, recipe
from photocontext.run.provenance import VERSIONS, changed
from photocontext.tools import MODELS
from photocontext.tools.stored_heads import load_head, save_head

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


def test_later_notebooks_take_the_matchers_of_whatever_seeds_03_was_given(lab, planted):
    lab.settings = replace(lab.settings, seeds=(5, 6))
    lab.save_matchers({True: heads_of(lab.train(Matcher, planted(8, 0)[0], planted(4, 1)[0]))})
    later = CosmosLab(Study("demo", out=lab.study.out, cache=lab.study.cache))
    assert list(later.load_matchers()) == [5, 6]
    about = later.study.write("cosmos_detection", pd.DataFrame({"value": [1]})).about
    assert "The matcher was trained with its own seeds, schedule." in about["label"]
    assert list(about["models"]) == ["matcher.safetensors", "matcher_seed6.safetensors"]


def stale(models):
    tables = load_tables(recorded_results("laptop")).items()
    return {
        name for name, table in tables if changed(table.about, recipe(PROFILES["laptop"], Encoders(), name), models)
    }


def test_other_weights_in_a_shipped_model_make_stale_just_the_tables_that_read_it(tmp_path):
    head, header = load_head(MODELS / "grounder.safetensors")
    save_head(
        head.with_weights(dict.fromkeys(head.weights, 0)),
        tmp_path / "grounder.safetensors",
        made_with=header["made_with"],
    )
    assert stale(MODELS) == set()
    assert stale(tmp_path) == {
        f"cosmos_{name}" for name in ("grounding", "same_object", "twins", "bridge", "checker", "behaviour")
    }


@pytest.mark.parametrize(
    ("model", "tables"), [("checker", {"cosmos_checker", "cosmos_behaviour"}), ("picker", {"captioning_ours"})]
)
def test_a_new_version_of_our_own_model_makes_its_tables_stale(model, tables, monkeypatch):
    monkeypatch.setitem(VERSIONS, model, 99)
    assert stale(MODELS) == tables
