"""Recorded results go stale by version, so behaviour may not change without one.

If a value here changes, raise that stage's version, pin the new value under it, and record its tables again.
"""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch
from PIL import Image
from skimage import data

from photocontext.captioning import model as captioner
from photocontext.captioning.examples import Examples
from photocontext.captioning.writer import beam_search, greedy
from photocontext.core import device, training
from photocontext.core.cache import Cache
from photocontext.core.profiles import CosmosSettings, Layers, Schedule
from photocontext.cosmos import AttRnn, Eann, EmbraceNet, FullImage, Matcher, SelfAttention, heads
from photocontext.encoders import Encoders, View
from photocontext.encoders.features import VERSIONS, Features
from photocontext.grounder import BridgeMatcher, Grounder

pytestmark = pytest.mark.skipif(device().type != "cpu", reason="A GPU draws its own dropout, in half precision.")

SCHEDULE = Schedule(0.01, batch_size=4, max_epochs=3)
TEXT, OTHER = "In Lisbon, two tabby cats sat beside Ann Lee on Monday.", "No cat was in Lisbon."
BOX = np.array([[0.1, 0.2, 0.6, 0.9]], np.float32)

HEADS = {
    "matcher": Matcher,
    "lstm": partial(Matcher, text_head="lstm"),
    "word": partial(Matcher, text_head="word"),
    "full image": FullImage,
    "self-attention": SelfAttention,
    "EANN": partial(Eann, events=[[0.0] * 16, [1.0] * 16]),
    "EmbraceNet": EmbraceNet,
    "att-RNN": AttRnn,
    "grounder": partial(Grounder, kinds=2),
    "repaired": partial(BridgeMatcher, wrong="photo"),
}
STAGES = {
    "detections": lambda run, its, photo: run.detections(its.detector, [photo])[0].top(1, 0).boxes,
    "regions": lambda run, its, photo: run.regions(its.regions, [photo], [BOX], View(True, True)),
    "grids": lambda run, its, photo: run.grids(its.resnet18, [photo]),
    "patches": lambda run, its, photo: run.patches(its.patches, [photo]),
    "images": lambda run, its, photo: run.images(its.images, [photo]),
    "joint_photos": lambda run, its, photo: run.photo_fit(its.joint, [photo], ["a cat"]),
    "joint_texts": lambda run, its, _: run.joint_texts(its.joint, [TEXT]),
    "looks": lambda run, its, photo: run.looks(its.box_joint, [photo], [BOX]),
    "entities": lambda run, its, _: [each[:2] for each in run.entities(its.tagger, [TEXT])[0]],
    "subjects": lambda run, its, _: list(str(run.subjects(its.subjects, [TEXT[11:]])[0][:]).encode()),
    "topics": lambda run, its, _: list(str(run.topics(its.topics, [TEXT])).encode()),
    "sentences": lambda run, its, _: run.sentences(its.sentences, [TEXT]),
    "words": lambda run, its, _: run.words(its.words, [TEXT])[0],
    "similarity": lambda run, its, _: run.similarity(its.similarity, [TEXT], [OTHER]),
    "entailment": lambda run, its, _: run.entailment(its.entailment, [TEXT], [OTHER]),
}

# By name and version.
PINNED = {
    ("matcher", 1): [2.3803, -5.7893],
    ("lstm", 1): [0.78823, -0.27599],
    ("word", 1): [2.3803, -5.7893],
    ("full image", 1): [0.83164, -0.59164],
    ("self-attention", 1): [1.041, -1.2041],
    ("EANN", 1): [0.62969, 0.19557],
    ("EmbraceNet", 1): [0.33853, -0.3902],
    ("att-RNN", 1): [0.81252, -0.84937],
    ("grounder", 1): [0.81366, -0.4974],
    ("repaired", 1): [2.636, -7.4938],
    ("contextual", (1, 1)): [14.595, -50.366],
    ("pointer-generator", (1, 1)): [19.968, -65.024],
    ("detections", 1): [0.67851, 2.1124],
    ("regions", 1): [-7.0353, 2.3069],
    ("grids", 1): [-178.79, -117.59],
    ("patches", 1): [819.44, -795.12],
    ("images", 1): [-8.2889, -12.578],
    ("joint_photos", 1): [0.011271, -0.011843],
    ("joint_texts", 1): [-0.3582, 0.49828],
    ("looks", 1): [1.4862, -0.22812],
    ("entities", 1): [117.53, -214.78],
    ("subjects", 1): [-293.4, 69.144],
    ("topics", 1): [-435.91, 966.37],
    ("sentences", 1): [1.5872, 1.0298],
    ("words", 1): [-19.715, -64.174],
    ("similarity", 1): [0.025254, -0.026535],
    ("entailment", 1): [-0.028875, 3.7045],
}


def check(name, version, values, tolerance):
    """Compare two random sums of the values, on the scale of their spread, which rounding hardly moves."""
    values = np.asarray(values, float).ravel()
    sums = np.random.default_rng(0).normal(size=(2, len(values))) @ values
    assert sums == pytest.approx(PINNED[name, version], abs=tolerance * np.linalg.norm(values))


@pytest.mark.parametrize("name", HEADS)
def test_a_head_learns_as_pinned(name, planted, tmp_path):
    settings = CosmosSettings((0,), SCHEDULE)
    history = heads.train(HEADS[name], planted(8, 0)[0], planted(4, 1)[0], settings, tmp_path)[0].history
    check(name, training.VERSION, history[["train_loss", "val_loss"]], 1e-2)


@pytest.mark.parametrize("design", [captioner.CONTEXTUAL, captioner.POINTER], ids=lambda design: design.name)
def test_a_captioner_learns_and_writes_as_pinned(design, tmp_path):
    rng = np.random.default_rng(0)
    tokens = [rng.integers(1, 10, length) for length in rng.integers(2, 6, 8)]
    posts = Examples(rng.random((8, 3), np.float32), tokens, tokens)
    torch.manual_seed(0)
    model = captioner.Captioner(design, Layers(*[8] * 5), torch.rand(10, 8) * 4 - 2, range(1, 8), torch.rand(5, 3))
    batches, schedule = partial(posts.batches, 4), replace(SCHEDULE, learning_rate=0.05)
    history = training.fit(model, batches, batches, schedule, 0, tmp_path / "model.pt")
    model, batch = model.cpu(), posts.batch([0])
    written = [*greedy(model, batch, 3)[0], *beam_search(model, batch, 3, 2)[0]]
    check(design.name, (training.VERSION, captioner.VERSION), [*10 * history.val_loss, *written], 2e-3)


@pytest.mark.parametrize("stage", VERSIONS)
def test_a_stage_computes_what_is_pinned(stage, tmp_path):
    Image.fromarray(data.chelsea()).save(photo := tmp_path / "cat.bmp")  # Its bytes seed the view.
    check(stage, VERSIONS[stage], STAGES[stage](Features(Cache(tmp_path)), Encoders(), photo), 1e-2)
