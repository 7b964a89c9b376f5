"""The grounder: its rules by hand, its fit on planted cues, and its answers on photos whose layout is known."""

from functools import partial

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps
from planted_cues import planted_cues
from skimage import data

from photocontext import ground
from photocontext.core.boxes import WHOLE_IMAGE, grid_cells, iou
from photocontext.core.profiles import CosmosSettings, Schedule
from photocontext.cosmos import heads
from photocontext.encoders.images import BoxJointEncoder, box_looks
from photocontext.grounder import Grounder, fit_weights
from photocontext.grounder.colours import box_colours, named_colours
from photocontext.grounder.fitting import Candidates
from photocontext.grounder.phrases import RELATIONS, plainly, read_phrase
from photocontext.grounder.proposals import relation_fit


@pytest.mark.parametrize(
    ("phrase", "parts"),
    [
        ("The dog to the LEFT of a car", ("the dog", "left of", "a car")),
        ("man right next to the bus", ("man", "beside", "the bus")),
        ("a cat on top of a sofa", ("a cat", "above", "a sofa")),
        ("another man", ("a man", "other than", "a man")),
    ],
)
def test_a_relation_is_split_off(phrase, parts):
    assert read_phrase(phrase) == parts


@pytest.mark.parametrize("phrase", ["dog on the left of the photo", "man closest to us", "left of the car", "behind"])
def test_a_phrase_with_no_landmark_or_no_subject_stays_whole(phrase):
    assert read_phrase(phrase) == (phrase, "", phrase)


@given(st.lists(st.sampled_from(["left", "of", "the", "other", "near", "to", "dog", "(", "é"]), min_size=1))
def test_any_phrase_has_a_subject_and_a_landmark(words):
    subject, relation, landmark = read_phrase(" ".join(words))
    assert plainly(subject).strip()
    assert landmark.strip()
    assert relation in {"", *RELATIONS}


@pytest.mark.parametrize(
    ("phrase", "plain"),
    [
        ("a cup of coffee", "a cup with coffee"),
        ("two groups of dogs", "two groups of dogs"),
        ("two skateboarders", "two people"),
        ("a computer", "a computer"),
        ("red shirt", "person in red shirt"),
        ("a red shirt", "a red shirt"),
    ],
)
def test_a_phrase_is_reworded_so_that_its_first_noun_is_its_subject(phrase, plain):
    assert plainly(phrase) == plain


@pytest.mark.parametrize(
    ("relation", "cell"), [("left of", 3), ("right of", 5), ("above", 1), ("below", 7), ("in front of", 7)]
)
def test_a_relation_prefers_its_neighbour_of_the_middle_cell(relation, cell):
    fit = relation_fit(grid_cells(3))
    assert len(fit) == len(RELATIONS)
    assert fit[list(RELATIONS).index(relation), :, 4].argmax() == cell


def test_the_whole_photos_look_is_siglips_own_vector_and_has_no_contrast():
    encoder = BoxJointEncoder()
    cat = [np.array(Image.fromarray(data.chelsea()).resize((224, 224))).transpose(2, 0, 1)]
    look, contrast = np.split(box_looks(encoder, encoder.photos(cat)[0], WHOLE_IMAGE), 2, axis=1)
    whole = encoder._model.get_image_features(torch.from_numpy(np.stack(cat)) / 127.5 - 1).detach()
    np.testing.assert_allclose(look[0], torch.nn.functional.normalize(whole)[0], atol=2e-3)
    np.testing.assert_allclose(contrast, 0, atol=1e-4)


def test_the_fit_recovers_planted_weights_in_units_of_the_name():
    torch.manual_seed(0)
    cues = dict(zip(["name", "size", "look"], torch.randn(3, 4000, 6), strict=True))
    is_box = torch.arange(6) < torch.randint(2, 7, (4000, 1))
    chances = (1.5 * cues["name"] - 0.75 * cues["size"]).masked_fill(~is_box, -torch.inf).softmax(dim=1)
    is_right = torch.arange(6) == torch.multinomial(chances, 1)
    is_right[:100] = False  # No box is right, which says nothing of the weights.
    found = fit_weights(Candidates(cues, is_box, is_right), list(cues))
    assert found == pytest.approx({"name": 1, "size": -0.5, "look": 0}, abs=0.05)


def test_a_score_is_the_weighted_sum_of_the_cues_and_reweighing_makes_a_copy(planted):
    corpus = planted_cues(planted(2, 0)[0])
    head, batch = Grounder(*corpus.dims, {"size": 1.0}).eval(), corpus.batch(np.array([0]), np.array([0]))
    assert head.with_weights({"size": -2.0}).box_scores(batch).tolist() == [[0, -2, -4, -6]]
    assert head.box_scores(batch).tolist() == [[0, 1, 2, 3]]


def test_training_learns_which_box_a_phrase_means_without_being_told(planted, tmp_path):
    train, val, (test, truth) = planted(96, 0)[0], planted(8, 1)[0], planted(20, 2)
    settings = CosmosSettings((0,), Schedule(0.01, batch_size=16, max_epochs=10), 4)
    make = partial(Grounder, weights={"learnt": 1.0})
    head = heads.train(make, planted_cues(train), planted_cues(val), settings, tmp_path)[0].head
    assert (iou(heads.locate(head, planted_cues(test))[1], truth) > 0.99).mean() > 0.8  # Chance is 0.25.


def test_a_box_holds_the_colour_that_was_painted_in_it():
    paints = {"red": (200, 20, 30), "blue": (30, 60, 160), "brown": (120, 80, 40), "white": (240, 240, 235)}
    pixels = np.reshape(list(paints.values()), (2, 2, 3)).repeat(32, 0).repeat(32, 1).astype(np.uint8)
    held = box_colours(pixels.transpose(2, 0, 1), grid_cells(2))
    assert [int((held @ named_colours(f"the one in {name}")).argmax()) for name in paints] == [0, 1, 2, 3]
    assert held.max(axis=1) == pytest.approx(1, abs=0.03)
    assert not named_colours("a tired man standing").any()


def test_a_thing_that_is_not_there_is_not_found():
    cat = Image.fromarray(data.chelsea())
    assert ground(cat, "a cat").found
    absent = ground(cat, "a man on a bicycle")
    assert absent.json["found"] is False
    assert "does not seem to be in the photo" in str(absent)


def strip(*photos):
    tiles = [ImageOps.fit(Image.fromarray(each).convert("RGB"), (300, 300)) for each in photos]
    return Image.fromarray(np.hstack(tiles))


@pytest.mark.parametrize(
    ("phrase", "tile"), [("a cup of coffee", 1), ("the cat left of the cup", 0), ("the cat to the right of the cup", 2)]
)
def test_on_a_panorama_a_cup_is_found_and_tells_two_cats_apart(phrase, tile):
    x1, _, x2, _ = ground(strip(data.chelsea(), data.coffee(), data.chelsea()), phrase).box
    assert 300 * tile - 30 <= x1 < x2 <= 300 * tile + 330
    assert x2 - x1 > 100
