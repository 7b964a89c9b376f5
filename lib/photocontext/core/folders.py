"""Where the study's own files are, and where it writes by default."""

import os
from pathlib import Path

from platformdirs import user_cache_path

PACKAGE = Path(__file__).resolve().parents[1]
INSTALLED = (PACKAGE / "bundled").is_dir()

# The folder that holds notebooks/ and data/: inside a wheel's package, or the checkout itself.
BUNDLED = PACKAGE / "bundled" if INSTALLED else PACKAGE.parents[1]


def workspace() -> Path:
    """Return the folder for runs and recordings: the checkout, or else the current folder, never the install."""
    return Path.cwd() if INSTALLED else BUNDLED


def default_cache() -> Path:
    """Return the feature cache's folder."""
    return Path(os.environ.get("PHOTOCONTEXT_CACHE") or user_cache_path("photocontext"))


def recorded_results(profile: str) -> Path:
    """Return the folder of a profile's committed results."""
    return BUNDLED / "data" / "results" / profile
