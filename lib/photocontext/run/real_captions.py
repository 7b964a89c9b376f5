"""The experiment on captions that people really wrote: each captioner's caption of each post, from the other folds."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from photocontext.captioning import controls, folds, metrics, picker, splits, writer
from photocontext.captioning.model import Design
from photocontext.captioning.offers import make_offers
from photocontext.captioning.splits import Task
from photocontext.captioning.stand_in import ON_TOPIC, as_posts
from photocontext.collect.news import group_copies
from photocontext.collect.ratings import choose_posts
from photocontext.run.caption_lab import CaptionLab

POOLED = "both corpora"
PRETRAINING_PHOTOS = {"train": 1000, "val": 100}  # of Flickr8k


def _losses(model: writer.Writer, posts: pd.DataFrame) -> pd.DataFrame:
    """Return the loss on each true caption, with the post's own inputs and with another's photo or paragraph."""
    design, inputs = model.model.design, {"": posts}
    inputs |= {", shuffled photos": controls.shuffled(posts, "image")} if design.image else {}
    inputs |= {", shuffled paragraphs": controls.shuffled(posts, "paragraph")} if design.text else {}
    parts = [model.losses(given).assign(variant=design.name + how, id=list(posts.id)) for how, given in inputs.items()]
    return pd.concat(parts).drop(columns="photo")


@dataclass
class RealCaptions:
    """A lab, applied to Concadia and Saylor."""

    lab: CaptionLab

    @cached_property
    def posts(self) -> pd.DataFrame:
        """The posts of both, marked for the paper's variants, each with the `offer` that the picker reads."""
        study = self.lab.study
        posts = folds.pooled([study.data.triples(name) for name in study.profile.sources("triples")], group_copies)
        offers = make_offers(study.features, study.grounders_encoders, list(posts.image), list(posts.paragraph))
        posts["offer"] = pd.Series(offers, dtype=object)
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
        """Pre-train a design once, and tune it for each fold and seed. Return its captions and losses."""
        study, tuning = self.lab.study, self.lab.study.profile.real_captions
        first = replace(
            self.lab.settings, schedule=replace(self.lab.settings.schedule, max_epochs=tuning.schedule.max_epochs)
        )
        given, parts = (study.encoders.word_pieces, self._images), []
        start = writer.train(self.pretraining, design, first, *given, tuning.seeds[0], study.cache)
        for task in self.tasks:
            tuned = {s: writer.train(task, design, tuning, *given, s, study.cache, start=start) for s in tuning.seeds}
            written = self.lab.model_captions({design.name: tuned}, task.test)
            losses = pd.concat(_losses(each, task.test).assign(seed=seed) for seed, each in tuned.items())
            parts.append(written.merge(losses, "left", ["variant", "seed", "id"]))
        return pd.concat(parts)

    def by_picker(self) -> pd.DataFrame:
        """Return the phrase picker's captions, and those of its controls."""
        return picker.cross_validated(self.tasks)

    def by_controls(self) -> pd.DataFrame:
        """Return the captions that need no model."""
        return pd.concat(self.lab.control_captions(task, task.test) for task in self.tasks)

    def score(self, captions: pd.DataFrame) -> pd.DataFrame:
        """Add the scores, and whether each caption holds a name or number that its paragraph lacks.

        Each row comes once for the pool, and again for its corpus and for each of the paper's variants that keeps it.
        """
        posts, rows = self.posts.set_index("id"), self.lab.score(captions)
        names = metrics.known_names([*posts.paragraph, *posts.caption])
        asked = zip(rows.written, rows.id.map(posts.paragraph), strict=True)
        rows["unsupported"] = [bool(metrics.unsupported(*each, names)) for each in asked]
        slices = {POOLED: posts.index} | posts.groupby("corpus", sort=False).groups
        slices |= {name: posts.index[splits.in_variant(posts, name)] for name in splits.VARIANTS}
        return pd.concat([rows[rows.id.isin(ids)].assign(dataset=name) for name, ids in slices.items()])

    def store_answers(self, outcomes: pd.DataFrame, variants: list[str]) -> None:
        """Store some variants' scores on each post, as means over seeds, for `score` to pair another method with."""
        means = outcomes[outcomes.dataset == POOLED].groupby(["variant", "id"])[["cider", "rouge_l"]].mean()
        said = {name: means.loc[name].loc[self.posts.id].to_numpy() for name in variants}
        rows, note = self.posts.assign(photo=self.posts.image), "Ours are cross-validated on these posts."
        self.lab.study.store_answers("captioning", rows, ["paragraph"], said, note)

    def for_raters(self, designs: list[Design]) -> tuple[pd.DataFrame, dict[str, list[str]]]:
        """Return some posts, and their captions by the picker and each design's first seed, from the other folds.

        All are spelt as an LSTM spells, and have no full stop, so that no capital or accent gives the picker away.
        """
        posts = choose_posts([self.posts], [self.posts[:0]])
        rows = pd.concat([self.by_picker(), *map(self.by_lstm, designs)])
        written = rows.drop_duplicates(["variant", "id"]).set_index(["variant", "id"]).written
        tokenizer, captions = self.lab.study.encoders.word_pieces.tokenizer, {}
        for name in [picker.PICKER, *(design.name for design in designs)]:
            spelt = metrics.decoded(list(written[name][posts.id]), tokenizer)
            captions[name] = [caption.rstrip(" .") for caption in spelt]
        return posts, captions
