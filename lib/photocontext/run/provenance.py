"""What a result depends on, and where it was made."""

import json
import os
import platform
import shutil
import subprocess
from dataclasses import asdict
from typing import Any

from photocontext import __version__
from photocontext.captioning import model as captioner
from photocontext.core import training
from photocontext.core.devices import device
from photocontext.core.folders import BUNDLED, INSTALLED
from photocontext.core.profiles import Profile
from photocontext.encoders import features
from photocontext.encoders.standard import Encoders

# Encoders and stages that only the captioning tables depend on, and those that all tables do.
CAPTIONING = {"images", "word_pieces", "captioner"}
SHARED = {"tagger", "words", "entities", "training"}


def recipe(profile: Profile, encoders: Encoders, table: str = "cosmos") -> dict[str, Any]:
    """Return a table's settings, encoders and stage versions. It is stale when one that it names has changed."""
    captioning = table.startswith("captioning")
    versions = features.VERSIONS | {"training": training.VERSION, "captioner": captioner.VERSION}
    parts = {"settings": asdict(profile.captioning if captioning else profile.cosmos)}
    for part, every in (("encoders", asdict(encoders)), ("stage_versions", versions)):
        parts[part] = {name: v for name, v in every.items() if name in SHARED or (name in CAPTIONING) == captioning}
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
