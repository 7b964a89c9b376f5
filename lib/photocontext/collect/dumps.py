"""From Reddit's dumps of submissions and comments to the captioning paper's format (§3)."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from photocontext.collect.corpus import claim
from photocontext.core.errors import StudyError
from photocontext.core.files import write_file
from photocontext.datasets.reddit import photo_name, tidy_text
from photocontext.datasets.rows import UnusableRowError, describe

MAX_COMMENTS = 10
FLAGS = ("removed_by_category", "removal_reason", "banned_by", "removed", "over_18", "quarantine", "spam")
PHOTO_SUFFIXES = {".jpg", ".jpeg", ".png", ".webp", ".gif"}
MAX_LINE_BYTES = 10_000_000


class Comment(NamedTuple):
    """A comment. One that was removed has no text, but may still have replies."""

    time: float
    id: str
    parent: str
    text: str


def _objects(path: Path, problems: Counter[str]) -> Iterator[dict[str, Any]]:
    """Yield a dump's objects one by one, since it may be far larger than memory."""
    if path.suffix.lower() in {".zst", ".gz", ".bz2", ".xz", ".zip"} or not path.is_file():
        raise StudyError(f"{path} is not a JSON Lines file. Check the path, and unpack the dump first.")
    with path.open("rb") as file:
        while line := file.readline(MAX_LINE_BYTES):
            if len(line) == MAX_LINE_BYTES:
                raise StudyError(f"{path} has a line over {MAX_LINE_BYTES // 10**6} MB. Put one object on each line.")
            try:
                yield from [{**json.loads(line)}] if line.strip() else []
            except (ValueError, TypeError):
                problems[f"lines of {path.name} that are not a JSON object"] += 1


def _bare(name: object) -> str:
    """Return an id without the "t1_" or "t3_" that says what kind of thing it names."""
    return str(name).rpartition("_")[2]


def _post(submission: dict[str, Any]) -> dict[str, str]:
    if not all(isinstance(submission.get(name), str) for name in ("id", "title")):
        raise UnusableRowError("submissions with no id or title")
    title, url = tidy_text(submission["title"]), str(submission.get("url") or "")
    is_removed = submission.get("selftext") in {"[removed]", "[deleted]"}
    if is_removed or any(submission.get(flag) for flag in FLAGS) or not title:
        raise UnusableRowError("removed or flagged posts")
    if Path(photo_name(url)).suffix.lower() not in PHOTO_SUFFIXES:
        raise UnusableRowError("posts that are not one photo")
    return {"id": _bare(submission["id"]), "caption": title, "image_hash": photo_name(url), "url": url}


def in_tree_order(comments: list[Comment]) -> Iterator[str]:
    """Yield each comment's text and then its replies', the oldest first. One whose parent is lost starts a thread."""
    replies, known = defaultdict(list), {f"t1_{comment.id}" for comment in comments}
    for comment in sorted(comments, reverse=True):
        replies[comment.parent if comment.parent in known else ""].append(comment)
    waiting = replies.pop("", [])
    while waiting:
        comment = waiting.pop()
        waiting += replies.pop(f"t1_{comment.id}", [])
        yield from filter(None, [comment.text])


def read_dumps(submissions: Path, comments: Path) -> tuple[pd.DataFrame, Counter[str]]:
    """Return posts of `id`, `caption`, `text`, `image_hash` and `url`, and a count of what was left out."""
    problems: Counter[str] = Counter()
    posts: dict[str, dict[str, str]] = {}
    for submission in _objects(submissions, problems):
        try:
            posts[_bare(submission.get("id"))] = _post(submission)
        except UnusableRowError as cause:
            posts.pop(_bare(submission.get("id")), None)  # A later record may say that it has been removed.
            problems[str(cause)] += 1
    threads: dict[str, dict[str, Comment]] = defaultdict(dict)
    for each in _objects(comments, problems):
        if (post := _bare(each.get("link_id"))) in posts:
            is_notice = each.get("distinguished") == "moderator" or each.get("author") == "AutoModerator"
            text = "" if is_notice or any(each.get(flag) for flag in FLAGS) else tidy_text(str(each.get("body") or ""))
            problems["comments that were removed, or are moderators' notices"] += not text
            time, name = pd.to_numeric(str(each.get("created_utc", 0)), errors="coerce"), _bare(each.get("id"))
            threads[post][name] = Comment(float(time), name, str(each.get("parent_id")), text)
    texts = {name: " ".join(list(in_tree_order([*threads[name].values()]))[:MAX_COMMENTS]) for name in posts}
    problems["posts with no comment"] += sum(not text for text in texts.values())
    if not (rows := [post | {"text": texts[name]} for name, post in posts.items() if texts[name]]):
        raise StudyError(f"The dumps hold no usable post ({describe(problems) or 'they are empty'}). Are they swapped?")
    return pd.DataFrame(rows), problems


def write_reddit(posts: pd.DataFrame, root: Path) -> None:
    """Write posts in the release's layout under `root`, with the list of addresses that their photos come from."""
    folder = claim(root / "reddit") / "data"
    released = posts[["id", "caption", "text", "image_hash"]]
    write_file(folder / "whole_processed.json", released.to_json(orient="records"))
    write_file(folder / "image_urls.txt", "".join(f"{url}\n" for url in posts.url))
