"""The rating study: its files and its analysis."""

import csv
import shutil
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from cells import fresh_kernel, run_cells
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scipy import stats

from photocontext.collect.rating_analysis import FACTORS, analyse, factorial_effects, simulate
from photocontext.collect.ratings import RatingStudy, choose_posts
from photocontext.core.errors import StudyError
from photocontext.core.results import Table
from photocontext.core.statistics import tidy
from photocontext.datasets.rows import describe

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
    again = RatingStudy.prepare(study.folder, posts, {"contextual": ["new", "new"]}, "new captions")
    assert again.items.equals(study.items)
    assert again.name == "captions"


def sheet_of(study, ratings, **columns):
    return pd.DataFrame({"item": study.blinded.item, "rating": ratings, **columns})


def put(study, name, content):
    (path := study.folder / "answers" / name).parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, dict):
        with pd.ExcelWriter(path) as book:
            for tab, rows in content.items():
                rows.to_excel(book, sheet_name=tab, index=False)
    else:
        path.write_bytes(content if isinstance(content, bytes) else content.to_csv(index=False).encode())


def outcome(study):
    ratings, problems = study.ratings()
    return set(ratings.to_numpy().ravel()), describe(problems)


def test_every_tab_and_every_folder_counts(study):
    notes = pd.DataFrame({"Thanks": ["for rating"]})
    put(study, "x.xlsx", {"notes": notes, "a, b": sheet_of(study, 1), "c": sheet_of(study, 5)})
    assert outcome(study) == ({3}, "")
    put(study, "batch1/late/~x.csv", sheet_of(study, 2))
    put(study, "batch2/y.txt", sheet_of(study, 3))
    assert outcome(study) == ({11 / 4}, "")


def test_a_tab_of_items_under_another_header_is_named(study):
    put(study, "x.xlsx", {"a": sheet_of(study, 1), "b": sheet_of(study, 5).rename(columns={"rating": "score"})})
    assert outcome(study) == ({1}, 'rows of x.xlsx, tab "b", which has no header with item and rating: 5')


@pytest.mark.parametrize("name", ["b (1).csv", "b.xlsx", "old/b.csv", "b.jsonl"])
def test_a_copy_with_no_name_is_refused_in_any_format_and_order(study, name):
    put(study, "a.csv", sheet_of(study, 1))
    put(study, "b.csv", sheet_of(study, 5))
    copy = sheet_of(study, 5.0).iloc[::-1, ::-1]
    formats = {"xlsx": {"one": copy}, "jsonl": copy.to_json(orient="records", lines=True).encode()}
    put(study, name, formats.get(name.split(".")[1], copy))
    with pytest.raises(StudyError, match="If it is a copy, move it away") as refusal:
        study.ratings()
    assert all(each in str(refusal.value) for each in (name, "b.csv"))


def test_an_earlier_save_of_a_named_sheet_is_refused_until_it_has_a_name(study):
    put(study, "ann.csv", sheet_of(study, 1, rater="Ann"))
    put(study, "x.xlsx", {"a": sheet_of(study, 1)[:4], "b": sheet_of(study, 5)})
    with pytest.raises(StudyError, match=r'tab "a" names no rater, .* those of the rater ann'):
        study.ratings()
    put(study, "x.xlsx", {"a": sheet_of(study, 1, rater="Ann")[:4], "b": sheet_of(study, 5)})
    assert outcome(study) == ({3}, "ratings given twice: 4")


@pytest.mark.parametrize("column", ["rating2", "Rating (Bo)", "second rating"])
@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
def test_a_further_column_of_ratings_is_refused_and_one_of_remarks_is_not(study, name, column):
    answer(study, {"same": 4, "other": 4}, name, **{column: "hard to say"})
    assert study.ratings()[0].to_numpy().tolist() == [[4, 4, 4]]
    answer(study, {"same": 4, "other": 4}, name, **{column: 2})
    with pytest.raises(StudyError, match=rf"{name}, \w+ 2: the column \w+ seems to hold more ratings"):
        study.ratings()


def test_a_name_is_one_rater_however_its_accents_are_stored(study):
    put(study, "a.csv", sheet_of(study, 1, rater="Zo\u00eb"))
    put(study, "b.csv", sheet_of(study, 1, rater="zoe\u0308"))
    assert outcome(study) == ({1}, "ratings given twice: 5")


def test_raters_who_agree_all_count(study):
    put(study, "a.csv", sheet_of(study, 1, rater="a"))
    for name in "bc":
        put(study, f"{name}.csv", sheet_of(study, 4, rater=name))
    assert outcome(study) == ({3}, "")


def test_two_with_no_name_who_agree_on_a_few_items_both_count(study):
    put(study, "a.csv", sheet_of(study, 1))
    for name in "bc":
        put(study, f"{name}.csv", sheet_of(study, 4)[study.blinded.post == 1])
    ratings, problems = study.ratings()
    assert ratings.to_numpy().tolist() == [[3] * 3, [1] * 3]
    assert not +problems


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=15)
@given(st.lists(st.tuples(*[st.integers(1, 5)] * 5), min_size=1, max_size=4, unique=True), st.randoms())
def test_copies_of_named_sheets_never_move_the_means(study, raters, random):
    shutil.rmtree(study.folder / "answers")
    for number, ratings in enumerate(raters + random.choices(raters, k=2)):
        put(study, f"{number}.csv", sheet_of(study, ratings, rater=str(ratings)).iloc[random.sample(range(5), 5)])
    means, found = dict(zip(study.blinded.item, np.mean(raters, axis=0), strict=True)), study.ratings()[0]
    assert all(found.loc[row.post, row.model] == pytest.approx(means[row.item]) for row in study.items.itertuples())


def test_stray_files_are_passed_over_and_named(study):
    put(study, "a.csv", sheet_of(study, 2))
    strays = {
        "Thumbs.db": b"\xd0\xcf\x11\xe0",
        "notes.txt": b"Ask Bo again",
        "cat.jpg": study.photo(1).read_bytes(),
        "__MACOSX/._a.csv": b"\0\5\x16\7",
        "~$a.xlsx": b"\3Ann",
        ".ipynb_checkpoints/a-checkpoint.csv": sheet_of(study, 5),
    }
    for name, content in (strays | {f"photos/{n}.jpg": strays["cat.jpg"] for n in range(9)}).items():
        put(study, name, content)
    means, said = outcome(study)
    assert means == {2}
    assert all(name in said for name in [*strays, "photos/*.jpg", ": 15"])


@pytest.mark.parametrize("name", ["b.xls", "b.ods", "b.zip", "b.xlsx", "b.CSV", "c.csv", "b.txt", "b.json"])
def test_a_sheet_that_cannot_be_read_stops_the_analysis(study, name):
    text = sheet_of(study, 5, rater="Zoë").to_csv(index=False)
    sheets = {"c.csv": text.replace("rating", "score").encode(), "b.txt": text.encode("utf-16")}
    sheets |= {"b.CSV": text.encode("cp1252"), "b.json": b'[{"item": "'}
    put(study, name, sheets.get(name, b"PK\3\4\xff"))
    with pytest.raises(StudyError, match=name):
        study.ratings()


def test_saving_keeps_what_someone_added_to_the_forms_file(study):
    one, two, three, *_ = study.blinded.item
    path = study.form_file("=Ann")
    rows = f'{one};1;Bo;007;-1\n{one};2;\'=Ann;"hard; NA"\n{two};;Bo;=A1\n'
    path.write_text(f"Mine\nItem;Rating;Rater;note;note\n{rows}")
    study.save("=ann", one, 5)
    study.save("=Ann", three, 4)
    assert list(csv.reader(path.read_text("utf-8-sig").splitlines(), delimiter=";")) == [
        ["Mine", "", "", "", ""],
        ["Item", "Rating", "Rater", "note", "note"],
        [one, "1", "Bo", "007", "-1"],
        [one, "5", "'=Ann", "hard; NA", ""],
        [two, "", "Bo", "=A1", ""],
        [three, "4", "'=Ann", "", ""],
    ]
    assert study.answers_of("=Ann") == {one: 5, three: 4}


@pytest.mark.parametrize("text", ["item,rating\n{},1", "item,rating,rater\n{},9,Bo"])
def test_a_forms_file_that_cannot_be_kept_whole_is_left_alone(study, text):
    study.form_file("Ann").write_text(text := text.format(item := study.blinded.item[0]))
    with pytest.raises(StudyError, match="form-"):
        study.save("Ann", item, 3)
    assert study.form_file("Ann").read_text() == text


def test_saves_at_one_moment_lose_nothing(study):
    with ThreadPoolExecutor(5) as pool:
        list(pool.map(lambda item: study.save("Ann", item, 2), study.blinded.item))
    assert study.answers_of("Ann") == dict.fromkeys(study.blinded.item, 2)


@pytest.mark.parametrize("earlier", [None, "Reddit"])
def test_notebook_11_stores_ratings_under_the_name_of_the_study_that_was_rated(tmp_path, posts, earlier):
    if earlier:
        RatingStudy.prepare(tmp_path / "run/ratings", posts, CAPTIONS, earlier)
    names = fresh_kernel(tmp_path)
    run_cells("11_rating_study", names, "study = Study(")
    names["study"].write = lambda name, rows, note: Table(name, tidy(rows), {"label": note, "data": {}})
    names.update(on_books=True, show=(stored := {}).update, simulated={})
    posts = posts.assign(photo=posts.id)
    task = SimpleNamespace(train=posts[:0], val=posts[:0], tests={"books": posts})
    names.update(tasks=[task], models=dict.fromkeys(["pointer-generator", "image-only", "text-only"], (task, None)))
    names["lab"].train = lambda *_: {0: SimpleNamespace(captions=lambda given: list(given.paragraph))}
    run_cells("11_rating_study", names, "RatingStudy.prepare(")
    assert ("pointer-generator" in set(names["rated"].items.model)) == (earlier is None)
    put(names["rated"], "a.csv", sheet_of(names["rated"], 3))
    run_cells("11_rating_study", names, "rated.ratings()")
    assert set(stored["captioning_table3"].rows.dataset) == {f"{earlier or 'books'} rated"}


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
