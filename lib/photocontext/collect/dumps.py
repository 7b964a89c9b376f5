"""From Reddit's dumps of submissions and comments to the captioning paper's format (§3)."""

import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from xopen import xopen

from photocontext.collect.corpus import claim, read_json_lines
from photocontext.collect.history import History
from photocontext.collect.updates import turn_at, write_back
from photocontext.core.errors import StudyError
from photocontext.datasets.reddit import as_text, tidy_text
from photocontext.datasets.reddit_photos import hashed_name, is_file_name, photo_addresses, photo_name, plain_address
from photocontext.datasets.rows import UnusableRowError, describe, read_text

MAX_COMMENTS = 10
FLAGS = ("removed_by_category", "removal_reason", "banned_by", "removed", "over_18", "quarantine", "spam")
PHOTO_SUFFIXES = {".jpg", ".jpeg", ".png", ".webp", ".gif"}
MAX_LINE_BYTES = 10_000_000
_REMOVED = "removed or flagged posts"


class Comment(NamedTuple):
    """A comment. One that was removed has no text, but may still have replies."""

    time: float
    id: str
    parent: str
    text: str


def _lines(path: Path, problems: Counter[str]) -> Iterator[bytes]:
    """Yield a dump's lines one by one, since it may be far larger than memory."""
    if path.suffix.lower() in {".zip", ".7z", ".tar"} or not path.is_file():
        raise StudyError(
            f"{path} is not a JSON Lines file, plain or as .zst, .gz, .bz2 or .xz. Check it, or unpack it."
        )
    try:
        with xopen(path, "rb", threads=0) as file:
            while line := file.readline(MAX_LINE_BYTES):
                if len(line) < MAX_LINE_BYTES:
                    yield line
                    continue
                problems[f"lines of {path.name} over {MAX_LINE_BYTES // 10**6} MB"] += 1
                while line and not line.endswith(b"\n"):
                    line = file.readline(MAX_LINE_BYTES)
    except Exception as error:  # Each compression has errors of its own.
        raise StudyError(f"{path} is cut short, damaged or unreadable ({error}). Download it again.") from None


def _objects(path: Path, problems: Counter[str]) -> Iterator[dict[str, Any]]:
    for line in filter(bytes.strip, _lines(Path(path), problems)):
        try:
            yield {**json.loads(line.decode("utf-8-sig"))}
        except (ValueError, TypeError, RecursionError):
            problems[f"lines of {Path(path).name} that are not one JSON object in UTF-8"] += 1


def _text(record: dict[str, Any], field: str) -> str:
    return as_text(record.get(field))


def _id(record: dict[str, Any], field: str = "id") -> str:
    """Return an id without the "t1_" or "t3_" that says what kind of thing it names."""
    return _text(record, field).rpartition("_")[2]


def _is_flagged(record: dict[str, Any]) -> bool:
    """Newer dumps say in `_meta` what had been removed on a second visit, and what had been put back."""
    meta = record["_meta"] if isinstance(record.get("_meta"), dict) else {}
    is_removed = meta.get("was_deleted_later") or (meta.get("removal_type") and not meta.get("was_initially_deleted"))
    return bool(is_removed) or any(map(record.get, FLAGS))


def _subreddits(names: str | Iterable[str]) -> set[str]:
    words = re.findall(r"[^\s,+]+", names if isinstance(names, str) else " ".join(names))
    return {word.rstrip("/").rpartition("/")[2].lower() for word in words}


def _is_in(record: dict[str, Any], subreddits: set[str]) -> bool:
    return not subreddits or bool(subreddits & _subreddits(_text(record, "subreddit")))


def _post(submission: dict[str, Any], subreddits: set[str]) -> dict[str, str]:
    if not (_id(submission) and _text(submission, "title")):
        raise UnusableRowError("submissions with no id or title")
    if not _is_in(submission, subreddits):
        raise UnusableRowError(f"posts that are not in r/{' or r/'.join(sorted(subreddits))}")
    title, url = tidy_text(_text(submission, "title")), plain_address(_text(submission, "url"))
    if _text(submission, "selftext") in {"[removed]", "[deleted]"} or _is_flagged(submission) or not title:
        raise UnusableRowError(_REMOVED)
    if not url or (
        Path(photo_name(url)).suffix.lower() not in PHOTO_SUFFIXES and submission.get("post_hint") != "image"
    ):
        raise UnusableRowError("posts that are not one photo")
    return {"id": _id(submission), "caption": title, "image_hash": photo_name(url), "url": url}


def _comment(record: dict[str, Any]) -> Comment:
    is_notice = record.get("distinguished") == "moderator" or record.get("author") == "AutoModerator"
    text = "" if is_notice or _is_flagged(record) else tidy_text(_text(record, "body"))
    created = _text(record, "created_utc")
    time = float(created) if re.fullmatch(r"\d+\.?\d*", created) else math.inf
    return Comment(time, _id(record) or text, _text(record, "parent_id"), text)


def _named(posts: list[dict[str, Any]], known: dict[str, set[str]]) -> list[dict[str, Any]]:
    """Give each address one name, which no other has in any letter case. Those in `known` keep theirs."""
    names, taken = {url: name for name, urls in known.items() for url in urls}, set(map(str.casefold, known))
    for post in posts:
        name, url = post["image_hash"], post["url"]
        is_free = is_file_name(name) and name.casefold() not in taken
        names.setdefault(url, name if is_free else hashed_name(url))
        taken.add(names[url].casefold())
    return [post | {"image_hash": names[post["url"]]} for post in posts]


def in_tree_order(comments: list[Comment]) -> Iterator[str]:
    """Yield each comment's text and then its replies', the oldest first. One whose parent is lost starts a thread."""
    return (comment.text for comment in _threaded(comments))


def _threaded(comments: Iterable[Comment]) -> Iterator[Comment]:
    comments = sorted(comments, reverse=True)
    replies, known = defaultdict(list), {f"t1_{comment.id}" for comment in comments}
    for comment in comments:
        replies[comment.parent if comment.parent in known else ""].append(comment)
    waiting = replies.pop("", [])
    while waiting:
        comment = waiting.pop()
        waiting += replies.pop(f"t1_{comment.id}", [])
        if comment.text:
            yield comment


def read_dumps(
    submissions: Path, comments: Path, subreddits: str | Iterable[str] = ()
) -> tuple[pd.DataFrame, Counter[str]]:
    """Return posts of `id`, `caption`, `text`, `comments`, `image_hash` and `url`, and a count of what was left out.

    With `subreddits`, such as "pics" or ["r/Pics", "aww"], it keeps only theirs. For `write_reddit`, the table's
    `attrs["removed"]` names what the dumps mark as removed: "POST" or "POST/COMMENT", by their ids.
    """
    problems: Counter[str] = Counter()
    posts, removed, wanted = {}, set(), _subreddits(subreddits)
    for submission in _objects(submissions, problems):
        name = _id(submission)
        try:
            posts[name] = _post(submission, wanted)
            removed.discard(name)
        except UnusableRowError as cause:
            posts.pop(name, None)  # Of two records of one post, the later counts.
            problems[str(cause)] += 1
            if str(cause) == _REMOVED:
                removed.add(name)
    threads: dict[str, dict[str, Comment]] = defaultdict(dict)
    for record in _objects(comments, problems):
        name = _id(record, "link_id")
        if not (name in posts or (name and _is_in(record, wanted))):
            continue
        comment = _comment(record)
        if comment.text:
            removed.discard(f"{name}/{comment.id}")
        else:  # Its post may have come from another dump.
            removed.add(f"{name}/{comment.id}")
        if name in posts:
            threads[name][comment.id] = comment
            problems["comments that were removed, or are moderators' notices"] += not comment.text
    rows = []
    for name, post in posts.items():
        first = {comment.id: comment.text for comment in islice(_threaded(threads[name].values()), MAX_COMMENTS)}
        if first:
            rows.append(post | {"text": " ".join(first.values()), "comments": first})
        else:
            problems["posts with no comment"] += 1
    if not (rows or removed):
        raise StudyError(f"The dumps hold no usable post ({describe(problems) or 'they are empty'}). Are they swapped?")
    table = pd.DataFrame(_named(rows, {}), columns=["id", "caption", "image_hash", "url", "text", "comments"])
    table.attrs["removed"] = " ".join(removed)  # As one text, since pandas copies attrs at every step.
    return table, problems


def write_reddit(posts: pd.DataFrame, root: Path) -> None:
    """Add posts to the corpus under `root`, in the release's layout and with the list of their photos' addresses.

    A post that is there already stays as it is, less whatever these dumps, or any added before, mark as removed.
    """
    with turn_at(root):
        folder = claim(root / "reddit")
        stored, listed = folder / "data" / "whole_processed.json", folder / "data" / "image_urls.txt"
        old, given = read_json_lines(stored), posts.to_dict("records")
        history = History.read(folder / "history.json")
        history.learn(old, given, posts.attrs.get("removed", "").split())

        kept = history.without_removed(old)
        ids = {_text(post, "id") for post in kept}
        fresh = [post for post in given if str(post["id"]) not in ids]
        history.comments |= {str(post["id"]): post.get("comments", {}) for post in fresh}
        names: dict[str, set[str]] = {_text(post, "image_hash"): set() for post in old}
        new = _named(history.without_removed(fresh), names | photo_addresses(folder, names))

        released = [{field: post[field] for field in ("id", "caption", "text", "image_hash")} for post in new]
        urls = read_text(listed).splitlines() if listed.exists() else []
        urls += [post["url"] for post in new]
        addresses = "".join(f"{url}\n" for url in urls)
        write_back({history.path: history.text(), stored: json.dumps(kept + released), listed: addresses})
