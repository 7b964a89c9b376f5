"""The shipped models' answers to each row of the tasks that `score` sets."""

from dataclasses import replace
from typing import Any

import numpy as np

from photocontext.checker import audit, vetoes
from photocontext.checker.evidence import Evidence
from photocontext.checker.model import Checker
from photocontext.checker.pairs import is_dev
from photocontext.checker.same_object import SameObject
from photocontext.core.boxes import area
from photocontext.cosmos.detection import THRESHOLD, ground_pairs, out_of_context, outcomes_of
from photocontext.cosmos.heads import locate
from photocontext.cosmos.inputs import Inputs
from photocontext.datasets.cosmos import as_captions
from photocontext.datasets.rows import Split
from photocontext.grounder.better import BetterGrounder, BetterInputs
from photocontext.run.box_tests import BoxTests
from photocontext.run.cosmos_lab import CosmosLab
from photocontext.run.study import Study
from photocontext.tools.shipped import MODELS, load_head
from photocontext.tools.tasks import FIRST_CAPTION, PART, row_ids, store_answers

MATCHER, GROUNDER = "COSMOS's matcher", "better grounder"


def _heads(study: Study) -> dict[str, tuple[Any, Any]]:
    matcher, first = (load_head(MODELS / f"{name}.safetensors")[0] for name in ("matcher", "grounder"))
    given = study.features, study.grounders_encoders
    return {
        MATCHER: (matcher, replace(Inputs(*given), boxes="detected")),
        GROUNDER: (BetterGrounder(first), BetterInputs(*given)),
    }


def _overlaps(head: Any, inputs: Any, pairs: Split) -> np.ndarray:
    return np.asarray(ground_pairs(head, inputs.encode(as_captions(pairs))).iou)


def answer_detection(study: Study) -> None:
    """Store what text alone, the paper's rule, our checker and two fitted shortcuts say of each labelled pair."""
    pairs, heads, encoders = study.data.pairs(), _heads(study), study.grounders_encoders
    rows, evidence = pairs.rows, Evidence(study.features, heads[GROUNDER][0].first, encoders)
    similarity = study.features.similarity(encoders.similarity, rows.caption1, rows.caption2)
    by_text = outcomes_of(pairs, similarity < THRESHOLD)
    said = {PART: ~is_dev(pairs), "text alone": by_text.predicted}
    said["COSMOS's rule, rebuilt"] = out_of_context(_overlaps(*heads[MATCHER], pairs), similarity)
    said["our checker"] = Checker.load(MODELS / "checker.json").judge(evidence, rows).out_of_context
    said[FIRST_CAPTION] = audit.cross_validated(pairs, audit.caption_vectors(pairs, study.features, encoders)[0])
    said["learnt: a veto by shape"] = by_text.predicted & ~vetoes.fitted_veto(vetoes.odd_shape(pairs), by_text)
    note = "Our checker was fitted to the labels outside the test part: compare with it there. "
    note += "Learnt rows are cross-validated on the labels."
    _store(study, "detection", row_ids(rows, "caption1", "caption2"), said, note)


def answer_phrases(study: Study) -> None:
    """Store each head's box for each test phrase, and its answer to each pair of the same-object test."""
    heads, tests = _heads(study), BoxTests.of(CosmosLab(study))
    corpora = {name: inputs.encode(tests.phrases) for name, (_, inputs) in heads.items()}
    detected = replace(heads[MATCHER][1], regions="boxes").encode(tests.phrases)
    said: dict[str, Any] = {
        "largest box": [detected.boxes[i][area(detected.boxes[i]).argmax()] for i in detected.owner]
    }
    said |= {name: locate(head, corpora[name])[1] for name, (head, _) in heads.items()}
    said[f"{GROUNDER}, shuffled phrases"] = locate(heads[GROUNDER][0], corpora[GROUNDER], wrong=True)[1]
    _store(study, "grounding", row_ids(tests.phrases.rows, "text"), said, "Accuracy is at an IoU of 0.5.")

    pairs, builder = tests.pairs, SameObject(study.features, study.grounders_encoders)
    said = {name: _overlaps(*each, pairs) > THRESHOLD for name, each in heads.items()}
    said[f"{GROUNDER}, photo swapped"] = _overlaps(*heads[GROUNDER], audit.swapped(pairs)) > THRESHOLD
    if builder.can_learn(dev := builder.matched(study.data.phrase_parts()[pairs.name][0])):
        said["text alone"] = builder.learnt(dev, pairs) > 0
    _store(study, "same-object", row_ids(pairs.rows, "caption1", "caption2"), said, "Text alone is trained on dev.")


def _store(study: Study, task: str, ids: Any, said: dict[str, Any], note: str) -> None:
    shipped = "Demo data: no evidence about any method." if study.profile.is_demo else "Ours run on stand-in models."
    store_answers(study.claim() / "results" / "answers" / f"{task}.json", ids, said, f"{shipped} {note}")
