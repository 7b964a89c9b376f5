"""Caption metrics and controls."""

import numpy as np
import pandas as pd
import pytest
from pycocoevalcap.bleu.bleu import Bleu

from photocontext.captioning import controls, metrics
from photocontext.core.statistics import summarise
from photocontext.encoders.words import WordSequences

REFERENCES = ["My dog at the beach.", "Sunset over the old harbour wall", "Don't touch the cake!", "🐈"]
WRITTEN = ["my my cat at the", "sunset over the old harbour wall", "do not", "..."]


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


def test_words_are_split_as_in_the_penn_treebank():
    assert metrics.plain("I don't like Tom's  (old) dog, really!") == "i do n't like tom 's old dog really"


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
