"""What a result depends on, and where it was made."""

import json
import os
import platform
import shutil
import subprocess
from dataclasses import asdict
from pathlib import Path
from typing import Any

from photocontext import __version__
from photocontext.captioning import model as captioner
from photocontext.captioning import picker
from photocontext.checker import model as checker
from photocontext.core import training
from photocontext.core.code import code_digest
from photocontext.core.devices import device, trained_on
from photocontext.core.files import file_digest
from photocontext.core.folders import BUNDLED, INSTALLED
from photocontext.core.profiles import Profile
from photocontext.encoders import features
from photocontext.encoders.standard import Encoders
from photocontext.grounder import model as grounder
from photocontext.run.plan import NOTEBOOKS

VERSIONS = features.VERSIONS | {"training": training.VERSION, "captioner": captioner.VERSION}
# Our own models are stages too, of whichever table reads or writes one.
VERSIONS |= {"grounder": grounder.VERSION, "checker": checker.VERSION, "picker": picker.VERSION}

# The stages of each encoder whose job is not also its one stage's name.
STAGES: dict[str, tuple[str, ...]] = {
    "box_joint": ("joint_photos", "joint_texts", "looks"),
    "crops": ("regions",),
    "describer": ("sights", "answers", "answer_losses"),
    "detector": ("detections",),
    "regions": ("regions", "grids"),
    "resnet18": ("regions", "grids"),
    "resnet50": ("regions", "grids"),
    "shaped_detector": ("detections",),
    "small_entailment": ("entailment",),
    "subwords": ("words",),
    "tagger": ("entities",),
    "topics": (),
    "word_pieces": ("captioner",),
}


def recipe(profile: Profile, encoders: Encoders, table: str = "cosmos_matching") -> dict[str, Any]:
    """Return the settings, encoders and stage versions that a table depends on. One of your own depends on all."""
    notebooks = [each for each in NOTEBOOKS if table in each.tables] or NOTEBOOKS
    jobs = dict.fromkeys(job for each in notebooks for job in each.weights)
    stages = [stage for job in jobs for stage in STAGES.get(job, (job,))]
    settings = profile.captioning if table.startswith("captioning") else profile.cosmos
    parts = {
        "settings": asdict(profile.bridge if table == "cosmos_bridge" else settings),
        "encoders": {job: _described(getattr(encoders, job), getattr(Encoders(), job), profile) for job in jobs},
        "stage_versions": {stage: VERSIONS[stage] for stage in [*stages, "training"]},
    }
    return dict(json.loads(json.dumps(parts)))  # As it will read back: tuples become lists.


def _described(encoder: Any, stand_in: Any, profile: Profile) -> Any:
    """Describe the profile's own kinds of encoder by their fields. Any other is known by its class and `cache_key`."""
    kind = type(encoder)
    if (
        encoder is None
        or kind is type(stand_in)
        or (profile.name == "paper" and kind.__module__.startswith("photocontext."))
    ):
        return encoder and asdict(encoder)
    return {"class": kind.__qualname__, "code": code_digest(encoder)}


def changed(stored: dict[str, Any], current: dict[str, Any], models: Path | None = None) -> list[str]:
    """Return what makes a stored result stale: a setting, an encoder, a stage's version or a file among `models`."""
    names = [name for part in current for name, value in current[part].items() if stored[part].get(name, ...) != value]
    names += [stage for stage, version in stored["stage_versions"].items() if VERSIONS.get(stage, version) != version]
    for file, digest in stored.get("models", {}).items():
        if models and (models / file).exists() and file_digest(models / file) != digest:
            names.append(file)
    return list(dict.fromkeys(names))


def commit() -> str | None:
    """Return the checkout's commit, marked if the package's code differs from it."""
    if INSTALLED or not shutil.which("git"):
        return None

    def git(*arguments: str) -> str:
        return subprocess.run(["git", *arguments], cwd=BUNDLED, capture_output=True).stdout.decode().strip()

    head = git("rev-parse", "--verify", "--quiet", "HEAD")
    return head + ("+changes" if git("status", "--porcelain", "lib") else "") if head else None


def origin() -> dict[str, Any]:
    """Return the code, the hardware, and what trained the models that this process holds."""
    import torch

    hardware = {"system": f"{platform.system()} {platform.machine()}", "cores": os.cpu_count()}
    hardware |= {"threads": torch.get_num_threads(), "device": device().type, "torch": str(torch.__version__)}
    return {"photocontext": __version__, "commit": commit(), "hardware": hardware, "trained_on": trained_on()}
