"""How `best` weighs its evidence."""

import numpy as np
import pandas as pd
import pytest

from photocontext.checker.model import Checker, Scale, best_threshold
from photocontext.datasets.rows import Split
from photocontext.tools.reasons import region_in_words


class Written:
    """Evidence that is written in the caption that sorts first: a quick cue, a slow cue and the overlap."""

    def __init__(self):
        self.slow_rows = 0

    def cues(self, names, pairs):
        self.slow_rows += len(pairs) * ("slow" in names)
        return self._numbers(pairs)[:, [["quick", "slow"].index(name) for name in names]]

    def regions(self, pairs):
        sides = {"subject1": pairs["first"], "subject2": pairs["second"], "box1": [np.zeros(4)] * len(pairs)}
        return pd.DataFrame(sides | {"box2": [np.ones(4)] * len(pairs), "overlap": self._numbers(pairs)[:, 2]})

    def _numbers(self, pairs):
        return np.array([text.split() for text in pairs["first"]], dtype=float)


def rows(*numbers):
    return pd.DataFrame({"photo": None, "caption1": [" ".join(map(str, each)) for each in numbers], "caption2": "z"})


CHECKER = Checker(Scale(["quick"], [1.0], 1.0), Scale(["quick", "slow"], [0.0, 1.0]), margin=0.5, min_overlap=0.3)


def test_only_close_calls_get_a_second_look_and_the_photo_can_only_acquit():
    evidence = Written()
    cases = rows((3, -9, 1), (0, 9, 1), (1.2, -9, 1), (0.8, 9, 1), (3, 9, 0.2), (3, 9, 0.31))
    found = CHECKER.judge(evidence, cases)
    assert found.out_of_context.tolist() == [True, False, False, True, False, True]
    assert evidence.slow_rows == 2
    assert found.score[0] > found.score[3] > 0.5 > found.score[2] > found.score[1]


def test_turning_the_captions_round_turns_the_boxes_and_nothing_else():
    cases = rows((3, 0, 1), (1.2, -9, 1))
    one, two = (CHECKER.judge(Written(), c) for c in (cases, cases.assign(caption1="z", caption2=cases.caption1)))
    assert one.score.equals(two.score)
    assert list(two.subject2) == list(one.subject1) == list(cases.caption1)
    assert (one.box1[0].sum(), two.box1[0].sum()) == (0, 4)


def test_weights_come_from_the_built_pairs_and_only_the_threshold_from_dev():
    rng = np.random.default_rng(0)
    numbers = rng.normal(size=(400, 3))
    built = Split("built", rows(*numbers).assign(out_of_context=numbers[:, 0] > 0))
    devs = [rows(*numbers).assign(out_of_context=labels) for labels in (numbers[:, 0] > 1, numbers[:, 1] > 0)]
    one, two = (Scale.learn(["quick", "slow"], Written(), built, dev) for dev in devs)
    assert one.weights == two.weights
    assert one.weights[0] > 10 * abs(one.weights[1])
    assert one.threshold / one.weights[0] == pytest.approx(1, abs=0.15)


def test_the_threshold_lies_in_the_gap():
    assert best_threshold(np.array([0, 1, 2, 8, 9, 10.0]), np.arange(6) > 2) == pytest.approx(5, abs=0.1)


def test_a_checker_comes_back_from_its_file(tmp_path):
    CHECKER.save(tmp_path / "checker.json", made_with={})
    assert Checker.load(tmp_path / "checker.json") == CHECKER


def test_regions_in_words():
    boxes = np.array([[0, 0, 1, 1], [0, 0.2, 0.5, 0.8], [0.6, 0.6, 1, 1], [0.4, 0.4, 0.6, 0.6]])
    places = ["the whole photo", *(f"the {each} of the photo" for each in ("left", "bottom right", "middle"))]
    assert list(map(region_in_words, boxes)) == places
