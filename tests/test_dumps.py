"""Reddit's dumps as they are published, and the corpus that they make."""

import bz2
import gzip
import json
import lzma
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from xopen import xopen

from photocontext.collect import dumps
from photocontext.collect.dumps import read_dumps, write_reddit
from photocontext.core.errors import StudyError
from photocontext.datasets import catalogue, reddit
from photocontext.datasets.downloads import fetch_photos

INPUTS = Path(__file__).parent / "inputs" / "dumps"
COMMENTS, THREE = INPUTS / "comments.jsonl", INPUTS / "many_subreddits.jsonl"
WALK = "What a fine morning for a walk."


@pytest.fixture(autouse=True)
def local_authors(server, monkeypatch):
    monkeypatch.setattr(catalogue, "REDDIT_PHOTOS", f"{server.url}/authors")


def write(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def posts_at(folder, **urls):
    """Reads a dump with one post for each id and address."""
    posts = [{"id": name, "title": "A title", "url": url, "post_hint": "image"} for name, url in urls.items()]
    comments = [{"id": "c", "link_id": f"t3_{name}", "body": "A comment"} for name in urls]
    return read_dumps(write(folder / "posts.jsonl", posts), write(folder / "comments.jsonl", comments))[0]


def served(name, server, folder):
    """Reads one of the inputs, with each of its hosts as a folder on the server."""
    (folder / name).write_text((INPUTS / name).read_text().replace("https://", f"{server.url}/"))
    return read_dumps(folder / name, COMMENTS)[0]


def photos(root):
    return {post.id: post.image.read_bytes() for post in reddit.read_corpus(root / "reddit").rows.itertuples()}


def contents(root):
    return {path.name: path.read_bytes() for path in root.rglob("[!.]*") if path.is_file()}


def test_what_was_removed_later_is_left_out_and_what_was_put_back_is_kept(tmp_path):
    posts, _ = read_dumps(INPUTS / "removed_in_meta.jsonl", COMMENTS)
    assert dict(zip(posts.id, posts.text, strict=True)) == {"a1": WALK, "a3": WALK}
    restored = (INPUTS / "removed_in_meta.jsonl").read_text().replace("was_deleted_later", "was_initially_deleted")
    (tmp_path / "restored.jsonl").write_text(restored)
    assert list(read_dumps(tmp_path / "restored.jsonl", COMMENTS)[0].id) == ["a1", "a2", "a3"]


@pytest.mark.parametrize(
    ("subreddits", "ids"),
    [
        *((each, "a1") for each in ("pics", "r/Pics", ["/r/PICS/"], {"pics", "absent"})),
        *((each, "a1 a3") for each in (["pics", "r/charts"], "pics, charts")),
        *((each, "a1 a2 a3") for each in ((), "")),
    ],
)
def test_subreddits_can_be_chosen(subreddits, ids):
    assert list(read_dumps(THREE, COMMENTS, subreddits)[0].id) == ids.split()


def test_a_misspelt_subreddit_is_named():
    with pytest.raises(StudyError, match="not in r/pic: 3"):
        read_dumps(THREE, COMMENTS, "pic")


@pytest.mark.parametrize("name", ["submissions.zst", "no_extension.jsonl"])
def test_a_published_archive_and_a_photo_with_no_extension_are_read(name):
    assert list(read_dumps(INPUTS / name, COMMENTS)[0].id) == ["a1", "a2"]


@pytest.mark.parametrize(("suffix", "library"), [(".gz", gzip), (".bz2", bz2), (".XZ", lzma)])
def test_other_compressions_are_read(tmp_path, suffix, library):
    (path := tmp_path / f"dump{suffix}").write_bytes(library.compress(THREE.read_bytes()))
    assert list(read_dumps(path, COMMENTS)[0].id) == ["a1", "a2", "a3"]


@pytest.mark.parametrize("suffix", [".zst", ".gz", ".bz2", ".xz"])
@pytest.mark.parametrize("tail", [b"", b"\xff" * 99])
def test_a_cut_or_damaged_archive_is_refused(tmp_path, suffix, tail):
    with xopen(path := tmp_path / f"dump{suffix}", "wb", threads=0) as file:
        file.write(THREE.read_bytes() * 500)
    path.write_bytes(path.read_bytes()[:-40] + tail)
    with pytest.raises(StudyError, match=f"dump{suffix} is cut short, damaged"):
        read_dumps(path, COMMENTS)


@pytest.mark.parametrize(
    "line",
    [b"[" * 100_000, b'{"id": ' + b"9" * 5000 + b"}", b'{"id": "\xff"}', b"[1]", b"null", b"{" * 1_000_000],
    ids=["deep", "huge integer", "not UTF-8", "array", "null", "long"],
)
def test_a_bad_line_costs_only_itself(tmp_path, monkeypatch, line):
    monkeypatch.setattr(dumps, "MAX_LINE_BYTES", 200_000)
    for path in (THREE, COMMENTS):
        (tmp_path / path.name).write_bytes(path.read_bytes().replace(b"\n", b"\n" + line + b"\n", 1))
    posts, problems = read_dumps(tmp_path / THREE.name, tmp_path / COMMENTS.name)
    assert list(posts.text) == [WALK] * 3
    assert [count for cause, count in problems.items() if cause.startswith("lines of")] == [1, 1]


FIELDS = ["id", "title", "url", "selftext", "subreddit", "post_hint", "_meta", "body", "parent_id", "created_utc"]
ANYTHING = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.just("removal_type"), inner),
    max_leaves=3,
)


@given(st.dictionaries(st.sampled_from(FIELDS), ANYTHING, min_size=1))
@example({"id": "odd\ud800", "link_id": "t3_odd\ud800", "selftext": [], "url": "https://a.example/\ud800b.jpg"})
def test_fields_of_any_type_leave_the_other_posts_alone(changes):
    post = {"id": "good", "title": "Title", "url": "https://a.example/a.jpg", "link_id": "t3_good", "body": "Body"}
    with TemporaryDirectory() as folder:
        both = write(Path(folder, "both.jsonl"), [post, post | {"id": "odd", "link_id": "t3_odd"} | changes])
        write_reddit(read_dumps(both, both)[0], Path(folder))
        first = json.loads(Path(folder, "reddit/data/whole_processed.json").read_text())[0]
    assert first == {"id": "good", "caption": "Title", "text": "Body", "image_hash": "a.jpg"}


def test_comments_with_no_id_or_time_are_kept_after_the_others(tmp_path):
    comments = [{"body": "c"}, {"body": "b", "created_utc": "20"}, {"body": "d"}, {"body": "a", "created_utc": 3.0}]
    thread = write(tmp_path / "thread.jsonl", [each | {"link_id": "t3_a1"} for each in comments])
    assert list(read_dumps(THREE, thread)[0].text) == ["a b c d"]


def test_two_addresses_with_one_file_name_each_keep_their_photo(server, tmp_path, make_photo):
    one, two = (make_photo(name).read_bytes() for name in ("one.jpg", "two.jpg"))
    server.files |= {"/one.example/2020/photo.jpg": one, "/two.example/uploads/photo.jpg": two}
    write_reddit(served("same_file_name.jsonl", server, tmp_path), tmp_path)
    assert fetch_photos(tmp_path / "reddit") == {"fetched": 2}
    assert photos(tmp_path) == {"a1": one, "a2": two}


def test_an_escaped_address_is_asked_for_plainly_and_of_its_host_alone(server, tmp_path):
    write_reddit(served("escaped_address.jsonl", server, tmp_path), tmp_path)
    assert fetch_photos(tmp_path / "reddit") == {"dead links": 1}
    assert server.asked == ["/images.example/a1.jpg?width=640&s=abc"]


def test_every_address_gets_a_file_that_any_system_can_hold(server, tmp_path, make_photo):
    paths = ["/a.jpg", "/A.jpg", "/a.jpg?id=1&copy=2", "/a.jpg:large", "/CON.jpg", "/", "/.a", "/a b", "/" + "a" * 300]
    truth = {f"p{n}": make_photo(f"{n}.jpg").read_bytes() for n in range(len(paths))}
    for (name, photo), path in zip(truth.items(), paths, strict=True):
        server.files[path.replace(" ", "%20")] = photo
        write_reddit(posts_at(tmp_path, **{name: server.url + path}), tmp_path)
    assert fetch_photos(tmp_path / "reddit") == {"fetched": len(paths)}
    assert photos(tmp_path) == truth
    names = {path.name.lower() for path in (tmp_path / "reddit/images").iterdir()}
    assert len(names) == len(paths)
    assert not [name for name in names if ":" in name or name.startswith(("con.", ".")) or len(name) > 99]


def test_a_second_dump_adds_to_a_released_corpus_and_the_same_again_changes_nothing(tmp_path):
    with zipfile.ZipFile(Path(__file__).parent / "released/stored.zip") as archive:
        archive.extractall(tmp_path, [name for name in archive.namelist() if name.startswith("corpus/reddit")])
    before = contents(root := tmp_path / "corpus")
    urls = {"p0": "https://b.example/new.jpg", "q": "https://b.example/1.jpg", "r": "https://pictures.example/2.jpg"}
    write_reddit(posts_at(tmp_path, **urls), root)
    after = contents(root)
    *old, clash, repost = json.loads(after["whole_processed.json"])
    assert old == json.loads(before["whole_processed.json"])
    assert after["image_urls.txt"].decode().split() == [
        *before["image_urls.txt"].decode().split(),
        *[*urls.values()][1:],
    ]
    assert (clash["id"], repost["id"], repost["image_hash"]) == ("q", "r", "2.jpg")
    assert clash["image_hash"] not in {post["image_hash"] for post in old}
    write_reddit(posts_at(tmp_path, **urls), root)
    assert contents(root) == after


@pytest.mark.parametrize("damage", ['[{"id": "a"}, {"id', '[{"id": "a"}, 7]'])
def test_a_damaged_corpus_is_not_written_over(tmp_path, damage):
    write_reddit(posts_at(tmp_path, a="https://a.example/a.jpg"), root := tmp_path / "corpus")
    (root / "reddit/data/whole_processed.json").write_text(damage)
    before = contents(root)
    with pytest.raises(StudyError, match=r"whole_processed\.json"):
        write_reddit(posts_at(tmp_path, b="https://a.example/b.jpg"), root)
    assert contents(root) == before


def add_dump(root, posts, comments):
    """Adds posts, given by id with any further fields, and comments, given as "POST/ID": body."""
    submissions = [{"id": name, "title": "T", "url": f"https://a.example/{name}.jpg"} | posts[name] for name in posts]
    thread = [
        {"link_id": f"t3_{name[0]}", "id": name[2:], "created_utc": name[2:], "body": body}
        for name, body in comments.items()
    ]
    write_reddit(read_dumps(write(root / "s.jsonl", submissions), write(root / "c.jsonl", thread))[0], root)
    return {post["id"]: post["text"] for post in json.loads((root / "reddit/data/whole_processed.json").read_text())}


FIRST = {name: {} for name in "abc"}, {"a/1": "Hi", "b/2": "Rude", "c/3": "So nice here", "c/4": "nice", "c/5": "Yes"}
LATER = {"a": {"removed_by_category": "moderator"}, "b": {}}, {"b/2": "[removed]", "c/4": "[deleted]"}


@pytest.mark.parametrize("order", [[FIRST, LATER], [LATER, FIRST], [FIRST, LATER, FIRST, LATER]])
def test_what_any_dump_marks_as_removed_leaves_the_corpus(tmp_path, order):
    texts = [add_dump(tmp_path, *dump) for dump in order]
    assert texts[-1] == {"c": "So nice here Yes"}
    assert not any(b"Rude" in content for content in contents(tmp_path / "reddit").values())


def test_a_removal_keeps_what_a_person_edited(tmp_path):
    add_dump(tmp_path, *FIRST)
    stored = tmp_path / "reddit/data/whole_processed.json"
    post = json.loads(stored.read_text())[2] | {"caption": "Mine", "text": "So nice here nice Yes, indeed", "note": 1}
    own = {"id": 7, "caption": "Own", "text": "Own words", "image_hash": "own.jpg"}
    stored.write_text(json.dumps([post, own], indent=2))
    add_dump(tmp_path, *LATER)
    assert json.loads(stored.read_text()) == [post | {"text": "So nice here Yes, indeed"}, own]


def test_a_corpus_with_no_history_asks_for_its_dumps_and_then_loses_the_comment(tmp_path, caplog):
    add_dump(tmp_path, *FIRST)
    (tmp_path / "reddit/history.json").unlink()
    assert list(add_dump(tmp_path, *LATER)) == ["b", "c"]
    assert "2 stored posts, such as b, may hold a comment that was removed" in caplog.text
    assert add_dump(tmp_path, *FIRST) == {"c": "So nice here Yes"}
