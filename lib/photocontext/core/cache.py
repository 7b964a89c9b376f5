"""The cache of frozen encoders' outputs: keyed by content, written in shards, read memory-mapped."""

import hashlib
import io
import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import batched
from pathlib import Path

import numpy as np
import pyarrow as pa

from photocontext.core import processes
from photocontext.core.errors import StudyError
from photocontext.core.files import atomic, file_digest, fingerprint

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Cache:
    """A folder of stages. A stage is one encoder with one set of settings."""

    root: Path
    shard_size: int = 128

    def folder(self, stage: str, settings: Mapping[str, object]) -> Path:
        """Return the folder of a stage. Other settings give another folder."""
        return self.root / f"{stage}-{fingerprint(settings)}"

    def arrays[Item](
        self,
        stage: str,
        settings: Mapping[str, object] | None,
        items: Sequence[Item],
        keys: Sequence[str],
        compute: Callable[[Sequence[Item]], Sequence[np.ndarray]],
        shard_size: int | None = None,
    ) -> list[np.ndarray]:
        """Return one read-only 2-D array per item, computing only those whose key is not stored yet.

        With no `settings`, nothing is read or stored. Otherwise several processes that make the same call take every
        nth shard each.
        """
        wanted, size = dict(zip(keys, items, strict=True)), shard_size or self.shard_size
        stored: dict[str, np.ndarray] = {}

        def computed(batch: Sequence[str]) -> Sequence[np.ndarray]:
            return _finite(stage, compute([wanted[key] for key in batch]))

        if settings is None:
            for batch in batched(wanted, size):
                stored.update(zip(batch, computed(batch), strict=True))
            return [stored[key] for key in keys]

        folder = self.folder(stage, settings)

        def shard_of(batch: Sequence[str]) -> Path:
            """Return the file of these keys, which another process or another run may have written by now."""
            name = fingerprint(batch)
            return next(folder.glob(f"{name}.*.arrow"), None) or _write_shard(folder / name, batch, computed(batch))

        for shard in processes.as_first_sees(sorted(folder.glob("*.arrow"))):
            stored |= _read_shard(shard)
        batches = list(batched([key for key in wanted if key not in stored], size))
        processes.wait_for_all()  # Or a quick process could mend a shard that a slow one has yet to find damaged.
        for number in range(processes.rank(), len(batches), processes.count()):
            shard_of(batches[number])
            log.info("%s: shard %d of %d", stage, number + 1, len(batches))
        processes.wait_for_all()
        for batch in batches:  # If the others were asked for other items, this process computes the rest itself.
            stored |= _read_shard(shard_of(batch))
        return [stored[key] for key in keys]


def _finite(stage: str, arrays: Sequence[np.ndarray]) -> Sequence[np.ndarray]:
    if not all(np.isfinite(array).all() for array in arrays):
        advice = "Check its weights. On a GPU, half precision may have overflowed: try PHOTOCONTEXT_DEVICE=cpu."
        raise StudyError(f"The encoder of {stage} gave a number that is not finite. {advice}")
    return arrays


def _write_shard(path: Path, keys: Sequence[str], arrays: Sequence[np.ndarray]) -> Path:
    offsets = np.cumsum([0, *(array.size for array in arrays)])
    values = pa.LargeListArray.from_arrays(offsets, np.concatenate([array.ravel() for array in arrays]))
    batch = pa.record_batch({"key": list(keys), "width": [array.shape[1] for array in arrays], "values": values})
    with pa.ipc.new_file(held := io.BytesIO(), batch.schema) as file:
        file.write_batch(batch)
    shard = path.with_suffix(f".{hashlib.sha256(held.getbuffer()).hexdigest()[:20]}.arrow")
    with atomic(shard) as scratch:
        scratch.write_bytes(held.getbuffer())
    return shard


def _read_shard(path: Path) -> dict[str, np.ndarray]:
    """Return a shard's arrays, or none if its bytes are not those that its name promises."""
    if not (path.exists() and path.name.endswith(f".{file_digest(path)}.arrow")):
        log.warning("The cache shard %s is damaged and will be computed again.", path)
        path.unlink(missing_ok=True)
        return {}
    with pa.memory_map(str(path)) as file:
        batch = pa.ipc.open_file(file).get_batch(0)
    flat = np.split(batch["values"].values.to_numpy(), batch["values"].offsets.to_numpy()[1:-1])
    rows = zip(batch["key"].to_pylist(), batch["width"].to_pylist(), flat, strict=True)
    return {key: values.reshape(-1, width) for key, width, values in rows}
