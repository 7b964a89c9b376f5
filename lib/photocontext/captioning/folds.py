"""Cross-validation, for corpora too small to spare a test part: every post is tested once."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from photocontext.captioning.splits import Task
from photocontext.core.errors import StudyError
from photocontext.datasets.rows import Split

FOLDS, VAL_FOLDS = 5, 8


def pooled(corpora: Sequence[Split], copies: Callable[[Sequence[Path]], np.ndarray]) -> pd.DataFrame:
    """Return the corpora's rows as posts, each with its `corpus`. `copies` numbers the photos by their looks.

    Bytes would not do: textbooks reuse one another's figures, captions and all, at other sizes.
    """
    rows = pd.concat([each.rows.assign(corpus=each.name) for each in corpora], ignore_index=True)
    names = {"id": rows.index.astype(str), "source": rows.corpus + " " + rows.source}
    return rows.assign(**names, image=rows.photo, photo=copies(list(rows.photo)).astype(str))


def folds(posts: pd.DataFrame, count: int) -> np.ndarray:
    """Return each post's fold, of at most `count`. Posts that are linked by a `photo` or a `source` share a fold."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components
    from sklearn.model_selection import GroupKFold

    photo, source = (pd.factorize(posts[side])[0] for side in ("photo", "source"))
    links = coo_array((np.ones(len(posts)), (photo, len(posts) + source)), shape=(2 * len(posts),) * 2)
    group, fold = connected_components(links, directed=False)[1][photo], np.zeros(len(posts), int)
    if (count := min(count, len(set(group)))) > 1:
        for number, (_, rows) in enumerate(GroupKFold(count).split(posts, groups=group)):
            fold[rows] = number
    return fold


def cross_validation(name: str, posts: pd.DataFrame) -> list[Task]:
    """Return a task for each fold. An eighth of the other posts choose the epoch. Rows keep their index."""
    tasks, parts = [], posts.groupby(folds(posts, FOLDS))
    if len(parts) < 3:
        raise StudyError(f"{name} needs 3 separate photos or sources to be divided, and has {len(parts)}. Add more.")
    for _, test in parts:
        rest = posts.drop(test.index)
        is_val = folds(rest, VAL_FOLDS) == 0
        tasks.append(Task(name, rest[~is_val], rest[is_val], {name: test}))
    return tasks
