"""The experiment on captions that people really wrote: each captioner's caption of each post, from the other folds."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from photocontext.captioning import controls, folds, splits, writer
from photocontext.captioning.model import Design
from photocontext.captioning.splits import Task
from photocontext.captioning.stand_in import ON_TOPIC, as_posts
from photocontext.run.caption_lab import CaptionLab, as_rows

POOLED = "both corpora"
PRETRAINING_PHOTOS = {"train": 1000, "val": 100}  # of Flickr8k


@dataclass
class RealCaptions:
    """A lab, applied to Concadia and Saylor."""

    lab: CaptionLab

    @cached_property
    def posts(self) -> pd.DataFrame:
        """The posts of both, marked for the paper's variants."""
        study = self.lab.study
        posts = folds.pooled([study.data.triples(name) for name in study.profile.sources("triples")])
        return splits.mark(posts, study.features.entities(study.encoders.tagger, posts.caption))

    @cached_property
    def tasks(self) -> list[Task]:
        """One for each fold."""
        return folds.cross_validation(POOLED, self.posts)

    @cached_property
    def pretraining(self) -> Task:
        """Flickr8k made into posts and, where it is present, Reddit's text without its photos."""
        told = {part: self.lab.study.data.descriptions(part).first(n) for part, n in PRETRAINING_PHOTOS.items()}
        train, val = (
            [as_posts(each, ON_TOPIC), *(getattr(task, part).assign(image=None) for task in self.lab.reddit_tasks[:1])]
            for part, each in told.items()
        )
        return Task("pre-training", pd.concat(train, ignore_index=True), pd.concat(val, ignore_index=True), {})

    def _images(self, files: pd.Series) -> np.ndarray:
        """A post with no photo gets the mean of the others'."""
        known = self.lab.images(files.dropna())
        vectors = np.tile(known.mean(axis=0, dtype=np.float32).astype(known.dtype), (len(files), 1))
        vectors[files.notna()] = known
        return vectors

    def by_lstm(self, design: Design) -> pd.DataFrame:
        """Pre-train one of the paper's designs once, and tune it for each fold and seed. Return all its captions."""
        study, tuning = self.lab.study, self.lab.study.profile.real_captions
        first = replace(
            self.lab.settings, schedule=replace(self.lab.settings.schedule, max_epochs=tuning.schedule.max_epochs)
        )
        given, parts = (study.encoders.word_pieces, self._images), []
        start = writer.train(self.pretraining, design, first, *given, tuning.seeds[0], study.cache)
        for task in self.tasks:
            tuned = {s: writer.train(task, design, tuning, *given, s, study.cache, start=start) for s in tuning.seeds}
            parts.append(self.lab.model_captions({design.name: tuned}, task.test))
        return pd.concat(parts)

    def by_controls(self) -> pd.DataFrame:
        """Return the captions that need no model."""
        parts = [self.lab.control_captions(task, task.test) for task in self.tasks]
        parts += [
            as_rows(task.test, {"first words": controls.first_words(task.train, task.test)}) for task in self.tasks
        ]
        return pd.concat(parts)
