from dataclasses import dataclass

import numpy as np
import pytest

from photocontext.core.cache import Cache
from photocontext.core.errors import StudyError
from photocontext.core.profiles import CosmosSettings, Schedule
from photocontext.cosmos import Matcher, heads
from photocontext.datasets.demo.world import demo_world
from photocontext.encoders.features import Features
from photocontext.encoders.hub import LocalModel


class Counting:
    """Gives item n an array of n rows, and can be killed at one item."""

    def __init__(self, dies_at=None):
        self.seen, self.dies_at = [], dies_at

    def __call__(self, items):
        if self.dies_at in items:
            raise KeyboardInterrupt
        self.seen += items
        return [np.full((item, 3), item, np.float16) for item in items]


def fetch(folder, items, compute, **settings):
    return Cache(folder, shard_size=2).arrays("stage", settings, items, [str(item) for item in items], compute)


def test_each_item_is_computed_once_and_comes_back_in_order(tmp_path):
    compute = Counting()
    fetch(tmp_path, [2, 0, 2], compute)
    arrays = fetch(tmp_path, [3, 0, 2], compute)
    assert compute.seen == [2, 0, 3]
    assert [array.tolist() for array in arrays] == [[[3] * 3] * 3, [], [[2] * 3] * 2]
    assert not arrays[0].flags.owndata


def test_other_settings_are_computed_again(tmp_path):
    compute = Counting()
    fetch(tmp_path, [1], compute, size=1)
    fetch(tmp_path, [1], compute, size=2)
    assert compute.seen == [1, 1]


def test_a_kill_loses_only_the_shard_in_progress(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        fetch(tmp_path, [1, 2, 3, 4, 5], Counting(dies_at=4))
    fetch(tmp_path, [1, 2, 3, 4, 5], resumed := Counting())
    assert resumed.seen == [3, 4, 5]


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_number_that_is_not_finite_is_refused_and_not_stored(tmp_path, bad):
    with pytest.raises(StudyError, match="not finite"):
        fetch(tmp_path, [1], lambda items: [np.array([[1, bad]], np.float16)])
    assert fetch(tmp_path, [1], Counting())[0].tolist() == [[1, 1, 1]]


DAMAGES = {
    "cut": lambda whole: whole[:-20],
    "junk": lambda whole: b"junk",
    "text": lambda whole: b"hello world\n",
    "zeros in the middle": lambda whole: whole[: (third := len(whole) // 3)] + bytes(third) + whole[2 * third :],
}


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_shard_is_computed_again(tmp_path, damage):
    fetch(tmp_path, [1, 2000], Counting())
    shard = next(tmp_path.rglob("*.arrow"))
    shard.write_bytes(DAMAGES[damage](shard.read_bytes()))
    assert (fetch(tmp_path, [1, 2000], again := Counting())[1] == 2000).all()
    assert again.seen == [1, 2000]


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_checkpoint_is_trained_again(tmp_path, planted, damage):
    def weights():
        corpus, settings = planted(4, 0)[0], CosmosSettings((0,), Schedule(max_epochs=1))
        return heads.train(Matcher, corpus, corpus, settings, tmp_path)[0].head.objects[2].weight

    expected, (checkpoint,) = weights(), tmp_path.rglob("*.pt")
    checkpoint.write_bytes(DAMAGES[damage](checkpoint.read_bytes()))
    assert weights().equal(expected)


def test_a_damaged_demo_world_is_made_again(tmp_path):
    whole = (photo := demo_world(tmp_path) / "cosmos/train/0.jpg").read_bytes()
    photo.write_bytes(whole[:100])
    assert (demo_world(tmp_path) / "cosmos/train/0.jpg").read_bytes() == whole


@dataclass(frozen=True)
class MeanPixel:
    size: int = 8
    cache_key = 1

    def __call__(self, photos):
        return [np.array([[photo.mean()]]) for photo in photos]


def test_photos_are_known_by_content_and_not_by_name(tmp_path, make_photo):
    features, first, second = Features(Cache(tmp_path / "cache")), make_photo("a.jpg"), make_photo("b.jpg")
    before = features.patches(MeanPixel(), [first, second])
    first.write_bytes(second.read_bytes())
    assert features.patches(MeanPixel(), [first])[0] == before[1] != before[0]


@dataclass(frozen=True)
class Weighted:
    weights: LocalModel
    cache_key = 1

    def __call__(self, texts):
        return [np.array([[float(self.weights.file().read_text())]]) for _ in texts]


def test_other_weights_under_the_same_name_are_run_again(tmp_path):
    features, file = Features(Cache(tmp_path / "cache")), tmp_path / "weights"
    for value in (1, 2):
        file.write_text(str(value))
        assert features.sentences(Weighted(LocalModel.at(file)), ["text"])[0].item() == value
