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
from photocontext.datasets.reddit_photos import SHARED_NAME, photo_addresses, real_photo
from photocontext.datasets.rows import Split, UnusableRowError, check_photos, describe, read_text
from photocontext.datasets.tables import json_records, plain_name

DELETED = re.compile(r"\[(deleted|removed)( by \w+)?\]", re.IGNORECASE)
FEATURE_WIDTH = 2048
MAX_CHARACTERS = 20_000  # Far more than any model reads.
SAMPLE_POSTS = "test_small.json"
_NOT_IMAGES = (".json", ".jsonl", ".txt", ".md", ".zip", ".db", ".ini")


@dataclass(frozen=True)
class Posts(Split):
    """Rows of `id`, `caption`, `paragraph`, `photo` (its name) and `image` (its file, its .npy vector, or None)."""

    def digest(self) -> str:
        """Return a hash of the texts and of the images' bytes."""
        images = self.rows.image.map(file_digest, na_action="ignore")
        return fingerprint(self.rows.assign(image=images).to_json(orient="values"))


def post_files(folder: Path) -> list[Path]:
    """Return the release's file of all posts or, without it, every file of posts."""
    files = sorted(path for path in (folder / "data").rglob("[!.]*") if path.suffix.lower() in {".json", ".jsonl"})
    return [path for path in files if path.name == "whole_processed.json"] or files


def corpus_images(folder: Path) -> dict[str, Path]:
    """Return a corpus's photos and vectors by name.

    The vectors of the posts in the authors' sample, test_small.json, count only among more that are not theirs.
    """
    files = _files_below(folder)
    images = {name: path for name, path in files.items() if not name.lower().endswith(_NOT_IMAGES)}
    posts = _texts([files[SAMPLE_POSTS]], Counter()) if SAMPLE_POSTS in files else []
    sample = {f"{post['photo']}.npy" for post in posts}
    sample &= images.keys()
    has_more = sum(name.endswith(".npy") for name in images) > 2 * len(sample)
    return {name: path for name, path in images.items() if has_more or name not in sample}


def _files_below(folder: Path) -> dict[str, Path]:
    walk = sorted(folder.walk(follow_symlinks=True))
    return {name: where / name for where, _, names in walk for name in sorted(names) if not name.startswith(".")}


def as_text(value: object) -> str:
    """Return a JSON string or number as text, and nothing for any other value. JSON can carry half of an emoji."""
    return str(value).encode(errors="ignore").decode() if type(value) in {str, int, float} else ""


def tidy_text(text: str) -> str:
    """Return a post's text without HTML escapes, notices of deletion or runs of white space."""
    return " ".join(DELETED.sub(" ", as_text(html.unescape(text))).replace("\u200b", " ").split())


def read_posts(name: str, files: Sequence[Path], images: Path | None = None) -> Posts:
    """Read some files of posts. With `images`, keep those whose photo or vector is somewhere below that folder."""
    problems: Counter[str] = Counter()
    posts = _texts(files, problems)
    if images:
        posts = _with_images(posts, _files_below(images), problems)
    return _gathered(name, posts, problems)


def read_corpus(folder: Path) -> Posts:
    """Read all of a corpus's posts that have an image of their own."""
    problems: Counter[str] = Counter()
    posts = _texts(post_files(folder), problems)
    addresses = photo_addresses(folder, {post["photo"] for post in posts})
    own = [post for post in posts if len(addresses[post["photo"]]) < 2]
    problems[SHARED_NAME] = len(posts) - len(own)
    return _gathered("Reddit", _with_images(own, corpus_images(folder), problems), problems)


def _texts(files: Sequence[Path], problems: Counter[str]) -> list[dict[str, Any]]:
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
    return list(posts.values())


def _gathered(name: str, rows: list[dict[str, Any]], problems: Counter[str]) -> Posts:
    if not rows:
        raise StudyError(f"{name} has no usable posts ({describe(problems) or 'it is empty'}). See docs/data.md.")
    return Posts(name, pd.DataFrame(rows), problems)


def _post(values: dict[str, Any], problems: Counter[str]) -> dict[str, Any]:
    for field in ("caption", "text", "image_hash"):
        if not isinstance(values.get(plain_name(field)), str):
            raise UnusableRowError(f"posts whose {field} is missing or not text")
    caption, paragraph = tidy_text(values["caption"]), tidy_text(values["text"])
    photo = as_text(values["imagehash"]).strip()
    if not caption:
        raise UnusableRowError("deleted posts" if DELETED.search(values["caption"]) else "posts with an empty caption")
    if not paragraph:
        raise UnusableRowError("posts with an empty paragraph")
    problems[f"paragraphs cut to {MAX_CHARACTERS:,} characters"] += len(paragraph) > MAX_CHARACTERS
    texts = {"caption": caption[:MAX_CHARACTERS], "paragraph": paragraph[:MAX_CHARACTERS]}
    return {"id": as_text(values.get("id")) or fingerprint(photo, caption), **texts, "photo": photo, "image": None}


def _with_images(posts: list[dict[str, Any]], files: dict[str, Path], problems: Counter[str]) -> list[dict[str, Any]]:
    """Use photos or vectors, whichever more posts have. Never both: two encoders' vectors do not mix."""
    photos = [files.get(post["photo"]) for post in posts]
    vectors = [files.get(post["photo"] + ".npy") for post in posts]
    use_vectors = vectors.count(None) < photos.count(None)
    if not use_vectors:
        check_photos(filter(None, photos))
    usable = []
    for post, image in zip(posts, vectors if use_vectors else photos, strict=True):
        try:
            if not image:
                raise UnusableRowError(f"posts whose {'features are' if use_vectors else 'photo is'} missing")
            if use_vectors:
                read_vector(image)
            else:
                real_photo(image)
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
