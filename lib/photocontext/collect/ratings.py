"""A rating study on disk: what is to be rated, the sheet for a crowd platform, and the ratings that come back."""

import csv
import io
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from photocontext.captioning.splits import lot
from photocontext.collect.sheets import COLUMNS, plain, read_answers, read_sheet
from photocontext.collect.updates import turn_at, write_back
from photocontext.core.errors import StudyError
from photocontext.core.files import fingerprint, stored_json, write_file
from photocontext.core.photos import small_jpeg
from photocontext.datasets.rows import read_text
from photocontext.datasets.tables import FORMULA, is_header, plain_name, split_csv, write_table

FORMAT_VERSION = 1
POSTS = 250
_UNNAMED = "captions"


def choose_posts(tests: Sequence[pd.DataFrame], seen: Sequence[pd.DataFrame], count: int = POSTS) -> pd.DataFrame:
    """Draw test posts with different photos, none of which is in a part that some model has `seen`."""
    posts = pd.concat(tests)
    posts = posts[~posts.photo.isin(pd.concat(seen).photo)]
    keys = posts.id + posts.paragraph
    return posts.iloc[lot(keys).argsort(kind="stable")].drop_duplicates("photo").head(count).reset_index(drop=True)


def make_items(posts: pd.DataFrame, captions: Mapping[str, Sequence[str]]) -> pd.DataFrame:
    """Return a row for each post and model. Models that wrote the same caption share an item, which is rated once."""
    parts = []
    for model, written in captions.items():
        # The letter keeps a spreadsheet from reading the name as a number.
        items = [f"c{fingerprint(*each)[:10]}" for each in zip(posts.id, posts.paragraph, written, strict=True)]
        columns = {"item": items, "post": np.arange(len(posts)) + 1, "paragraph": posts.paragraph.to_numpy()}
        parts.append(pd.DataFrame(columns | {"caption": written, "model": model}))
    return pd.concat(parts).sort_values(["post", "item"], ignore_index=True)  # A hash's order is a shuffle.


def _with_answer(path: Path, rater: str, item: str, rating: int) -> str:
    """Return the text of a form's file with one answer set, and every other cell as it was."""
    columns = [*COLUMNS, "rater"]
    separator, lines = split_csv(path, read_text(path) if path.exists() else ",".join(columns), columns)
    header = next(cells for _, cells in lines if is_header(cells, columns))
    item_at, rating_at, rater_at = (list(map(plain_name, header)).index(column) for column in columns)
    rows = [cells + [""] * (len(header) - len(cells)) for _, cells in lines if cells]
    own = [cells for cells in rows if plain(cells[item_at]) == item and plain(cells[rater_at]) == plain(rater)]
    if not own:
        new = [""] * len(header)
        new[item_at], new[rater_at] = item, f"'{rater}" if FORMULA.match(rater) else rater
        rows.append(new)
        own.append(new)
    for cells in own:
        cells[rating_at] = str(rating)
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    return "\ufeff" + text.getvalue()  # The mark tells Excel that this is UTF-8.


@dataclass(frozen=True)
class RatingStudy:
    """`key.json` says which model wrote what. `for_raters/` is safe to hand out. `answers/` takes the ratings."""

    folder: Path
    items: pd.DataFrame
    name: str = _UNNAMED  # of what is rated

    @classmethod
    def prepare(
        cls, folder: Path, posts: pd.DataFrame, captions: Mapping[str, Sequence[str]], name: str = _UNNAMED
    ) -> "RatingStudy":
        """Start a study, or open the one in the folder unchanged, with its own name: its sheet may be with raters."""
        with turn_at(folder):
            if not (folder / "key.json").exists():
                study = cls(folder, make_items(posts, captions))
                study._write_for_raters(posts)
                key = {"format_version": FORMAT_VERSION, "name": name, "items": study.items.to_dict("records")}
                write_file(folder / "key.json", json.dumps(key))
        (folder / "answers").mkdir(exist_ok=True)
        return cls.open(folder)

    @classmethod
    def open(cls, folder: Path) -> "RatingStudy":
        """Return the study in a folder."""
        with stored_json(folder / "key.json", FORMAT_VERSION, "is not a rating study's key ({}). Restore it.") as key:
            return cls(folder, pd.DataFrame(key["items"]), key.get("name", _UNNAMED))

    @property
    def blinded(self) -> pd.DataFrame:
        """What a rater may see: each item once, with no word of its model."""
        return self.items.drop(columns="model").drop_duplicates("item", ignore_index=True)

    def photo(self, post: int) -> Path:
        """Return where a post's photo is. There is none if the corpus came with features alone."""
        return self.folder / "for_raters" / "photos" / f"{post:03}.jpg"

    def _write_for_raters(self, posts: pd.DataFrame) -> None:
        for number, image in enumerate(posts.image, 1):
            if image.suffix != ".npy":
                write_file(self.photo(number), small_jpeg(image))
        photos = [f"photos/{photo.name}" if photo.exists() else "" for photo in map(self.photo, self.blinded.post)]
        write_table(self.folder / "for_raters" / "sheet.csv", self.blinded.assign(photo=photos, rating="", rater=""))

    def form_file(self, rater: str) -> Path:
        """Return where the form keeps a rater's answers."""
        return self.folder / "answers" / f"form-{fingerprint(rater.strip().casefold())[:8]}.csv"

    def answers_of(self, rater: str) -> dict[str, int]:
        """Return what one rater has answered in the form."""
        path = self.form_file(rater)
        rows = read_sheet(path, path.name, set(self.items.item), Counter()) if path.exists() else []
        return {row.item: row.rating for row in rows if row.rater == plain(rater)}

    def save(self, rater: str, item: str, rating: int) -> None:
        """Store one answer from the form, in place of that rater's earlier one. The rest of the file stays as it is."""
        if not self.open(self.folder).items.equals(self.items):
            raise StudyError(f"{self.folder} now holds another study. Put this one back, or run the notebook again.")
        with turn_at(self.folder):
            self.answers_of(rater)  # It refuses a file with a broken row.
            path = self.form_file(rater)
            write_back({path: _with_answer(path, rater.strip(), item, rating)})

    def ratings(self) -> tuple[pd.DataFrame, Counter[str]]:
        """Return the mean rating of each model (column) for each fully rated post (row), and what was left out."""
        problems: Counter[str] = Counter()
        given = read_answers(self.folder / "answers", set(self.items.item), problems)
        rated = self.items.assign(rating=self.items.item.map(given.groupby("item").rating.mean()))
        table = rated.pivot(index="post", columns="model", values="rating")
        problems["posts that are only partly rated"] = int((table.notna().any(axis=1) & table.isna().any(axis=1)).sum())
        return table.dropna(), problems
