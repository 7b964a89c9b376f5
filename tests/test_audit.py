"""The audit, on pairs with planted shortcuts."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from photocontext.checker import audit
from photocontext.checker import pairs as protocol
from photocontext.core.errors import StudyError
from photocontext.datasets.rows import Split

PHOTOS = 150


class Noise:
    """Stands in for the encoders: each input has its own random vector, and "alleged" shifts a caption's."""

    def sentences(self, _, texts):
        return [np.random.default_rng(list(t.encode())).normal(3 * ("alleged" in t), size=(1, 8)) for t in texts]

    def images(self, _, photos):
        return [np.random.default_rng(list(photo.name.encode())).normal(size=(1, 400)) for photo in photos]

    def similarity(self, _, firsts, seconds):
        return np.linspace(0, 1, len(firsts))


@pytest.fixture
def pairs(make_photo):
    """Two rows for each photo, with one label. The site gives it away 9 times in 10, and the first caption always."""
    rows = []
    for number in range(2 * PHOTOS):
        label = number // 2 % 2 == 1
        site = "www.checker" if label != (number % 10 == 0) else "gazette"
        row = {"photo": make_photo(f"{number // 2}.jpg"), "url": f"https://{site}.example/{number}", "boxes": None}
        row |= {"caption1": f"{'alleged' * label} {number}", "caption2": f"other {number}", "out_of_context": label}
        rows.append(row | {"stored_similarity": 0.45 if label else 0.5, "reference_iou": np.nan})
    return Split("planted", pd.DataFrame(rows))


def test_the_audit_finds_what_was_planted_and_nothing_else(pairs):
    methods = {
        "blind": lambda p: p.rows.out_of_context,
        "seeing": lambda p: [int(f.stem) % 2 == 1 for f in p.rows.photo],
    }
    encoders = SimpleNamespace(sentences=None, images=None, similarity=None)
    rows = audit.audit(pairs, Noise(), encoders, methods)
    accuracy = rows[rows.metric == "accuracy"].set_index("variant").value
    assert accuracy["learnt: source site"] == pytest.approx(0.9)
    assert accuracy["learnt: caption 1 alone"] == accuracy["fact-checkers' wording in either caption"] == 1
    for name in ("learnt: file type", "learnt: caption 2 alone", "learnt: the photo alone", "seeing, photos swapped"):
        assert accuracy[name] == pytest.approx(0.5, abs=0.13), name
    assert accuracy["learnt: the photo alone, folds not grouped"] > 0.8
    assert accuracy["blind minus blind, photos swapped"] == 0
    steps = rows.query("variant == 'stored score'")
    assert dict(zip(steps.x, steps.value, strict=True)) == {0.45: 1, 0.5: 0}
    curve = rows.query("metric == 'accuracy_by_similarity_threshold'").set_index("x").value
    assert curve[[0.45, 0.5, 0.55]].tolist() == [0.5, 1, 0.5]
    assert rows.query("variant == 'distinct photos'").value.item() == PHOTOS


def test_a_swap_gives_no_row_its_own_photo(pairs):
    assert (audit.swapped(pairs).rows.photo != pairs.rows.photo).all()


def test_too_few_photos_are_refused(pairs):
    with pytest.raises(StudyError, match="too small to audit"):
        audit.cross_validated(pairs.first(6), np.zeros((12, 1)))


def test_dev_is_two_fifths_of_the_photos_whatever_the_labels(pairs):
    dev = protocol.is_dev(pairs)
    assert pairs.rows.photo[dev].nunique() == 0.4 * PHOTOS
    assert not set(pairs.rows.photo[dev]) & set(pairs.rows.photo[~dev])
    assert np.array_equal(dev, protocol.is_dev(Split("other", pairs.rows.assign(out_of_context=False))))
