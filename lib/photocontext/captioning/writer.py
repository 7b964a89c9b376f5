"""A captioner with all that it needs to go from posts to captions, and how one is trained."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from accelerate.utils import send_to_device

from photocontext.captioning.decoding import beam_search, greedy
from photocontext.captioning.examples import Batch, Examples, Vocabulary
from photocontext.captioning.model import VERSION, Captioner, Design
from photocontext.captioning.splits import Task
from photocontext.core import training
from photocontext.core.files import atomic, fingerprint
from photocontext.core.profiles import CaptioningSettings
from photocontext.encoders.words import WordPieces

CAPTION_TOKENS, PARAGRAPH_TOKENS = 20, 200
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
    """A model at its best epoch, with its reader and its learning curves. `folder` keeps what it has written."""

    model: Captioner
    read: Reader
    history: pd.DataFrame
    folder: Path

    def _on_device(self, batch: Batch) -> Batch:
        return Batch(*send_to_device(batch, self.model.outputs.device))

    def captions(self, posts: pd.DataFrame, beam: int = 1) -> list[str]:
        """Return a caption for each post. The posts' own captions are never read."""
        examples = self.read(posts.assign(caption=""))
        kept = self.folder / f"{fingerprint(examples.digest, beam)}.json"
        if not kept.exists():
            captions = np.empty(len(examples), dtype=object)
            for rows in examples.buckets(POSTS_AT_ONCE):
                given = self.model, self._on_device(examples.batch(rows)), CAPTION_TOKENS
                tokens = greedy(*given) if beam == 1 else beam_search(*given, beam)
                captions[rows] = [self.read.vocabulary.decode(each) for each in tokens.tolist()]
            with atomic(kept) as scratch:
                scratch.write_text(json.dumps(captions.tolist()))
        return list(json.loads(kept.read_text()))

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
) -> Writer:
    """Train a model, or load it if this very training has been done before."""
    layers, schedule = settings.layers, settings.schedule
    texts = [*task.train.caption, *task.train.paragraph]
    vocabulary = Vocabulary.learn(texts) if design.scratch else Vocabulary(pieces.tokenizer)
    read = Reader(vocabulary, images if design.image else None)
    learn, val = read(task.train), read(task.val)
    torch.manual_seed(seed)
    table = torch.randn(len(vocabulary), layers.words) if design.scratch else pieces.table(layers.words)
    outputs = vocabulary.outputs(learn.captions, settings.min_count)
    model = Captioner(design, layers, table, outputs, torch.from_numpy(learn.images).float())
    what = (asdict(design), asdict(layers), asdict(schedule), asdict(pieces), outputs, learn.digest, val.digest)
    folder = cache / "captioners" / fingerprint(training.VERSION, VERSION, what, seed)
    history = training.fit(
        model,
        lambda rng: learn.batches(schedule.batch_size, rng),
        lambda: val.batches(schedule.batch_size),
        schedule,
        seed,
        folder / "model.pt",
        amsgrad=False,
    )
    return Writer(model, read, history, folder)
