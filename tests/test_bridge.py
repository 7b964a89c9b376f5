"""The bridge's switches, by hand and on a planted world."""

from functools import partial

import numpy as np
import pytest
import torch
from PIL import Image
from skimage import data

from photocontext.core.boxes import iou
from photocontext.core.cache import Cache
from photocontext.core.profiles import CosmosSettings, Schedule
from photocontext.cosmos import Matcher, heads
from photocontext.encoders import PLAIN, Encoders
from photocontext.encoders.features import Features
from photocontext.grounder import BridgeMatcher, PatchInputs
from photocontext.grounder.bridge import _Pooled


def first_batch(corpus):
    return next(corpus.training_batches(np.random.default_rng(0), 8, 2))


def test_with_every_switch_off_it_is_the_papers_matcher(planted):
    corpus = planted(8, 0)[0]
    papers, ours, batch = Matcher(*corpus.dims), BridgeMatcher(*corpus.dims), first_batch(corpus)
    ours.load_state_dict(papers.state_dict())
    torch.testing.assert_close(ours(batch), papers(batch))
    torch.testing.assert_close(ours.point(batch), papers.point(batch))


@pytest.mark.parametrize("wrong", ["photo", "hardest text", "all photos"])
def test_each_loss_is_what_eq_1_gives_pair_by_pair(planted, wrong):
    corpus = planted(8, 0)[0]
    papers, ours, batch = Matcher(*corpus.dims), BridgeMatcher(*corpus.dims, wrong=wrong), first_batch(corpus)
    ours.load_state_dict(papers.state_dict())
    photos, (texts, others) = batch.photo.chunk(2)[0].tolist(), (each.tolist() for each in batch.text.chunk(2))
    owner = dict(zip(texts, photos, strict=True))

    def score(photo, text):
        return papers.point(batch._replace(photo=torch.tensor([photo]), text=torch.tensor([text])))[0].item()

    def loss(photo, text, other):
        if wrong == "all photos":
            return np.log(sum(np.exp(score(each, text)) for each in set(photos))) - score(photo, text)
        rivals = [(photo, each) for each in texts if owner[each] != photo]
        rivals = [(owner[other], text)] if wrong == "photo" else rivals
        return max(0, 1 + max(score(*each) for each in rivals) - score(photo, text))

    assert ours(batch).tolist() == pytest.approx(list(map(loss, photos, texts, others)), abs=1e-5)


@pytest.mark.parametrize("switches", [{"wrong": "photo"}, {"wrong": "all photos", "unit": True, "soft": True}])
def test_it_finds_planted_boxes(planted, tmp_path, switches):
    settings, (test, truth) = CosmosSettings((0,), Schedule(batch_size=16, max_epochs=20), 4), planted(20, 2)
    trained = heads.train(partial(BridgeMatcher, **switches), planted(96, 0)[0], planted(8, 1)[0], settings, tmp_path)
    assert (iou(heads.locate(trained[0].head, test)[1], truth) > 0.99).mean() > 0.8  # Chance is 0.25.


def test_a_crops_vector_knows_nothing_outside_its_box_and_a_regions_does():
    cat = np.array(Image.fromarray(data.chelsea()).resize((224, 224))).transpose(2, 0, 1)
    other, box, encoders = cat.copy(), np.array([[0.1, 0.1, 0.4, 0.4]], np.float32), Encoders()
    other[..., 112:] = 0
    for encoder, is_blind in ((encoders.crops, True), (encoders.regions, False)):
        one, two = (each[0] for each in encoder([cat, other], [box, box]))
        assert np.allclose(one, two, atol=1e-3) == is_blind


def test_the_plain_view_from_cached_patches_is_what_an_augmented_one_would_be_made_by(tmp_path, make_photo):
    features, encoder = Features(Cache(tmp_path)), Encoders().patches
    given = [make_photo("a.jpg")], [np.array([[0.1, 0.2, 0.6, 0.9]], np.float32)]
    cached = PatchInputs(features, Encoders())._vectors(*given, PLAIN)
    np.testing.assert_array_equal(cached, features.regions(_Pooled(encoder, encoder.size), *given))
