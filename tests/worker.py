"""A small job for the tests of faults and of several processes: extract features, then train on them.

Arguments: a folder with photos/, a name for the result, and optionally the stage in which to be killed.
"""

import os
import signal
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from photocontext.captioning import model as captioner
from photocontext.captioning.examples import Examples
from photocontext.core import processes
from photocontext.core.boxes import grid_cells
from photocontext.core.cache import Cache
from photocontext.core.devices import trained_on
from photocontext.core.profiles import CosmosSettings, Layers, Schedule
from photocontext.core.training import fit
from photocontext.cosmos import heads
from photocontext.cosmos.batches import EncodedCorpus
from photocontext.cosmos.matching import Matcher
from photocontext.encoders.features import Features

folder, name = Path(sys.argv[1]), sys.argv[2]


steps = Counter()


def step(stage, fatal):
    steps[stage] += 1
    if stage in sys.argv[3:] and steps[stage] == fatal:
        os.kill(os.getpid(), signal.SIGKILL)


@dataclass(frozen=True)
class Quarters:
    """Gives a photo's pixels as four vectors, and notes each photo that it sees."""

    size: int = 4
    cache_key = 1

    def __call__(self, photos):
        step("extraction", fatal=4)
        with Path(sys.argv[1], f"{sys.argv[2]}-{processes.rank()}.seen").open("a") as seen:
            seen.writelines(f"{photo.tobytes().hex()}\n" for photo in photos)
        return [(photo.reshape(4, -1) / 32 - 4).astype(np.float32) for photo in photos]


class MortalMatcher(Matcher):
    cache_key = 1

    def forward(self, batch):
        step("training", fatal=12)
        return super().forward(batch)


photos = sorted(folder.glob("photos/*"))
regions = Features(Cache(folder / "cache", shard_size=8)).patches(Quarters(), photos)
ids = [photo.name for photo in photos]
corpus = EncodedCorpus(
    "c", ids, [grid_cells(2)] * len(ids), [regions], ids, [each[:1] for each in regions], np.arange(len(ids))
)
schedule = Schedule(batch_size=9, max_epochs=4)
matcher, history = heads.train(MortalMatcher, corpus, corpus, CosmosSettings((0,), schedule), folder / "cache")[0]

captioner.DROPOUT = 0  # Each process would draw its own.
tokens = [(each[0, : 2 + n % 5] * 3).astype(int) % 9 + 1 for n, each in enumerate(regions)]
posts = Examples(np.array([each[1] for each in regions]), tokens, tokens)
torch.manual_seed(0)
writer = captioner.Captioner(
    captioner.POINTER, Layers(4, 4, 4, 4, 4), torch.randn(10, 4), range(1, 8), torch.randn(5, 12)
)
curves = fit(
    writer, lambda rng: posts.batches(9, rng), lambda: posts.batches(9), schedule, 0, folder / "cache" / "w.pt"
)


class Idle(Matcher):
    """A user's head with no `cache_key`, and a layer that it never uses."""

    def __init__(self, *dims):
        super().__init__(*dims)
        self.unused = torch.nn.Linear(2, 2)


uncached = heads.train(Idle, corpus, corpus, CosmosSettings((0,), schedule), folder / "cache")[0].history


def lengths(texts):
    return [np.array([[len(text)]]) for text in texts]


# Processes may have decoded different captions. Ask once with no key, and once with.
features, words = Features(Cache(folder / "cache" / "words")), ["a", "b" * (2 + processes.rank())]
assert np.ravel(features.sentences(lengths, words)).tolist() == [1, 2 + processes.rank()]
lengths.cache_key = 1
assert np.ravel(features.sentences(lengths, words)).tolist() == [1, 2 + processes.rank()]

losses = np.concatenate([history.val_loss, curves.train_loss, curves.val_loss, uncached.val_loss])
weights = matcher.texts.layer.weight.detach().cpu()
np.savez(folder / f"{name}-{processes.rank()}", regions=regions, losses=losses, weights=weights)
print(*trained_on(), sep="\n", file=sys.stderr)
