"""Real captions: their readers, the folds, the phrase picker and its training."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from skimage import data

from photocontext import StudyError, caption
from photocontext.captioning import folds, metrics
from photocontext.captioning.phrases import read_phrases, readable
from photocontext.captioning.picker import Picker
from photocontext.core.cache import Cache
from photocontext.datasets.triples import read_concadia, read_saylor, read_triples
from photocontext.encoders.features import Features
from photocontext.tools import captioner, shipped
from photocontext.tools.asking import caption_command

LONG = "Twenty words or more make a paragraph, so this one goes on and on until it has quite enough of them."
BOTH = "We looked at a cup of coffee. We looked at a tabby cat."


def test_a_textbooks_figure_takes_the_last_long_paragraph_before_it(tmp_path, make_photo):
    (tmp_path / "book").mkdir()
    make_photo("book/a.jpg"), make_photo("book/b.jpg"), make_photo("book/c.jpg")
    page = f"""<p class="para">{LONG}<span class="footnote">Aside</span></p><p class="para">Too short.</p>
    <div class="figure"><p class="title"><span class="title-prefix">Figure 1</span> A title</p><img src="a.jpg">
    <p class="para">The text.</p><div class="copyright"><p class="para">A credit</p></div></div>
    <div class="figure"><p class="title"><span class="title-prefix">Figure 2</span> Only a title</p>
    <img src="b.jpg"></div><div class="informalfigure"><img src="c.jpg"><p class="para">A third</p></div>"""
    (tmp_path / "book/s04-02-part.html").write_text(page)
    rows = read_saylor(tmp_path).rows
    assert list(rows.caption) == ["The text.", "Only a title", "A third"]
    assert (set(rows.paragraph), set(rows.source)) == ({LONG}, {"book s04"})
    (tmp_path / "photographs.txt").write_text("book/b.jpg\nbook/c.jpg\n")
    assert list(read_saylor(tmp_path).rows.caption) == ["Only a title", "A third"]


def test_all_of_concadia_is_read_only_when_asked_for(tmp_path, make_photo):
    def entries(*names):
        texts = {key: {"raw": key} for key in ("caption", "context", "description")}
        return json.dumps({"images": [{"article_id": 7, "filename": name} | texts for name in names]})

    for folder in ("trial_info", "images", "resized"):
        (tmp_path / folder).mkdir()
    for name in ("images/a.jpg", "images/b.jpg", "resized/a.jpg", "resized/b.jpg", "resized/c.jpg"):
        make_photo(name)
    (tmp_path / "trial_info/exp_sample.json").write_text(f"var trials = {entries('a.jpg', 'b.jpg', 'gone.jpg')};")
    (tmp_path / "wiki_split.json").write_text(entries("a.jpg", "b.jpg", "c.jpg"))
    rows = read_concadia(tmp_path).rows
    assert rows[["caption", "paragraph", "source"]].to_numpy().tolist() == [["caption", "context", "7"]] * 2
    assert len(read_concadia(tmp_path, full=True).rows) == 3


def test_a_table_of_triples_is_read_as_people_save_it(tmp_path, make_photo):
    make_photo("a.jpg"), make_photo("b.jpg")
    lines = [
        "My book",
        "",
        "Caption;IMAGE;Paragraph",
        "A cat;a.jpg;Purr.",
        "Gone;c.jpg;x",
        ";a.jpg;x",
        "A dog;b.jpg;Woof.",
    ]
    (tmp_path / "t.csv").write_text("\n".join(lines))
    rows = read_triples(tmp_path / "t.csv").rows
    assert rows[["caption", "paragraph"]].to_numpy().tolist() == [["A cat", "Purr."], ["A dog", "Woof."]]


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 30)), min_size=1, max_size=40))
def test_no_photo_or_source_is_in_two_folds(links):
    posts = pd.DataFrame(links, columns=["photo", "source"])
    posts["fold"] = folds.folds(posts, 5)
    assert all((posts.groupby(side).fold.nunique() == 1).all() for side in ("photo", "source"))


def test_every_post_is_tested_once_and_never_learnt_from_in_its_fold():
    posts = pd.DataFrame({"photo": np.arange(120) // 2, "source": np.arange(120) // 20, "image": None})
    tasks = folds.cross_validation("six chapters", posts)
    assert sorted(index for task in tasks for index in task.test.index) == list(range(120))
    assert not any(set(task.test.source) & {*task.train.source, *task.val.source} for task in tasks)
    with pytest.raises(StudyError, match="needs 3 separate photos or sources to be divided, and has 2"):
        folds.cross_validation("two chapters", posts[:40])


def test_a_figure_reprinted_at_another_size_is_one_photo(tmp_path):
    cat = Image.fromarray(data.chelsea())
    for name, photo in {"a": cat, "b": cat.reduce(2), "c": Image.fromarray(data.coffee())}.items():
        photo.save(tmp_path / f"{name}.jpg")
    (tmp_path / "t.csv").write_text("image,paragraph,caption\n" + "".join(f"{name}.jpg,x,y\n" for name in "abc"))
    a, b, c = folds.pooled([read_triples(tmp_path / "t.csv")], captioner.group_copies).photo
    assert a == b != c


def test_the_cider_of_candidates_is_cocos():
    references = ["A red boat in the old harbour", "Two cats asleep", "The harbour at night", "a boat"]
    candidates = [
        ["a red boat", "The old harbour"],
        ["two cats asleep", "dogs"],
        ["harbour", "night at the harbour"],
        ["a", "boat boat"],
    ]
    ours = np.array(metrics.cider_of_each(candidates, references))
    for column, written in enumerate(zip(*candidates, strict=True)):
        assert ours[:, column] == pytest.approx(metrics.word_scores(written, references).cider.to_numpy())


@settings(derandomize=True, max_examples=30, deadline=None)
@given(
    st.lists(
        st.sampled_from(
            [*["The", "cat", "sat", "on", "Oslo", "1999", ",", ".", ";", "(", ")", '"', "-", "[1]", "😀", "它"]]
        ),
        min_size=1,
        max_size=25,
    )
)
def test_any_paragraph_offers_a_phrase_made_of_its_own_words(words):
    text = readable(" ".join(words))
    phrases = read_phrases(next(iter(shipped.ENCODERS.topics.parse([text]))))
    assert phrases.texts
    assert all(each.lower() in text.lower() for each in phrases.texts)
    assert np.isfinite(phrases.cues).all() and np.isfinite(phrases.word_cues).all()


def test_a_bad_row_costs_the_others_nothing(tmp_path, make_photo):
    make_photo("a.jpg")
    (tmp_path / "t.csv").write_text(f"image,paragraph\ngone.jpg,{BOTH}\na.jpg,\na.jpg,{'word ' * 4001}\na.jpg,{BOTH}\n")
    command = [sys.executable, "-m", "photocontext", "caption", "--posts", tmp_path / "t.csv", "--json"]
    command += ["--model", shipped.MODELS]
    done = subprocess.run(command, capture_output=True, text=True)
    gone, empty, long, good = map(json.loads, done.stdout.splitlines())
    assert done.returncode == 1
    assert "no photo" in gone["error"] and "empty" in empty["error"] and "20,000" in long["error"]
    assert good["caption"] and good["caption"].lower() in BOTH.lower()


@pytest.fixture
def book(tmp_path, monkeypatch):
    """Here the caption is always the last sentence, which the shipped model does not expect."""
    monkeypatch.setenv("PHOTOCONTEXT_CACHE", str(tmp_path / "cache"))
    rng, things = (
        np.random.default_rng(0),
        ["farmer", "baker", "sailor", "doctor", "painter", "miner", "tailor", "judge"],
    )
    rows = []
    for number in range(32):
        Image.fromarray(rng.integers(0, 256, (32, 32, 3), np.uint8)).save(tmp_path / f"{number}.png")
        sentences = [f"The {one} met the {two}." for one, two in rng.choice(things, (3, 2), replace=False)]
        rows.append({"image": f"{number}.png", "paragraph": " ".join(sentences), "caption": sentences[-1]})
    return pd.DataFrame(rows)


def test_training_learns_a_house_style_and_resumes_after_a_kill(book, tmp_path, monkeypatch):
    book.to_csv(table := tmp_path / "book.csv")
    make, calls, out = captioner.make_offers, [], tmp_path / "model"

    def killed(*given):
        calls.append(given)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return make(*given)

    monkeypatch.setattr(captioner, "make_offers", killed)
    with pytest.raises(KeyboardInterrupt):
        captioner.train(read_triples(table), out)

    def shards():
        return {(path, path.stat().st_mtime_ns) for path in (tmp_path / "cache").rglob("*.arrow")}

    def resumed(*given):
        assert kept and kept <= shards()
        return make(*given)

    kept, notes = shards(), out / "unfinished-training" / "notes.txt"
    notes.parent.mkdir()
    notes.write_text("mine")
    monkeypatch.setattr(captioner, "make_offers", resumed)
    caption_command(None, None, None, table, None, None, out, False, (said := []).append)
    monkeypatch.undo()
    assert not shards() and notes.read_text() == "mine"
    cider = pd.read_csv(out / "scores.csv").query("metric == 'cider'").set_index("variant").value
    assert cider["phrase picker"] > 1.5 * max(cider["shipped picker"], cider["first words"])
    assert "first sentence" in said[0] and said[-1].endswith("Use it with --model.")
    assert (
        "judge"
        in caption(
            tmp_path / "0.png", "The miner met the baker. The farmer met the sailor. The judge met the tailor.", out
        ).caption
    )


def test_tuning_that_does_not_help_hands_back_the_shipped_picker(book, tmp_path, monkeypatch):
    """Here the captions are the shipped picker's own, so tuning can only tie or lose."""
    offers = captioner.make_offers(
        Features(Cache(tmp_path / "own")), shipped.ENCODERS, [tmp_path / "0.png"] * len(book), list(book.paragraph)
    )
    rest, original = iter(offers), Picker.load(shipped.MODELS / "picker.json")

    def known_offers(features, encoders, photos, paragraphs):
        features.sentences(encoders.sentences, paragraphs)  # It leaves a cache, as reading does.
        return [next(rest) for _ in paragraphs]

    monkeypatch.setattr(captioner, "make_offers", known_offers)
    book.assign(caption=original.captions(offers)).to_csv(table := tmp_path / "book.csv")
    caption_command(None, None, None, table, None, None, tmp_path / "model", False, (said := []).append)
    assert Picker.load(tmp_path / "model" / "picker.json") == original
    assert said[-1].endswith("this is the shipped picker.")


def test_no_model_is_saved_from_captions_that_cannot_be_copied(book, tmp_path, monkeypatch):
    make, offers = captioner.make_offers, []

    def first_offers_again(*given):  # It saves reading the other photos.
        offers[:] = offers or make(*given)
        return offers

    monkeypatch.setattr(captioner, "make_offers", first_offers_again)
    book.assign(caption=[f"Figure {number}" for number in book.index]).to_csv(table := tmp_path / "book.csv")
    with pytest.raises(StudyError, match="No model was saved"):
        captioner.train(read_triples(table), tmp_path / "model")
    assert not (tmp_path / "model" / "picker.json").exists()


def test_training_never_writes_over_its_own_table(book, tmp_path, monkeypatch):
    book.to_csv(table := tmp_path / "scores.csv")
    monkeypatch.setattr(captioner, "make_offers", lambda *_: pytest.fail("The slow work began."))
    with pytest.raises(StudyError, match="its own input"):
        caption_command(None, None, None, table, None, None, tmp_path, False, print)
    assert table.read_text() == book.to_csv(lineterminator="\n")


def test_a_model_that_is_absent_damaged_or_the_shipped_one_is_refused(tmp_path, make_photo):
    with pytest.raises(StudyError, match="holds no picker"):
        caption(make_photo("a.jpg"), BOTH, tmp_path)
    (tmp_path / "picker.json").write_text('{"format_version": 1}')
    with pytest.raises(StudyError, match="not a stored captioner"):
        Picker.load(tmp_path / "picker.json")
    with pytest.raises(StudyError, match="holds the shipped models"):
        captioner.train(None, shipped.MODELS)
