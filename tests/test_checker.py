"""The shipped checker's behaviour, on captions that are in no template and that it was not fitted to."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from photocontext import StudyError
from photocontext.checker import Checker, Evidence, behaviour, grounds
from photocontext.checker.scales import Scale
from photocontext.core.cache import Cache
from photocontext.datasets import Split
from photocontext.encoders.features import Features
from photocontext.tools import MODELS, shipped
from photocontext.tools.answers import of_several
from photocontext.tools.reasons import checker_reasons, region_in_words

CASES = [
    ("A ferry docks in Helsinki.", "A ferry docks in Valparaiso.", grounds.PLACES),
    ("A boy waves in Nairobi.", "A horse stands in Dublin.", grounds.PLACES),
    ("The bridge was closed in May 2011.", "The bridge was closed in May 2019.", grounds.DATES),
    ("Three riders cross a field.", "Six riders cross a field.", grounds.CONTRADICTION),
    ("A ferry docks in Helsinki.", "A ferry docks in Finland.", None),
    ("A ferry docks.", "A crowded ferry docks in Helsinki in June 2015.", None),
    ("A child is holding a kite.", "The afternoon is windy.", None),
]


@pytest.fixture(scope="module")
def judge(tmp_path_factory):
    evidence = Evidence(Features(Cache(tmp_path_factory.mktemp("cache"))), None, shipped.ENCODERS)
    checker = Checker.load(MODELS / "checker.json")
    return lambda pairs: checker.judge(
        evidence, pd.DataFrame(pairs, columns=["caption1", "caption2"]).assign(photo=None)
    )


def test_each_kind_gets_its_ground_in_either_order(judge):
    found, turned = (judge([case[:2][::step] for case in CASES]) for step in (1, -1))
    assert found.ground.where(found.out_of_context, "").tolist() == [ground or "" for *_, ground in CASES]
    assert found.score.equals(turned.score)
    assert checker_reasons(next(turned.itertuples()))[0].endswith("Valparaiso against Helsinki.")


def test_the_first_reason_never_disagrees_with_the_verdict(judge):
    captions = [each[0] for each in CASES[1:5]] + ["This photo of Ann Lee is fake.", "Ann Lee opens a school."]
    found = judge([(one, two) for one in captions for two in captions if one <= two])
    accusing = ("different places", "different dates", "contradict each", "to contradict", "disputes", "stories")
    assert found.ground.nunique() >= 5
    for row in found.itertuples():
        assert any(words in checker_reasons(row)[0] for words in accusing) == row.out_of_context, row
        assert (row.ground in grounds.FLAGS) == row.out_of_context == (row.score > 0.5)
        assert row.verdict != ("fair" if row.out_of_context else "conflict")
        assert row.verdict != "conflict" or row.ground != grounds.STORIES


def test_a_checker_comes_back_from_its_file_and_a_later_one_is_refused(tmp_path):
    checker = Checker(Scale(["one_way"], [1.0], 2.0), None, Scale(["gap"], [-1.0]))
    checker.save(path := tmp_path / "checker.json")
    assert Checker.load(path) == checker
    path.write_text(path.read_text().replace('"format_version": 2', '"format_version": 3'))
    with pytest.raises(StudyError):
        Checker.load(path)


@pytest.mark.parametrize(("flagged", "apart"), [([], None), ([(1, 3), (2, 3)], 3), ([(1, 2)], None)])
def test_a_caption_stands_apart_only_if_it_alone_is_in_every_flagged_pair(flagged, apart):
    pairs = [
        {"captions": each, "out_of_context": each in flagged, "score": each in flagged, "reasons": [""], "warnings": []}
        for each in [(1, 2), (1, 3), (2, 3)]
    ]
    found = of_several(pairs)
    assert (found["stands_apart"], found["out_of_context"]) == (apart, bool(flagged))


def test_the_suites_parts_share_no_detail_and_a_change_is_a_change():
    told = [(Path(f"{n}.jpg"), f"{who} sits by a wall .") for n in range(60) for who in ("A man", "Two men")]
    descriptions = Split("told", pd.DataFrame(told, columns=["photo", "text"]))
    boxes = [np.array([0, 0, 0.4, 1]), np.array([0.6, 0, 1, 1])]
    phrases = Split("phrases", pd.DataFrame({"photo": Path("0.jpg"), "text": ["a man", "a dog"], "target": boxes}))
    dev, test = (behaviour.suite("suite", descriptions, phrases, is_test, 40).rows for is_test in (False, True))
    assert set(test.kind) == {*behaviour.CONFLICTS, *behaviour.FAIR}
    assert (test.out_of_context == test.kind.isin(behaviour.CONFLICTS)).all()
    assert (test.caption1 != test.caption2).all()
    details = [set(" ".join(each.caption1 + " " + each.caption2).replace(".", " ").split()) for each in (dev, test)]
    cities = {each.split("/")[0] for each in behaviour.PLACES.split(", ")}
    assert cities & details[0]
    assert not cities & details[0] & details[1]


def test_the_trade_between_false_alarms_and_misses_by_hand():
    rows = pd.DataFrame({"label": [False, False, True, True], "score": [0.12, 0.62, 0.42, 0.92], "photo": list("abcd")})
    curve = (
        behaviour.trade_off(rows.assign(dataset="d", variant="v"))
        .table()
        .pivot(index="x", columns="metric", values="value")
    )
    assert curve.loc[[0.1, 0.5, 0.7], ["false_alarms", "misses"]].to_numpy().tolist() == [[1, 0], [0.5, 0.5], [0, 0.5]]


def test_regions_in_words():
    boxes = np.array([[0, 0, 1, 1], [0, 0.2, 0.5, 0.8], [0.6, 0.6, 1, 1], [0.4, 0.4, 0.6, 0.6]])
    places = ["the whole photo", *(f"the {each} of the photo" for each in ("left", "bottom right", "middle"))]
    assert list(map(region_in_words, boxes)) == places


def test_the_photos_control_keeps_the_words_share_of_that_step_and_never_looks(tmp_path):
    evidence = Evidence(Features(Cache(tmp_path)), None, shipped.ENCODERS)
    rows = pd.DataFrame({"photo": ["absent.jpg"], "caption1": "A man is asleep.", "caption2": "A dog is running."})
    flags = Checker(Scale(["one_way"], [0.0], -5.0))
    blind = replace(flags, one_thing=Scale(["similarity"], [20.0], 10.0))
    assert flags.judge(evidence, rows).verdict[0] == "conflict"
    assert blind.judge(evidence, rows).loc[0, ["ground", "grounded"]].tolist() == [grounds.TWO_THINGS, False]
