"""Reading posts, the four variants, and the books' parts."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from photocontext.captioning import controls, splits
from photocontext.core.errors import MissingDataError, StudyError
from photocontext.core.profiles import PROFILES
from photocontext.datasets.reddit import post_files, read_posts, tidy_text
from photocontext.datasets.selection import Datasets
from photocontext.encoders.entities import Entity


def post(name, **changes):
    return {"id": name, "caption": "A title", "text": "A comment", "image_hash": f"{name}.jpg"} | changes


def write(folder, posts, name="posts.json"):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(json.dumps(posts))
    return [folder / name]


def test_bad_posts_are_counted_by_cause(tmp_path, make_photo):
    for name in "abcde":
        make_photo(f"deep/{name}.jpg")
    (tmp_path / "broken.jpg").write_text("not a photo")
    good = [post("a", text=" Tom &amp; 🐈 [removed]\n ok"), post("b", text="word " * 9000)]
    bad = [post("a"), post("c", caption="[deleted]"), post("d", text="[deleted] "), post("e", text=None)]
    found = read_posts("posts", write(tmp_path, [*good, *bad, post("absent"), post("broken"), 7]), tmp_path)
    assert list(found.rows.paragraph.str[:12]) == ["Tom & 🐈 ok", "word word wo"]
    assert +found.problems == {
        "paragraphs cut to 20,000 characters": 1,
        "posts listed again": 1,
        "deleted posts": 1,
        "posts with an empty paragraph": 1,
        "posts whose text is missing or not text": 1,
        "posts whose photo is missing": 1,
        "rows whose photo is corrupt": 1,
        "rows that are not valid JSON": 1,
    }


def test_features_are_used_when_more_posts_have_them_and_never_mixed_with_photos(tmp_path, make_photo):
    make_photo("a.jpg")
    for name, vector in {"b": np.ones((1, 2048)), "c": np.ones((1, 7)), "d": np.full((1, 2048), np.nan)}.items():
        np.save(tmp_path / f"{name}.jpg.npy", vector)
    found = read_posts("posts", write(tmp_path, [post(name) for name in "abcd"]), tmp_path)
    assert list(found.rows.image) == [tmp_path / "b.jpg.npy"]
    assert +found.problems == {
        "posts whose features are missing": 1,
        "posts whose features are not 2048 finite numbers": 2,
    }


def test_no_usable_post_is_refused_with_the_causes(tmp_path):
    with pytest.raises(StudyError, match=r"no usable posts \(posts whose photo is missing: 1\)"):
        read_posts("posts", write(tmp_path, [post("a")]), tmp_path)


def test_the_file_of_all_posts_stands_for_the_release(tmp_path):
    parts = write(tmp_path, [], "data/mine.json") + write(tmp_path, [], "data/with_NE/val.json")
    write(tmp_path, [], "data/._mine.json")
    assert post_files(tmp_path) == parts
    assert write(tmp_path, [], "data/whole_processed.json") == post_files(tmp_path)


SAMPLE, REST = list("abc"), list("defghij")


def write_vectors(folder, names):
    folder.mkdir(parents=True, exist_ok=True)
    for name in names:
        np.save(folder / f"{name}.jpg.npy", np.ones((1, 2048)))


@pytest.fixture(
    params=[
        ("image_feats/image_feats_test_small", "data"),
        ("image_feats", "data"),
        ("images", "data"),
        ("images/renamed", "images/renamed"),
    ],
    ids=str,
)
def paper(request, tmp_path):
    """`paper`'s data with all the posts and, of images, only the sample: its vectors and its posts lie as given."""
    vectors, posts = request.param
    write(tmp_path, [post(name) for name in SAMPLE + REST], "reddit/data/whole_processed.json")
    write_vectors(tmp_path / "reddit" / vectors, SAMPLE)
    (tmp_path / "reddit" / vectors / ".DS_Store").touch()
    write(tmp_path, [post(name) for name in SAMPLE], f"reddit/{posts}/test_small.json")
    return Datasets(PROFILES["paper"], tmp_path)


def test_the_sample_is_not_the_corpus(paper):
    assert not paper.can_fill("posts")
    with pytest.raises(MissingDataError, match="features beyond the sample's"):
        paper.posts()


def test_a_few_photos_win_over_the_sample(paper, make_photo):
    photos = [make_photo(f"reddit/images/{name}.jpg") for name in "ad"]
    assert list(paper.posts()[0].rows.image) == photos


def test_a_stray_vector_does_not_bring_the_sample_in(paper):
    write_vectors(paper.root / "reddit/image_feats/mine", ["d"])
    assert list(paper.posts()[0].rows.id) == ["d"]


@pytest.mark.parametrize(("folder", "names"), [("image_feats", SAMPLE + REST), ("image_feats/rest", REST)])
def test_the_full_features_serve_every_post(paper, folder, names):
    write_vectors(paper.root / "reddit" / folder, names)
    assert list(paper.posts()[0].rows.id) == SAMPLE + REST


def test_the_samples_posts_alone_are_not_the_corpus_even_with_photos(tmp_path, make_photo):
    write(tmp_path, [post("a")], "reddit/data/test_small.json")
    make_photo("reddit/images/a.jpg")
    write_vectors(tmp_path / "reddit/image_feats", ["a"])
    data = Datasets(PROFILES["paper"], tmp_path)
    assert list(data.sample_posts().rows.id) == ["a"]
    with pytest.raises(MissingDataError, match="posts beyond the sample's"):
        data.posts()


@given(st.text(st.characters()))
def test_any_text_comes_out_as_one_line_of_utf8(text):
    tidy = tidy_text(text)
    assert tidy.encode().decode() == tidy == " ".join(tidy.split())


def test_the_variants_follow_the_papers_rules():
    rows = [
        ("The dog", "the cat", ["TIME", "MONEY", "PERCENT", "LANGUAGE"]),
        ("The dog!", "A DOG!", []),
        ("Red dog in Rome", "red, red dog", ["GPE"]),
        ("In 2 days", "in 2 weeks", ["TIME", "DATE"]),
    ]
    posts = pd.DataFrame(rows, columns=["caption", "paragraph", "labels"])
    marked = splits.mark(posts, [[Entity(0, 1, label) for label in labels] for labels in posts.labels])
    assert {name: list(np.flatnonzero(kept)) for name, kept in splits.groups(marked).items()} == {
        "all": [0, 1, 2, 3],
        "+NE": [2, 3],
        "+NE-overlap": [2],
        "-NE": [0, 1],
        "-NE-overlap": [1],
        "+NE-overlap, two words": [2],
        "-NE-overlap, two words": [],
    }


def many(photos, copies=1):
    names = [f"{number}.jpg" for number in range(photos)] * copies
    return pd.DataFrame({"id": map(str, range(len(names))), "photo": names, "shared": np.arange(len(names)) % 2})


def test_a_photo_has_one_part_whatever_the_filter_and_the_order():
    posts = many(2300, copies=2)
    whole, filtered = splits.task_of("all", posts), splits.task_of("some", posts.sample(900, random_state=0))
    assert len(whole.train) / len(posts) == pytest.approx(30 / 46, abs=0.03)
    for ours, theirs in ((filtered.train, whole.train), (filtered.val, whole.val), (filtered.test, whole.test)):
        assert set(ours.photo) <= set(theirs.photo)
    assert sum(part.photo.nunique() for part in (whole.train, whole.val, whole.test)) == 2300


def test_the_released_files_lose_the_photos_that_they_share():
    task = splits.released_task("R", many(200), many(10))
    assert len(task.train) + len(task.val) == 190
    assert {name: len(test) for name, test in task.tests.items()} == {"R": 10, "R-overlap": 5}


def test_a_split_too_small_to_train_on_is_refused():
    with pytest.raises(
        StudyError, match=r"Reddit \+NE is too small to train on: it has \d+ train photos, and needs 20"
    ):
        splits.task_of("Reddit +NE", many(12))


@pytest.fixture
def books():
    posts = many(3000).assign(named=np.arange(3000) % 3 == 0)
    return splits.book_task("books", posts.assign(source=(posts.index // 10).astype(str), unseen=posts.index < 200))


def test_a_chapter_has_one_part_and_an_unseen_book_is_only_tested_on(books):
    parts = [books.train, books.val, *books.tests.values()]
    assert sum(part.source.nunique() for part in parts) == 300
    assert [part.unseen.mean() for part in parts] == [0, 0, 1, 0]


def test_a_variant_keeps_each_post_in_its_part(books):
    task = splits.variant_task(books, "+NE-overlap")
    assert set(task.train.id) == set(books.train.query("named and shared > 0").id)
    assert set(task.test.id) == set(pd.concat(books.tests.values()).query("named and shared > 0").id)


def test_each_point_of_the_curve_holds_the_last_and_no_test_chapter(books):
    small, large = splits.curve_tasks(books, [100, 400]).values()
    assert (len(small.train), len(large.train)) == (100, 400)
    assert set(small.train.id) < set(large.train.id) == set(small.words_from.id)
    assert set(large.train.source).isdisjoint([*large.test.source, *large.val.source])


def test_a_swapped_input_comes_from_another_chapter(books):
    posts = books.test.assign(paragraph=books.test.source)
    assert (controls.shuffled(posts, "paragraph").paragraph != posts.source).all()
    with pytest.raises(StudyError, match="one source"):
        controls.shuffled(posts.assign(source="one"), "paragraph")
