"""The experiment on COSMOS's loss: its heads and its controls, by hand and on a planted world."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image
from skimage import data

from photocontext.core.boxes import iou
from photocontext.core.profiles import CosmosSettings, Schedule
from photocontext.cosmos import Matcher, heads
from photocontext.datasets import Split
from photocontext.encoders import Encoders
from photocontext.grounder import BridgeMatcher, GeometryRule, only_right_boxes, with_true_boxes


def first_batch(corpus):
    return next(corpus.training_batches(np.random.default_rng(0), 8, 2))


def test_against_a_wrong_text_it_is_the_papers_matcher(planted):
    corpus = planted(8, 0)[0]
    papers, ours, batch = Matcher(*corpus.dims), BridgeMatcher(*corpus.dims), first_batch(corpus)
    ours.load_state_dict(papers.state_dict())
    torch.testing.assert_close(ours(batch), papers(batch))
    torch.testing.assert_close(ours.point(batch), papers.point(batch))


def test_the_loss_against_a_wrong_photo_is_what_eq_1_gives_pair_by_pair(planted):
    corpus = planted(8, 0)[0]
    papers, ours, batch = Matcher(*corpus.dims), BridgeMatcher(*corpus.dims, wrong="photo"), first_batch(corpus)
    ours.load_state_dict(papers.state_dict())
    photos, (texts, others) = batch.photo.chunk(2)[0].tolist(), (each.tolist() for each in batch.text.chunk(2))
    owner = dict(zip(texts, photos, strict=True))

    def score(photo, text):
        return papers.point(batch._replace(photo=torch.tensor([photo]), text=torch.tensor([text])))[0].item()

    def loss(photo, text, other):
        return max(0, 1 + score(owner[other], text) - score(photo, text))

    assert ours(batch).tolist() == pytest.approx(list(map(loss, photos, texts, others)), abs=1e-5)


def test_it_finds_planted_boxes(planted, tmp_path):
    settings, (test, truth) = CosmosSettings((0,), Schedule(batch_size=16, max_epochs=20), 4), planted(20, 2)
    trained = heads.train(
        partial(BridgeMatcher, wrong="photo"), planted(96, 0)[0], planted(8, 1)[0], settings, tmp_path
    )
    assert (iou(heads.locate(trained[0].head, test)[1], truth) > 0.99).mean() > 0.8  # Chance is 0.25.


def test_a_crops_vector_knows_nothing_outside_its_box_and_a_regions_does():
    box, encoders = np.array([[0.1, 0.1, 0.4, 0.4]], np.float32), Encoders()
    for encoder, is_blind in ((encoders.crops, True), (encoders.regions, False)):
        cat = np.array(Image.fromarray(data.chelsea()).resize((encoder.size,) * 2)).transpose(2, 0, 1)
        other = cat.copy()
        other[..., encoder.size // 2 :] = 0
        one, two = (each[0] for each in encoder([cat, other], [box, box]))
        assert np.allclose(one, two, atol=1e-3) == is_blind


def targets(boxes):
    return Split("planted", pd.DataFrame({"target": list(boxes)}))


def test_told_the_box_each_text_has_only_its_own_region(planted):
    corpus, truth = planted(3, 0)
    told = only_right_boxes(corpus, targets(truth))
    for text, photo in enumerate(told.owner):
        assert told.boxes[photo].tolist() == [truth[text].tolist()]
        assert told.views[0][photo].argmax() == told.vectors[text].argmax()


def test_the_geometry_rule_learns_a_place_that_the_words_give_away_and_nothing_of_the_content(planted):
    (dev, dev_truth), (test, truth) = planted(100, 0), planted(100, 1)
    assert (iou(GeometryRule.fit(dev, targets(dev_truth)).boxes(test), truth) > 0.99).mean() < 0.35  # Chance is 0.25.
    places = np.random.default_rng(0).choice(4, (2, 400), p=[0.4, 0.3, 0.2, 0.1])
    dev, test = (replace(c, vectors=list(np.eye(16)[p][:, None])) for c, p in zip((dev, test), places, strict=True))
    assert (GeometryRule.fit(dev, targets(truth[places[0]])).boxes(test) == truth[places[1]]).all()


def test_captions_get_their_photos_true_boxes_and_a_photo_with_none_is_left_out():
    drawn, stored = np.ones((2, 4)), np.ones((3, 4))
    phrases = Split("phrases", pd.DataFrame({"photo": ["a", "b"], "boxes": [drawn, drawn[:0]]}))
    captions = Split("captions", pd.DataFrame({"photo": list("abcd"), "boxes": [None, None, None, stored]}))
    rows = with_true_boxes(captions, phrases).rows
    assert dict(zip(rows.photo, rows.boxes.map(len), strict=True)) == {"a": 2, "d": 3}
