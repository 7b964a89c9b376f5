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
from photocontext.captioning import picker
from photocontext.core import training
from photocontext.core.code import code_digest
from photocontext.core.devices import device
from photocontext.core.folders import BUNDLED, INSTALLED
from photocontext.core.profiles import Profile
from photocontext.encoders import features
from photocontext.encoders.standard import Encoders
from photocontext.run.plan import MATCHING, NOTEBOOKS

# The stages of each encoder whose job is not also its one stage's name.
STAGES: dict[str, tuple[str, ...]] = dict.fromkeys(["regions", "resnet18", "resnet50"], ("regions", "grids"))
STAGES |= {"detector": ("detections",)}
STAGES |= dict.fromkeys(["small_entailment", "large_entailment"], ("entailment",)) | {"subwords": ("words",)}
STAGES |= {"tagger": ("entities",), "joint": ("joint_photos", "joint_texts"), "word_pieces": ("captioner",)}
STAGES |= {
    "crops": ("regions",),
    "shaped_detector": ("detections",),
    "box_joint": ("joint_photos", "joint_texts", "looks"),
}


def recipe(profile: Profile, encoders: Encoders, table: str = "cosmos") -> dict[str, Any]:
    """Return the settings, encoders and stage versions that a table depends on, by default those of the matcher."""
    notebooks = [each for each in NOTEBOOKS if table in each.tables or (table, each.name) == ("cosmos", MATCHING)]
    jobs = dict.fromkeys(job for each in notebooks or NOTEBOOKS for job in each.weights)
    versions = features.VERSIONS | {
        "training": training.VERSION,
        "captioner": captioner.VERSION,
        "picker": picker.VERSION,
    }
    stages = [stage for job in jobs for stage in STAGES.get(job, (job,))]
    stages += ["picker"] * (table == "captioning_real")
    settings = profile.captioning if table.startswith("captioning") else profile.cosmos
    parts = {
        "settings": asdict(profile.real_captions if table == "captioning_real" else settings),
        "encoders": {job: _described(getattr(encoders, job), getattr(Encoders(), job), profile) for job in jobs},
        "stage_versions": {stage: versions[stage] for stage in [*stages, "training"]},
    }
    return dict(json.loads(json.dumps(parts)))  # As it will read back: tuples become lists.


def _described(encoder: Any, stand_in: Any, profile: Profile) -> Any:
    """Describe the profile's own kinds of encoder by their fields. Any other has no version, so its code must do."""
    kind = type(encoder)
    if kind is type(stand_in) or (profile.name == "paper" and kind.__module__.startswith("photocontext.")):
        return encoder and asdict(encoder)
    return {"class": kind.__qualname__, "code": code_digest(encoder)}


def changed(stored: dict[str, Any], current: dict[str, Any]) -> list[str]:
    """Return the names in the current recipe that a stored one lacks, or has another value for."""
    return [name for part in current for name, value in current[part].items() if stored[part].get(name, ...) != value]


def commit() -> str | None:
    """Return the checkout's commit, marked if the package's code differs from it."""
    if INSTALLED or not shutil.which("git"):
        return None

    def git(*arguments: str) -> str:
        return subprocess.run(["git", *arguments], cwd=BUNDLED, capture_output=True).stdout.decode().strip()

    head = git("rev-parse", "--verify", "--quiet", "HEAD")
    return head + ("+changes" if git("status", "--porcelain", "lib") else "") if head else None


def origin() -> dict[str, Any]:
    """Return the code and the hardware."""
    import torch

    hardware = {"system": f"{platform.system()} {platform.machine()}", "cores": os.cpu_count()}
    hardware |= {"threads": torch.get_num_threads(), "device": device().type, "torch": str(torch.__version__)}
    return {"photocontext": __version__, "commit": commit(), "hardware": hardware}
