"""The whole benchmark, as a Markdown table."""

import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from photocontext.benchmark import measures
from photocontext.benchmark.measures import Measured, seconds
from photocontext.core.folders import default_cache
from photocontext.core.processes import keep_freed_memory
from photocontext.run import provenance


def _command(*arguments: object) -> None:
    subprocess.run([sys.executable, "-m", "photocontext", *map(str, arguments)], check=True, capture_output=True)


def commands(scratch: Path) -> Iterator[Measured]:
    """Time the quick commands, and count what a second run adds to the cache."""
    for what, arguments, limit in (("--help", [], 1), ("figures", ["--out", scratch], 30)):
        (taken,) = seconds(lambda: _command(what, *arguments), repeats=1)  # noqa: B023
        yield Measured(f"`photocontext {what}`", "", f"{taken:.2g} s", f"under {limit} s", taken < limit)
    times, stamps = [], []
    for _ in range(2):  # Naming a notebook makes it run again.
        times += seconds(lambda: _command("run", 3, "--out", scratch / "run", "--cache", scratch / "cache"), repeats=1)
        stamps.append({(path, path.stat().st_mtime_ns) for path in scratch.glob("cache/*/*") if path.is_file()})
    again, detail = len(stamps[1] - stamps[0]), f"{times[0]:.0f} s and {len(stamps[0])} files, then {times[1]:.0f} s"
    what = "A second `run 03` with nothing changed"
    yield Measured(what, detail, f"{again} shards or checkpoints", "none", not again)


def _memory(scratch: Path, photos: int) -> list[Measured]:
    keep_freed_memory()
    return list(measures.memory(scratch, photos))


def _measure(scratch: Path, photos: int) -> Iterator[Measured]:
    yield from measures.extraction(Path(mkdtemp(dir=scratch)))
    yield from measures.matcher_epoch(Path(mkdtemp(dir=scratch)))
    yield from measures.captioner()
    yield from commands(Path(mkdtemp(dir=scratch)))
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh:  # It must not be charged for the models above.
        yield from fresh.submit(_memory, Path(mkdtemp(dir=scratch)), photos).result()


def table(photos: int) -> Iterator[str]:
    """Yield each line as it is measured. The scratch files lie in the cache's folder, and are removed."""
    yield ", ".join(f"{name}: {value}" for name, value in provenance.origin()["hardware"].items())
    yield "\n| | Measured | Result | Target | Met |\n|---|---|---|---|---|"
    default_cache().mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=default_cache()) as scratch:
        for *cells, met in _measure(Path(scratch), photos):
            yield f"| {' | '.join(map(str, cells))} | {'yes' if met else '**no**'} |"
