"""Real processes that are killed, run out of disk, share a cache or share a job."""

import resource
import shutil
import signal
import socket
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

PHOTOS = 37  # Neither shards nor batches come out even.
WORKER = Path(__file__).with_name("worker.py")


def start(folder, name, *dies_in, launcher=(), **options):
    return subprocess.Popen(
        [sys.executable, *launcher, WORKER, folder, name, *dies_in], stderr=-1, text=True, **options
    )


def finish(process, status=0):
    errors = process.communicate(timeout=300)[1]
    assert process.returncode == status, errors
    return errors


def seen(folder, name):
    return [line for path in folder.glob(f"{name}-*.seen") for line in path.read_text().split()]


def same(folder, name, expected):
    result = np.load(folder / f"{name}-0.npz")
    return all(np.array_equal(result[part], expected[part]) for part in expected)


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("unbroken"), np.random.default_rng(0)
    (folder / "photos").mkdir()
    for number in range(PHOTOS):
        Image.fromarray(rng.integers(256, size=(4, 4, 3), dtype=np.uint8)).save(folder / "photos" / f"{number}.png")
    finish(start(folder, "one"))
    return folder


@pytest.fixture
def expected(unbroken, tmp_path):
    shutil.copytree(unbroken / "photos", tmp_path / "photos")
    return dict(np.load(unbroken / "one-0.npz"))


def test_a_run_killed_in_extraction_and_again_in_training_ends_as_an_unbroken_one(tmp_path, expected):
    finish(start(tmp_path, "first", "extraction"), -signal.SIGKILL)
    finish(start(tmp_path, "second", "training"), -signal.SIGKILL)
    assert len(seen(tmp_path, "second")) == PHOTOS - 8
    assert list(tmp_path.glob("cache/heads/*.pt"))
    finish(start(tmp_path, "third"))
    assert not seen(tmp_path, "third")
    assert same(tmp_path, "third", expected)


def test_a_truncated_shard_and_checkpoint_are_made_again(tmp_path, unbroken, expected):
    shutil.copytree(unbroken / "cache", tmp_path / "cache")
    for path in (max(tmp_path.glob("cache/*/*.arrow"), key=lambda path: path.stat().st_size), *tmp_path.rglob("*.pt")):
        path.write_bytes(path.read_bytes()[:-100])
    finish(start(tmp_path, "mended"))
    assert len(seen(tmp_path, "mended")) == 8
    assert same(tmp_path, "mended", expected)


def test_a_full_disk_gets_a_message_and_leaves_nothing_half_written(tmp_path, expected):
    for room in (2000, 100_000):  # Too little for a shard, then for a checkpoint.
        limited = start(
            tmp_path, f"full{room}", preexec_fn=partial(resource.setrlimit, resource.RLIMIT_FSIZE, (room,) * 2)
        )
        assert f"no room left to write {tmp_path}/cache/{'patches' if room == 2000 else 'heads'}" in finish(limited, 1)
        assert not list(tmp_path.rglob("*.partial"))
    finish(start(tmp_path, "later"))
    assert same(tmp_path, "later", expected)


def test_two_runs_on_one_cache_each_give_the_result_of_one(tmp_path, expected):
    for process in [start(tmp_path, name) for name in "ab"]:
        finish(process)
    assert same(tmp_path, "a", expected)
    assert same(tmp_path, "b", expected)


def test_a_changed_photo_is_encoded_and_trained_on_again(tmp_path, unbroken, expected):
    shutil.copytree(unbroken / "cache", tmp_path / "cache")
    Image.new("RGB", (4, 4), "red").save(tmp_path / "photos" / "0.png")
    finish(start(tmp_path, "changed"))
    assert len(seen(tmp_path, "changed")) == 1
    assert not np.array_equal(np.load(tmp_path / "changed-0.npz")["weights"], expected["weights"])


def test_two_processes_share_the_photos_train_like_one_and_fill_its_cache(tmp_path, unbroken, expected):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    torchrun = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1", f"--master-port={port}"]
    finish(start(tmp_path, "two", launcher=torchrun))
    assert sorted(seen(tmp_path, "two")) == sorted(seen(unbroken, "one"))
    assert len(list(tmp_path.glob("two-*.seen"))) == 2
    first, second = (dict(np.load(tmp_path / f"two-{rank}.npz")) for rank in range(2))
    assert np.array_equal(first["weights"], second["weights"])
    assert np.array_equal(first["regions"], expected["regions"])
    np.testing.assert_allclose(first["losses"], expected["losses"], rtol=1e-3, atol=1e-4)
    finish(start(tmp_path, "after"))
    assert not seen(tmp_path, "after")
    after = np.load(tmp_path / "after-0.npz")
    assert np.array_equal(after["weights"], first["weights"])
    assert np.array_equal(after["losses"][:-4], first["losses"][:-4])  # The last head is not cached.


def test_a_gpu_trains_much_as_the_cpu_does_and_the_cache_remembers_it(gpu, tmp_path, expected):
    trained_on = finish(start(tmp_path, "gpu", env=gpu)).splitlines()[-1]
    assert trained_on.split()[0] in {"cuda", "mps"}
    np.testing.assert_allclose(np.load(tmp_path / "gpu-0.npz")["losses"][4:12], expected["losses"][4:12], rtol=0.05)
    assert trained_on in finish(start(tmp_path, "cpu"))
