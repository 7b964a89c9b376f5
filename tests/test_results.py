import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn import metrics

from photocontext.core.errors import StudyError
from photocontext.core.results import Table, load_table
from photocontext.core.statistics import COLUMNS, differences, summarise, tidy
from photocontext.report.tables import side_by_side
from photocontext.report.tex import latex
from photocontext.report.verdicts import verdict


def outcomes(right, variant="a", **columns):
    return pd.DataFrame({"dataset": "d", "variant": variant, "photo": range(len(right)), "accuracy": right} | columns)


def test_metrics_agree_with_scikit_learn():
    label, predicted = np.random.default_rng(0).random((2, 300)) < [[0.5], [0.3]]
    rows = summarise(
        outcomes(label == predicted, label=label, predicted=predicted), ["accuracy", "precision", "recall", "mcc"]
    )
    reference = [metrics.accuracy_score, metrics.precision_score, metrics.recall_score, metrics.matthews_corrcoef]
    assert rows.value.tolist() == pytest.approx([score(label, predicted) for score in reference])
    assert list(rows) == COLUMNS


def test_the_interval_is_the_binomial_one_and_copies_of_a_photo_do_not_narrow_it():
    single = outcomes(np.arange(400) < 300)
    row = summarise(single, ["accuracy"]).iloc[0]
    assert (row.low, row.high) == pytest.approx(binomtest(300, 400).proportion_ci(method="wilson"), abs=0.007)
    copied = summarise(pd.concat([single] * 5), ["accuracy"]).iloc[0]
    assert (copied.low, copied.high, copied.n) == pytest.approx((row.low, row.high, 2000))


def test_seeds_get_rows_of_their_own_below_their_mean():
    seeds = pd.concat([outcomes(np.arange(10) < right, seed=seed) for seed, right in ((7, 2), (3, 6))])
    rows = summarise(seeds, ["accuracy"])
    assert dict(zip(rows.seed.fillna(-1), rows.value, strict=True)) == pytest.approx({-1: 0.4, 3: 0.6, 7: 0.2})
    assert set(rows.n) == {10}


def test_pairing_finds_a_small_planted_gain_that_separate_intervals_hide():
    both = pd.concat([outcomes(np.arange(400) < 210, "a", seed=0), outcomes(np.arange(400) < 200, "b")])
    apart, paired = summarise(both, ["accuracy"]), differences(both, [("a", "b")], ["accuracy"])
    assert apart.low.max() < apart.high.min()
    assert (paired.variant[0], paired.value[0]) == ("a minus b", pytest.approx(0.025))
    assert verdict(paired) == "seen with stand-ins"
    assert verdict(differences(both, [("b", "a")], ["accuracy"])).endswith("reversed")


def test_one_dissenting_seed_withholds_the_verdict():
    rows = tidy([{"value": 0.1, "low": 0.05, "high": 0.15}, {"seed": 0, "value": 0.3}, {"seed": 1, "value": -0.1}])
    assert verdict(rows).endswith("seeds disagree")
    assert verdict(rows.assign(low=-0.01)).endswith("within noise")


def test_variants_on_different_photos_cannot_be_paired():
    with pytest.raises(ValueError, match="same photos"):
        differences(pd.concat([outcomes([1, 0], "a"), outcomes([1, 0], "b", photo=[5, 6])]), [("a", "b")], ["accuracy"])


def table(right, data="same", variant="text alone, stored score"):
    rows = summarise(outcomes(np.arange(400) < right, variant), ["accuracy"])
    return Table("cosmos_detection", rows, {"data": data, "label": "Stand-ins."})


def test_a_run_is_compared_with_the_record_only_on_the_same_data():
    def compare(run):
        return side_by_side("cosmos_detection", "accuracy", {"recorded": table(300), "this run": run}).frame.iloc[0]

    assert compare(table(301))[["paper", "inside the interval: d"]].tolist() == ["0.77", "yes"]
    assert compare(table(200))["inside the interval: d"] == "NO"
    assert list(compare(table(200, data="other")).index) == ["paper", "recorded: d", "this run (different data): d"]


def test_latex_keeps_text_as_text():
    assert r"10\% of a\_b" in latex(table(300, variant="10% of a_b"))


def test_a_table_goes_to_disk_and_back_and_a_later_format_is_refused(tmp_path):
    table(300).save(tmp_path)
    pd.testing.assert_frame_equal(load_table(tmp_path, "cosmos_detection").rows, table(300).rows)
    (tmp_path / "cosmos_detection.json").write_text('{"format_version": 99}')
    with pytest.raises(StudyError, match="Upgrade"):
        load_table(tmp_path, "cosmos_detection")


def constant(value, variant, **columns):
    return outcomes([value] * 4, variant, **columns)


def gaps(*parts):
    rows = differences(pd.concat(parts), [("a", "b")], ["accuracy"])
    return list(rows[["x", "seed", "value"]].astype(float).fillna(-9).itertuples(index=False, name=None))


def test_curves_are_compared_at_each_x_and_a_baseline_meets_them_all():
    a = constant(1, "a", x=1), constant(0, "a", x=2)
    assert gaps(*a, constant(0, "b", x=1), constant(1, "b", x=2), constant(1, "b", x=3)) == [(1, -9, 1), (2, -9, -1)]
    assert gaps(*a, constant(1, "b")) == [(1, -9, 0), (2, -9, -1)]
    assert gaps(a[0], constant(0, "b", x=0.5)) == [(-9, -9, 1)]
    with pytest.raises(StudyError, match="share no x"):
        gaps(*a, constant(1, "b", x=3))


def test_seeds_are_paired_by_their_number():
    a = [constant(value, "a", seed=seed) for seed, value in enumerate((1, 0.5, 0.25))]
    assert gaps(*a[:2], constant(0.5, "b", seed=1), constant(0, "b", seed=2)) == [(-9, -9, 0), (-9, 1, 0)]
    assert gaps(*a, constant(0, "b", seed=2), constant(0, "b", seed=0)) == [(-9, -9, 0.625), (-9, 0, 1), (-9, 2, 0.25)]
    with pytest.raises(StudyError, match="share no seed"):
        gaps(*a, constant(0, "b", seed=7))
    with pytest.raises(StudyError, match="Every seed of a must be scored on the same photos"):
        summarise(pd.concat([a[0], a[1][1:]]), ["accuracy"])


def test_a_misspelt_name_is_refused():
    both = pd.concat([constant(1, "a"), constant(0, "b")])
    with pytest.raises(StudyError, match=r'no "B"\. Their variants are a, b'):
        differences(both, [("a", "b"), ("a", "B")], ["accuracy"])
    with pytest.raises(StudyError, match='no "acuracy"'):
        differences(both, [("a", "b")], ["acuracy"])
    with pytest.raises(StudyError, match='no "acuracy"'):
        summarise(both, ["accuracy", "acuracy"])


def test_a_table_that_was_cut_short_is_refused(tmp_path):
    Table("cut", pd.concat([table(300).rows] * 3), {}).save(tmp_path)
    (path := tmp_path / "cut.csv").write_text("".join(path.read_text().splitlines(True)[:3]))
    with pytest.raises(StudyError, match="it has 2 rows of 3"):
        load_table(tmp_path, "cut")
