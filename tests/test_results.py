import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest, ttest_1samp
from sklearn import metrics

from photocontext import Study
from photocontext.core.errors import StudyError
from photocontext.core.results import MissingResultError, Table, load_scores, load_table
from photocontext.core.scores import Scores
from photocontext.core.statistics import COLUMNS, differences, seeds_in_words, summarise, with_interval
from photocontext.report import chart, wide
from photocontext.report.prose import Numbers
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
    assert verdict(paired.iloc[0]).words() == "seen with stand-ins"
    assert verdict(differences(both, [("b", "a")], ["accuracy"]).iloc[0]).why == "reversed"


def seeded(values, variant="a"):
    return pd.concat(constant(value, variant, seed=seed) for seed, value in enumerate(values))


def test_with_no_luck_in_the_photos_the_interval_is_students_and_a_share_stays_below_one():
    row = summarise(seeded([0.5, 0.52, 0.57]), ["accuracy"]).iloc[0]
    assert (row.low, row.high, row.seeds) == pytest.approx(
        (*ttest_1samp([0.5, 0.52, 0.57], 0).confidence_interval(), 3)
    )
    assert summarise(seeded([0.8, 0.9, 1]), ["accuracy"]).high[0] == 1


@pytest.mark.parametrize(("luck", "fewest", "most"), [(0.3, 0.03, 0.075), (0.03, 0.01, 0.075)])
def test_with_seeds_that_differ_and_no_true_effect_about_one_interval_in_twenty_excludes_zero(luck, fewest, most):
    rng, (trials, seeds, photos) = np.random.default_rng(0), (400, 3, 50)
    gain = rng.normal(0, luck, (trials, seeds, 1)) + rng.normal(0, 0.1, (trials, 1, photos))
    index = pd.MultiIndex.from_product(map(range, gain.shape), names=["dataset", "seed", "photo"])
    rows = summarise(pd.DataFrame({"variant": "a", "gain": gain.ravel()}, index).reset_index(), ["gain"])
    means = rows[rows.seed.isna()]
    assert fewest < ((means.low > 0) | (means.high < 0)).mean() < most
    by_photos_alone = abs(gain.mean(axis=(1, 2))) > 1.96 * gain.mean(axis=1).std(axis=1) / np.sqrt(photos)
    assert by_photos_alone.mean() > 0.15


def test_a_number_from_one_seed_says_so_wherever_it_is_written():
    rows = summarise(pd.concat([seeded([0.5]), seeded([0.2, 0.3], "b"), constant(0.1, "c")]), ["accuracy"])
    stored = Table("mine", rows, {"label": ""})
    assert ["one seed" in with_interval(row) for row in stored.means.itertuples()] == [True, False, False]
    assert Numbers({"mine": stored})("mine", "d", "a").pct == "50% (one seed)"
    names = ["a (one seed)", "b", "c"]
    assert list(wide(stored, ["accuracy"]).frame.index.get_level_values("variant")) == names
    assert [label.get_text() for label in chart(stored).axes[0].get_yticklabels()] == names
    assert seeds_in_words(summarise(seeded([0.1] * 5), ["accuracy"])) == "Trained models are means over 5 seeds."


@pytest.mark.parametrize("label", [True, False])
def test_a_set_with_one_class_gives_no_accuracy(label):
    rows = pd.concat(outcomes([1, 0], name, label=label, caught=[1, 0]) for name in "ab")
    for ask in (Scores(rows, ["accuracy"]), Scores(rows, ["caught"], [("a", "b")], ["accuracy"])):
        with pytest.raises(StudyError, match="d has one class"):
            ask.opaque().table()
    assert summarise(rows, ["caught"]).value.tolist() == [0.5, 0.5]


def test_a_look_up_of_a_name_that_a_table_lacks_is_an_error():
    stored, text = table(300), "text alone, stored score"
    number = Numbers({stored.name: stored})
    assert number(stored.name, "d", text).value == 0.75
    for look_up in (
        lambda: number(stored.name, "dd", text),
        lambda: number(stored.name, "d", "text alone"),
        lambda: number(stored.name, "d", text, "recall"),
        lambda: number("other", "d", text),
        lambda: wide(stored, ["accuracy"], ["dd"]),
        lambda: wide(stored, ["recall"]),
        lambda: side_by_side(stored.name, "accuracy", {"recorded": stored}, "dd"),
        lambda: side_by_side(stored.name, "recall", {"recorded": stored}),
        lambda: chart(stored, metrics=["mcc"]),
    ):
        with pytest.raises(MissingResultError):
            look_up()


def test_a_table_follows_from_its_stored_rows_which_quote_nothing(tmp_path):
    right = np.random.default_rng(0).random((2, 60)) < 0.7
    said = {"photo": [f"secret{n // 3}.jpg" for n in range(60)], "caption": "secret words", "box": [[1, 2, 3, 4]] * 60}
    rows = pd.concat(
        [*(outcomes(right[seed], seed=seed, **said) for seed in (0, 1)), outcomes([1, 0] * 30, "b", **said)]
    )
    scores = Scores(rows, ["accuracy"], [("a", "b")])
    written = Study(out=tmp_path).write("mine", scores, pd.DataFrame({"variant": ["photos"], "value": 20}))
    pd.testing.assert_frame_equal(written.rows[:-1], scores.table())
    (stored,) = load_scores(tmp_path / "results", load_table(tmp_path / "results", "mine"))
    pd.testing.assert_frame_equal(stored.table(), scores.table())
    assert set(stored.outcomes) == {"id", "dataset", "variant", "x", "seed", "photo", "accuracy", "part"}
    assert stored.outcomes.photo.tolist() == np.tile(np.arange(60) // 3, 3).tolist()


def test_variants_called_none_or_na_come_back(tmp_path):
    names = ["None", "flip", "NA", "1"]
    Table("mine", summarise(pd.concat(constant(1, name) for name in names), ["accuracy"]), {}).save(tmp_path)
    assert load_table(tmp_path, "mine").rows.variant.tolist() == names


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
