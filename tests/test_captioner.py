"""The captioner and its decoding, on tiny random models."""

from itertools import product

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

from photocontext.benchmark.measures import token_by_token
from photocontext.captioning import model as designs
from photocontext.captioning.examples import Examples, Vocabulary
from photocontext.captioning.model import BiLSTM, Captioner
from photocontext.captioning.writer import beam_search, greedy
from photocontext.core.profiles import Layers

END, UNKNOWN, TOKENS = 2, 1, 12
OUTPUTS = [END, UNKNOWN, 3, 4, 5]  # Tokens 6 to 11 can only be copied.
DESIGNS = [designs.IMAGE_ONLY, designs.TEXT_ONLY, designs.CONTEXTUAL, designs.SCRATCH, designs.POINTER]
every_design = pytest.mark.parametrize("design", DESIGNS, ids=lambda design: design.name)


def tiny(design):
    torch.manual_seed(0)
    model = Captioner(design, Layers(6, 5, 7, 4, 8), torch.randn(TOKENS, 6), OUTPUTS, torch.randn(9, 3))
    for weights in model.parameters():
        nn.init.normal_(weights, std=0.8)  # Large, so that every input matters.
    return model.eval().requires_grad_(False)


def examples(count=12):
    rng = np.random.default_rng(0)
    paragraphs = [rng.integers(3, TOKENS, rng.integers(1, 9)) for _ in range(count)]
    captions = [np.append(rng.integers(3, TOKENS, rng.integers(1, 6)), END) for _ in range(count)]
    return Examples(rng.normal(size=(count, 3)), paragraphs, captions)


def words(tokens):
    return [[token for token in row if token] for row in tokens.tolist()]


@every_design
def test_padding_changes_no_loss_and_no_caption(design):
    model, posts = tiny(design), examples()
    together, alone = posts.batch(range(12)), [posts.batch([row]) for row in range(12)]
    torch.testing.assert_close(model(together), torch.cat([model(each) for each in alone]))
    for decode in (lambda batch: greedy(model, batch, 6), lambda batch: beam_search(model, batch, 6, 3)):
        assert words(decode(together)) == [words(decode(each))[0] for each in alone]


def test_all_steps_at_once_equal_a_loop_over_tokens():
    model, batch = tiny(designs.CONTEXTUAL), examples().batch(range(12))
    torch.testing.assert_close(model(batch), token_by_token(model, batch))


@every_design
def test_a_model_trains_in_mixed_precision(design, monkeypatch):
    monkeypatch.setattr(torch.backends.mkldnn, "enabled", False)  # Its half-precision LSTM needs a recent processor.
    model, batch = tiny(design).requires_grad_(), examples().batch(range(12))
    with torch.autocast("cpu", torch.bfloat16):
        loss = model(batch).mean()
    loss.backward()
    assert loss.item() == pytest.approx(model(batch).mean().item(), rel=0.05)
    assert all(weights.grad.isfinite().all() for weights in model.parameters())


def test_the_bilstm_equals_torchs_own_on_packed_sequences():
    ours, theirs, lengths = BiLSTM(3, 4), nn.LSTM(3, 4, batch_first=True, bidirectional=True), torch.tensor([5, 2, 1])
    leftwards = {f"{name}_reverse": weights for name, weights in ours.leftwards.state_dict().items()}
    theirs.load_state_dict(ours.rightwards.state_dict() | leftwards)
    inputs, is_word = torch.randn(3, 5, 3), torch.arange(5) < lengths[:, None]
    packed = theirs(nn.utils.rnn.pack_padded_sequence(inputs, lengths, batch_first=True))[0]
    expected = nn.utils.rnn.pad_packed_sequence(packed, batch_first=True)[0]
    torch.testing.assert_close(ours(inputs, is_word)[is_word], expected[is_word])


def test_attention_moves_with_the_decoder_state_and_skips_padding():
    model, batch = tiny(designs.CONTEXTUAL), examples().batch(range(12))
    weights = model.teach(batch)[1]
    torch.testing.assert_close(weights.sum(dim=-1), torch.ones(weights.shape[:2]))
    assert (weights.transpose(1, 2)[batch.paragraph == 0] == 0).all()
    assert (weights[:, 0] - weights[:, 1]).abs().max() > 0.01


@every_design
def test_a_beam_of_one_equals_greedy(design):
    model, batch = tiny(design), examples().batch(range(12))
    assert torch.equal(beam_search(model, batch, 8, 1), greedy(model, batch, 8))


@pytest.mark.parametrize("design", [designs.CONTEXTUAL, designs.POINTER], ids=lambda design: design.name)
def test_a_wide_beam_finds_what_trying_every_caption_finds(design):
    model, posts = tiny(design), examples()
    for row in range(6):
        batch = posts.batch([row])
        tokens = {3, 4, 5} | set(posts.paragraphs[row].tolist() * design.copy)
        captions = [[*start, END] for length in (1, 2) for start in product(tokens, repeat=length)]
        captions += map(list, product(tokens, repeat=3))
        best = min(captions, key=lambda caption: model(batch._replace(caption=torch.tensor([caption]))).mean())
        assert words(beam_search(model, batch, 3, 1000)) == [best]


def test_the_pointers_probabilities_sum_to_one_and_reach_words_that_it_cannot_write():
    model, batch = tiny(designs.POINTER), examples().batch([0])._replace(paragraph=torch.tensor([[9, 4, 9, 7]]))
    first, memory = model.read(batch)
    tokens, slots = model.choices(batch.paragraph)
    chances = model.next_token(model.decoder(first)[0], memory, slots).exp()[0, 0]
    assert chances.sum() == pytest.approx(1)
    assert sorted(tokens[0][chances > 0].tolist()) == [1, 2, 3, 4, 5, 7, 9]


@every_design
def test_a_model_reads_just_the_inputs_of_its_design(design):
    model, batch = tiny(design), examples().batch(range(12))
    for name, reads in (("image", design.image), ("paragraph", design.text)):
        swapped = batch._replace(**{name: getattr(batch, name).roll(1, dims=0)})
        assert torch.equal(model(batch), model(swapped)) != reads


def test_only_embeddings_from_scratch_are_trained():
    assert [design.name for design in DESIGNS if "table" in dict(tiny(design).named_parameters())] == [
        "contextual from scratch"
    ]


@given(st.integers(1, 300), st.integers(1, 40), st.booleans())
def test_buckets_hold_each_post_once(count, size, shuffle):
    buckets = examples(count).buckets(size, np.random.default_rng(0) if shuffle else None)
    assert sorted(np.concatenate(buckets)) == list(range(count))
    assert max(map(len, buckets)) <= size


def test_buckets_need_almost_no_padding():
    batches = list(examples(800).batches(16, np.random.default_rng(0)))
    assert np.mean([(batch.paragraph == 0).float().mean() for batch in batches]) < 0.05


def test_a_learnt_vocabulary_reads_and_writes_text():
    vocabulary = Vocabulary.learn(["It's a cat, isn't it?"] * 2 + ["rare"])
    known, rare, emoji, blank = vocabulary.encode(["It's a CAT, isn't it?", "rare", "🐈", " "])
    assert vocabulary.decode([*known, vocabulary.end, 0]) == "it's a cat, isn't it?"
    assert rare == emoji == blank == [vocabulary.unknown]
    assert not {0, vocabulary.end} & set(vocabulary.encode(["[SEP] [PAD]"])[0])
