"""The steps that the COSMOS notebooks repeat for each variant: encode, train, test, hand on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from photocontext.core.errors import StudyError
from photocontext.cosmos import heads
from photocontext.cosmos.batches import EncodedCorpus
from photocontext.cosmos.detection import ground_pairs, rule_outcomes
from photocontext.cosmos.grounding import control_outcomes, grounding_outcomes, whole_image_outcomes
from photocontext.cosmos.heads import Head, MakeHead, Trained, match_outcomes
from photocontext.cosmos.inputs import Inputs
from photocontext.datasets.cosmos import as_captions
from photocontext.datasets.rows import Split
from photocontext.run import provenance
from photocontext.run.plan import MATCHING, no_matcher
from photocontext.run.study import Study
from photocontext.tools.head_files import load_head, save_head

type Heads = Mapping[int, Head]  # by seed


def heads_of(trained: Mapping[int, Trained]) -> dict[int, Head]:
    """Return the heads without their learning curves."""
    return {seed: each.head for seed, each in trained.items()}


@dataclass
class CosmosLab:
    """A study's data, encoders and folders, applied to COSMOS."""

    study: Study

    @property
    def inputs(self) -> Inputs:
        """The method's own inputs. Vary them with `dataclasses.replace`."""
        return Inputs(self.study.features, self.study.encoders)

    def train(self, make: MakeHead, corpus: EncodedCorpus, val: EncodedCorpus) -> dict[int, Trained]:
        """Train a head for each of the profile's seeds, on its schedule."""
        return heads.train(make, corpus, val, self.study.profile.cosmos, self.study.cache)

    def save(self, head: Head, name: str) -> None:
        """Store a head in the run's folder."""
        about = provenance.recipe(self.study.profile, self.study.encoders) | {"profile": self.study.profile.name}
        save_head(head, self.study.out / "models" / f"{name}.safetensors", made_with=about)

    def save_matchers(self, matchers: Mapping[bool, Heads]) -> None:
        """Store the matchers with and without the whole image. `check` gets the first seed's, with."""
        for whole_image, by_seed in matchers.items():
            for seed, head in by_seed.items():
                self.save(head, self._matcher_name(whole_image, seed))

    def load_matchers(self, whole_image: bool = True) -> dict[int, Head]:
        """Return the matchers that this run's 03 stored."""
        profile, matchers = self.study.profile, {}
        for seed in profile.cosmos.seeds:
            path = self.study.out / "models" / f"{self._matcher_name(whole_image, seed)}.safetensors"
            if not path.exists():
                raise no_matcher(profile.name)
            matchers[seed], header = load_head(path)
            if changed := provenance.changed(header["made_with"], provenance.recipe(profile, self.study.encoders)):
                raise StudyError(f"The matcher was trained with other {', '.join(changed)}. Run {MATCHING} again.")
        return matchers

    def _matcher_name(self, whole_image: bool, seed: int) -> str:
        name = "matcher" if whole_image else "matcher_without_whole_image"
        return name if seed == self.study.profile.cosmos.seeds[0] else f"{name}_seed{seed}"

    def similarity(self, pairs: Split) -> np.ndarray:
        """Return our own similarity of each pair's raw captions (Eq. 3)."""
        return self.study.features.similarity(self.study.encoders.similarity, pairs.rows.caption1, pairs.rows.caption2)

    @cached_property
    def _caption_tests(self) -> tuple[list[Split], Split | None]:
        return self.study.data.caption_tests(), self.study.data.pairs_if_present()

    def match_test(self, by_seed: Heads, inputs: Inputs) -> pd.DataFrame:
        """Return the heads' match outcomes on every test split of captions."""
        corpora = [inputs.encode(split) for split in self._caption_tests[0]]
        return pd.concat([match_outcomes(h, each).assign(seed=s) for each in corpora for s, h in by_seed.items()])

    def caption_test(self, by_seed: Heads, inputs: Inputs) -> pd.DataFrame:
        """Return the heads' match outcomes and, if the labelled pairs are present, those of the full rule."""
        outcomes = [self.match_test(by_seed, inputs)]
        if pairs := self._caption_tests[1]:
            # A model trained on the whole image needs its grid to say where it looks.
            corpus = (replace(inputs, regions="grid") if inputs.regions == "image" else inputs).encode(
                as_captions(pairs)
            )
            for seed, head in by_seed.items():
                rule = rule_outcomes(pairs, self.similarity(pairs), ground_pairs(head, corpus).iou)
                outcomes.append(rule.assign(seed=seed, context_accuracy=rule.accuracy))
        return pd.concat(outcomes, ignore_index=True)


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
