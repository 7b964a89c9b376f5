"""The Reddit posts of Nag Chowdhury et al. (2021), or any corpus in their format."""

import html
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from photocontext.core.errors import StudyError
from photocontext.core.files import file_digest, fingerprint
from photocontext.datasets.rows import Split, UnusableRowError, check_photos, describe, read_text, usable_photo
from photocontext.datasets.tables import json_records, plain_name

DELETED = re.compile(r"\[(deleted|removed)( by \w+)?\]", re.IGNORECASE)
FEATURE_WIDTH = 2048
MAX_CHARACTERS = 20_000  # Far more than any model reads.


@dataclass(frozen=True)
class Posts(Split):
    """Rows of `id`, `caption`, `paragraph`, `photo` (its name) and `image` (its file, its .npy vector, or None)."""

    def digest(self) -> str:
        """Return a hash of the texts and of the images' bytes."""
        images = self.rows.image.map(file_digest, na_action="ignore")
        return fingerprint(self.rows.assign(image=images).to_json(orient="values"))


def post_files(folder: Path) -> list[Path]:
    """Return the release's file of all posts or, without it, every file of posts."""
    files = sorted(path for path in (folder / "data").rglob("*") if path.suffix.lower() in {".json", ".jsonl"})
    return [path for path in files if path.name == "whole_processed.json"] or files


def photo_name(url: str) -> str:
    """Return the name under which the photo at an address is kept."""
    return re.split("[?#]", url)[0].rpartition("/")[2]


def tidy_text(text: str) -> str:
    """Return a post's text without HTML escapes, notices of deletion or runs of white space."""
    whole = html.unescape(text).encode(errors="ignore").decode()  # JSON can carry half of an emoji.
    return " ".join(DELETED.sub(" ", whole).replace("\u200b", " ").split())


def read_posts(name: str, files: Sequence[Path], images: Path | None = None) -> Posts:
    """Read some files of posts. With `images`, keep those whose photo or vector is somewhere below that folder."""
    problems: Counter[str] = Counter()
    posts: dict[str, dict[str, Any]] = {}
    for path in files:
        for record in json_records(path, read_text(path)):
            try:
                if record.error:
                    raise UnusableRowError("rows that are not valid JSON")
                post = _post({plain_name(key): value for key, value in record.values.items()}, problems)
                if posts.setdefault(post["id"], post) is not post:
                    raise UnusableRowError("posts listed again")
            except UnusableRowError as cause:
                problems[str(cause)] += 1
    rows = _with_images(list(posts.values()), images, problems) if images else list(posts.values())
    if not rows:
        raise StudyError(f"{name} has no usable posts ({describe(problems) or 'it is empty'}). See docs/data.md.")
    return Posts(name, pd.DataFrame(rows), problems)


def _post(values: dict[str, Any], problems: Counter[str]) -> dict[str, Any]:
    for field in ("caption", "text", "image_hash"):
        if not isinstance(values.get(plain_name(field)), str):
            raise UnusableRowError(f"posts whose {field} is missing or not text")
    caption, paragraph, photo = tidy_text(values["caption"]), tidy_text(values["text"]), values["imagehash"].strip()
    if not caption:
        raise UnusableRowError("deleted posts" if DELETED.search(values["caption"]) else "posts with an empty caption")
    if not paragraph:
        raise UnusableRowError("posts with an empty paragraph")
    problems[f"paragraphs cut to {MAX_CHARACTERS:,} characters"] += len(paragraph) > MAX_CHARACTERS
    texts = {"caption": caption[:MAX_CHARACTERS], "paragraph": paragraph[:MAX_CHARACTERS]}
    return {"id": str(values.get("id") or fingerprint(photo, caption)), **texts, "photo": photo, "image": None}


def _with_images(posts: list[dict[str, Any]], folder: Path, problems: Counter[str]) -> list[dict[str, Any]]:
    """Use photos or vectors, whichever more posts have. Never both: two encoders' vectors do not mix."""
    files = {name: where / name for where, _, names in sorted(folder.walk(follow_symlinks=True)) for name in names}
    suffix = max(("", ".npy"), key=lambda suffix: sum(post["photo"] + suffix in files for post in posts))
    check_photos(files[post["photo"]] for post in posts if not suffix and post["photo"] in files)
    usable = []
    for post in posts:
        try:
            if not (image := files.get(post["photo"] + suffix)):
                raise UnusableRowError(f"posts whose {'features are' if suffix else 'photo is'} missing")
            (read_vector if suffix else usable_photo)(image)
            usable.append(post | {"image": image})
        except UnusableRowError as cause:
            problems[str(cause)] += 1
    return usable


def read_vector(path: Path) -> np.ndarray:
    """Return the ResNet-152 vector in one of the authors' .npy files."""
    try:
        vector = np.load(path, allow_pickle=False).astype(np.float32).reshape(FEATURE_WIDTH)
        return np.asarray_chkfinite(vector)
    except (OSError, ValueError, EOFError):
        raise UnusableRowError(f"posts whose features are not {FEATURE_WIDTH} finite numbers") from None
