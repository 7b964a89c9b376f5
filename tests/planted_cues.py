"""The planted corpus as the grounder sees it."""

from dataclasses import fields

import numpy as np

from photocontext.grounder.cues import CueCorpus
from photocontext.grounder.phrases import RELATIONS


def planted_cues(corpus):
    """Give a corpus the learnt cue, and a `size` that is each box's number."""
    of_boxes = [{"learnt": regions, "size": np.arange(4.0)[:, None]} for regions in corpus.views[0]]
    of_phrases = {"learnt": np.concatenate(corpus.vectors), "size": np.ones((len(corpus.texts), 1))}
    plain = [getattr(corpus, field.name) for field in fields(corpus)]
    return CueCorpus(*plain, of_boxes, of_phrases, of_phrases, np.zeros((len(corpus.texts), len(RELATIONS))))
