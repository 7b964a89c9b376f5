"""From saved pages and dumps to datasets that the study's own readers open."""

import base64
import json

import numpy as np
import pandas as pd
import pytest
from cells import fresh_kernel, run_cells
from PIL import Image
from skimage import data

from photocontext.collect import dumps, news
from photocontext.collect.corpus import Labels
from photocontext.collect.forms import labelling_form
from photocontext.collect.pages import read_pages
from photocontext.core.errors import StudyError
from photocontext.datasets import cosmos, reddit
from photocontext.datasets.captions import is_english, without_credit
from photocontext.datasets.demo import sources as demo_sources


@pytest.mark.parametrize(
    "credit",
    [
        "(AP Photo/Ann Lee)",
        "(Ann Lee/Getty Images)",
        "(Photo by Ann Lee/AFP via Getty Images)",
        "[Ann Lee/Reuters]",
        "Photograph: Ann Lee/The Gazette",
        "Credit...Ann Lee for The Gazette",
        "| Photo: Ann Lee",
        "REUTERS/Ann Lee",
        "Ann Lee/Getty Images",
        "© 2020 Ann Lee",
        "Photo courtesy of Ann Lee",
    ],
)
def test_a_credit_is_removed(credit):
    assert without_credit(f"A cat in  Port Ansley.\n{credit}") == "A cat in Port Ansley."
    assert without_credit("Photo: Ann Lee/AFP") == ""


@pytest.mark.parametrize(
    "caption",
    [
        "The mayor (left) spoke to Reuters.",
        "A photo by the river shows the flood.",
        "Photo: the mayor opens the bridge on Monday.",
        "They found its source: a burst pipe.",
        "The office of the Associated Press",
        "AC/DC on stage.",
    ],
)
def test_a_caption_with_no_credit_is_left_whole(caption):
    assert without_credit(caption) == caption


def test_other_languages_are_flagged_and_short_captions_pass():
    assert all(
        map(is_english, ["The mayor opens the new bridge on Monday.", "Ada Lovelace", "Café owners count the cost"])
    )
    assert not any(
        map(is_english, ["Der Bürgermeister eröffnet am Montag die neue Brücke.", "市长周一为新桥揭幕", "🙂"])
    )


def test_a_page_as_browsers_save_it(tmp_path, make_photo):
    embedded = base64.b64encode(make_photo("elsewhere.jpg", (120, 120)).read_bytes()).decode()
    make_photo("pages/my page_files/a.jpg", (120, 120)), make_photo("pages/icon.jpg")
    page = f"""<meta charset="windows-1252"><meta property="og:url" content="https://news.example/1">
    <!-- <img src="icon.jpg" alt="in a comment"> --><script>'<img src="icon.jpg" alt="in a script">'</script>
    <FIGURE><picture><IMG alt='A 3 > 2 sign' data-src="my%20page_files/a.jpg?w=9" src="https://news.example/a.jpg"></picture>
    <figcaption><p>The <b>caf\xe9</b> &amp; its cat</p><p>at noon<span class="Photo-Credit">Ann Lee</span>
    </figcaption></FIGURE>
    <img src="data:image/jpeg;base64,{embedded}" alt="Embedded"><img src="icon.jpg" alt="Logo"><img src="icon.jpg">
    <img src="../elsewhere.jpg" alt="Outside">"""
    (tmp_path / "pages/my page.HTM").write_bytes(page.encode("windows-1252"))
    found = read_pages(tmp_path / "pages", tmp_path / "scratch")
    assert list(found.rows.text) == ["The café & its cat at noon", "A 3 > 2 sign", "Embedded"]
    assert set(found.rows.url) == {"https://news.example/1"}
    assert +found.problems == {
        "pictures under 100 pixels": 1,
        "pictures with no caption or alt text": 1,
        "photos that were not saved with their page": 1,
    }
    with pytest.raises(StudyError, match="no captioned photos"):
        read_pages(tmp_path / "scratch", tmp_path)


def test_copies_are_grouped_and_other_photos_are_not(tmp_path):
    cat, cup = Image.fromarray(data.chelsea()), Image.fromarray(data.coffee())
    photos = [cat, cup, cat.reduce(3), Image.fromarray(data.rocket()), cup.convert("L")]
    for number, photo in enumerate(photos):
        photo.save(tmp_path / f"{number}.jpg", quality=90 - 15 * number)
    assert list(news.group_copies(sorted(tmp_path.iterdir()))) == [0, 1, 0, 2, 1]


def test_a_photo_gives_at_most_four_pairs_and_none_within_a_page():
    captions = pd.DataFrame({"text": ["a", "b", "A", "c", "d", "e"], "page": [1, 1, 2, 3, 4, 5]})
    assert news.caption_pairs(captions[:3]) == []
    assert len(news.caption_pairs(captions[:4])) == 2
    assert len(news.caption_pairs(captions)) == 4


def build(folder):
    found = read_pages(folder / "pages", folder / "scratch")
    groups = dict(zip(found.photos, news.group_copies(found.photos), strict=True))
    return news.write_cosmos(found.rows.assign(group=found.rows.photo.map(groups)), folder / "corpus")


def test_pages_become_a_dataset_whose_labels_survive_a_larger_copy(tmp_path):
    demo_sources.write_pages(tmp_path / "pages")
    pairs, root = build(tmp_path), tmp_path / "corpus"
    form = labelling_form(root, pairs)
    for answer in ("Out of context", "Fair", "No answer", "Out of context"):
        form.body.children[-1].value = "Fair"
        form.body.children[-1].value = answer
        form.next.click()
    assert "Pair 3 of 8. 3 done." in labelling_form(root, pairs).status.value

    larger = tmp_path / "pages/herald-00_files/photo.jpg"
    Image.open(larger).resize((900, 900)).save(larger)
    assert Labels(root).of(build(tmp_path).to_dict("records"))[:5] == [1, 0, None, 1, None]
    test, train, val = (
        cosmos.read_pairs(root / "cosmos"),
        *(cosmos.read_captions(root / "cosmos", s) for s in ("train", "val")),
    )
    assert list(test.rows.out_of_context) == [True, False, True]
    assert len(train.photos) + len(val.photos) == 24 - 8 - 1  # less the pairs' photos, and the one in French
    assert not train.rows.text.str.contains("Photo").any()


@pytest.mark.parametrize("folder", [None, "mine"])
def test_notebook_12_labels_your_corpus_after_a_restart_and_counts_all_of_it(tmp_path, capsys, folder):
    def run(pages):
        names = fresh_kernel(tmp_path) | {"pages": pages, "corpus": folder and tmp_path / folder, "submissions": None}
        names["comments"] = None
        cells = "study = Study(", "write_pages(", "read_pages(", "news.write_cosmos(", "label_now ="
        run_cells("12_your_own_corpus", names, *cells)
        return names

    demo_sources.write_pages(tmp_path / "pages", photos=5)
    root = run(tmp_path / "pages")["news_folder"]
    (tmp_path / "more").mkdir()
    Image.fromarray(data.brick()).save(tmp_path / "more/wall.jpg")
    (tmp_path / "more/page.html").write_text('<img src="wall.jpg" alt="A wall of old bricks">')
    before = news.count_photos(root).total()
    run(tmp_path / "more")
    assert f"The corpus now has {before + 1} photos" in capsys.readouterr().out
    assert run(None)["to_label"] == root


def test_pairs_of_another_corpus_are_refused(tmp_path):
    demo_sources.write_pages(tmp_path / "pages", photos=5)
    pairs = build(tmp_path)
    with pytest.raises(StudyError, match="Give the folder that these pairs came from"):
        labelling_form(tmp_path / "other", pairs)
    (tmp_path / "corpus/cosmos" / pairs.img_local_path[0]).unlink()
    assert "Pair 1 of" in labelling_form(tmp_path / "corpus", pairs).status.value


def test_a_label_never_hides_a_table_of_labels(tmp_path):
    demo_sources.write_pages(tmp_path / "pages", photos=5)
    pair, labels = build(tmp_path).to_dict("records")[0], Labels(tmp_path / "corpus")
    labels.path.with_suffix(".csv").write_text("image,caption1,caption2,label")
    with pytest.raises(StudyError, match=r"test_data\.csv, which saving would hide"):
        labels.save(pair, 1)
    assert not labels.path.exists()


def test_a_published_dataset_is_never_written_over(tmp_path):
    demo_sources.write_pages(tmp_path / "pages", photos=3)
    (tmp_path / "corpus/cosmos/annotations").mkdir(parents=True)
    with pytest.raises(StudyError, match="already holds other data"):
        build(tmp_path)


def test_dumps_become_posts_with_ten_comments_in_tree_order(tmp_path):
    def submission(name, **more):
        return {"id": name, "title": "Tom &amp; Jerry", "url": f"https://i.example/{name}.JPG?x=1"} | more

    def comment(name, parent, time, body=None, post="p", **more):
        return {
            "id": name,
            "link_id": f"t3_{post}",
            "parent_id": parent,
            "created_utc": time,
            "body": body or name,
        } | more

    flagged = [submission("r", removed_by_category="moderator"), submission("n", over_18=True)]
    submissions = [submission("p"), submission("quiet"), submission("v", url="https://v.example/9"), *flagged]
    thread = [comment("b", "t3_p", "10"), comment("a2", "t1_a", 30), comment("a", "t3_p", 9), comment("a1", "t1_a", 20)]
    thread += [comment("gone", "t1_a1", 21, "[removed]"), comment("under", "t1_gone", 22), comment("lost", "t1_x", 11)]
    thread += [comment("bot", "t3_p", 1, author="AutoModerator"), comment("r", "t3_r", 1, post="r")]
    thread += [comment(f"z{n}", f"t1_z{n - 1}", 99 + n) for n in range(3000)]
    files = tmp_path / "s.jsonl", tmp_path / "c.jsonl"
    for path, records in zip(files, (submissions, thread), strict=True):
        path.write_text("\r\n".join([*map(json.dumps, records), "", "{cut"]), encoding="utf-8-sig")
    posts, problems = dumps.read_dumps(*files)
    dumps.write_reddit(posts, tmp_path)
    rows = reddit.read_posts("mine", reddit.post_files(tmp_path / "reddit")).rows
    assert np.array_equal(
        rows[["caption", "paragraph", "photo"]], [["Tom & Jerry", "a a1 under a2 b lost z0 z1 z2 z3", "p.JPG"]]
    )
    assert (problems["removed or flagged posts"], problems["posts with no comment"]) == (2, 1)
    with pytest.raises(StudyError, match="Are they swapped"):
        dumps.read_dumps(*files[::-1])
