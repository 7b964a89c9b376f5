"""From posts to captions: decoding greedily or with a beam, and how a captioner is trained."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from accelerate.utils import send_to_device
from torch import Tensor

from photocontext.captioning.examples import Batch, Examples, Vocabulary
from photocontext.captioning.model import END_SLOT, UNKNOWN_SLOT, VERSION, Captioner, Design
from photocontext.captioning.splits import CAPTION_TOKENS, Task
from photocontext.core import training
from photocontext.core.code import code_digest
from photocontext.core.errors import StudyError
from photocontext.core.profiles import CaptioningSettings
from photocontext.encoders.words import WordPieces

PARAGRAPH_TOKENS = 200
POSTS_AT_ONCE = 128

type ImageVectors = Callable[[pd.Series], np.ndarray]


@dataclass(frozen=True)
class Reader:
    """Turns posts into examples. Without `images`, each post's vector is empty."""

    vocabulary: Vocabulary
    images: ImageVectors | None

    def __call__(self, posts: pd.DataFrame) -> Examples:
        """Return the posts' vectors and tokens, cut to the paper's lengths."""
        paragraphs = [np.array(tokens[:PARAGRAPH_TOKENS]) for tokens in self.vocabulary.encode(posts.paragraph)]
        captions = [[*tokens, self.vocabulary.end] for tokens in self.vocabulary.encode(posts.caption)]
        images = self.images(posts.image) if self.images else np.zeros((len(posts), 0), np.float16)
        return Examples(images, paragraphs, [np.array(tokens[:CAPTION_TOKENS]) for tokens in captions])


@dataclass(frozen=True)
class Writer:
    """A model at its best epoch, with its reader and its learning curves."""

    model: Captioner
    read: Reader
    history: pd.DataFrame

    def _on_device(self, batch: Batch) -> Batch:
        return Batch(*send_to_device(batch, self.model.outputs.device))

    def captions(self, posts: pd.DataFrame, beam: int = 1) -> list[str]:
        """Return a caption for each post, greedy or by a `beam`. Their own is never read."""
        examples = self.read(posts.assign(caption=""))
        captions = np.empty(len(examples), dtype=object)
        for rows in examples.buckets(POSTS_AT_ONCE):
            given = self.model, self._on_device(examples.batch(rows)), CAPTION_TOKENS
            tokens = greedy(*given) if beam == 1 else beam_search(*given, beam)
            captions[rows] = [self.read.vocabulary.decode(each) for each in tokens.tolist()]
        return list(captions)

    @torch.no_grad()
    def losses(self, posts: pd.DataFrame) -> pd.DataFrame:
        """Return each post's summed negative log-likelihood, and the number of `tokens` that it is summed over."""
        examples, totals = self.read(posts), np.zeros(len(posts))
        lengths = np.array([len(caption) for caption in examples.captions])
        for rows in examples.buckets(POSTS_AT_ONCE // 4):
            losses = self.model.eval()(self._on_device(examples.batch(rows)))
            totals[rows] = [each.sum().item() for each in losses.split(lengths[rows].tolist())]
        return pd.DataFrame({"photo": posts.photo.to_numpy(), "loss": totals, "tokens": lengths})

    @torch.no_grad()
    def attention(self, post: pd.DataFrame) -> pd.DataFrame:
        """Return the weights with which one post's caption was written: caption tokens by paragraph tokens."""
        if not self.model.design.text:
            raise StudyError(f"The {self.model.design.name} captioner reads no paragraph, so it attends to none.")
        batch, pieces = self._on_device(self.read(post.assign(caption="")).batch([0])), self.read.vocabulary.pieces
        caption = greedy(self.model, batch, CAPTION_TOKENS)
        weights = self.model.teach(batch._replace(caption=caption))[1][0].cpu().numpy()
        return pd.DataFrame(weights, pieces(caption[0].tolist()), pieces(batch.paragraph[0].tolist()))


def train(
    task: Task,
    design: Design,
    settings: CaptioningSettings,
    pieces: WordPieces,
    images: ImageVectors,
    seed: int,
    cache: Path,
    make: Callable[..., Captioner] = Captioner,
) -> Writer:
    """Train a model of the class `make`, or load it if the cache holds this very training."""
    layers, schedule = settings.layers, settings.schedule
    texts = [*task.train.caption, *task.train.paragraph]
    vocabulary = Vocabulary.learn(texts) if design.scratch else Vocabulary(pieces.tokenizer)
    read = Reader(vocabulary, images if design.image else None)
    learn, val = read(task.train), read(task.val)
    torch.manual_seed(seed)
    table = torch.randn(len(vocabulary), layers.words) if design.scratch else pieces.table(layers.words)
    spelt = learn if task.words_from is None else read(task.words_from)
    outputs = vocabulary.outputs(spelt.captions, settings.min_count)
    model = make(design, layers, table, outputs, torch.from_numpy(learn.images).float())
    # Its buffers count by what they are made from, since their last bits depend on the number of threads.
    factory = None if make is type(model) else make
    code = model, list(model.parameters()), factory, train, training.VERSION, VERSION
    key = code_digest(code, design, pieces, schedule, outputs, learn.digest, val.digest, seed)
    checkpoint = cache / "captioners" / f"{key}.pt" if key else None
    batches = partial(learn.batches, schedule.batch_size), partial(val.batches, schedule.batch_size)
    return Writer(model, read, training.fit(model, *batches, schedule, seed, checkpoint, amsgrad=False))


def _allowed(scores: Tensor, step: int) -> Tensor:
    """Rule out the unknown token, and a caption with no words."""
    scores[..., UNKNOWN_SLOT] = -torch.inf
    if step == 0:
        scores[..., END_SLOT] = -torch.inf
    return scores


@torch.no_grad()
def greedy(model: Captioner, batch: Batch, steps: int) -> Tensor:
    """Return the likeliest token at each step, (post, step), with padding after a caption's end."""
    inputs, memory = model.eval().read(batch)
    choices, slots = model.choices(batch.paragraph)
    state, written, ended = None, [], torch.zeros_like(choices[:, :1], dtype=torch.bool)
    for step in range(steps):
        hidden, state = model.decoder(inputs, state)
        chosen = _allowed(model.next_token(hidden, memory, slots), step).argmax(dim=-1)
        written.append(choices.gather(1, chosen) * ~ended)
        inputs, ended = model.embed(written[-1]), ended | (chosen == END_SLOT)
        if ended.all():
            break
    return torch.cat(written, dim=1)


@torch.no_grad()
def beam_search(model: Captioner, batch: Batch, steps: int, beam: int) -> Tensor:
    """Keep the `beam` likeliest captions so far, and return the one that is likeliest per token, (post, step)."""
    inputs, memory = model.eval().read(batch)
    choices, slots = model.choices(batch.paragraph)
    posts, state = len(choices), None
    totals, written = inputs.new_zeros(posts, 1), choices.new_zeros(posts, 1, 0)
    ended = torch.zeros_like(totals, dtype=torch.bool)
    for step in range(steps):
        hidden, state = model.decoder(inputs.flatten(0, 1)[:, None], state)
        scores = _allowed(model.next_token(hidden.view(posts, -1, hidden.shape[-1]), memory, slots), step)
        scores[ended] = -torch.inf  # A finished caption goes on in one way only, at no cost.
        scores[..., END_SLOT].masked_fill_(ended, 0)
        totals, best = (totals[..., None] + scores).flatten(1).topk(min(beam, scores[0].numel()))
        parent, chosen = best // scores.shape[-1], best % scores.shape[-1]
        tokens = choices.gather(1, chosen) * ~ended.gather(1, parent)
        written = torch.cat([written.take_along_dim(parent[..., None], dim=1), tokens[..., None]], dim=-1)
        rows = (parent + scores.shape[1] * torch.arange(posts, device=parent.device)[:, None]).flatten()
        inputs, state, ended = model.embed(tokens), (state[0][:, rows], state[1][:, rows]), chosen == END_SLOT
        if ended.all():
            break
    winner = (totals / (written != 0).sum(dim=-1)).argmax(dim=1)
    return written[torch.arange(posts), winner]
