"""Caption metrics and controls."""

import os
import sys
from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.rouge.rouge import Rouge
from pycocoevalcap.spice import spice

from photocontext.captioning import controls, metrics
from photocontext.core.folders import recorded_results
from photocontext.core.results import load_table
from photocontext.core.statistics import summarise
from photocontext.encoders.words import WordPieces, WordSequences
from photocontext.report.agreement import compare
from photocontext.report.charts import PAPER, chart
from photocontext.report.run_page import _in_words
from photocontext.report.tex import sheets

REFERENCES = ["My dog at the beach.", "Sunset over the old harbour wall", "Don't touch the cake!", "🐈"]
WRITTEN = ["my my cat at the", "sunset over the old harbour wall", "do not", "..."]
PIECES = WordPieces()


def letters(texts):
    """Gives each word a vector for its first letter."""
    return WordSequences(
        np.eye(27), [np.array([min(ord(w[0]) - 97, 26) for w in text.split()] or [25]) for text in texts]
    )


def test_scores_agree_with_hand_work_and_with_pycocoevalcaps_corpus_bleu():
    scores = metrics.score(WRITTEN, REFERENCES, letters)
    assert scores.words_right.tolist() == [3, 6, 1, 0]
    assert scores.rouge_l[[0, 1, 3]].tolist() == pytest.approx([0.6, 1, 0])
    assert scores.cider[[1, 3]].tolist() == pytest.approx([10, 0])
    assert scores.semsim[0] == pytest.approx(4 / np.sqrt(7 * 5))
    ours = summarise(scores.assign(dataset="d", variant="v", photo=range(4)), ["bleu1"]).value.item()
    coco = [{row: [metrics.plain(text)] for row, text in enumerate(side)} for side in (REFERENCES, WRITTEN)]
    assert ours == pytest.approx(Bleu(1).compute_score(*coco, verbose=0)[0][0])
    assert ours == pytest.approx(10 / 13 * np.exp(1 - 17 / 13))


def test_our_words_have_no_punctuation():
    assert metrics.plain("I don't like Tom's  (old) dog, really!") == "i do n't like tom 's old dog really"


@pytest.fixture(scope="module")
def bert():
    """Writes a text as transformers' own tokenizer does, after a start token and within a length."""
    from transformers import BertTokenizer

    tokenizer = BertTokenizer.from_pretrained(PIECES.weights.folder())

    def write(text, length=None):
        tokens = tokenizer.encode(text)[:length]
        return tokenizer.decode(tokens, skip_special_tokens=True, clean_up_tokenization_spaces=True)

    return write


@settings(max_examples=100)
@given(st.lists(st.sampled_from([*" '’.,?!:;()#-🐈é猫\n", "Do", "not", "n", "t", "s", "ve", "zxqing", "[SEP]"])))
@example(["I do n't like Tom's 'old' t-shirt ... do not!"])
def test_the_authors_text_is_what_berts_tokenizer_decodes(bert, parts):
    text = "".join(parts)
    assert metrics.decoded([text], PIECES.tokenizer) == [bert(text)]


def test_the_authors_scores_are_pycocoevalcaps_on_berts_text(bert):
    long = "Grandma's unphotographable zucchini, " + " ".join("abcdefghijklmnopqrstuvwxyz")
    references, written = [*REFERENCES[:3], "A café 🐈!", long], ["my dog at the beach", *WRITTEN[1:3], "a cafe!", long]
    scores = metrics.score_as_authors(written, references, PIECES.tokenizer)
    assert scores.words_right_authors[:4].tolist() == [4, 6, 0, 2]  # "beach." is not "beach", nor "don't" "do".
    ours = summarise(scores.assign(dataset="d", variant="v", photo=range(5)), metrics.AUTHORS_METRICS[:3]).value
    coco = {n: [bert(text, 20)] for n, text in enumerate(references)}, {n: [bert(t)] for n, t in enumerate(written)}
    (bleu,), _ = Bleu(1).compute_score(*coco, verbose=0)
    assert ours.tolist() == pytest.approx([bleu, Rouge().compute_score(*coco)[0], Cider().compute_score(*coco)[0]])


def test_the_papers_table_1_stands_only_beside_scores_made_the_authors_way():
    table = load_table(recorded_results("laptop"), "captioning_table1")
    assert "may have come from other code" in table.about["label"]
    theirs, page = set(metrics.AUTHORS_METRICS[:3]), _in_words(table.name, compare(table, table))
    assert set(page.metric[page.paper != ""]) == theirs
    (beside,) = (text for text in sheets(table).values() if "& paper" in text)
    assert beside.count("& paper") == beside.count(", authors' way}") and "SemSim" not in beside
    ours_alone = replace(table, rows=table.rows[~table.rows.metric.isin(theirs)])
    for each, names in ((table, ["BLEU-1", "ROUGE-L", "CIDEr"]), (ours_alone, [])):
        figure = chart(each)
        marked = [axes for axes in figure.axes if PAPER["label"] in axes.get_legend_handles_labels()[1]]
        assert len(figure.axes) == 8
        assert {axes.get_title().split(",")[0].split()[-1] for axes in marked} == set(names)
        plt.close(figure)


@pytest.fixture
def fake_java(monkeypatch, tmp_path):
    """Installs empty jars, and a `java` that runs some code and then answers 0.25. Returns the log of its calls."""
    if sys.platform == "win32":
        pytest.skip("Windows starts only java.exe.")
    monkeypatch.setattr(metrics.corenlp, "SPICEDIR", tmp_path)
    monkeypatch.delattr(metrics.corenlp, "urlretrieve")
    monkeypatch.setattr(spice, "TEMP_DIR", tmp_path)
    monkeypatch.setattr(spice, "CACHE_DIR", tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    (tmp_path / "lib").mkdir()
    for part in ("", "-models"):
        (tmp_path / "lib" / f"stanford-corenlp-3.6.0{part}.jar").touch()

    def install(code):
        (tmp_path / "java").write_text(JAVA.format(python=sys.executable, code=code), encoding="utf-8")
        (tmp_path / "java").chmod(0o755)
        return tmp_path / "java.log"

    return install


JAVA = """#!{python}
import json, sys
asked = json.load(open(sys.argv[4]))
print(len(asked), file=open(sys.argv[0] + ".log", "a"), flush=True)
{code}
with open(sys.argv[sys.argv.index("-out") + 1], "w") as out:
    json.dump([dict(each, scores=dict(All=dict(f=0.25))) for each in asked], out)
"""


def test_spice_is_tried_on_one_caption_once_and_then_computed(fake_java):
    log = fake_java("")
    assert metrics.spice_obstacle() == metrics.spice_obstacle() == ""
    assert metrics.score(WRITTEN, REFERENCES, letters).spice.tolist() == [0.25] * 4
    assert metrics.score_as_authors(WRITTEN, REFERENCES, PIECES.tokenizer).spice_authors.tolist() == [0.25] * 4
    assert log.read_text().split() == ["1", "4", "4"]


@pytest.mark.parametrize(
    ("code", "calls"),
    [("sys.exit(1)", "1"), ("sys.exit(0)", "1"), ("asked[0].clear()", "1"), ("assert len(asked) == 1", "14")],
    ids=["crashes", "writes nothing", "writes nonsense", "passes only the probe"],
)
def test_no_failure_of_spice_costs_the_other_scores(fake_java, code, calls):
    log = fake_java(code)
    for _ in range(2):
        scores = metrics.score(WRITTEN, REFERENCES, letters)
        assert "spice" not in scores
        assert scores.cider[1] == pytest.approx(10)
    assert metrics.spice_obstacle().startswith("not computed: it needs Java 8")
    assert log.read_text().split() == list(calls)


def test_spice_is_left_out_with_its_reason_and_never_zero(monkeypatch, tmp_path):
    monkeypatch.setattr(metrics.corenlp, "SPICEDIR", tmp_path)
    assert metrics.spice_obstacle().startswith("not computed: Stanford CoreNLP")
    assert "spice" not in metrics.score(WRITTEN, REFERENCES, letters)


def test_diversity_by_hand():
    found = metrics.diversity(["The view from here", "the view from here.", "The view from there", "A dog"])
    assert found == {"distinct_captions": 0.75, "distinct_words": 7, "commonest_opening": 0.75}


def test_the_controls_pick_what_they_say():
    captions = ["a dog runs", "a dog runs far", "the dog runs", "purple cake"]
    train = pd.DataFrame({"caption": captions, "paragraph": ["paws", "miles", "fur", "icing"], "photo": list("abcd")})
    posts = pd.DataFrame({"paragraph": ["Lovely icing! Mine fell off.", "so many miles " * 30], "image": [2.9, 0.1]})
    assert controls.constant_caption(train) == "a dog runs"
    assert controls.constant_caption(pd.DataFrame({"caption": [*captions, ".", ".", "dog"]})) == "a dog runs"
    assert controls.nearest_by_paragraph(train, posts) == ["purple cake", "a dog runs far"]
    first, long = controls.first_sentences(posts)
    assert (first, len(long.split())) == ("Lovely icing!", 20)

    def on_a_circle(angles):
        return np.column_stack([np.cos(angles), np.sin(angles)])

    assert controls.nearest_by_photo(train.assign(image=range(4)), posts, on_a_circle) == ["purple cake", "a dog runs"]


def test_a_shuffled_post_never_keeps_its_own_photos_input():
    posts = pd.DataFrame({"photo": list("aaaaaab"), "paragraph": list("aaaaaab")})
    assert "".join(controls.shuffled(posts, "paragraph").paragraph) == "bbbbbba"
