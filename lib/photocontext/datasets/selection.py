"""The splits that a profile trains and tests on."""

import json
import logging
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from photocontext.core.errors import MissingDataError
from photocontext.core.folders import BUNDLED
from photocontext.core.profiles import Profile
from photocontext.datasets import cosmos, flickr, gutenberg, reddit, refcoco, triples, twins, verite
from photocontext.datasets.catalogue import REDDIT_SAMPLE, REDDIT_TEXT, SOURCES
from photocontext.datasets.rows import Split, describe
from photocontext.datasets.subjects import find_subjects

log = logging.getLogger(__name__)

# laptop's sizes are fixed, so that the publishers' full files give the same experiment as a reduced copy.
FLICKR_SPLITS = {"train": ("train", 6000), "val": ("dev", 500), "test": ("test", 500)}
LAPTOP_PAIRS = 1000
TRAINING_PHOTOS_OF_TWINS = 2000  # Flickr8k's first. A model that is scored on the twins may train on no later one.
LAPTOP_REFCOCO_PHOTOS = BUNDLED / "data" / "laptop_refcoco_photos.json"
REFCOCO_SPLITS = {"train": ["train"], "val": ["val"], "test": ["testA", "testB"]}
TRANSFER_SPLITS = {name: ["val", "testA", "testB"] for name in ("RefCOCO", "RefCOCO+")} | {"RefCOCOg": ["val", "test"]}


def _where(split: Split, name: str, rows: pd.Series) -> Split:
    return replace(split, name=name, rows=split.rows[rows].reset_index(drop=True))


@dataclass
class Datasets:
    """Reads a profile's data from one folder, checking every row, and remembers what it has read."""

    profile: Profile
    root: Path
    read: dict[str, Split] = field(default_factory=dict)

    def has(self, source: str) -> bool:
        """Say whether a dataset's files are there."""
        return not SOURCES[source].missing(self.root)

    def captions(self, split: str) -> Split:
        """Return the captioned photos of "train" or "val"."""
        self._require(*self.profile.sources("captions"))
        if self.profile.on_flickr:
            return self._keep(flickr.read_captions(self.root / "flickr8k", *FLICKR_SPLITS[split]))
        return self._keep(cosmos.read_captions(self.root / "cosmos", split))

    def pairs(self, every: bool = False) -> Split:
        """Return the labelled pairs of captions: the profile's share of them, or `every` one."""
        self._require(*self.profile.sources("pairs"))
        limit = LAPTOP_PAIRS if self.profile.on_flickr and not every else None
        return self._keep(cosmos.read_pairs(self.root / "cosmos", limit))

    def pairs_if_present(self) -> Split | None:
        """Return the labelled pairs, or None for a user who is still waiting for them."""
        return self.pairs() if self.has("cosmos-test") else None

    def caption_tests(self) -> list[Split]:
        """Return every test split of captioned photos that is present."""
        tests = []
        if self.profile.on_flickr:
            self._require("flickr8k")
            tests.append(self._keep(flickr.read_captions(self.root / "flickr8k", *FLICKR_SPLITS["test"])))
        if pairs := self.pairs_if_present():
            tests.append(cosmos.as_captions(pairs))
        return tests

    def phrases(self, split: str, targets: bool = False) -> Split:
        """Return the phrases of "train", "val" or "test". Those of "train" have no `targets`, unless asked for."""
        self._require(*self.profile.sources("phrases"))
        if self.profile.on_flickr:
            name, limit = FLICKR_SPLITS[split]
            photos = flickr.photo_paths(self.root / "flickr8k", name, limit)
            found = flickr.read_phrases(self.root / "flickr30k_entities" / "annotations.zip", photos, name)
        else:
            found = refcoco.read_phrases(self.root / "refcoco", "RefCOCO", REFCOCO_SPLITS[split])
        found = self._keep(found)
        if split == "train" and not targets:
            return replace(found, rows=found.rows[["photo", "boxes", "text"]])
        return _where(found, found.name, found.rows.target.notna())

    def twins(self, part: str) -> Split:
        """Return the twins of "dev" or "test", without their pictures. The parts share no source photo."""
        self._require(*self.profile.sources("twins"))
        folder = self.root / ("people" if self.profile.is_demo else "flickr8k")
        train, val, test = (flickr.photo_paths(folder, *each) for each in FLICKR_SPLITS.values())
        photos = {"dev": train[:TRAINING_PHOTOS_OF_TWINS] + val, "test": train[TRAINING_PHOTOS_OF_TWINS:] + test}[part]
        phrases = flickr.read_phrases(self.root / "flickr30k_entities" / "annotations.zip", photos, "train")
        name = f"demo twins {part}" if self.profile.is_demo else f"Twins {part}"
        return twins.make_twins(name, find_subjects(phrases.rows))

    def phrase_tests(self, every: bool = False) -> list[Split]:
        """Return the test split of the training data, then the RefCOCO sets for transfer, or `every` other one."""
        tests = [self.phrases("test")]
        for name, splits in TRANSFER_SPLITS.items():
            wanted = name.lower() in self.profile.sources("transfer") or (every and name != "RefCOCO")
            if wanted and self.has(name.lower()):
                photos = set(json.loads(LAPTOP_REFCOCO_PHOTOS.read_bytes())[name]) if self.profile.on_flickr else None
                found = refcoco.read_phrases(self.root / "refcoco", name, splits, photos)
                tests.append(self._keep(replace(found, name=name)))
        return tests

    def phrase_parts(self) -> dict[str, tuple[Split, Split]]:
        """Return every dataset of phrases as a dev and a test part, by its publisher's splits.

        The RefCOCOs share photos, so one that is in any dev part is in no test part.
        """
        own, *others = self.phrase_tests(every=True)
        parts = {own.name: (self.phrases("val"), own)}
        parts |= {
            f"{each.name} test": (_where(each, f"{each.name} dev", each.rows.part == "val"), each) for each in others
        }
        seen = {photo for dev, _ in parts.values() for photo in dev.photos}
        return {name: (dev, _where(test, name, ~test.rows.photo.isin(seen))) for name, (dev, test) in parts.items()}

    def claims(self) -> Split | None:
        """Return VERITE, if the profile reads it and it is there."""
        is_read = self.profile.sources("claims") and self.has("verite")
        return self._keep(verite.read_claims(self.root / "verite")) if is_read else None

    def triples(self, name: str) -> Split:
        """Return the real captions of "concadia" or "saylor". Only `paper` takes more of Concadia than its sample."""
        self._require(name)
        if name == "saylor":
            return self._keep(triples.read_saylor(self.root / name), "textbooks")
        return self._keep(triples.read_concadia(self.root / name, full=not self.profile.on_flickr), "encyclopedia")

    def books(self) -> Split:
        """Return the posts of Project Gutenberg's books. They take half a minute to read, so are read once."""
        self._require("gutenberg")
        folder = self.root / "gutenberg"
        has_ours = any((folder / book.folder).exists() for book in gutenberg.books())
        lists = gutenberg.LISTS if has_ours else folder  # Other books, such as the demo's, bring their own lists.
        return self.read.get("Gutenberg") or self._keep(gutenberg.read_gutenberg(folder, lists), "books")

    def can_fill(self, role: str) -> bool:
        """Say whether every dataset behind a role is there."""
        return all(map(self.has, self.profile.sources(role)))

    def posts(self) -> list[Split]:
        """Return all of Reddit's posts with their images or, for `laptop`, the text of two released files."""
        self._require(*self.profile.sources("posts"))
        if self.profile.on_flickr:
            files = zip(("Reddit -NE val file", "Reddit -NE test file"), REDDIT_TEXT, strict=True)
            return [self._keep(reddit.read_posts(name, [self.root / file])) for name, file in files]
        return [self._keep(reddit.read_corpus(self.root / "reddit"), "posts")]

    def sample_posts(self) -> Split:
        """Return the few posts whose features the authors released."""
        self._require(*self.profile.sources("sample"))
        found = reddit.read_posts("Reddit sample", [self.root / REDDIT_SAMPLE], self.root / "reddit" / "image_feats")
        return self._keep(found)

    def descriptions(self, split: str) -> Split:
        """Return Flickr8k's "train", "val" or "test", in which five people describe each photo."""
        self._require(*self.profile.sources("descriptions"))
        found = flickr.read_captions(self.root / "flickr8k", *FLICKR_SPLITS[split])
        return self._keep(found, f"{split} descriptions")

    def report(self) -> pd.DataFrame:
        """Return the size of every split read so far, and what was left out of it or mended."""
        rows = []
        for split in self.read.values():
            objects = {"objects": split.rows.object.nunique()} if "object" in split.rows else {}
            left = describe(split.problems) or "nothing"
            rows.append({"photos": len(split.photos), **objects, "rows": len(split.rows), "left out or mended": left})
        return pd.DataFrame(rows, list(self.read)).convert_dtypes()

    def _require(self, *sources: str) -> None:
        for source in sources:
            if not self.has(source):
                raise MissingDataError(SOURCES[source].advice(self.root))

    def _keep(self, split: Split, demo_name: str = "") -> Split:
        if self.profile.is_demo:  # So that no table can pass a demo number off as the real dataset's.
            split = replace(split, name=f"demo {demo_name or split.name.split()[-1].replace('testA+testB', 'test')}")
            split = replace(split, name=split.name + (" phrases" if "target" in split.rows else ""))
        if split.name not in self.read and (problems := describe(split.problems)):
            log.warning("%s: %s", split.name, problems)
        self.read[split.name] = split
        return split
