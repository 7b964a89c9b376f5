"""The steps that the COSMOS notebooks repeat for each variant: encode, train, test, hand on."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from photocontext.core.profiles import CosmosSettings
from photocontext.cosmos import heads
from photocontext.cosmos.batches import EncodedCorpus
from photocontext.cosmos.detection import THRESHOLD, ground_pairs, rule_outcomes
from photocontext.cosmos.grounding import control_outcomes, grounding_outcomes, whole_image_outcomes
from photocontext.cosmos.heads import Head, MakeHead, Trained, match_outcomes
from photocontext.cosmos.inputs import Inputs, augmented
from photocontext.cosmos.matching import Matcher
from photocontext.datasets import twins
from photocontext.datasets.cosmos import as_captions
from photocontext.datasets.rows import Split
from photocontext.grounder import WRITTEN, CueInputs, Grounder, fit_presence, fit_weights, measure
from photocontext.run.models import StoredHeads
from photocontext.run.study import Study, settings_of

log = logging.getLogger(__name__)

type Heads = Mapping[int, Head]  # by seed


def heads_of(trained: Mapping[int, Trained]) -> dict[int, Head]:
    """Return the heads without their learning curves."""
    return {seed: each.head for seed, each in trained.items()}


@dataclass
class CosmosLab:
    """A study's data, encoders and folders, applied to COSMOS."""

    study: Study
    settings = settings_of("cosmos")
    _read: dict[str, list[Split]] = field(default_factory=dict, init=False, repr=False)

    @property
    def inputs(self) -> Inputs:
        """The method's own inputs. Vary them with `dataclasses.replace`."""
        return Inputs(self.study.features, self.study.encoders)

    def train(
        self, make: MakeHead, corpus: EncodedCorpus, val: EncodedCorpus, settings: CosmosSettings | None = None
    ) -> dict[int, Trained]:
        """Train a head for each of the seeds of `settings`, which by default are the lab's."""
        return heads.train(make, corpus, val, settings or self.settings, self.study.cache)

    def twins(self, part: str) -> Split:
        """Return the twins of "dev" or "test", with their pictures in the run's folder."""
        found = twins.with_pictures(self.study.data.twins(part), self.study.claim() / "twins")
        self.study.data.read[found.name] = found
        return found

    def save_matchers(self, matchers: Mapping[bool, Heads]) -> None:
        """Store the matchers with and without the whole image, for later notebooks."""
        for whole_image, by_seed in matchers.items():
            stored = self._matchers(whole_image)
            stored.save(by_seed)

    def load_matchers(self, whole_image: bool = True, kind: Any = None, seeds: int | None = None) -> dict[int, Head]:
        """Return this run's matchers, or those of its first `seeds`. If it has none, they are trained as in 03.

        Your own class needs `kind`.
        """
        stored = self._matchers(whole_image)
        if not stored.exist():
            log.warning("This run has no such matcher yet, so it is trained now, as in 03.")
            train, val = self._training_splits("captions")
            inputs = self.inputs if whole_image else replace(self.inputs, regions="boxes")
            corpus = inputs.encode(train, augmented(self.settings.augmented_views))
            stored.save(heads_of(self.train(Matcher, corpus, inputs.encode(val))))
        return stored.load(kind, seeds)

    def save_grounders(self, by_seed: Heads) -> None:
        """Store the grounders, for later notebooks."""
        self._grounders.save(by_seed)

    def load_grounders(self, seeds: int | None = None) -> dict[int, Head]:
        """Return this run's grounders, or those of its first `seeds`. If it has none, they are made as in 04b."""
        if not self._grounders.exist():
            log.warning("This run has no grounder yet, so it is made now, as in 04b.")
            inputs = CueInputs(self.study.features, self.study.grounders_encoders)
            devs = [dev for dev, _ in replace(self.study.data, read={}).phrase_parts().values() if len(dev.photos) > 1]
            train, val = self._training_splits("phrases")
            corpus, val_corpus = map(
                replace(inputs, quick=True).encode, (train.first(self.settings.grounder_photos), val)
            )
            written = fit_weights(measure(Grounder(*corpus.dims, {}), inputs, devs), WRITTEN)
            trained = heads_of(self.train(partial(Grounder, weights=written | {"learnt": 1.0}), corpus, val_corpus))
            grounders = {s: h.with_weights(fit_weights(measure(h, inputs, devs))) for s, h in trained.items()}
            for grounder in grounders.values():
                grounder.presence = fit_presence(grounder, inputs.encode(devs[0]))
            self.save_grounders(grounders)
        return self._grounders.load(seeds=seeds)

    def _matchers(self, whole_image: bool) -> StoredHeads:
        name = "matcher" if whole_image else "matcher_without_whole_image"
        return StoredHeads(self.study, name, "cosmos_matching", self._training_splits("captions"))

    @property
    def _grounders(self) -> StoredHeads:
        return StoredHeads(self.study, "grounder", "cosmos_grounding", self._training_splits("phrases"))

    def _training_splits(self, role: str) -> list[Split]:
        if role not in self._read:
            data = replace(self.study.data, read={})  # Or they would be listed among the splits that a table read.
            self._read[role] = [getattr(data, role)(part) for part in ("train", "val")]
        return self._read[role]

    def similarity(self, pairs: Split) -> np.ndarray:
        """Return our own similarity of each pair's raw captions (Eq. 3)."""
        return self.study.features.similarity(self.study.encoders.similarity, pairs.rows.caption1, pairs.rows.caption2)

    @cached_property
    def _caption_tests(self) -> list[Split]:
        return self.study.data.caption_tests()

    @cached_property
    def _pairs(self) -> Split | None:
        return self.study.data.pairs_if_present()

    def match_test(self, by_seed: Heads, inputs: Inputs) -> pd.DataFrame:
        """Return the heads' match outcomes on every test split of captions."""
        corpora = [inputs.encode(split) for split in self._caption_tests]
        return pd.concat([match_outcomes(h, each).assign(seed=s) for each in corpora for s, h in by_seed.items()])

    def caption_test(self, by_seed: Heads, inputs: Inputs) -> pd.DataFrame:
        """Return the heads' match outcomes and, if the labelled pairs are present, those of the full rule."""
        # A model trained on the whole image needs its grid to say where it looks.
        seen = replace(inputs, regions="grid") if inputs.regions == "image" else inputs
        return pd.concat([self.match_test(by_seed, inputs), self._rule_test(by_seed, seen)], ignore_index=True)

    def _rule_test(self, by_seed: Heads, inputs: Inputs) -> pd.DataFrame:
        """Return the outcomes of the full rule with each head: none, if the labelled pairs are absent."""
        if not (pairs := self._pairs):
            return pd.DataFrame()
        corpus, similarity = inputs.encode(as_captions(pairs)), self.similarity(pairs)
        rules = {
            seed: rule_outcomes(pairs, similarity, ground_pairs(head, corpus).iou) for seed, head in by_seed.items()
        }
        return pd.concat(rule.assign(seed=seed, context_accuracy=rule.accuracy) for seed, rule in rules.items())


def phrase_test(variant: str, by_seed: Heads, inputs: Any, splits: Sequence[Split]) -> pd.DataFrame:
    """Return the heads' grounding outcomes on some splits. `inputs` is anything with an `encode` method."""
    return pd.concat([grounding_outcomes(variant, by_seed, inputs.encode(split), split) for split in splits])


def twin_test(variant: str, by_seed: Heads, inputs: Any, pairs: Split) -> pd.DataFrame:
    """Return the heads' outcomes on twins. A head says "one thing" where its two boxes overlap, as in Eq. 4."""
    corpus = inputs.encode(as_captions(pairs))
    said = {seed: ground_pairs(head, corpus).iou > THRESHOLD for seed, head in by_seed.items()}
    outcomes = pd.concat(twins.judge(pairs.rows, each).assign(seed=seed) for seed, each in said.items())
    return outcomes.assign(dataset=pairs.name, variant=variant)


def phrase_controls(inputs: Inputs, splits: Sequence[Split]) -> pd.DataFrame:
    """Return the controls for predicted boxes, for true boxes, and the whole image."""
    outcomes = []
    for split in splits:
        for name, boxes in (("predicted", "detected"), ("true", "given")):
            corpus = replace(inputs, regions="boxes", boxes=boxes).encode(split)  # type: ignore[arg-type]
            outcomes.append(control_outcomes(corpus, split, f" ({name})"))
        outcomes.append(whole_image_outcomes(corpus, split))
    return pd.concat(outcomes)
