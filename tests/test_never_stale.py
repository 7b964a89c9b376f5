"""An edit is never answered with an old result: not by the cache, a stored matcher or a recorded table."""

import contextlib
import importlib
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
import torch

from photocontext import Study
from photocontext.captioning import CONTEXTUAL, Attention, Captioner
from photocontext.captioning.splits import Task
from photocontext.core.cache import Cache
from photocontext.core.code import code_digest
from photocontext.core.folders import PACKAGE
from photocontext.core.profiles import CaptioningSettings, Layers, Schedule
from photocontext.cosmos import Matcher, matching
from photocontext.encoders import Encoders, SentenceEncoder
from photocontext.encoders.features import Features
from photocontext.encoders.hub import STSB_ROBERTA
from photocontext.encoders.sentences import CosineSimilarity, SimilarityModel
from photocontext.run import CaptionLab, CosmosLab, recipe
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


@pytest.fixture
def train(lab, planted):
    """Gives the first epoch's loss, and how many models have been trained so far."""

    def train(make):
        history = lab.train(make, planted(8, 0)[0], planted(4, 1)[0])[0].history
        return history.train_loss[0], len(list(lab.study.cache.glob("heads/*")))

    return train


def test_a_changed_constant_trains_again_and_its_old_value_does_not(train, monkeypatch):
    assert train(Matcher) == (pytest.approx(1, abs=0.2), 1)
    monkeypatch.setattr(matching, "MARGIN", 50)
    assert train(Matcher) == (pytest.approx(50, abs=0.2), 2)
    monkeypatch.setattr(matching, "DIM", 64)
    assert train(Matcher)[1] == 3
    monkeypatch.undo()
    assert train(Matcher) == (pytest.approx(1, abs=0.2), 3)


@pytest.mark.parametrize("module", [{}, {"__name__": "__main__"}])
def test_a_subclass_in_a_cell_trains_again_after_each_edit_but_not_for_its_docstring(train, module):
    def run_cell(doc="Mine.", plus=0, scale=1):
        exec(CELL.format(doc, doc, plus), names := module | {"scale": scale})
        return train(names["Matcher"])

    loss, _ = train(Matcher)
    assert run_cell() == run_cell(doc="Reworded.") == (loss, 2)
    assert run_cell(plus=10) == (pytest.approx(loss + 10), 3)
    assert run_cell(scale=100) == (pytest.approx(loss * 100), 4)


def test_a_head_that_starts_from_other_weights_is_another(train):
    def silent(*dims):
        head = Matcher(*dims)
        head.texts.layer.weight.data.zero_()
        return head

    assert train(Matcher)[0] != 1
    assert train(silent) == (pytest.approx(1), 2)


def test_a_helper_in_a_file_of_the_users_counts_however_it_is_imported(tmp_path, monkeypatch):
    (tmp_path / "my_helpers.py").write_text("RATE = 1\nUNUSED = 1\ndef rate(): return RATE")
    monkeypatch.syspath_prepend(tmp_path)
    helpers = importlib.import_module("my_helpers")

    def late():
        with contextlib.suppress(ImportError):
            import not_installed  # noqa: F401
        from my_helpers import rate

        return rate()

    def digests():
        return np.array([code_digest(each) for each in (late, lambda: helpers.RATE, partial(helpers.rate))])

    before = digests()
    helpers.UNUSED = 2
    assert (digests() == before).all()
    helpers.RATE = 2
    assert (digests() != before).all()


def test_an_edit_of_the_source_changes_only_the_keys_that_reach_it(tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "photocontext", ignore=shutil.ignore_patterns("__pycache__"))
    code = """
from photocontext.captioning import writer
from photocontext.core.code import code_digest
from photocontext.cosmos import Matcher, heads
print(code_digest(Matcher, heads.train), code_digest(writer.train))"""

    def keys_after(*edits, seed="0"):
        for name, old, new in edits:
            text = (path := tmp_path / "photocontext" / name).read_text(encoding="utf-8")
            assert old in text
            path.write_text(text.replace(old, new), encoding="utf-8")
        given = os.environ | {"PYTHONPATH": str(tmp_path), "PYTHONHASHSEED": seed}
        return subprocess.run([sys.executable, "-Bc", code], env=given, capture_output=True, check=True).stdout.split()

    matcher, captioner = keys_after()
    docstring, plot = ("cosmos/matching.py", "Return the loss", "Give\n\nthe loss"), ("core/drawing.py", "2.5", "4")
    after = keys_after(docstring, plot, ("captioning/model.py", ".tanh_()", ""), seed="1")
    assert after[0] == matcher
    assert after[1] != captioner


def test_two_encoder_classes_never_share_an_entry(tmp_path, monkeypatch):
    features = Features(Cache(tmp_path))
    for kind, value in ((SimilarityModel, 0.003), (CosineSimilarity, 0.93)):
        monkeypatch.setattr(kind, "__call__", lambda self, pairs, value=value: np.full(len(pairs), value))
        assert features.similarity(kind(STSB_ROBERTA), ["a"], ["b"]) == value

    @dataclass(frozen=True)
    class Renamed(SentenceEncoder):
        pass

    assert code_digest(Renamed()) != code_digest(SentenceEncoder())
    vars(loaded := SentenceEncoder())["_model"] = "its weights, once loaded"
    assert code_digest(loaded) == code_digest(SentenceEncoder())


class Lengths:
    def __init__(self, times):
        self.times = times

    def __call__(self, texts):
        return [np.array([[len(text) * self.times]]) for text in texts]


def test_any_object_can_be_an_encoder_and_is_named_in_what_is_stored(lab):
    study = lab.study
    for times in (1, 2):
        study.encoders = replace(study.encoders, sentences=Lengths(times))
        assert study.features.sentences(study.encoders.sentences, ["abc"])[0].item() == 3 * times
    about = study.write("cosmos_matching", pd.DataFrame({"value": [1]})).about
    assert about["encoders"]["sentences"]["class"] == "Lengths"
    assert "MiniLM" not in about["label"]
    assert changed(about, recipe(study.profile, Encoders())) == ["sentences"]


class Blind(Attention):
    def forward(self, queries, memory):
        return super().forward(queries * 0, memory)


class Loud(Captioner):
    def forward(self, batch):
        return 100 * super().forward(batch)


def test_a_captioner_of_ones_own_is_trained_and_captions_follow_its_weights(lab, monkeypatch):
    words = ["red", "green", "blue", "black"] * 6
    posts = pd.DataFrame({"photo": list(map(str, range(24))), "image": None, "caption": words, "paragraph": words})
    task, design = Task("toy", posts, posts, {"toy": posts}), replace(CONTEXTUAL, image=False, scratch=True)
    lab = CaptionLab(lab.study)
    lab.settings = CaptioningSettings((0,), Layers(8, 8, 8, 8, 8), Schedule(0.05, 24, max_epochs=25))
    writer = lab.train(task, design)[0]
    assert lab.train(task, design, Loud)[0].history.train_loss[0] == pytest.approx(100 * writer.history.train_loss[0])
    monkeypatch.setattr("photocontext.captioning.model.Attention", Blind)
    assert lab.train(task, design)[0].folder != writer.folder
    assert writer.captions(posts) == words
    torch.nn.init.zeros_(writer.model.dense[-1].weight)
    assert len(set(writer.captions(posts))) == 1
