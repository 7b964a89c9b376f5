import numpy as np
import pytest

from photocontext.core.cache import Cache
from photocontext.encoders.detector import Detections
from photocontext.encoders.features import Features
from photocontext.encoders.subjects import SubjectFinder
from photocontext.grounder.phrases import place_words, without_places
from photocontext.grounder.proposals import SCENE, place_fit, pool_patches, propose

NAMES = {0: "dog", 1: "person"}


def test_two_dogs_are_also_proposed_as_one_group():
    boxes = np.array([[0, 0, 0.25, 0.5], [0.5, 0.5, 0.75, 1], [0.8, 0, 1, 0.2]], np.float32)
    found = propose(Detections(boxes, np.array([0.9, 0.8, 0.1], np.float32), np.zeros(3, int)), NAMES)
    assert found.kinds == ["dog"] * 4 + list(SCENE)
    assert found.boxes[found.is_group].tolist() == [[0, 0, 0.75, 1]]


def test_a_persons_parts_lie_inside_their_box_from_head_to_legs():
    person = np.array([[0.5, 0.2, 0.9, 1]], np.float32)
    found = propose(Detections(person, np.ones(1, np.float32), np.ones(1, int)), NAMES)
    parts = found.boxes[[found.kinds.index(part) for part in ("head", "top", "legs")]]
    assert (parts[:, :2] >= person[:, :2]).all()
    assert (parts[:, 2:] <= person[:, 2:]).all()
    assert (np.diff(parts[:, 1]) > 0).all()


def test_a_photo_with_no_detection_still_has_proposals():
    assert propose(
        Detections(np.zeros((1, 4), np.float32), np.zeros(1, np.float32), np.zeros(1, int)), NAMES
    ).kinds == list(SCENE)


def test_patches_count_by_how_much_of_them_a_box_covers():
    patches = np.array([[0.0], [3], [6], [9]])
    assert pool_patches(patches, np.array([[0, 0, 0.75, 0.5], [0, 0, 1, 1]])).ravel() == pytest.approx([1, 4.5])


@pytest.mark.parametrize(
    ("phrase", "chosen"),
    [("dog on the left", 0), ("rightmost dog", 1), ("top dog", 1), ("the dog in front", 0), ("middle dog", 2)],
)
def test_a_place_word_prefers_its_box(phrase, chosen):
    boxes = np.array([[0, 0.7, 0.2, 1], [0.8, 0, 1, 0.2], [0.4, 0.4, 0.6, 0.6]])
    assert (place_fit(boxes) @ place_words(phrase)).argmax() == chosen
    assert "dog" in without_places(phrase).split()


@pytest.mark.parametrize("phrase", ["a red top", "a middle-aged man", "a dog in front of a car", "a bright leftover"])
def test_look_alikes_are_not_place_words(phrase):
    assert not any(place_words(phrase))


def test_a_phrases_subject(tmp_path):
    phrases = ["the two men beside a red bus", "a woman holding flowers", "a group of dogs", "a boy and a girl"]
    found = Features(Cache(tmp_path)).subjects(SubjectFinder(), phrases)
    assert found == [("men", True), ("woman", False), ("dogs", True), ("girl", True)]
