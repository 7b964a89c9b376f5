"""An edit is never answered with an old result: not by the cache, a stored matcher or a recorded table."""

import ast
import importlib
import json
import os
import shutil
import subprocess
import sys
from dataclasses import fields, replace
from functools import cached_property, partial, wraps
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.feature_extraction.text import HashingVectorizer
from torchvision import transforms

from photocontext import Study
from photocontext.captioning import CONTEXTUAL, Attention, Captioner
from photocontext.captioning.splits import Task
from photocontext.core.cache import Cache
from photocontext.core.code import code_digest
from photocontext.core.folders import PACKAGE
from photocontext.core.profiles import CaptioningSettings, Layers, Schedule
from photocontext.cosmos import Matcher, matching
from photocontext.encoders import Encoders, SentenceEncoder, SubwordVectors, mask_rcnn, pixels
from photocontext.encoders.features import Features
from photocontext.encoders.hub import LocalModel
from photocontext.encoders.sentences import CosineSimilarity, SimilarityModel, UniversalEncoder
from photocontext.encoders.words import VectorFile
from photocontext.run import CaptionLab, CosmosLab, recipe
from photocontext.run.provenance import changed

CELL = """
from photocontext.cosmos import Matcher as Base
class Matcher(Base):
    {}
    def forward(self, batch):
        return super().forward(batch) * scale + {}
"""


@pytest.fixture
def lab(tmp_path):
    lab = CosmosLab(Study("demo", out=tmp_path / "out", cache=tmp_path / "cache"))
    lab.settings = replace(lab.settings, schedule=Schedule(1e-9, max_epochs=1))
    return lab


@pytest.fixture
def train(lab, planted):
    """Gives the first epoch's loss, and how many models the cache holds."""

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
def test_a_subclass_in_a_cell_always_trains_unless_it_has_a_key(train, module, monkeypatch):
    def run_cell(line="", plus=0, scale=1):
        exec(CELL.format(line, plus), names := module | {"scale": scale})
        return train(names["Matcher"])

    loss, _ = train(Matcher)
    assert run_cell() == (loss, 1)
    assert run_cell(plus=10) == (pytest.approx(loss + 10), 1)
    assert run_cell(scale=100) == (pytest.approx(loss * 100), 1)
    assert run_cell("cache_key = 1") == run_cell("cache_key = 1", plus=10) == (loss, 2)
    assert run_cell("cache_key = 2", plus=10) == (pytest.approx(loss + 10), 3)
    monkeypatch.setattr(matching, "MARGIN", 50)
    assert run_cell("cache_key = 1") == (pytest.approx(loss + 49), 4)


def plus_ten(function):
    return wraps(function)(lambda *arguments: function(*arguments) + 10)


@pytest.mark.parametrize(("holder", "name"), [(Matcher, "forward"), (Matcher, "__call__"), (matching, "margin_loss")])
def test_a_patched_method_or_function_is_never_answered_from_the_cache(train, monkeypatch, holder, name):
    loss, _ = train(Matcher)
    monkeypatch.setattr(holder, name, plus_ten(getattr(holder, name)))
    assert train(Matcher) == (pytest.approx(loss + 10), 1)


def test_a_head_that_was_changed_once_made_is_another(train):
    def silent(*dims):
        head = Matcher(*dims)
        head.texts.layer.weight.data.zero_()
        return head

    def hooked(*dims):
        head = Matcher(*dims)
        head.register_forward_hook(lambda module, inputs, losses: losses + 10)
        return head

    loss, _ = train(Matcher)
    assert loss != 1
    assert train(silent) == (pytest.approx(1), 2)
    assert train(hooked) == (pytest.approx(loss + 10), 2)


@pytest.fixture
def encode(tmp_path):
    """Gives an encoder's vector of one text, through one cache."""
    return lambda encoder: Features(Cache(tmp_path / "cache")).sentences(encoder, ["a b b"])[0][0].tolist()


def test_an_encoder_that_holds_a_librarys_transform_follows_its_edits(tmp_path, make_photo):
    class Photos:
        size = 4

        def __init__(self, mean):
            steps = [transforms.Normalize(mean, 1), transforms.Lambda(lambda photo: photo.mean().reshape(1, 1))]
            self.transform = transforms.Compose([transforms.ToTensor(), *steps])

        def __call__(self, photos):
            return [self.transform(photo.transpose(1, 2, 0)).numpy() for photo in photos]

    features, photos = Features(Cache(tmp_path)), [make_photo("a.jpg")]
    assert features.images(Photos(0), photos)[0] - features.images(Photos(0.5), photos)[0] == pytest.approx(0.5)


def test_an_encoder_that_holds_a_tokenizer_follows_its_edits(encode):
    class Counts:
        def __init__(self, width, tokenizer):
            self.count = HashingVectorizer(n_features=width, tokenizer=tokenizer, token_pattern=None, norm=None)

        def __call__(self, texts):
            return list(abs(self.count.transform(texts).toarray()[:, None]))

    assert [len(encode(Counts(width, lambda text: text.split()))) for width in (3, 512)] == [3, 512]
    for body, words in (("text.split()", 3), ("[text]", 1)):
        exec(f"def tok(text): return {body}", cell := {"__name__": "__main__"})
        assert sum(encode(Counts(512, cell["tok"]))) == words


def test_an_encoder_that_loads_a_file_follows_that_file(encode, tmp_path):
    class Loading(SentenceEncoder):
        @cached_property
        def vector(self):
            return np.load(tmp_path / "w.npy")

        def __call__(self, texts):
            return [self.vector for _ in texts]

    for value in (1, 5):
        np.save(tmp_path / "w.npy", [[value]])
        assert encode(Loading()) == [value]


def test_an_encoder_that_is_a_named_tuple_follows_its_edits(encode):
    class Constant(NamedTuple):
        size: int = 1

    for value in (1, 2):
        Constant.__call__ = lambda self, texts, value=value: [np.array([[value]]) for _ in texts]
        assert encode(Constant()) == [value]


@pytest.mark.parametrize("folder", ["my-packages", "site-packages"])
@pytest.mark.parametrize("name", ["embed", "Embed()"])
def test_an_encoder_in_a_file_follows_its_edits_wherever_that_lies(encode, tmp_path, monkeypatch, folder, name):
    (tmp_path / folder).mkdir()
    monkeypatch.syspath_prepend(tmp_path / folder)
    for value in (7, 88):
        code = f"import numpy\ndef embed(texts): return [numpy.array([[{value}]])]\n"
        (tmp_path / folder / "mine.py").write_text(code + "class Embed: __call__ = staticmethod(embed)")
        importlib.invalidate_caches()
        assert encode(eval(name, vars(importlib.import_module("mine")))) == [value]
        del sys.modules["mine"]


def test_an_encoder_with_a_key_is_cached_by_that_and_its_attributes_but_its_subclass_is_not(encode):
    calls = []

    class Keyed:
        cache_key = "first"

        def __init__(self, value):
            self.value, self.unknown = value, lambda: None

        def __call__(self, texts):
            calls.append(self.value)
            return [np.array([[self.value]]) for _ in texts]

    class Child(Keyed):
        pass

    assert [encode(Keyed(value)) for value in (1, 1, 2)] == [[1], [1], [2]]
    Keyed.cache_key = "second"
    assert [encode(each) for each in (Keyed(1), Child(3), Child(3))] == [[1], [3], [3]]
    assert calls == [1, 2, 1, 3, 3]


def test_every_encoder_of_ours_has_a_key_of_its_own_which_loading_its_weights_leaves_alone():
    standard, local = Encoders(), LocalModel("path", "digest")
    ours = {getattr(standard, job.name) for job in fields(standard)} - {None}
    ours |= {mask_rcnn.MaskRcnnDetector(), mask_rcnn.MaskRcnnRegions(), UniversalEncoder(), CosineSimilarity(local)}
    ours |= {SubwordVectors(("a cat",)), VectorFile("path", "digest")}
    ours |= {SimilarityModel(local)}
    assert len({code_digest(partial(pixels.encode_photos, each)) for each in ours} - {None}) == len(ours)
    vars(loaded := SentenceEncoder())["_model"] = "its weights, once loaded"
    assert code_digest(loaded) == code_digest(SentenceEncoder())


def test_keyed_code_imports_nothing_of_ours_inside_a_function_where_no_key_would_see_it():
    for folder in ("core", "encoders", "cosmos", "captioning", "grounder"):
        for path in (PACKAGE / folder).glob("*.py"):
            functions = [node for node in ast.walk(ast.parse(path.read_bytes())) if isinstance(node, ast.FunctionDef)]
            imports = [node for each in functions for node in ast.walk(each) if isinstance(node, ast.ImportFrom)]
            late = {node.module for node in imports if node.module.startswith("photocontext")}
            assert late <= {"photocontext.core.folders", "photocontext.datasets.fetching"}, path


KEYS = """
import json, sys
from functools import partial
from pathlib import Path
from photocontext.captioning import writer
from photocontext.core.code import code_digest
from photocontext.cosmos import Matcher, heads, boxless
from photocontext.encoders import Encoders, View, pixels
its = Encoders()
photos = [partial(pixels.encode_regions, its.regions, View()), its.detector, its.box_joint]
parts = {"photos": photos, "texts": [its.sentences, its.tagger, its.words], "matcher": [Matcher, heads.train]}
parts |= {"captioner": writer.train, "edited while running": boxless.FullImage}
file = Path(boxless.__file__)
file.write_text(file.read_text(encoding="utf-8").replace("(images * texts)", "(images + texts)"), encoding="utf-8")
print(json.dumps({name: code_digest(part) for name, part in parts.items()}))
"""


def test_an_edit_of_the_source_changes_only_the_keys_that_depend_on_it(tmp_path):
    shutil.copytree(PACKAGE, package := tmp_path / "lib/photocontext", ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copytree(PACKAGE.parents[1] / "data/gutenberg", tmp_path / "data/gutenberg")

    def keys(seed):
        given = os.environ | {"PYTHONPATH": str(package.parent), "PYTHONHASHSEED": seed}
        return json.loads(subprocess.run([sys.executable, "-Bc", KEYS], env=given, stdout=-1, check=True).stdout)

    def append(line, *patterns):
        for path in [path for pattern in patterns for path in package.glob(f"{pattern}.py")]:
            path.write_text(path.read_text(encoding="utf-8") + line, encoding="utf-8")

    before = keys("0")
    assert [name for name, key in before.items() if key is None] == ["edited while running"]
    append("# A comment.\n", "*/*")
    append("EDITED = 1\n", "report/*", "run/*", "checker/*", "collect/*", "tools/*", "grounder/*", "datasets/*")
    append("EDITED = 1\n", "core/drawing", "core/files", "encoders/hub", "encoders/features", "cosmos/matching")
    after = keys("1")
    assert [after[name] == before[name] for name in ("photos", "texts", "matcher")] == [True, True, False]
    append("EDITED = 1\n", "core/photos", "captioning/pointer")
    last = keys("2")
    assert [last[name] == after[name] for name in ("photos", "texts", "captioner")] == [False, True, False]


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
        context, weights = super().forward(queries, memory)
        return context * 0, weights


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
    assert len(set(lab.train(task, design)[0].captions(posts))) == 1
    assert len(list(lab.study.cache.glob("captioners/*"))) == 1
    assert writer.captions(posts) == words
    torch.nn.init.zeros_(writer.model.dense[-1].weight)
    assert len(set(writer.captions(posts))) == 1
