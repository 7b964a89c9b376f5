"""What a result depends on, and where it was made."""

import json
import os
import platform
import shutil
import subprocess
from dataclasses import asdict
from typing import Any

from photocontext import __version__, features, training
from photocontext.devices import device
from photocontext.encoders.standard import Encoders
from photocontext.folders import BUNDLED, INSTALLED
from photocontext.profiles import Profile


def recipe(profile: Profile, encoders: Encoders) -> dict[str, Any]:
    """Return the settings, encoders and stage versions. A result is stale when one that it names has changed."""
    versions = features.VERSIONS | {"training": training.VERSION}
    parts = {"settings": asdict(profile.cosmos), "encoders": asdict(encoders), "stage_versions": versions}
    return dict(json.loads(json.dumps(parts)))  # As it will read back: tuples become lists.


def changed(stored: dict[str, Any], current: dict[str, Any]) -> list[str]:
    """Return the names in a stored recipe whose values are no longer current."""
    return [name for part in current for name, value in stored[part].items() if current[part].get(name) != value]


def commit() -> str | None:
    """Return the checkout's commit, marked if the package's code differs from it."""
    if INSTALLED or not shutil.which("git"):
        return None

    def git(*arguments: str) -> str:
        return subprocess.run(["git", *arguments], cwd=BUNDLED, capture_output=True, text=True).stdout.strip()

    head = git("rev-parse", "--verify", "--quiet", "HEAD")
    return head + ("+changes" if git("status", "--porcelain", "lib") else "") if head else None


def origin() -> dict[str, Any]:
    """Return the code and the hardware."""
    import torch

    hardware = {"system": f"{platform.system()} {platform.machine()}", "cores": os.cpu_count()}
    hardware |= {"threads": torch.get_num_threads(), "device": device().type, "torch": str(torch.__version__)}
    return {"photocontext": __version__, "commit": commit(), "hardware": hardware}
