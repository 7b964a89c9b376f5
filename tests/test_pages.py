"""Saved pages: which caption goes with which photo, and adding them to a corpus."""

import json
import shutil
import zipfile
from email.message import EmailMessage
from itertools import count
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from photocontext.collect import Labels, is_english, news, pages, read_pages, without_credit
from photocontext.core.errors import StudyError
from photocontext.datasets import cosmos, write_pages
from photocontext.datasets.demo.collages import THINGS

INPUTS = Path(__file__).parent / "inputs/pages"
A, B = "A ferry leaves the pier.", "Gulls follow the boat."
BODY = "<p>" + "The council met again to talk about the harbour. " * 12 + "</p>"


def read(folder, markup=None, name="page.html"):
    """Return each caption with the number of its photo. In markup, `<img 1` shows photo 1."""
    shutil.copytree(INPUTS / "files", folder / "files", dirs_exist_ok=True)
    for number in "123456" if markup else "":
        markup = markup.replace(f"img {number}", f'img src="files/{number}.jpg"')
    (folder / name).write_bytes(markup.encode() if markup else (INPUTS / name).read_bytes())
    number_of = {path.read_bytes(): int(path.stem) for path in INPUTS.glob("files/*")}
    rows = read_pages(folder, folder / "scratch").rows
    return [(number_of[row.photo.read_bytes()], row.text) for row in rows.itertuples()]


SAMPLES = {
    "captions_outside_figure.html": [
        "Volunteers clear the beach after the storm.",
        "The old mill stands empty beside the river.",
        "Children wait for the first bus of the morning.",
    ],
    "lazy_sources.html": [
        "A crane lifts the new bridge into place.",
        "Farmers bring their sheep down from the hills.",
        "The choir rehearses in the town hall.",
        "Workers repair the roof of the station.",
    ],
    "credits.html": [
        "A nurse walks through the empty ward.",
        "Boats lie on the mud at low tide.",
        "The market reopened on Monday.",
        "Snow covers the pass above the village.",
    ],
    "cite_in_sentence.html": [
        "The cast of The Winter Harbour take a bow on the opening night.",
        "The gates open at 9 AM on the first day of the fair.",
    ],
    "two_photos_two_captions.html": [
        "The square before the flood reached the town.",
        "Rescuers carry a dog from a flooded house.",
    ],
    "alt_is_not_a_caption.html": ["Runners cross the bridge at the start of the race."],
    "single_file.mhtml": ["A tram waits at the end of the line."],
}


@pytest.mark.parametrize("name", SAMPLES)
def test_a_sample_page_gives_each_photo_its_caption(tmp_path, name):
    assert read(tmp_path, name=name) == list(enumerate(SAMPLES[name], 1))


MARKUPS = {
    "wordpress": f'<figure class="wp-block-image"><a href="big.jpg"><img 1></a><figcaption>{A}</figcaption></figure>',
    "emoji": f'<div class="wp-caption"><img 1><p class="wp-caption-text">{A} <img 2 class="emoji"></p></div>',
    "drupal": f'<div><div class="field--name-image"><img 1></div><div class="field--name-caption">{A}</div></div>',
    "mediawiki": '<div class="thumbinner"><a href="/wiki/File:Ferry.jpg"><img 1></a><div class="thumbcaption">'
    f'<div class="magnify"><img 2 width="15"></div>{A}<sup><a href="#note">[1]</a></sup></div></div>',
    "gallery": f'<li><div class="thumb"><img 1></div><div class="gallerytext">{A}</div></li>',
    "ghost": f'<figure class="kg-card kg-card-hascaption"><img 1><figcaption><span>{A}</span></figcaption></figure>',
    "substack": '<div class="captioned-image-container"><figure><a href="https://cdn.example/a.jpeg"><picture><img 1>'
    f'</picture><button>Expand</button></a><figcaption class="image-caption">{A}</figcaption></figure></div>',
    "amp": f"<figure><amp-img 1></amp-img><figcaption>{A}</figcaption></figure>",
    "schema.org": '<div itemscope itemtype="https://schema.org/ImageObject"><img 1>'
    f'<span itemprop="description">{A}</span><span itemprop="author">Ann Lee</span></div>',
    "described": f'<img 1 aria-describedby="d">{BODY}<p id="d">{A}</p>',
    "noscript": f'<figure><img src="gone.gif"><noscript><img 1></noscript><figcaption>{A}</figcaption></figure>',
    "placeholder": f'<figure><img 2 data-original="files/1.jpg"><figcaption>{A}</figcaption></figure>',
    "in the run": f'<img 2>{BODY}<p><img 1></p><p class="caption">{A}</p>{BODY}<img 3>',
    "after its figure": f"<div>{BODY}<figure><img 1></figure><figcaption>{A}</figcaption></div>",
    "alt cut short": f'<figure><img 1 alt="{A[:12]}"><figcaption>{A}</figcaption></figure>',
    "credit first": f'<div><img 1><span class="credit">Ann Lee</span><span class="caption">{A}</span></div>',
    "credit in cite": f"<figure><img 1><figcaption>{A} <cite>Ann Lee</cite></figcaption></figure>",
    "all small": f"<figure><img 1><figcaption><small>{A}</small></figcaption></figure>",
    "backslash": f'<img src="files\\1.jpg" alt="{A}">',
}


@pytest.mark.parametrize("kind", MARKUPS)
def test_the_usual_markups(tmp_path, kind):
    assert read(tmp_path, f"<article>{BODY}{MARKUPS[kind]}{BODY}</article>") == [(1, A)]


@pytest.mark.parametrize(
    "other",
    [
        f"<img 2><figure><video></video><figcaption>{B}</figcaption></figure>",
        f'<img 2><iframe></iframe><p class="caption">{B}</p>',
        f"<img 2><table><caption>{B}</caption><tr><td>1</td></tr></table>",
        f'<img 2>{BODY}<p class="caption">{B}</p>',
        f'<a href="/next"><img 2 alt="{B}"><span class="caption">{B}</span></a>',
        f'<div><img 2 alt="{B}"><h3><a href="/next">{B}</a></h3></div>',
        f'<nav><img 2 alt="{B}"></nav><img 3 class="avatar" alt="Ann Lee"><p id="">{B}</p>',
        '<figure><img 2><figcaption class="credit">Ann Lee</figcaption></figure>',
        "".join(f'<img 2 alt="{alt}">' for alt in ("DSC 0042", "ferry-at-the-pier", "Image 3", "The Gazette logo")),
    ],
)
def test_what_is_not_a_photos_caption(tmp_path, other):
    assert read(tmp_path, f"<article>{MARKUPS['wordpress']}{BODY}{other}</article>") == [(1, A)]


def test_photos_share_a_figures_only_caption_and_captions_may_come_first(tmp_path):
    assert read(tmp_path, f"<figure><img 1><img 2><figcaption>{A}</figcaption></figure>") == [(1, A), (2, A)]
    first = f"<figure><figcaption>{A}</figcaption><img 1><figcaption>{B}</figcaption><img 2></figure>"
    assert read(tmp_path, first) == [(1, A), (2, B)]


@given(st.lists(st.tuples(st.sampled_from(sorted(MARKUPS)), st.sampled_from(["", BODY])), min_size=1, max_size=4))
def test_markups_in_any_order_keep_their_own_captions(tmp_path_factory, kinds):
    markups = [
        MARKUPS[kind].replace(A[:12], f"Boat {at} leaves").replace('"d"', f'"d{at}"') + gap
        for at, (kind, gap) in enumerate(kinds)
    ]
    expected = [(1, A.replace(A[:12], f"Boat {at} leaves")) for at in range(len(kinds))]
    assert read(tmp_path_factory.mktemp("pages"), f"<article>{''.join(markups)}</article>") == expected


@given(st.lists(st.sampled_from([*"<>/\"'=& \0", "<![", "<figure>", "<figcaption>", "<img 2 alt=", "<img src=data:"])))
def test_broken_markup_costs_no_other_page(tmp_path_factory, pieces):
    folder = tmp_path_factory.mktemp("pages")
    (folder / "a.html").write_text("".join(pieces).replace("img 2", "img src=files/2.jpg"), encoding="utf-8")
    assert (1, A) in read(folder, MARKUPS["ghost"])


def test_pages_that_cannot_be_read_are_named_and_the_rest_are_read(tmp_path, monkeypatch):
    monkeypatch.setattr(pages, "MAX_PAGE_BYTES", 10**6)
    (tmp_path / "big.html").write_bytes(b" " * (10**6 + 1))
    (tmp_path / "empty.mhtml").touch(), (tmp_path / "safari.webarchive").touch(), (tmp_path / "page_files").mkdir()
    (tmp_path / "page_files/advert.html").write_text(f'<img src="../files/2.jpg" alt="{B}">')
    assert read(tmp_path, MARKUPS["ghost"]) == [(1, A)]
    assert read_pages(tmp_path, tmp_path).problems == {
        "pages of over 1 MB (big.html)": 1,
        "pages that cannot be read (empty.mhtml)": 1,
        "pages in Safari's format, .webarchive": 1,
    }


def test_an_archive_with_its_own_encoding_and_relative_addresses(tmp_path):
    archive, markup = EmailMessage(), '<img src="../a%20b.jpg" alt="The café’s cat"><img src="cid:two" alt="A wet dog">'
    archive.make_related()
    archive.add_related(markup, "html", "windows-1252", headers=["Content-Location: https://news.example/x/1"])
    photos = [(INPUTS / f"files/{number}.jpg").read_bytes() for number in (1, 2)]
    archive.add_related(photos[0], "image", "jpeg", headers=["Content-Location: https://news.example/a%20b.jpg"])
    archive.add_related(photos[1], "image", "jpeg", cid="<two>")
    (tmp_path / "one.MHT").write_bytes(archive.as_bytes())
    rows = read_pages(tmp_path, tmp_path / "scratch").rows
    assert [(row.photo.read_bytes(), row.text, row.url) for row in rows.itertuples()] == [
        (photos[0], "The café’s cat", "https://news.example/x/1"),
        (photos[1], "A wet dog", "https://news.example/x/1"),
    ]


@pytest.mark.parametrize(
    "credit",
    [
        "(Ann Lee)",
        "(Émile van der Berg / The Gazette)",
        "Ann B. Lee/The Gazette via AP",
        "Ann Lee for NPR",
        "Courtesy of the Harbour Museum",
        "Illustration by Ann Lee",
        "Photo by Ann Lee on Unsplash",
    ],
)
def test_more_credits(credit):
    assert without_credit(f"{A} {credit}") == A


@pytest.mark.parametrize(
    "caption",
    [
        "Flowers for Ann Lee",
        "A sign backs Gov. Ann Lee for President",
        "The bridge at Port Ansley (North Carrow)",
        "The ferry is late. Ann Lee waits for Tom.",
        "They travel to Port Ansley via North Carrow",
    ],
)
def test_names_that_are_no_credit(caption):
    assert without_credit(caption) == caption


def test_short_english_captions_stay_and_short_foreign_ones_go(tmp_path):
    assert sum(is_english(text) for _, text in read(tmp_path, name="short_english.html")) >= 19
    foreign = ["Des pompiers au travail", "Ein Hund im Schnee", "Un perro en la playa", "La piazza vuota", "東京の桜"]
    assert [text for text in foreign if is_english(text)] == []


def add(root, name, captions):
    """Add a folder with a page for each (photo, caption). Folders differ in the size of their copies."""
    folder = root / name
    folder.mkdir(exist_ok=True)
    for at, (photo, caption) in enumerate(captions):
        pattern = Image.fromarray(np.random.default_rng(photo).integers(256, size=(16, 16), dtype=np.uint8))
        pattern.resize((160 + 16 * len(name),) * 2).save(folder / f"{at}.jpg")
        (folder / f"{at}.html").write_text(f'<img src="{at}.jpg" alt="{caption}">')
    return add_folder(folder, root / "corpus")


def add_folder(folder, corpus):
    found = read_pages(folder, folder)
    groups = dict(zip(found.photos, news.group_copies(found.photos), strict=True))
    return news.write_cosmos(found.rows.assign(group=found.rows.photo.map(groups)), corpus)


def files(corpus):
    return {path.relative_to(corpus): path.read_bytes() for path in corpus.rglob("[!.]*") if path.is_file()}


def learnt(corpus):
    """Return the captions of train and val, whose photos must all be there."""
    lines = [line for s in ("train", "val") for line in (corpus / f"cosmos/annotations/{s}_data.json").open()]
    records = [json.loads(line) for line in lines]
    assert all((corpus / "cosmos" / each["img_local_path"]).is_file() for each in records)
    return sorted(article["caption"] for each in records for article in each["articles"])


def texts(pairs):
    return sorted(zip(pairs.caption1, pairs.caption2, strict=True))


FIRST = [(1, "Boat A"), (1, "Boat B"), (2, "Dog A"), (2, "Dog B"), (3, "Cat A"), (4, "Tree A"), (5, "Bus A")]
SECOND = [(1, "Boat C"), (6, "Mill A"), (4, "Tree A"), (7, "Van A"), (7, "Van B"), (3, "Cat B")]


def test_a_second_folder_is_added_and_its_copies_make_pairs(tmp_path):
    corpus, earlier = tmp_path / "corpus", add(tmp_path, "first", FIRST).to_dict("records")
    Labels(corpus).save(earlier[0], 1)
    shutil.rmtree(tmp_path / "first")
    pairs = add(tmp_path, "second", SECOND)
    assert [f"{one} {other[-1]}" for one, other in texts(pairs)] == [
        *("Boat A B", "Boat A C", "Boat B C"),
        *("Cat A B", "Dog A B", "Van A B"),
    ]
    assert all(pair in pairs.to_dict("records") for pair in earlier)
    assert Labels(corpus).of(earlier) == [1, None]
    assert learnt(corpus) == ["Bus A", "Mill A", "Tree A"]
    assert len(list(corpus.glob("cosmos/*/*.jpg"))) == 7
    before = files(corpus)
    for name, captions in (("second", SECOND), ("first", FIRST)):
        assert add(tmp_path, name, captions).equals(news.stored_pairs(corpus))
        assert files(corpus) == before


def test_a_kill_at_any_write_loses_nothing(tmp_path, monkeypatch):
    add(tmp_path, "first", FIRST), add(tmp_path, "second", SECOND)
    replace = Path.replace
    for survived in count():
        corpus, writes = tmp_path / f"killed{survived}", count(-survived)
        add_folder(tmp_path / "first", corpus)
        with monkeypatch.context() as patch:
            patch.setattr(Path, "replace", lambda *paths, writes=writes: replace(*paths) if next(writes) else 1 / 0)
            try:
                add_folder(tmp_path / "second", corpus)
                break
            except ZeroDivisionError:
                pairs = news.stored_pairs(corpus)
        assert {*learnt(corpus), *pairs.caption1, *pairs.caption2} >= {caption for _, caption in FIRST}
        assert texts(add_folder(tmp_path / "second", corpus)) == texts(news.stored_pairs(tmp_path / "corpus"))
        assert learnt(corpus) == learnt(tmp_path / "corpus")
        assert files(corpus).keys() == files(tmp_path / "corpus").keys()
    assert survived == 6  # three photos and three lists


def lines_of(corpus, name):
    text = (corpus / "cosmos/annotations" / name).read_text()
    return json.loads(text) if text.startswith("[") else [json.loads(line) for line in text.splitlines()]


def test_an_addition_keeps_what_a_person_put_in_the_corpus(tmp_path, make_photo):
    corpus, pair = tmp_path / "corpus", add(tmp_path, "first", FIRST).to_dict("records")[0]
    held_out, lists = lines_of(corpus, "held_out.json"), corpus / "cosmos/annotations"
    held_out[0]["articles"][0]["note"] = "checked"
    # COSMOS numbers each split's photos from 0, so a name says nothing about a photo.
    photos = [make_photo(f"corpus/cosmos/{name}") for name in ("train/1.jpg", "test/1.jpg", "mine/2.jpg")]
    own = [
        {
            "img_local_path": name,
            "articles": [{"caption": "Mine", "article_url": url} for url in "ab"],
            "licence": "CC0",
        }
        for name in ("train/1.jpg", "mine/2.jpg")
    ]
    moved = lines_of(corpus, "train_data.json") + lines_of(corpus, "val_data.json")
    edited = {"held_out.json": held_out, "train_data.json": own[:1], "val_data.json": [own[1], *moved]}
    edited["test_data.json"] = [pair | {"img_local_path": "test/1.jpg", "context_label": 1, "note": "mine"}]
    for name, records in edited.items():
        (lists / name).write_text(json.dumps(records, indent=2))
    add(tmp_path, "second", [(6, "Mill A"), (4, "Tree A")])
    for name, records in edited.items():
        assert lines_of(corpus, name)[: len(records)] == records
    assert all(photo.is_file() for photo in photos)
    assert news.count_photos(corpus).total() == 5 + 3 + 1


def test_a_persons_photo_moves_to_test_without_taking_anothers_name(tmp_path, make_photo):
    corpus = tmp_path / "corpus"
    add(tmp_path, "first", [(3, "Cat A")])
    (record,) = lines_of(corpus, "train_data.json") + lines_of(corpus, "val_data.json")
    cat = (corpus / "cosmos" / record["img_local_path"]).rename(corpus / "cosmos/1.jpg").read_bytes()
    other = make_photo("corpus/cosmos/test/1.jpg").read_bytes()
    (corpus / "cosmos/annotations/val_data.json").write_text("")
    (corpus / "cosmos/annotations/train_data.json").write_text(
        json.dumps(record | {"img_local_path": "1.jpg", "by": "Bo"})
    )
    (local,) = add(tmp_path, "second", [(3, "Cat B")]).img_local_path
    assert [(corpus / "cosmos" / name).read_bytes() for name in (local, "test/1.jpg")] == [cat, other]
    assert lines_of(corpus, "held_out.json")[0]["by"] == "Bo"


@pytest.fixture
def released(tmp_path):
    with zipfile.ZipFile(Path(__file__).parent / "released/stored.zip") as archive:
        archive.extractall(tmp_path, [name for name in archive.namelist() if name.startswith("corpus/")])
    return tmp_path / "corpus"


def test_a_released_corpus_takes_additions_and_finds_its_unlabelled_pairs_again(tmp_path, released, monkeypatch):
    monkeypatch.setitem(THINGS, "horse", ("clock", (0.3, 0.25, 0.75, 0.78)))  # The photos that it was made from.
    labels, before = Labels(released), learnt(released)
    labelled = labels.rows()
    labels.save(labelled[1], None)
    assert len(add(tmp_path, "first", FIRST)) == 1 + 2
    assert learnt(released) == sorted([*before, "Bus A", "Cat A", "Tree A"])
    write_pages(tmp_path / "pages", photos=5)
    pairs = add_folder(tmp_path / "pages", released).to_dict("records")
    assert len(pairs) == 2 + 2
    assert [pair | {"context_label": 1} for pair in pairs].count(labelled[1]) == 1
    assert learnt(released) == sorted([*before, "Bus A", "Cat A", "Tree A"])
    assert labels.rows() == labelled[:1]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        *(("photocontext.json", content) for content in ("", "[]", '{"format_version": "one"}')),
        *(("annotations/train_data.json", content) for content in ('{"img_local', '{"img_local_path": "a.jpg"}')),
        ("annotations/held_out.json", '{"img_local_path": "test/a.jpg", "articles": [1]}'),
    ],
)
def test_a_damaged_file_is_named_and_nothing_is_written(tmp_path, released, name, content):
    (released / "cosmos" / name).write_text(content)
    before = files(released)
    with pytest.raises(StudyError, match=Path(name).name):
        add(tmp_path, "first", FIRST)
    assert files(released) == before


def test_labels_as_an_editor_leaves_them(released):
    labels = Labels(released)
    fair, false = labels.rows()
    edited = [fair | {"context_label": "0", "caption1": fair["caption1"] + " "}, false, false | {"note": "twice"}]
    labels.path.write_text(json.dumps(edited, indent=2), encoding="utf-8-sig")
    assert labels.of([fair, false]) == [0, 1]
    labels.save(fair, 1)
    assert cosmos.read_pairs(released / "cosmos").rows.out_of_context.tolist() == [True, True, True]
