from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from photocontext.core.boxes import iou
from photocontext.core.errors import StudyError
from photocontext.core.profiles import CosmosSettings, Schedule
from photocontext.cosmos.batches import EncodedCorpus
from photocontext.cosmos.boxless import AttRnn, Eann, EmbraceNet, FullImage, SelfAttention, box_around_heat, grad_cam
from photocontext.cosmos.detection import out_of_context, rule_outcomes
from photocontext.cosmos.grounding import control_outcomes
from photocontext.cosmos.heads import locate, match_outcomes, train
from photocontext.cosmos.matching import Matcher, ground, margin_loss
from photocontext.datasets.rows import Split
from photocontext.tools.stored_heads import load_head, save_head


@given(st.integers(1, 5), st.integers(0, 4), st.integers(0, 1000))
def test_padding_never_wins(real, padding, seed):
    boxes, caption = torch.randn(2, real, 3, generator=torch.Generator().manual_seed(seed))
    padded = torch.cat([boxes, 100 * caption[:1].expand(padding, 3)])
    score, chosen = ground(padded[None], caption[:1], torch.arange(real + padding)[None] < real)
    assert chosen.item() == (boxes @ caption[0]).argmax()
    assert score.item() == pytest.approx((boxes @ caption[0]).max().item(), abs=1e-5)


def test_the_loss_is_torchs_margin_ranking_loss():
    right, wrong = torch.randn(2, 50, generator=torch.Generator().manual_seed(0))
    expected = torch.nn.functional.margin_ranking_loss(right, wrong, torch.ones(50), margin=1, reduction="none")
    assert margin_loss(right, wrong) == pytest.approx(expected, abs=1e-6)


def test_a_matcher_of_ones_own_may_have_any_shared_width(planted):
    head, corpus = Matcher(16, 16), planted(2, 0)[0]
    head.objects, head.texts.layer = torch.nn.Linear(16, 16, bias=False), torch.nn.Identity()
    torch.nn.init.eye_(head.objects.weight)
    scores, boxes = locate(head, corpus)
    assert scores == pytest.approx(1.025, abs=0.025)
    assert (boxes == planted(2, 0)[1]).all()


EANN = partial(Eann, events=np.eye(16)[:2].tolist())
HEADS = {name: partial(Matcher, text_head=name) for name in ("lstm", "word")} | {"EANN": EANN, "att-RNN": AttRnn}


@pytest.mark.parametrize("name", HEADS)
def test_a_score_does_not_depend_on_what_shares_its_batch(name):
    rng, boxes_each = np.random.default_rng(0), (1, 4) if name in ("lstm", "word") else (4, 4)
    regions, words = ([rng.normal(size=(n, 16)).astype(np.float32) for n in each] for each in (boxes_each, (2, 7)))
    corpus = EncodedCorpus(
        "two", ["a", "b"], [each[:, :4] for each in regions], [regions], ["x", "y"], words, np.arange(2)
    )
    head = HEADS[name](16, 16).eval()
    alone = head.point(corpus.batch(np.array([0]), np.array([0])))[0]
    assert locate(head, corpus)[0][0] == pytest.approx(alone.item(), abs=1e-5)


def test_training_batches_visit_each_photo_once_with_wrong_texts_from_others(planted):
    corpus, _ = planted(10, seed=0)
    numbered = replace(corpus, vectors=list(np.arange(40, dtype=np.float32)[:, None, None]))
    visited = []
    for batch in numbered.training_batches(np.random.default_rng(0), size=4, texts_per_visit=2):
        right, wrong = corpus.owner[batch.words[batch.text].long().ravel()].reshape(2, -1)
        assert (right != wrong).all()
        visited += list(right)
    assert sorted(visited) == sorted([*range(10)] * 2)


def test_a_fixed_wrong_text_is_never_one_of_the_photos_own(planted):
    corpus, _ = planted(10, seed=0)
    own = np.array(corpus.texts).reshape(10, 4)
    assert all(corpus.texts[wrong] not in own[index // 4] for index, wrong in enumerate(corpus.wrong_texts))
    with pytest.raises(StudyError, match="none is wrong"):
        _ = replace(corpus, texts=["same"] * 40).wrong_texts


@pytest.mark.parametrize("make", [Matcher, *HEADS.values(), EmbraceNet, FullImage, SelfAttention])
def test_every_head_learns_a_planted_match_and_points_to_it(make, planted, tmp_path):
    settings = CosmosSettings(seeds=(0,), schedule=Schedule(batch_size=32, max_epochs=12), texts_per_visit=4)
    head = train(make, planted(320, 0)[0], planted(32, 1)[0], settings, tmp_path)[0].head
    test, targets = planted(50, 2)
    assert match_outcomes(head, test).match_accuracy.mean() > 0.85
    assert iou(locate(head, test)[1], targets).mean() > 0.3  # A random cell, or the whole image, gives 0.25.


def test_grad_cam_lights_the_cell_that_raises_the_score():
    cells = torch.eye(4)[None]
    score, heat = grad_cam(lambda image: image @ torch.tensor([0.0, 4, -4, 0]), cells)
    assert (score.item(), heat.tolist()) == (0, [[0, 4, 0, 0]])
    assert box_around_heat(heat).tolist() == [[0.5, 0, 1, 0.5]]
    assert box_around_heat(torch.zeros(1, 4)).tolist() == [[0, 0, 1, 1]]


def test_the_rule_by_hand(make_photo):
    assert not out_of_context(0.5, 0.1)
    assert not out_of_context(1.0, 0.5)
    pairs = Split("p", pd.DataFrame({"photo": make_photo("a.jpg"), "out_of_context": [True, True, False, False]}))
    rows = rule_outcomes(pairs, np.array([0.1, 0.1, 0.1, 0.9]), np.array([1, 0, 0, 0.6]))
    assert rows[["accuracy", "fixed", "broken", "same_box"]].T.astype(int).to_numpy().tolist() == [
        [1, 0, 1, 1],
        [0, 0, 1, 0],
        [0, 1, 0, 0],
        [1, 0, 0, 0],
    ]


def test_the_controls_by_hand():
    boxes = np.array([[0, 0, 1, 1], [0, 0, 0.5, 0.5]], np.float32)
    corpus = EncodedCorpus("one", ["a"], [boxes], [], ["it"], [], np.array([0]))
    rows = control_outcomes(corpus, Split("one", pd.DataFrame({"target": [boxes[1]]}))).set_index("variant")
    assert rows.mean_iou.to_dict() == {"random box": 0.625, "largest box": 0.25, "best available box": 1}
    assert rows.accuracy.to_dict() == {"random box": 0.5, "largest box": 0, "best available box": 1}


def test_a_head_goes_to_disk_and_back(planted, tmp_path):
    corpus, head = planted(4, 0)[0], Matcher(16, 16).half().float()
    save_head(head, tmp_path / "head")
    assert locate(load_head(tmp_path / "head")[0], corpus)[0].tolist() == locate(head, corpus)[0].tolist()
    (tmp_path / "head").write_bytes(b"damaged")
    with pytest.raises(StudyError, match="not a trained head"):
        load_head(tmp_path / "head")
