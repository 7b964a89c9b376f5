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
from photocontext.core.files import file_digest, fingerprint, write_file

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
        settings: Mapping[str, object],
        items: Sequence[Item],
        keys: Sequence[str],
        compute: Callable[[Sequence[Item]], Sequence[np.ndarray]],
        shard_size: int | None = None,
    ) -> list[np.ndarray]:
        """Return one read-only 2-D array per item, computing only those whose key is not stored yet.

        Several processes that make the same call take every nth shard each.
        """
        folder = self.folder(stage, settings)
        stored: dict[str, np.ndarray] = {}
        for shard in processes.as_first_sees(sorted(folder.glob("*.arrow"))):
            stored |= _read_shard(shard)
        missing = {key: item for key, item in zip(keys, items, strict=True) if key not in stored}
        shards = {fingerprint(batch): batch for batch in batched(missing, shard_size or self.shard_size)}
        processes.wait_for_all()  # Or a quick process could mend a shard that a slow one has yet to find damaged.
        for number, (name, batch) in list(enumerate(shards.items(), 1))[processes.rank() :: processes.count()]:
            if not any(folder.glob(f"{name}.*.arrow")):  # Another run on this cache may have got there first.
                _write_shard(folder / name, batch, compute([missing[key] for key in batch]))
            log.info("%s: shard %d of %d", stage, number, len(shards))
        processes.wait_for_all()
        for shard in sorted(folder.glob("*.arrow")) if shards else ():
            stored |= _read_shard(shard) if shard.name.partition(".")[0] in shards else {}
        return [stored[key] for key in keys]


def _write_shard(path: Path, keys: Sequence[str], arrays: Sequence[np.ndarray]) -> None:
    offsets = np.cumsum([0, *(array.size for array in arrays)])
    values = pa.LargeListArray.from_arrays(offsets, np.concatenate([array.ravel() for array in arrays]))
    batch = pa.record_batch({"key": list(keys), "width": [array.shape[1] for array in arrays], "values": values})
    with pa.ipc.new_file(held := io.BytesIO(), batch.schema) as file:
        file.write_batch(batch)
    write_file(path.with_suffix(f".{hashlib.sha256(held.getbuffer()).hexdigest()[:20]}.arrow"), held.getvalue())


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
