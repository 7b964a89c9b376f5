"""The same-object test, on phrases whose truth is planted."""

from collections import namedtuple
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from photocontext.checker.same_object import SameObject, balanced, outcomes, true_overlaps
from photocontext.core.boxes import grid_cells
from photocontext.datasets.rows import Split

CELLS = grid_cells(4)
Subject = namedtuple("Subject", "noun plural")


class Words:
    """Stands in for the encoders. Phrases contradict each other if they begin with different words."""

    def subjects(self, _, texts):
        return [Subject(text.split()[-1], False) for text in texts]

    def sentences(self, _, texts):
        return [np.full((1, 4), 0.5) for _ in texts]

    def entailment(self, _, firsts, seconds):
        return np.array([[0, 0, -9.0 * (a.split()[0] == b.split()[0])] for a, b in zip(firsts, seconds, strict=True)])


BUILDER = SameObject(Words(), SimpleNamespace(subjects=None, sentences=None, small_entailment=None))


def phrases(rows):
    return Split("planted", pd.DataFrame(rows, columns=["photo", "text", "chain", "kind", "target"]))


def test_pairs_by_hand(make_photo):
    rows = [("A man", 1, "people", CELLS[0]), ("a man", 1, "people", CELLS[0]), ("a cyclist", 1, "people", CELLS[0])]
    rows += [("a girl", 2, "people", CELLS[5]), ("a hat", 3, "clothing", CELLS[9])]
    rows += [("someone", 1, "people", CELLS[0]), ("someone", 2, "people", CELLS[5])]
    rows += [("two men", 4, "people", np.array([0, 0, 0.5, 0.25]))]  # It holds the man, so is neither he nor another.
    found = BUILDER.candidates(phrases([(make_photo("a.jpg"), *row) for row in rows])).rows
    assert {(row.caption1, row.caption2): row.same for row in found.itertuples()} == {
        ("a cyclist", "a man"): True,
        ("a cyclist", "a girl"): False,
        ("a girl", "a man"): False,
        ("a girl", "two men"): False,
    }


@given(st.lists(st.tuples(st.integers(0, 3), st.booleans()), min_size=1))
def test_each_bin_keeps_all_of_its_rarer_answer_and_as_many_of_the_other(rows):
    kept = balanced(pd.DataFrame(rows, columns=["bin", "same"]), ["bin"])
    for number, answer in set(rows):
        fewer = min(rows.count((number, each)) for each in (False, True))
        assert ((kept.bin == number) & (kept.same == answer)).sum() == fewer


def world(make_photo, name, words_tell):
    rng, rows = np.random.default_rng(list(name.encode())), []
    for number in range(40):
        photo, words = make_photo(f"{name}{number}.jpg"), rng.permutation(list("abcd"))
        for index, word in enumerate(words):
            chain = index // 2
            rows.append((photo, f"{chain * words_tell} {word}", chain, "people", CELLS[chain]))
    return BUILDER.matched(phrases(rows))


@pytest.mark.parametrize("words_tell", [False, True])
def test_text_alone_finds_a_cue_only_if_one_was_left_and_true_boxes_add_the_rest(make_photo, words_tell):
    dev, test = world(make_photo, "dev", words_tell), world(make_photo, "test", words_tell)
    said = {
        "text": BUILDER.learnt(dev, test) > 0,
        "both": BUILDER.learnt(dev, test, true_overlaps) > 0,
        "one box": True,
    }
    accuracy = outcomes(test, said).groupby("variant").accuracy.mean()
    assert accuracy["text"] == (1 if words_tell else pytest.approx(0.5, abs=0.1))
    assert (accuracy["both"], accuracy["one box"]) == (1, 0.5)
