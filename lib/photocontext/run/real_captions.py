"""The captioning paper's experiment on captions that people really wrote, and the same tests of today's models."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from photocontext.captioning import controls, drafts, folds, metrics, pretrained, splits
from photocontext.captioning.model import GRID, PAPERS_THREE, Design
from photocontext.captioning.offers import Offer, make_offers
from photocontext.captioning.picker import PICKER, Picker
from photocontext.captioning.splits import Task
from photocontext.collect.news import group_copies
from photocontext.run.caption_lab import CaptionLab

POOLED, SAMPLE = "both corpora", "sample of unseen books and textbooks"
OURS, ELSEWHERE = "our captioner", ", another book's paragraph"


@dataclass
class RealCaptions:
    """A lab, applied to Project Gutenberg's books. Concadia and Saylor are further tests of what is learnt there."""

    lab: CaptionLab

    @cached_property
    def task(self) -> Task:
        """The books' task."""
        return self.lab.book_tasks[0]

    @cached_property
    def others(self) -> pd.DataFrame:
        """Concadia's posts, then Saylor's."""
        study = self.lab.study
        return folds.pooled([study.data.triples(name) for name in study.profile.sources("triples")], group_copies)

    @cached_property
    def sample(self) -> pd.DataFrame:
        """As many posts of the unseen books as of the textbooks. Nothing was fitted to these, or chosen on them."""
        parts = self.task.tests[f"{self.task.name}, {splits.UNSEEN}"], self._corpus(1)
        posts = pd.concat([each.head(self.lab.settings.sample) for each in parts], ignore_index=True)
        return posts.assign(book=posts.source.str.rsplit(n=1).str[0])

    def _corpus(self, number: int) -> pd.DataFrame:
        """Return one of the other corpora's posts, in an order that is random but always the same."""
        posts = self.others[self.others.corpus == self.others.corpus.unique()[number]]
        return posts.iloc[splits.lot(posts.caption).argsort(kind="stable")]

    def by_lstms(self) -> pd.DataFrame:
        """Return the scores of the five models that learn from all the books, and the controls', on every test."""
        tests = dict(reversed(list(self.task.tests.items()))) | {POOLED: self.others}
        rows = self._outcomes(replace(self.task, tests=tests), GRID)
        on_books, in_legend = rows[rows.dataset == self.task.name], self.task.test.set_index("id").in_legend
        kinds = on_books.id.map(in_legend).map({True: "paragraph from the legend", False: "paragraph from the text"})
        pooled = rows[rows.dataset == POOLED]
        corpus = pooled.id.map(self.others.set_index("id").corpus)
        return pd.concat([rows, on_books.assign(dataset=f"{self.task.name}, " + kinds), pooled.assign(dataset=corpus)])

    def by_variants(self) -> pd.DataFrame:
        """Return the scores of the paper's three models, trained and tested on each of its four variants."""
        tasks = [splits.variant_task(self.task, variant) for variant in splits.VARIANTS]
        return pd.concat(self._outcomes(task, PAPERS_THREE) for task in tasks)

    def _outcomes(self, task: Task, designs: Sequence[Design]) -> pd.DataFrame:
        writers, parts = {design.name: self.lab.train(task, design) for design in designs}, []
        for name, posts in task.tests.items():
            written = self.lab.model_captions(writers, posts, with_losses=True), self.lab.control_captions(task, posts)
            parts.append(self._scored(pd.concat(written), posts).assign(dataset=name))
        return pd.concat(parts, ignore_index=True)

    def by_pretrained(self) -> pd.DataFrame:
        """Return the scores of a pretrained model under the paper's three conditions, and the controls'."""
        study, posts = self.lab.study, self.sample
        written = pretrained.outcomes(study.features, study.encoders.describer, posts)
        return self._scored(pd.concat([written, self._copies]), posts).assign(dataset=SAMPLE)

    @cached_property
    def _copies(self) -> pd.DataFrame:
        """The sample's captions that need no model. The count of first words is fitted to each corpus's other posts."""
        known = pd.concat([self.task.train, self._corpus(1)[self.lab.settings.sample :]])
        written = controls.from_text(self.task.train, self.sample)
        return controls.as_rows(self.sample, written | {"first words": controls.first_words(known, self.sample)})

    def _scored(self, captions: pd.DataFrame, posts: pd.DataFrame) -> pd.DataFrame:
        """Add the scores, and whether a caption holds a name or number that its paragraph lacks."""
        rows, posts = self.lab.score_by_chapter(captions, posts), posts.set_index("id")
        names = metrics.known_names([*posts.paragraph, *posts.caption, *self.task.train.paragraph])
        asked = zip(rows.written, rows.id.map(posts.paragraph), strict=True)
        return rows.assign(unsupported=[bool(metrics.unsupported(*each, names)) for each in asked])

    def offers(self, posts: pd.DataFrame) -> list[Offer]:
        """Return what our captioner reads of some posts."""
        study = self.lab.study
        return make_offers(study.features, study.grounders_encoders, list(posts.image), list(posts.paragraph))

    def fit_picker(self) -> Picker:
        """Fit our phrase picker to some of Concadia's posts, so that the books and the textbooks stay a test of it."""
        posts = self._corpus(0).head(self.lab.settings.picker_posts)
        return Picker.learn(self.offers(posts), list(posts.caption))

    def by_ours(self, picker: Picker) -> pd.DataFrame:
        """Return the sample's scores for our captioner and for its picker alone, and what names they use."""
        study, parts = self.lab.study, [self._copies]
        elsewhere = controls.shuffled(self.sample, "paragraph", unlike="book")
        for how, posts in {"": self.sample, ELSEWHERE: elsewhere}.items():
            offers = self.offers(posts)
            chosen = drafts.write(study.features, study.grounders_encoders, picker, list(posts.image), offers)
            written = {OURS + how: [each.caption for each in chosen], PICKER + how: picker.captions(offers)}
            rows = controls.as_rows(posts, written)
            rows["takes_a_name"] = [each.phrases.names.any_in(text) for each, text in _each(offers, written)]
            if not how:
                rows["uses_paragraph"] = [*(each.uses_paragraph for each in chosen), *[True] * len(offers)]
            parts.append(rows)
        rows = self._scored(pd.concat(parts).assign(seed=None), self.sample)
        return rows.assign(dataset=SAMPLE, no_caption=rows.written == "", wrong_person=self._wrong_people(rows))

    def _wrong_people(self, rows: pd.DataFrame) -> list[bool]:
        """Say whether each caption names a person, by spaCy's tagger, with no word of that name in the real caption."""
        study = self.lab.study
        found = study.features.entities(study.encoders.tagger, rows.written)
        return [
            any(
                not splits.content_words(written[each.start : each.end]) & splits.content_words(real)
                for each in entities
                if each.label == "PERSON"
            )
            for written, real, entities in zip(rows.written, rows.caption, found, strict=True)
        ]

    def store_answers(self, outcomes: pd.DataFrame, variants: list[str]) -> None:
        """Store some variants' scores on Concadia and Saylor, as means over seeds, for `score` to pair others with."""
        means = outcomes[outcomes.dataset == POOLED].groupby(["variant", "id"])[["cider", "rouge_l"]].mean()
        said = {name: means.loc[name].loc[self.others.id].to_numpy() for name in variants}
        rows, note = self.others.assign(photo=self.others.image), "Ours learnt from other books."
        self.lab.study.store_answers("captioning", rows, ["paragraph"], said, note)


def _each(offers: Sequence[Offer], written: Mapping[str, Sequence[str]]) -> list[tuple[Offer, str]]:
    return [pair for captions in written.values() for pair in zip(offers, captions, strict=True)]
