"""The speed of extraction, of training and of decoding, and the memory that a large corpus needs."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import batched
from pathlib import Path
from statistics import median
from tempfile import mkdtemp
from typing import NamedTuple

import numpy as np
import psutil
import torch
from torch import Tensor, nn

from photocontext.captioning.examples import Batch, Examples
from photocontext.captioning.model import CONTEXTUAL, Captioner, Memory
from photocontext.captioning.splits import CAPTION_TOKENS
from photocontext.captioning.writer import PARAGRAPH_TOKENS, POSTS_AT_ONCE, beam_search
from photocontext.core.boxes import WHOLE_IMAGE
from photocontext.core.cache import Cache
from photocontext.core.devices import device, half_on_gpu
from photocontext.core.photos import square_pixels
from photocontext.core.profiles import LAPTOP_CAPTIONING as SETTINGS
from photocontext.core.profiles import Schedule
from photocontext.core.training import fit
from photocontext.cosmos.batches import EncodedCorpus
from photocontext.cosmos.inputs import MAX_BOXES
from photocontext.cosmos.matching import Matcher
from photocontext.datasets.demo.collages import TRAINING_LAYOUTS, make_collage
from photocontext.encoders.detector import Detector
from photocontext.encoders.features import Features
from photocontext.encoders.pixels import View, normalise, photos_per_batch
from photocontext.encoders.regions import RegionEncoder


class Measured(NamedTuple):
    """One line of the benchmark's table."""

    what: str
    detail: str
    result: str
    target: str
    met: bool


def seconds(*jobs: Callable[[], object], repeats: int = 3) -> list[float]:
    """Return each job's median time. They take turns, so that a busy moment slows them alike."""
    times: list[list[float]] = [[] for _ in jobs]
    for _ in range(repeats):
        for job, taken in zip(jobs, times, strict=True):
            started = time.perf_counter()
            job()
            if device().type != "cpu":
                torch.accelerator.synchronize()
            taken.append(time.perf_counter() - started)
    return [median(taken) for taken in times]


def speed_up(what: str, unit: str, ours: float, other: float, target: float) -> Measured:
    """Return the line for two rates."""
    detail = f"{ours:,.1f} against {other:,.1f} {unit} a second"
    return Measured(what, detail, f"{ours / other:.3g}×", f"{target:g}× or more", ours / other >= target)


REGION_DIM, TEXT_DIM = 2048, 512
CAPTIONS_PER_PHOTO = 2.25  # as in COSMOS
BOXES = np.concatenate([np.linspace((0, 0, 0.5, 0.5), (0.5, 0.5, 1, 1), MAX_BOXES), WHOLE_IMAGE], dtype=np.float32)


def _jpegs(folder: Path, count: int) -> list[Path]:
    rng, paths = np.random.default_rng(0), [folder / f"{number}.jpg" for number in range(count)]
    for path in paths:
        make_collage(TRAINING_LAYOUTS, rng).photo.resize((1024, 768)).save(path, quality=90)
    return paths


def extraction(scratch: Path) -> Iterator[Measured]:
    """Time DETR from JPEG files into an empty cache, beside its bare forward pass and beside ten times the photos."""
    detector, photos = Detector(), _jpegs(scratch, 320)
    few, size = photos[:32], photos_per_batch()
    ready = [normalise([square_pixels(path, detector.size) for path in batch]) for batch in batched(few, size)]

    def extract(paths: Sequence[Path]) -> None:
        for path in paths:
            path.touch()  # So that it is hashed again.
        Features(Cache(Path(mkdtemp(dir=scratch)))).detections(detector, paths)

    @torch.no_grad()
    def bare() -> None:
        with half_on_gpu():
            for batch in ready:
                detector._model(batch)

    extract(few[:size])  # Loads the model.
    ours, forward = seconds(lambda: extract(few), bare)
    what = "Extraction from 1024 × 768 JPEG files, against DETR's bare batched forward pass"
    yield speed_up(what, "photos", len(few) / ours, len(few) / forward, 0.9)
    (many,) = seconds(lambda: extract(photos), repeats=1)
    detail = f"{many:.1f} s for {len(photos)}, {ours:.1f} s for {len(few)}"
    yield Measured("10 times the photos", detail, f"{many / ours:.3g}× the time", "11× or less", many / ours <= 11)


def _cached_corpus(cache: Cache, photos: int) -> EncodedCorpus:
    """Return random features of COSMOS's shape, read from the cache like real ones."""
    rng, texts = np.random.default_rng(0), int(photos * CAPTIONS_PER_PHOTO)

    def arrays(stage: str, count: int, shape: tuple[int, int], shard: int) -> list[np.ndarray]:
        pool, keys = rng.random((256, *shape), np.float32).astype(np.float16), list(map(str, range(count)))
        return cache.arrays(stage, {}, keys, keys, lambda some: [pool[int(key) % len(pool)] for key in some], shard)

    regions, vectors = arrays("r", photos, (len(BOXES), REGION_DIM), 128), arrays("t", texts, (1, TEXT_DIM), 4096)
    names = list(map(str, range(texts)))
    return EncodedCorpus(
        "generated", names[:photos], [BOXES] * photos, [regions], names, vectors, np.arange(texts) % photos
    )


def _epoch(corpus: EncodedCorpus, scratch: Path) -> None:
    schedule, val = Schedule(max_epochs=1), [next(corpus.training_batches(np.random.default_rng(0), 2, 1))]
    model, checkpoint = Matcher(*corpus.dims), Path(mkdtemp(dir=scratch), "model.pt")
    fit(model, lambda rng: corpus.training_batches(rng, schedule.batch_size, 1), lambda: val, schedule, 0, checkpoint)


def matcher_epoch(scratch: Path) -> Iterator[Measured]:
    """Time an epoch from the cache, beside steps that first run the backbone on each photo, as the authors' do."""
    corpus, encoder, photos = _cached_corpus(Cache(scratch), 3200), RegionEncoder(), _jpegs(scratch, 16)
    model = Matcher(*corpus.dims).to(device())
    adam = torch.optim.Adam(model.parameters(), amsgrad=True)
    batch = next(corpus.training_batches(np.random.default_rng(0), len(photos), 1))

    def authors_step() -> None:
        seen = [View(True, True).apply(square_pixels(path, encoder.size), BOXES[:-1], 0) for path in photos]
        regions = torch.tensor(np.stack([encoder([pixels], [BOXES[:-1]])[0] for pixels, _ in seen])).float()
        adam.zero_grad()
        model(type(batch)(*(part.to(device()) for part in batch._replace(regions=regions)))).mean().backward()
        adam.step()

    authors_step()  # Loads the backbone.
    ours, theirs = seconds(lambda: _epoch(corpus, scratch), authors_step)
    what = f"A matcher epoch from the cache, against the backbone on each photo ({encoder.size} px) in each step"
    yield speed_up(what, "photos", len(corpus.boxes) / ours, len(photos) / theirs, 100)


def memory(scratch: Path, photos: int) -> Iterator[Measured]:
    """Watch the process's own memory through an epoch. Mapped files are left out: the system can drop them."""
    process, done, peak = psutil.Process(), threading.Event(), 0

    def watch() -> None:
        nonlocal peak
        while not done.wait(0.05):
            used = process.memory_info()
            peak = max(peak, used.rss - getattr(used, "shared", 0))

    threading.Thread(target=watch, daemon=True).start()
    corpus = _cached_corpus(Cache(scratch), photos)
    (taken,) = seconds(lambda: _epoch(corpus, scratch), repeats=1)
    done.set()
    disk = sum(path.stat().st_size for path in scratch.rglob("*.arrow"))
    what = f"Memory for a matcher epoch over {photos:,} photos' cached features, besides the page cache"
    detail = f"{taken:.0f} s; {disk / 1e9:.1f} GB on disk"
    yield Measured(what, detail, f"{peak / 1e9:.2f} GB", "under 4 GB", peak < 4e9)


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
