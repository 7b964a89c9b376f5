"""The steps that the COSMOS notebooks repeat for each variant: encode, train, test, hand on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from photocontext.core.errors import StudyError
from photocontext.cosmos import heads
from photocontext.cosmos.batches import EncodedCorpus
from photocontext.cosmos.detection import ground_pairs, rule_outcomes
from photocontext.cosmos.grounding import control_outcomes, grounding_outcomes, whole_image_outcomes
from photocontext.cosmos.heads import Head, MakeHead, Trained, match_outcomes
from photocontext.cosmos.inputs import Inputs, augmented
from photocontext.cosmos.matching import Matcher
from photocontext.datasets.cosmos import as_captions
from photocontext.datasets.rows import Split
from photocontext.run import provenance
from photocontext.run.plan import MATCHING, no_matcher
from photocontext.run.study import Study, settings_of
from photocontext.tools.shipped import MODELS, load_head, save_head

type Heads = Mapping[int, Head]  # by seed


def heads_of(trained: Mapping[int, Trained]) -> dict[int, Head]:
    """Return the heads without their learning curves."""
    return {seed: each.head for seed, each in trained.items()}


@dataclass
class CosmosLab:
    """A study's data, encoders and folders, applied to COSMOS."""

    study: Study
    settings = settings_of("cosmos")
    _shipped = False

    @property
    def inputs(self) -> Inputs:
        """The method's own inputs. Vary them with `dataclasses.replace`."""
        return Inputs(self.study.features, self.study.encoders)

    def train(
        self, make: MakeHead, corpus: EncodedCorpus, val: EncodedCorpus, brief: bool = False
    ) -> dict[int, Trained]:
        """Train a head for each of the seeds of `settings`, on their schedule or, if `brief`, for half its epochs."""
        schedule = self.settings.schedule
        schedule = replace(schedule, max_epochs=-(-schedule.max_epochs // 2)) if brief else schedule
        return heads.train(make, corpus, val, replace(self.settings, schedule=schedule), self.study.cache)

    def save(self, head: Head, name: str, **about: Any) -> None:
        """Store a head in the run's folder."""
        table = "cosmos_grounding" if name == "grounder" else "cosmos"
        about |= provenance.recipe(self.study.profile, self.study.encoders, table)
        self.study.claim()
        save_head(head, self._path(name), made_with=about | {"profile": self.study.profile.name})

    def save_matchers(self, matchers: Mapping[bool, Heads]) -> None:
        """Store the matchers with and without the whole image. `check` gets the first seed's, with."""
        for whole_image, by_seed in matchers.items():
            for seed, head in by_seed.items():
                self.save(head, self._matcher_name(whole_image, seed), data=self._training_data)

    def find_matchers(self, otherwise: str = "train") -> None:
        """Make sure of matchers to load. If this run has none from 03, either "train" them or use the "shipped" one."""
        if otherwise not in {"train", "shipped"}:
            raise StudyError(f'otherwise is "{otherwise}". Choose "train" or "shipped".')
        self._shipped = otherwise == "shipped" and not self._path("matcher").exists()
        self.study.remark = "With the shipped matcher, which trained with the whole image on Flickr8k." * self._shipped
        if self._shipped and self.study.encoders != self.study.grounders_encoders:
            raise StudyError(
                'The shipped matcher reads the stand-in encoders, which this run does not use. Choose "train".'
            )
        if not (self._shipped or self._path("matcher").exists()):
            train, val = map(replace(self.study.data, read={}).captions, ("train", "val"))
            inputs = {True: self.inputs, False: replace(self.inputs, regions="boxes")}
            views = augmented(self.settings.augmented_views)
            corpora = {whole: (each.encode(train, views), each.encode(val)) for whole, each in inputs.items()}
            self.save_matchers({whole: heads_of(self.train(Matcher, *pair)) for whole, pair in corpora.items()})

    def load_matchers(self, whole_image: bool = True, kind: Any = None, seeds: int | None = None) -> dict[int, Head]:
        """Return the matchers that this run's 03 stored, or those of its first `seeds`. Your own class needs `kind`."""
        if self._shipped:
            return {self.settings.seeds[0]: load_head(MODELS / "matcher.safetensors")[0]}
        current, matchers = provenance.recipe(self.study.profile, self.study.encoders), {}
        for seed in self.settings.seeds[:seeds]:
            if not (path := self._path(self._matcher_name(whole_image, seed))).exists():
                raise no_matcher(self.study.profile.name)
            matchers[seed], header = load_head(path, kind)
            other_data = "data" in (made_with := header["made_with"]) and made_with["data"] != self._training_data
            if changed := provenance.changed(made_with, current) + ["data"] * other_data:
                raise StudyError(f"The matcher was trained with other {', '.join(changed)}. Run {MATCHING} again.")
        return matchers

    @cached_property
    def _training_data(self) -> list[str]:
        data = replace(self.study.data, read={})  # Or they would be listed among the splits that a table read.
        return [data.captions(split).digest() for split in ("train", "val") if data.can_fill("captions")]

    def _path(self, name: str) -> Path:
        return self.study.out / "models" / f"{name}.safetensors"

    def _matcher_name(self, whole_image: bool, seed: int) -> str:
        name = "matcher" if whole_image else "matcher_without_whole_image"
        return name if seed == self.settings.seeds[0] else f"{name}_seed{seed}"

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
        return pd.concat([self.match_test(by_seed, inputs), self.rule_test(by_seed, seen)], ignore_index=True)

    def rule_test(self, by_seed: Heads, inputs: Inputs) -> pd.DataFrame:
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


def phrase_controls(inputs: Inputs, splits: Sequence[Split]) -> pd.DataFrame:
    """Return the controls for predicted boxes, for true boxes, and the whole image."""
    outcomes = []
    for split in splits:
        for name, boxes in (("predicted", "detected"), ("true", "given")):
            corpus = replace(inputs, regions="boxes", boxes=boxes).encode(split)  # type: ignore[arg-type]
            outcomes.append(control_outcomes(corpus, split, f" ({name})"))
        outcomes.append(whole_image_outcomes(corpus, split))
    return pd.concat(outcomes)
