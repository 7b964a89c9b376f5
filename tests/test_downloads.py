"""Downloads, from a server on loopback."""

import gzip
import hashlib
import io
import json
import random
import subprocess
import sys
import threading
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from photocontext.core.errors import StudyError
from photocontext.datasets import catalogue, fetching, gutenberg, reddit, reddit_photos
from photocontext.datasets.catalogue import SOURCES
from photocontext.datasets.downloads import download
from photocontext.datasets.fetching import DeadLinkError, fetch

FLICKR_TEXT = ["Flickr8k.token.txt", *(f"Flickr_8k.{split}Images.txt" for split in ("train", "dev", "test"))]
OLD, NEW = random.Random(0).randbytes(1000), random.Random(1).randbytes(1000)
NOTICE = (Path(__file__).parent / "inputs/dumps/removed.png").read_bytes()


def zipped(files):
    with zipfile.ZipFile(held := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return held.getvalue()


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The seconds that each retry would have waited."""
    monkeypatch.setattr("urllib3.util.retry.time", SimpleNamespace(sleep=(seconds := []).append, time=time.time))
    return seconds


@pytest.fixture
def get(server, monkeypatch, tmp_path):
    """Downloads a dataset into datasets/, with every address turned into /<its last part> on the server."""
    for name, source in SOURCES.items():
        archives = tuple(each._replace(url=f"{server.url}/{each.url.rpartition('/')[2]}") for each in source.archives)
        monkeypatch.setitem(SOURCES, name, replace(source, archives=archives))
    monkeypatch.setattr(catalogue, "REDDIT_PHOTOS", f"{server.url}/authors")

    def run(name):
        download(name, tmp_path / "datasets", (said := []).append)
        return "\n".join(said)

    return run


def test_a_download_shows_terms_retries_unpacks_and_is_not_repeated(get, server, tmp_path):
    server.files["/Flickr8k_text.zip"] = [503, "cut", zipped(dict.fromkeys(FLICKR_TEXT, "text"))]
    server.files["/Flickr8k_Dataset.zip"] = zipped({"Flicker8k_Dataset/a.jpg": "photo"})
    assert "Terms: non-commercial research" in get("Flickr8k")
    assert (tmp_path / "datasets/flickr8k/Flicker8k_Dataset/a.jpg").read_text() == "photo"
    assert [path.name for path in (tmp_path / "datasets").iterdir()] == ["flickr8k"]
    get("flickr8k")
    assert len(server.asked) == 4


def test_concadias_sample_and_each_textbook_are_taken_out_of_their_repositories(get, server, tmp_path):
    inside = "repo/human_subject_experiment/preregistered_experiment"
    files = [f"{inside}/trial_info/exp_sample.json", f"{inside}/images/a.jpg", "repo/other.txt"]
    server.files["/e39ce2df.zip"] = zipped(dict.fromkeys(files, ""))
    server.files |= {f"/{commit}.zip": zipped({"repo/s01.html": book}) for book, commit in catalogue.BOOKS.items()}
    assert "present in" in get("concadia") and "present in" in get("saylor")
    assert {path.name for path in (tmp_path / "datasets/concadia").iterdir()} == {"trial_info", "images"}
    assert all((tmp_path / "datasets/saylor" / book / "s01.html").read_text() == book for book in catalogue.BOOKS)


def test_each_of_gutenbergs_books_is_taken_out_of_its_repository(get, server, tmp_path):
    for book in gutenberg.books():
        files = {f"repo/{book.page.as_posix()}": book.repository, "repo/README.rst": "", "repo/old/1.txt": ""}
        server.files[f"/{book.commit}.zip"] = zipped(files)
    assert "Public domain in the USA" in get("gutenberg")
    folder = tmp_path / "datasets/gutenberg"
    assert {path.name for path in folder.iterdir()} == {book.folder for book in gutenberg.books()}
    assert all((folder / book.page).read_text() == book.repository for book in gutenberg.books())


@pytest.mark.parametrize("left_empty", [False, True])
def test_a_book_that_failed_to_unpack_is_missing_and_is_fetched_again(get, server, tmp_path, left_empty):
    server.files |= {f"/{commit}.zip": zipped({"repo/s01.html": book}) for book, commit in catalogue.BOOKS.items()}
    (book, commit), root = list(catalogue.BOOKS.items())[-1], tmp_path / "datasets"
    server.files[f"/{commit}.zip"] = [b"<html>Sign in</html>", server.files[f"/{commit}.zip"]]
    with pytest.raises(StudyError, match="not a whole zip"):
        get("saylor")
    assert not (root / "saylor" / book).exists()
    if left_empty:
        (root / "saylor" / book).mkdir()
    assert SOURCES["saylor"].missing(root) == [f"saylor/{book}"]
    assert "present in" in get("saylor")
    assert (root / "saylor" / book / "s01.html").read_text() == book


def test_an_interrupted_unpacking_leaves_no_folder_and_writes_no_path_longer_than_the_last(tmp_path, monkeypatch):
    book, written, extract = max(catalogue.BOOKS, key=len), [], zipfile.ZipFile._extract_member

    def one_file_only(*arguments):
        if written:
            raise KeyboardInterrupt
        written.append(extract(*arguments))

    (tmp_path / "book.zip").write_bytes(zipped({f"{book}-{'0' * 40}/s0{page}.html": "" for page in (1, 2)}))
    monkeypatch.setattr(zipfile.ZipFile, "_extract_member", one_file_only)
    with pytest.raises(KeyboardInterrupt):
        fetching.unpack(tmp_path / "book.zip", tmp_path / "saylor" / book, "*")
    assert len(written[0]) <= len(str(tmp_path / "saylor" / book / "s01.html"))
    assert SOURCES["saylor"].missing(tmp_path) == ["saylor"]


def test_the_refcoco_sets_share_their_photos_and_entities_stays_zipped(get, server, tmp_path):
    for name in ("refcoco", "refcoco+"):
        server.files[f"/{name}.zip"] = zipped({f"{name}/refs(unc).p": "", f"{name}/instances.json": ""})
    server.files |= {"/train2014.zip": zipped({"train2014/a.jpg": ""}), "/annotations.zip": b"as it is"}
    for name in ("refcoco", "refcoco+", "entities"):
        assert "present in" in get(name)
    assert server.asked.count("/train2014.zip") == 1
    assert (tmp_path / "datasets/flickr30k_entities/annotations.zip").read_bytes() == b"as it is"


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (404, r"could not be downloaded \(HTTP 404\)"),
        ("cut", "could not be downloaded"),
        (b"<html>Sign in</html>", "not a whole zip file"),
        (zipped({"fine.txt": "", "../outside.txt": ""}), "would write outside its folder"),
        (zipped({"big.txt": "0" * 2000}), "more than"),
    ],
)
def test_a_bad_download_leaves_no_dataset(get, server, tmp_path, monkeypatch, answer, message):
    monkeypatch.setattr(fetching, "MAX_UNPACKED_BYTES", 1000)
    server.files["/Flickr8k_text.zip"] = answer
    with pytest.raises(StudyError, match=message):
        get("flickr8k")
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and path.name[0] != "."]


def test_reddits_photos_are_fetched_and_dead_links_counted(get, server, tmp_path, make_photo):
    names = ["listed.jpg", "hosted.jpg", "gone.jpg", "page.jpg", "busy.jpg", "../up.jpg"]
    posts = json.dumps([{"id": name, "caption": "c", "text": "t", "image_hash": name} for name in names])
    release = {"top/data/whole_processed.json": posts, "top/data/image_urls.txt": f"{server.url}/i/listed.jpg\r\n"}
    photo = make_photo("a.jpg").read_bytes()
    server.files |= {"/40f631b5.zip": zipped(release | {"top/main.py": ""}), "/i/listed.jpg": photo}
    server.files |= {
        "/authors/hosted.jpg": photo,
        "/authors/page.jpg": b"Removed",
        "/authors/busy.jpg": [503, 503, photo],
    }
    assert "fetched: 2; dead links: 2; not reached (run again to retry): 1; names that" in get("reddit")
    assert "already there: 2; dead links: 2; fetched: 1" in get("reddit")
    kept = {path.name for path in (tmp_path / "datasets").rglob("*.*")}
    assert kept == {"whole_processed.json", "image_urls.txt", "listed.jpg", "hosted.jpg", "busy.jpg"}


def test_cosmos_gives_its_form_and_layout_and_an_unknown_name_the_choices(get, server):
    assert "Request it with the form" in get("cosmos")
    assert "cosmos/annotations/{train,val,test}_data.json" in get("cosmos-train")
    with pytest.raises(StudyError, match="Choose one of cosmos-test"):
        get("imagenet")
    assert not server.asked


def ranged(content, cut=None, most=None, **headers):
    """Answers as a host that honours Range. It breaks off after `cut` bytes, or gives at `most` so many a time."""

    def answer(request):
        if not (start := int(request.get("Range", "bytes=0-")[6:-1])):
            return 200, headers | {"Content-Length": len(content)}, content[:cut]
        if start >= len(content):
            return 416
        rest = content[start:][:most]
        span = {"Content-Range": f"bytes {start}-{start + len(rest) - 1}/{len(content)}", "Content-Length": len(rest)}
        return 206, headers | span, rest[:cut]

    return answer


def test_a_busy_host_is_given_the_time_that_it_asks_for(server, waits, tmp_path):
    server.files["/f"] = [429, (429, {"Retry-After": 5}, b""), (503, {"Retry-After": 86400}, b""), OLD]
    assert fetch(f"{server.url}/f", tmp_path / "f").read_bytes() == OLD
    assert waits == [1, 5, 120]
    assert all(request["User-Agent"].startswith("photocontext/") for request in server.heard)


def test_a_missing_file_is_asked_for_once(server, tmp_path):
    with pytest.raises(DeadLinkError, match="HTTP 404"):
        fetch(f"{server.url}/f", tmp_path / "f")
    assert server.asked == ["/f"]
    assert not list(tmp_path.iterdir())


def test_a_download_that_keeps_breaking_goes_on_from_its_last_byte(server, tmp_path):
    server.files["/f"] = ranged(OLD, cut=300, ETag='"old"')
    with pytest.raises(StudyError, match="could not be downloaded"):
        fetch(f"{server.url}/f", tmp_path / "f", retries=1)
    assert not (tmp_path / "f").exists()
    assert fetch(f"{server.url}/f", tmp_path / "f", retries=1).read_bytes() == OLD
    assert [request["Range"] for request in server.heard] == [None, "bytes=300-", "bytes=600-", "bytes=900-"]
    assert [path.name for path in tmp_path.iterdir()] == ["f"]


@pytest.mark.parametrize(
    ("then", "content"),
    [
        pytest.param((200, {"ETag": '"old"'}, OLD), OLD, id="it ignores Range"),
        pytest.param((206, {"ETag": '"old"', "Content-Range": "bytes 0-999/1000"}, OLD), OLD, id="another range"),
        pytest.param(ranged(OLD, most=50, ETag='"old"'), OLD, id="a little at a time"),
        pytest.param(ranged(NEW, ETag='"new"'), NEW, id="the file changed"),
        pytest.param(ranged(NEW + OLD, ETag='"old"'), NEW + OLD, id="it grew"),
        pytest.param(ranged(NEW[:10], ETag='"new"'), NEW[:10], id="it shrank"),
        pytest.param((200, {"Content-Encoding": "gzip"}, gzip.compress(OLD)), OLD, id="now compressed"),
    ],
)
def test_a_broken_download_ends_as_the_hosts_file_whatever_it_does_next(server, tmp_path, then, content):
    server.files["/f"] = [ranged(OLD, cut=900, ETag='"old"'), then, then]
    assert fetch(f"{server.url}/f", tmp_path / "f").read_bytes() == content


def test_a_file_that_travels_compressed_starts_afresh(server, tmp_path):
    packed, headers = gzip.compress(OLD), {"Content-Encoding": "gzip"}
    server.files["/f"] = [ranged(packed, cut=500, **headers), *[ranged(packed, **headers)] * 2]
    assert fetch(f"{server.url}/f", tmp_path / "f").read_bytes() == OLD


def test_a_second_process_waits_for_the_first_and_asks_for_nothing(server, tmp_path):
    code = "from photocontext.datasets.fetching import *; print(flush=True); fetch(input(), Path(input()))"
    with subprocess.Popen([sys.executable, "-c", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as second:

        def answer(_):
            second.stdin.write(f"{server.url}/f\n{tmp_path / 'f'}\n".encode())
            second.stdin.flush()
            time.sleep(0.3)
            return OLD

        second.stdout.readline()
        server.files["/f"] = [answer, NEW]
        fetch(f"{server.url}/f", tmp_path / "f")
    assert (second.returncode, server.asked) == (0, ["/f"])
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"f": OLD}


def test_two_downloads_of_one_dataset_fetch_it_once(get, server):
    server.files["/40f631b5.zip"] = zipped({"top/data/test_small.json": "[]", "top/image_feats/a.npy": ""})
    together = threading.Barrier(2)
    with ThreadPoolExecutor(2) as pool:
        assert all("present" in said for said in pool.map(lambda _: [together.wait(), get("reddit-sample")][1], "ab"))
    assert len(server.asked) == 1


def test_a_download_has_the_mode_of_any_new_file(server, tmp_path):
    server.files["/f"] = OLD
    (tmp_path / "other").touch()
    assert fetch(f"{server.url}/f", tmp_path / "f").stat().st_mode == (tmp_path / "other").stat().st_mode


@pytest.fixture
def release(server, tmp_path):
    """Writes posts with these photos, and a list of these paths on the server. Gives the folder of photos."""

    def write(names, paths=()):
        (data := tmp_path / "datasets/reddit/data").mkdir(parents=True)
        posts = [{"id": f"p{n}", "caption": "c", "text": "t", "image_hash": name} for n, name in enumerate(names)]
        (data / "whole_processed.json").write_text(json.dumps(posts))
        (data / "image_urls.txt").write_text("".join(f"{server.url}{path}\n" for path in paths))
        return data.with_name("images")

    return write


def test_a_dead_address_is_tried_at_the_authors_site_and_no_photo_is_a_failure(get, release, server, make_photo):
    images = release(["a.jpg"], ["/i/a.jpg"])
    with pytest.raises(StudyError, match="gave no reddit/images or reddit/image_feats with photos"):
        get("reddit")
    assert server.asked == ["/i/a.jpg", "/authors/a.jpg"]
    server.files["/authors/a.jpg"] = make_photo("a.jpg").read_bytes()
    assert "fetched: 1" in get("reddit")
    assert (images / "a.jpg").read_bytes() == server.files["/authors/a.jpg"]


def test_a_notice_of_removal_is_never_a_posts_photo(get, release, server, make_photo, monkeypatch):
    known = make_photo("notice.jpg").read_bytes()
    monkeypatch.setattr(reddit_photos, "_IMGUR_NOTICE_MD5", hashlib.md5(known).hexdigest())
    images = release(["moved.jpg", "sent.jpg", "served.jpg", "kept.jpg"])
    server.files |= {"/new.jpg": make_photo("a.jpg").read_bytes(), "/removed.png": NOTICE, "/authors/served.jpg": known}
    server.files["/authors/moved.jpg"] = 301, {"Location": "/new.jpg"}, b""
    server.files["/authors/sent.jpg"] = 302, {"Location": "/removed.png"}, b""
    images.mkdir()
    (images / "kept.jpg").write_bytes(known)
    with pytest.raises(StudyError, match="photo is a notice that it was removed: 1"):
        reddit.read_corpus(images.parent)
    assert "fetched: 1; dead links: 3" in get("reddit")
    assert [path.name for path in images.iterdir()] == ["moved.jpg"]


def test_a_released_name_with_several_addresses_is_left_out(get, release, server, make_photo):
    paths = ["/one/image.jpg", "/two/image.jpg", "/a.jpg", "/a.jpg"]
    images = release(["image.jpg", "image.jpg", "a.jpg", "a.jpg"], paths)
    server.files |= dict.fromkeys(paths, make_photo("a.jpg").read_bytes())
    assert "names with several addresses: 1; fetched: 1" in get("reddit")
    make_photo(str(images / "image.jpg"))
    posts = reddit.read_corpus(images.parent)
    assert list(posts.rows.id) == ["p2", "p3"]
    assert +posts.problems == {"posts whose photo's name has several addresses": 2}


def test_names_that_windows_refuses_are_not_written(get, release, server, make_photo):
    refused = ["a:large.jpg", "CON.jpg", "nul", "a.", "a\\b.jpg", "a*.jpg", "a\0.jpg", "\ud800.jpg", "a" * 300]
    images = release(["a.jpg", *refused])
    server.files["/authors/a.jpg"] = make_photo("a.jpg").read_bytes()
    assert f"fetched: 1; names that are not a file's: {len(refused)}" in get("reddit")
    assert [path.name for path in images.iterdir()] == ["a.jpg"]
