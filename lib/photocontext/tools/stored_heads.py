"""Trained heads on disk."""

import json
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save

from photocontext.core.devices import device
from photocontext.core.errors import StudyError
from photocontext.core.files import stored_json, write_file
from photocontext.core.upgrades import with_todays_settings
from photocontext.cosmos.heads import Head
from photocontext.cosmos.matching import Matcher
from photocontext.grounder.model import Grounder

FORMAT_VERSION = 2
KINDS = {"Matcher": Matcher, "Grounder": Grounder}


def save_head(head: Head, path: Path, **about: Any) -> None:
    """Write a head. The same weights and settings give the same bytes."""
    kind = type(head).__name__ if type(head) in KINDS.values() else f"your {type(head).__name__}"
    header = {"format_version": FORMAT_VERSION, "kind": kind, "settings": head.settings} | about
    weights = {name: tensor.half().cpu().contiguous() for name, tensor in head.state_dict().items()}
    write_file(path, save(weights, metadata={"photocontext": json.dumps(header)}))


def _header(path: Path) -> str:
    try:
        with safe_open(path, "pt") as file:
            return str(file.metadata()["photocontext"])
    except SafetensorError as error:
        raise ValueError(error) from None


def load_head(path: Path, kind: Any = None) -> tuple[Head, dict[str, Any]]:
    """Return a head, ready to use, and what its file says about it. A head of your own needs its class as `kind`."""
    fault = "is not a trained head ({}). Restore it, or run its notebook again."
    with stored_json(path, FORMAT_VERSION, fault, _header) as header:
        if header["format_version"] == 1 and header["kind"] == "Grounder":
            header["settings"] = _grounder_from_version_1(**header["settings"])
        if header["format_version"] == 1 and "made_with" in header:
            header["made_with"] = with_todays_settings(header["made_with"])
        if not (kind := kind or KINDS.get(header["kind"])):
            raise StudyError(f"{path} holds {header['kind']}. Pass that class as `kind`, or run its notebook again.")
        head = kind(**header["settings"])
        head.load_state_dict(load_file(path))
    return head.eval().to(device()), header


def _grounder_from_version_1(region_dim: int, text_dim: int, kinds: int, weights: Any) -> dict[str, Any]:
    """Version 1 counted the cues' own numbers in both widths: one for each kind of box, and eight more."""
    return {"region_dim": region_dim - kinds - 8, "text_dim": text_dim - kinds - 8, "weights": weights}
