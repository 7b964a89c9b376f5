"""The four variants of the posts (§3, A.1), and the part that each photo belongs to."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from photocontext.core.errors import StudyError
from photocontext.core.files import fingerprint
from photocontext.encoders.entities import Entity

NOT_COUNTED = {"TIME", "MONEY", "PERCENT", "LANGUAGE"}
VARIANTS = ("+NE", "+NE-overlap", "-NE", "-NE-overlap")
PARTS = {"train": 30_000, "val": 8_000, "test": 8_000}
CHAPTERS = {"train": 77, "val": 7, "test": 16}  # in a hundred, of the books that are learnt from
UNSEEN = "unseen books"
FEWEST = {"train": 20, "val": 2, "test": 2}  # photos
CAPTION_TOKENS = 20  # the most that a model learns from or writes


@dataclass(frozen=True, eq=False)
class Task:
    """Posts to learn from, posts to choose the epoch on, and named sets of posts to test on."""

    name: str
    train: pd.DataFrame
    val: pd.DataFrame
    tests: Mapping[str, pd.DataFrame]
    words_from: pd.DataFrame | None = None  # The posts whose captions' tokens a model may write, if not `train`.

    def __post_init__(self) -> None:
        for part, posts in [("train", self.train), ("val", self.val), *(("test", t) for t in self.tests.values())]:
            if posts.photo.nunique() < FEWEST[part]:
                found = f"{posts.photo.nunique()} {part} photos, and needs {FEWEST[part]}"
                raise StudyError(f"{self.name} is too small to train on: it has {found}. Add more posts.")

    @property
    def has_images(self) -> bool:
        """Whether the posts come with photos or their vectors."""
        return bool(self.train.image.notna().all())

    @property
    def has_photos(self) -> bool:
        """Whether the posts come with the photos themselves."""
        return self.has_images and self.train.image.iloc[0].suffix != ".npy"

    @property
    def test(self) -> pd.DataFrame:
        """The last set of test posts: the one whose paragraphs have most to do with their captions."""
        return list(self.tests.values())[-1]


@cache
def english() -> Any:
    """Return spaCy's rules for English words and sentences. They need no model."""
    import spacy

    rules = spacy.blank("en")
    rules.add_pipe("sentencizer")
    return rules


def content_words(text: str) -> set[str]:
    """Return a text's words in lower case, less stop words, numbers and punctuation."""
    return {token.lower_ for token in english().tokenizer(text) if token.is_alpha and not token.is_stop}


def mark(posts: pd.DataFrame, entities: Iterable[Sequence[Entity]]) -> pd.DataFrame:
    """Add `named`, whether the caption has an entity that counts, and `shared`, the content words in both texts."""
    named = [any(entity.label not in NOT_COUNTED for entity in found) for found in entities]
    pairs = zip(posts.caption, posts.paragraph, strict=True)
    return posts.assign(named=named, shared=[len(content_words(c) & content_words(p)) for c, p in pairs])


def in_variant(posts: pd.DataFrame, variant: str, shared: int = 1) -> pd.Series:
    """Return which marked posts a variant keeps."""
    return (posts.named == variant.startswith("+")) & (posts.shared >= shared * variant.endswith("overlap"))


def lot(names: pd.Series) -> np.ndarray:
    """Return a number from 0 to 1 for each name that depends on nothing else, such as order or other posts."""
    return np.array([int(fingerprint(name)[:12], 16) / 16**12 for name in names])


def assign_parts(photos: pd.Series, sizes: Mapping[str, int] = PARTS) -> np.ndarray:
    """Return each photo's part, in the proportions of `sizes`. A photo posted twice gets the same part twice."""
    edges = np.cumsum(list(sizes.values())) / sum(sizes.values())
    return np.array(list(sizes))[np.searchsorted(edges, lot(photos))]


def task_of(name: str, posts: pd.DataFrame) -> Task:
    """Divide posts by their photos' parts, keeping no more of each than the paper's sizes."""
    posts = posts.iloc[lot(posts.id).argsort(kind="stable")]
    part = assign_parts(posts.photo)
    train, val, test = (posts[part == each].head(size).reset_index(drop=True) for each, size in PARTS.items())
    return Task(name, train, val, {name: test})


def released_task(name: str, val_file: pd.DataFrame, test_file: pd.DataFrame) -> Task:
    """Learn from the released validation file, less an eighth to choose the epoch on, and test on the test file."""
    own = val_file[~val_file.photo.isin(test_file.photo)]
    part = assign_parts(own.photo, {"train": 7, "val": 1})
    tests = {name: test_file, f"{name}-overlap": test_file[test_file.shared >= 1].reset_index(drop=True)}
    return Task(name, own[part == "train"].reset_index(drop=True), own[part == "val"].reset_index(drop=True), tests)


def book_task(name: str, posts: pd.DataFrame) -> Task:
    """Divide books' posts by chapter, since a chapter's figures share paragraphs. Some books are only tested on."""
    posts = posts.iloc[lot(posts.id).argsort(kind="stable")]
    part = np.where(posts.unseen, UNSEEN, assign_parts(posts.source, CHAPTERS))
    train, val, test, unseen = (posts[part == each].reset_index(drop=True) for each in [*CHAPTERS, UNSEEN])
    return Task(name, train, val, {f"{name}, {UNSEEN}": unseen, name: test})


def variant_task(task: Task, variant: str) -> Task:
    """Keep of each part the posts that a variant keeps. Its test sets are pooled, as each alone would be small."""
    parts = task.train, task.val, pd.concat(task.tests.values())
    train, val, test = (posts[in_variant(posts, variant)].reset_index(drop=True) for posts in parts)
    return Task(f"{task.name} {variant}", train, val, {f"{task.name} {variant}": test})


def curve_tasks(task: Task, sizes: Sequence[int]) -> dict[int, Task]:
    """Return tasks of growing size, each holding the last. The unseen books make up the number, so are no test here.

    All can write the same tokens, or their losses could not be compared.
    """
    pool = pd.concat([task.train, task.tests[f"{task.name}, {UNSEEN}"]])
    pool = pool.iloc[lot(pool.id).argsort(kind="stable")].head(max(sizes)).reset_index(drop=True)
    return {len(pool[:size]): Task(task.name, pool[:size], task.val, {task.name: task.test}, pool) for size in sizes}


def groups(posts: pd.DataFrame) -> dict[str, pd.Series]:
    """Return which marked posts are in each group that A.1 counts."""
    found = {"all": pd.Series(True, posts.index)} | {variant: in_variant(posts, variant) for variant in VARIANTS}
    return found | {f"{name}, two words": in_variant(posts, name, 2) for name in VARIANTS if name.endswith("overlap")}
