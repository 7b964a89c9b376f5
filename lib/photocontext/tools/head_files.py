"""Trained heads on disk: safetensors in half precision, with the head's settings in the file's metadata."""

import json
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save

from photocontext.core.devices import device
from photocontext.core.errors import StudyError
from photocontext.core.files import atomic
from photocontext.cosmos.heads import Head
from photocontext.cosmos.matching import Matcher
from photocontext.grounder.model import Grounder

FORMAT_VERSION = 1
KINDS = {"Matcher": Matcher, "Grounder": Grounder}


def save_head(head: Head, path: Path, **about: Any) -> None:
    """Write a head. The same weights and settings give the same bytes."""
    header = {"format_version": FORMAT_VERSION, "kind": type(head).__name__, "settings": head.settings} | about
    weights = {name: tensor.half().cpu().contiguous() for name, tensor in head.state_dict().items()}
    with atomic(path) as scratch:
        scratch.write_bytes(save(weights, metadata={"photocontext": json.dumps(header)}))


def load_head(path: Path) -> tuple[Head, dict[str, Any]]:
    """Return a head, ready to use, and what its file says about it."""
    try:
        with safe_open(path, "pt") as file:
            header = json.loads(file.metadata()["photocontext"])
        if header["format_version"] > FORMAT_VERSION:
            raise StudyError(f"{path} was written by a later photocontext. Upgrade to read it.")
        head = KINDS[header["kind"]](**header["settings"])
        head.load_state_dict(load_file(path))
    except (OSError, SafetensorError, KeyError, TypeError) as error:
        raise StudyError(f"{path} is not a trained head ({error}). Restore it, or run its notebook again.") from None
    return head.eval().to(device()), header
