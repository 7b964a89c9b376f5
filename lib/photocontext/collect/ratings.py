"""A rating study on disk: what is to be rated, the sheet for a crowd platform, and the ratings that come back."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from photocontext.captioning.splits import lot
from photocontext.core.errors import StudyError
from photocontext.core.files import fingerprint, stored_json, write_file
from photocontext.core.photos import small_jpeg
from photocontext.datasets.tables import read_table, write_table

FORMAT_VERSION = 1
POSTS = 250
SCALE = range(1, 6)  # from irrelevant to highly relevant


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


@dataclass(frozen=True)
class RatingStudy:
    """`key.json` says which model wrote what. `for_raters/` is safe to hand out. `answers/` takes the ratings."""

    folder: Path
    items: pd.DataFrame

    @classmethod
    def prepare(cls, folder: Path, posts: pd.DataFrame, captions: Mapping[str, Sequence[str]]) -> "RatingStudy":
        """Start a study, or open the one in the folder unchanged: its sheet may be out with raters."""
        if not (folder / "key.json").exists():
            study = cls(folder, make_items(posts, captions))
            study._write_for_raters(posts)
            key = {"format_version": FORMAT_VERSION, "items": study.items.to_dict("records")}
            write_file(folder / "key.json", json.dumps(key))
        (folder / "answers").mkdir(exist_ok=True)
        return cls.open(folder)

    @classmethod
    def open(cls, folder: Path) -> "RatingStudy":
        """Return the study in a folder."""
        with stored_json(folder / "key.json", FORMAT_VERSION, "is not a rating study's key ({}). Restore it.") as key:
            return cls(folder, pd.DataFrame(key["items"]))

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
        photos = [f"photos/{self.photo(n).name}" * self.photo(n).exists() for n in self.blinded.post]
        write_table(self.folder / "for_raters" / "sheet.csv", self.blinded.assign(photo=photos, rating="", rater=""))

    def _form_file(self, rater: str) -> Path:
        return self.folder / "answers" / f"form-{fingerprint(rater.strip().casefold())[:8]}.csv"

    def answers_of(self, rater: str) -> dict[str, int]:
        """Return what one rater has answered in the form."""
        path = self._form_file(rater)
        return {item: rating for item, _, rating, _ in self._read(path, Counter())} if path.exists() else {}

    def save(self, rater: str, item: str, rating: int) -> None:
        """Store one answer from the form, in place of that rater's earlier one."""
        answers = pd.DataFrame((self.answers_of(rater) | {item: rating}).items(), columns=["item", "rating"])
        write_table(self._form_file(rater), answers.assign(rater=rater.strip()))

    def _read(self, path: Path, problems: Counter[str]) -> list[tuple[str, str, int, str]]:
        known, rows = set(self.items.item), []
        for place, values, error in read_table(path, ["item", "rating"], optional=["rater"]):
            where = f"{path.name}, {place}"
            if error:
                raise StudyError(f"{where}: {error}")
            item, rating, rater = (
                "" if values.get(name) is None else str(values[name]).strip() for name in ("item", "rating", "rater")
            )
            if not rating:
                problems["rows with no rating"] += 1
            elif item.lower() not in known:
                raise StudyError(f"{where}: this study has no item {item!r}. Is the sheet from another study?")
            elif (number := pd.to_numeric(rating.replace(",", "."), errors="coerce")) not in SCALE:
                raise StudyError(f"{where}: the rating {rating!r} is not a whole number from 1 to 5. Mend or clear it.")
            else:
                rows.append((item.lower(), rater.casefold(), int(number), where))
        return rows

    def ratings(self) -> tuple[pd.DataFrame, Counter[str]]:
        """Return the mean rating of each model (column) for each fully rated post (row), and what was left out."""
        problems: Counter[str] = Counter()
        # Spreadsheets leave their locks beside an open file.
        files = [path for path in sorted(self.folder.glob("answers/*")) if path.is_file() and path.name[0] not in ".~"]
        rows = [row for path in files for row in self._read(path, problems)]
        given = pd.DataFrame(rows, columns=["item", "rater", "rating", "where"]).astype({"rating": float})
        again = given.duplicated(["item", "rater", "rating"]) & (given.rater != "")
        problems["ratings given twice"], given = int(again.sum()), given[~again]
        if len(clash := given[given.duplicated(["item", "rater"], keep=False) & (given.rater != "")]):
            first, second, *_ = clash.sort_values(["item", "rater"], kind="stable")["where"]
            raise StudyError(f"{first} and {second}: one rater gave one item two ratings. Keep one.")
        rated = self.items.assign(rating=self.items.item.map(given.groupby("item").rating.mean()))
        table = rated.pivot(index="post", columns="model", values="rating")
        problems["posts that are only partly rated"] = int((table.notna().any(axis=1) & table.isna().any(axis=1)).sum())
        return table.dropna(), problems
