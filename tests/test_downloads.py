"""Downloads, from a server on loopback."""

import io
import json
import zipfile
from dataclasses import replace

import pytest

from photocontext.core.errors import StudyError
from photocontext.datasets import catalogue, fetching
from photocontext.datasets.catalogue import SOURCES
from photocontext.datasets.downloads import download

FLICKR_TEXT = ["Flickr8k.token.txt", *(f"Flickr_8k.{split}Images.txt" for split in ("train", "dev", "test"))]


def zipped(files):
    with zipfile.ZipFile(held := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return held.getvalue()


@pytest.fixture
def get(server, monkeypatch, tmp_path):
    """Downloads a dataset into datasets/, with every address turned into /<its last part> on the server."""
    for name, source in SOURCES.items():
        archives = tuple(each._replace(url=f"{server.url}/{each.url.rpartition('/')[2]}") for each in source.archives)
        monkeypatch.setitem(SOURCES, name, replace(source, archives=archives))
    monkeypatch.setattr(catalogue, "REDDIT_PHOTOS", f"{server.url}/authors")
    monkeypatch.setattr("pooch.core.time.sleep", lambda _: None)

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
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and path.suffix != ".zip"]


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
