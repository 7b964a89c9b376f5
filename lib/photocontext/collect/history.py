"""What a Reddit corpus remembers of its dumps, so that what any of them marks as removed stays out of it."""

import json
import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from photocontext.collect.corpus import FORMAT_VERSION
from photocontext.core.files import stored_json

log = logging.getLogger(__name__)

type Post = dict[str, Any]


@dataclass
class History:
    """The `comments` in each post's text, by their ids, and what was `removed`, as "POST" or "POST/COMMENT"."""

    path: Path
    comments: dict[str, dict[str, str]]
    removed: set[str]

    @classmethod
    def read(cls, path: Path) -> "History":
        """Return what a file says, or an empty history if there is none."""
        if not path.exists():
            return cls(path, {}, set())
        with stored_json(path, FORMAT_VERSION, "is damaged ({}). Move it away, and add your dumps again.") as stored:
            return cls(path, dict(stored["comments"]), set(stored["removed"]))

    def text(self) -> str:
        """Return what the file should say."""
        return json.dumps(
            {"format_version": FORMAT_VERSION, "comments": self.comments, "removed": sorted(self.removed)}
        )

    def learn(self, stored: list[Post], dumped: list[Post], removed: list[str]) -> None:
        """Note what a dump removes, and the comments of a stored post that has no history but just the dump's text."""
        unknown = {str(post.get("id")): post.get("text") for post in stored if str(post.get("id")) not in self.comments}
        for post in dumped:
            if unknown.get(str(post["id"])) == post["text"]:
                self.comments[str(post["id"])] = post.get("comments", {})
        self.removed.update(removed)
        touched = {name.partition("/")[0] for name in removed if "/" in name}
        if doubtful := touched.intersection(unknown).difference(self.comments, self.removed):
            log.warning(
                "%d stored posts, such as %s, may hold a comment that was removed. "
                "Add the dumps that they came from again, so that it can be found.",
                len(doubtful),
                min(doubtful),
            )

    def without_removed(self, posts: list[Post]) -> list[Post]:
        """Return posts less the removed ones, their removed comments, and those that this leaves with no text."""
        kept = []
        for post in posts:
            name = str(post.get("id"))
            comments = self.comments.pop(name, {})
            if name in self.removed:
                continue
            left = {each: text for each, text in comments.items() if f"{name}/{each}" not in self.removed}
            if left != comments:
                post = post | {"text": _cut(str(post.get("text", "")), comments, left)}
                if not post["text"]:
                    continue
            if comments:
                self.comments[name] = left
            kept.append(post)
        return kept


def _cut(text: str, comments: dict[str, str], left: dict[str, str]) -> str:
    """Take each comment that is not `left` out of a text, which a person may have edited since."""
    text, start = f" {text} ", 0
    for name, comment in comments.items():
        found = text.find(f" {comment} ", start)  # In order, since a short comment may also be a part of another.
        if found < 0:
            continue
        start = found + len(comment) + 1
        if name not in left:
            text, start = text[:found] + text[start:], found
    return text.strip()
