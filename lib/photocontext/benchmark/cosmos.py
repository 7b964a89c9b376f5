"""The speed of feature extraction and of training the matcher, and the memory that a large corpus needs."""

import threading
from collections.abc import Iterator, Sequence
from itertools import batched
from pathlib import Path
from tempfile import mkdtemp

import numpy as np
import psutil
import torch

from photocontext.benchmark.timing import Measured, seconds, speed_up
from photocontext.core.boxes import WHOLE_IMAGE
from photocontext.core.cache import Cache
from photocontext.core.devices import device, half_on_gpu
from photocontext.core.photos import square_pixels
from photocontext.core.profiles import Schedule
from photocontext.core.training import fit
from photocontext.cosmos.batches import EncodedCorpus
from photocontext.cosmos.inputs import MAX_BOXES
from photocontext.cosmos.matching import Matcher
from photocontext.datasets.demo.collages import TRAINING_LAYOUTS, make_collage
from photocontext.encoders.detector import Detector
from photocontext.encoders.features import Features
from photocontext.encoders.pixels import PHOTOS_PER_BATCH, View, normalise
from photocontext.encoders.regions import RegionEncoder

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
    few, size = photos[:32], PHOTOS_PER_BATCH * (1 if device().type == "cpu" else 4)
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
    yield Measured(
        what, f"{taken:.0f} s; {disk / 1e9:.1f} GB on disk", f"{peak / 1e9:.2f} GB", "under 4 GB", peak < 4e9
    )
