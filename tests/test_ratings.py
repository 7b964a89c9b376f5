"""The rating study: its files, its form and its analysis."""

import ipywidgets as widgets
import numpy as np
import pandas as pd
import pytest
from scipy import stats

from photocontext.collect.forms import rating_form
from photocontext.collect.rating_analysis import FACTORS, analyse, factorial_effects, simulate
from photocontext.collect.ratings import RatingStudy, choose_posts
from photocontext.core.errors import StudyError

CAPTIONS = {"contextual": ["=1+1", "same"], "image-only": ["<b>$x$", "same"], "text-only": ["third", "other"]}


@pytest.fixture
def posts(make_photo):
    return pd.DataFrame({"id": ["1", "2"], "paragraph": ["one", "two"], "image": map(make_photo, ["a.jpg", "b.jpg"])})


@pytest.fixture
def study(tmp_path, posts):
    return RatingStudy.prepare(tmp_path / "ratings", posts, CAPTIONS)


def answer(study, ratings, name="sheet.csv", **options):
    sheet = pd.read_csv(study.folder / "for_raters/sheet.csv")
    sheet = sheet.assign(rating=sheet.caption.map(ratings)).assign(**options)
    (sheet.to_excel if name.endswith("xlsx") else sheet.to_csv)(study.folder / "answers" / name, index=False)


def test_chosen_posts_have_photos_that_no_model_saw():
    tests = pd.DataFrame({"id": list("12345"), "paragraph": "p", "photo": list("aabcd")})
    chosen = choose_posts([tests, tests], [pd.DataFrame({"photo": ["c"]})])
    assert sorted(chosen.photo) == ["a", "b", "d"]


def test_the_sheet_is_blind_shuffled_and_runs_no_formula(study, tmp_path, make_photo):
    sheet = (study.folder / "for_raters/sheet.csv").read_text()
    assert not any(model in sheet for model in CAPTIONS)
    assert (sheet.count("same"), sheet.count("'=1+1")) == (1, 1)
    many = pd.DataFrame({"id": map(str, range(60)), "paragraph": "p", "image": make_photo("a.jpg")})
    other = RatingStudy.prepare(tmp_path / "many", many, {model: [model] * 60 for model in CAPTIONS})
    assert other.items.groupby("post").model.first().value_counts().between(10, 30).sum() == 3


def test_sheets_come_back_as_mean_ratings_of_whole_posts(study):
    answer(study, {"'=1+1": 5, "<b>$x$": 1, "third": 2, "same": 4})
    answer(study, {"'=1+1": "4,0"}, "second.xlsx")
    ratings, problems = study.ratings()
    assert ratings.to_dict("index") == {1: {"contextual": 4.5, "image-only": 1, "text-only": 2}}
    assert +problems == {"rows with no rating": 5, "posts that are only partly rated": 1}


@pytest.mark.parametrize("rating", ["0", "6", "2.5", "good", "nan", "4/5"])
def test_a_rating_off_the_scale_is_refused_with_its_row(study, rating):
    answer(study, {"other": rating})
    with pytest.raises(StudyError, match=rf"sheet.csv, line [56]: the rating '{rating}' is not a whole number"):
        study.ratings()


def test_a_copy_of_a_raters_sheet_counts_once_and_a_changed_one_is_refused(study):
    answer(study, {"same": 4, "other": 1}, rater="ann")
    answer(study, {"same": 4}, "copy.csv", rater="Ann")
    assert study.ratings()[1]["ratings given twice"] == 1
    answer(study, {"same": 5}, "copy.csv", rater="Ann")
    with pytest.raises(StudyError, match="one rater gave one item two ratings"):
        study.ratings()


def test_a_sheet_of_another_study_is_refused(study):
    answer(study, {"same": 4}, item="c0")
    with pytest.raises(StudyError, match="no item 'c0'"):
        study.ratings()


def test_new_captions_never_replace_a_prepared_study(study, posts):
    again = RatingStudy.prepare(study.folder, posts, {"contextual": ["new", "new"]})
    assert again.items.equals(study.items)


def test_the_form_saves_each_click_and_resumes(study):
    form = rating_form(study, "Ann")
    rows = [row.children for row in form.body.children if isinstance(row, widgets.HBox)]
    assert any("&lt;b&gt;$x$" in text.value for _, text in rows)
    for number, (buttons, _) in enumerate(rows, 1):
        buttons.value = 1
        buttons.value = 5
        assert list(study.answers_of("ann").values()) == [5] * number
    assert "Post 2 of 2. 1 done." in rating_form(RatingStudy.open(study.folder), " ann").status.value
    assert "Post 1 of 2. 0 done." in rating_form(study, "Bo").status.value
    assert study.ratings()[0].to_numpy().tolist() == [[5, 5, 5]]


def test_the_tables_by_hand():
    columns = ["contextual A", "contextual B", "contextual from scratch A", "image-only", "text-only"]
    ratings = pd.DataFrame([[4, 1, 5, 2, 1], [2, 2, 5, 2, 1], [1, 3, 5, 3, 4], [2, 1, 5, 1, 1]], columns=columns)
    tables = {name[11:]: rows.set_index(["variant", "metric"]).value for name, rows in analyse(ratings, "d").items()}
    assert tables["table2"]["contextual A"].tolist() == [0.75, 0.5, 0.75, 0.75]
    assert tables["table4"]["contextual B"].tolist() == [0.5, 0, 0.5, 0]
    assert (tables["table3"] * 6).tolist() == pytest.approx([3, 1, 1, 1])
    assert tables["shares"].tolist() == pytest.approx([0.5, 0.75, 4 / 6, 0.5, 0.75, 0.5, 1 / 3])
    assert "effects" not in tables


def test_planted_effects_are_found_and_no_others():
    planted = {"BERT": 0.6, "NE": -0.3}
    effects = factorial_effects(simulate(planted, posts=4000)).set_index("variant")
    assert len(effects) == 7
    assert effects.value.to_dict() == pytest.approx(dict.fromkeys(effects.index, 0) | planted, abs=0.04)


def test_an_interactions_interval_is_that_of_a_paired_t_test():
    contrast = FACTORS.NE * FACTORS.BERT
    ratings = simulate({})[FACTORS.index] + 0.25 * contrast
    found = factorial_effects(ratings).set_index("variant").loc["NE × BERT"]
    expected = stats.ttest_1samp(ratings @ contrast / 4, 0).confidence_interval()
    assert [found.low, found.high] == pytest.approx(np.array(expected), abs=1e-3)
    assert found.low < 0.5 < found.high
