"""The speed of training the captioner and of decoding with a beam, at `laptop`'s sizes."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
import torch
from torch import Tensor, nn

from photocontext.benchmark.timing import Measured, seconds, speed_up
from photocontext.captioning.decoding import beam_search
from photocontext.captioning.examples import Batch, Examples
from photocontext.captioning.model import CONTEXTUAL, Captioner, Memory
from photocontext.captioning.writer import CAPTION_TOKENS, PARAGRAPH_TOKENS, POSTS_AT_ONCE
from photocontext.core.devices import device
from photocontext.core.profiles import LAPTOP_CAPTIONING as SETTINGS

TOKENS, OUTPUTS = 30_000, 2500


def _posts(count: int) -> Examples:
    """Return random posts with lengths like Reddit's: a median paragraph of 35 tokens, and a long tail."""
    rng = np.random.default_rng(0)
    paragraphs = rng.lognormal(np.log(35), 1.2, count).clip(1, PARAGRAPH_TOKENS).astype(int)
    captions = rng.lognormal(np.log(9), 0.6, count).clip(2, CAPTION_TOKENS).astype(int)
    texts = ([rng.integers(1, OUTPUTS, length) for length in side] for side in (paragraphs, captions))
    return Examples(rng.random((count, 2048), np.float32), *texts)


def token_by_token(model: Captioner, batch: Batch) -> Tensor:
    """Return the contextual model's losses as `forward` does, but with a call of each layer for each token."""

    def run(lstm: nn.Module, inputs: Tensor) -> Iterator[Tensor]:
        state = None
        for token in inputs.split(1, dim=1):
            hidden, state = lstm(token, state)
            yield hidden

    words, is_word = model.embed(batch.paragraph), batch.paragraph != 0
    mirror = model.encoder.mirror(is_word)
    leftwards = torch.cat(list(run(model.encoder.leftwards, words.take_along_dim(mirror, dim=1))), dim=1)
    rightwards = torch.cat(list(run(model.encoder.rightwards, words)), dim=1)
    states = torch.cat([rightwards, leftwards.take_along_dim(mirror, dim=1)], dim=-1)
    memory = Memory(batch.paragraph, states, model.attention.keys(states))
    inputs = torch.cat([model.first_input(batch.image), model.embed(batch.caption[:, :-1])], dim=1)
    logits = torch.cat([model.dense(model.look(hidden, memory)[0]) for hidden in run(model.decoder, inputs)], dim=1)
    real = batch.caption != 0
    return nn.functional.cross_entropy(logits[real], model.slots[batch.caption[real]], reduction="none")


def captioner() -> Iterator[Measured]:
    """Time training beside a loop over tokens, with and without our buckets, and decoding beside one post at a time."""
    posts, size = _posts(640), SETTINGS.schedule.batch_size
    table, outputs = torch.randn(TOKENS, SETTINGS.layers.words), range(1, OUTPUTS)
    model = Captioner(CONTEXTUAL, SETTINGS.layers, table, outputs, torch.from_numpy(posts.images)).to(device())
    adam = torch.optim.Adam(model.parameters(), 1e-6, fused=True)

    def batches(groups: Iterable[np.ndarray]) -> Iterator[Batch]:
        return (Batch(*(part.to(device()) for part in posts.batch(rows))) for rows in groups)

    def epoch(losses: Callable[[Captioner, Batch], Tensor], groups: list[np.ndarray]) -> None:
        for batch in batches(groups):
            adam.zero_grad()
            losses(model.train(), batch).mean().backward()
            adam.step()

    buckets, in_order = posts.buckets(size), np.split(np.arange(len(posts)), len(posts) // size)
    ours, *loops = seconds(
        lambda: epoch(Captioner.forward, buckets),
        lambda: epoch(token_by_token, in_order),
        lambda: epoch(token_by_token, buckets),
    )
    for loop, how in zip(loops, ("on plain batches", "that also gets our buckets"), strict=True):
        what = f"Captioner training, against a token-by-token loop {how}"
        yield speed_up(what, "posts", len(posts) / ours, len(posts) / loop, 3)

    def decode(groups: Iterable[np.ndarray]) -> None:
        for batch in batches(groups):
            beam_search(model, batch, CAPTION_TOKENS, SETTINGS.beam)

    alone = np.arange(128)[:, None]
    together, singly = seconds(lambda: decode(posts.buckets(POSTS_AT_ONCE)), lambda: decode(alone))
    what = "Batched beam decoding, against one post at a time"
    yield speed_up(what, "posts", len(posts) / together, len(alone) / singly, 5)
